import json
from dataclasses import replace

import onnx
import pytest

from scene_categorizer import Categorizer, SceneError
from scene_categorizer.inference.metadata import METADATA_KEY, ModelMetadata
from scene_categorizer.inference.model import SHIPPED

FAST = SHIPPED["fast"]


def altered(path, change):
    proto = onnx.load(FAST)
    entry = next(entry for entry in proto.metadata_props if entry.key == METADATA_KEY)
    entry.value = json.dumps(json.loads(entry.value) | change)
    onnx.save(proto, path)
    return path


@pytest.mark.parametrize(("name", "megabytes"), [("fast", 8), ("accurate", 25)])
def test_a_shipped_file_suits_old_runtimes_and_holds_both_papers_parts(name, megabytes):
    proto = onnx.load(SHIPPED[name])
    onnx.checker.check_model(proto)
    assert (proto.ir_version, proto.opset_import[0].version) == (8, 17)
    assert {node.domain for node in proto.graph.node} == {""}
    assert SHIPPED[name].stat().st_size <= megabytes * 1e6
    names = " ".join(weight.name for weight in proto.graph.initializer)
    assert all(
        part in names for part in ("latent.mean", "vlad.centres", "category_open", "landmark_open")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "newer release"),
        ({"width": 10**9}, "not a scene_categorizer model"),
        ({"heads": []}, "not a scene_categorizer model"),
        ({"open_set": None}, "not a scene_categorizer model"),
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
    path.write_bytes(FAST.read_bytes()[:100_000])
    with pytest.raises(SceneError, match="not a whole ONNX model"):
        Categorizer(path)
    with path.open("wb") as sparse:
        sparse.truncate(10**10)
    with pytest.raises(SceneError, match="over the limit"):
        Categorizer(path)


def test_a_model_cannot_make_us_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(FAST), "m.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(SceneError, match="external data"):
        Categorizer("m.onnx")


def test_a_class_may_be_named_like_the_external_data_key(categorizer):
    category, *others = categorizer.metadata.heads
    renamed = replace(category, classes=["allocation", *category.classes[1:]])
    metadata = replace(categorizer.metadata, heads=[renamed, *others])
    assert "location" not in metadata.to_json()
    assert ModelMetadata.from_json(metadata.to_json(), FAST) == metadata
