import json
from dataclasses import replace

import onnx
import pytest

from scene_categorizer import Categorizer, SceneError
from scene_categorizer.inference.model import METADATA_KEY, SHIPPED, ModelMetadata


def altered(path, change):
    proto = onnx.load(SHIPPED)
    entry = next(entry for entry in proto.metadata_props if entry.key == METADATA_KEY)
    entry.value = json.dumps(json.loads(entry.value) | change)
    onnx.save(proto, path)
    return path


def test_the_shipped_file_suits_old_runtimes_and_holds_both_papers_parts():
    proto = onnx.load(SHIPPED)
    onnx.checker.check_model(proto)
    assert (proto.ir_version, proto.opset_import[0].version) == (8, 17)
    assert {weight.data_type for weight in proto.graph.initializer} == {onnx.TensorProto.FLOAT16}
    names = " ".join(weight.name for weight in proto.graph.initializer)
    assert all(
        part in names for part in ("latent.mean", "vlad.centres", "category_open", "landmark_open")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer release"),
        ({"width": 10**9}, "not a scene_categorizer model"),
        ({"categories": ["one"]}, "not a scene_categorizer model"),
        ({"calibration": None}, "not a scene_categorizer model"),
        ({"width": 256}, "does not fit its metadata"),
    ],
)
def test_wrong_metadata_is_named(tmp_path, change, message):
    with pytest.raises(SceneError, match=message):
        Categorizer(altered(tmp_path / "m.onnx", change))


def test_missing_cut_and_oversized_files_are_named(tmp_path):
    path = tmp_path / "m.onnx"
    with pytest.raises(SceneError, match="no model at"):
        Categorizer(path)
    path.write_bytes(SHIPPED.read_bytes()[:100_000])
    with pytest.raises(SceneError, match="not a whole ONNX model"):
        Categorizer(path)
    with path.open("wb") as sparse:
        sparse.truncate(10**10)
    with pytest.raises(SceneError, match="over the limit"):
        Categorizer(path)


def test_a_model_cannot_make_us_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(SHIPPED), "m.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(SceneError, match="external data"):
        Categorizer("m.onnx")


def test_a_class_may_be_named_like_the_external_data_key(categorizer):
    metadata = replace(
        categorizer.metadata, categories=["allocation", *categorizer.metadata.categories[1:]]
    )
    assert "location" not in metadata.to_json()
    assert ModelMetadata.from_json(metadata.to_json(), SHIPPED) == metadata
