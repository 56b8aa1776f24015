import shutil
from dataclasses import replace

import numpy as np
import pytest

from scene_categorizer import Categorizer
from scene_categorizer.base.types import Fix
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.sampling import Sample, labelled_examples, spaced
from scene_categorizer.sources.pictures import read_picture
from support.bags import column, country, drive, read_csv, town, write_bag
from support.cameras import compress
from support.needs import FORMAT_1, require_module

OWN = ("coast", "forest", "mountain", "kitchen", "laundromat", "aquarium")
torch_needed = pytest.mark.full_install


@pytest.fixture
def export():
    return require_module("scene_categorizer.training.export")


def answers(model, paths):
    categorizer = Categorizer(model)
    return np.array(
        [categorizer(read_picture(path, categorizer.transform)).category for path in paths]
    )


def folders(root, **scenes):
    for name, pictures in scenes.items():
        (root / name).mkdir(parents=True)
        for index, picture in enumerate(pictures):
            (root / name / f"{index}.jpg").write_bytes(compress(picture))
    return root


@torch_needed
@pytest.mark.parametrize("model", ["fast", "accurate", FORMAT_1 / "model.onnx"])
def test_the_weights_go_back_into_torch_and_out_again(export, tmp_path, model):
    trained, categorizer = export.load(ModelFile(model)), Categorizer(model)
    picture = categorizer.transform.shrink(town())
    ours = trained.classifier(trained.trunk([picture]))
    for name, theirs in categorizer.backend.cpu.run(picture).items():
        assert ours[name][0].detach().numpy() == pytest.approx(theirs, abs=1e-3)
    export.save(trained, tmp_path / "again.onnx")
    again = Categorizer(tmp_path / "again.onnx")
    assert again(picture).probabilities == pytest.approx(
        categorizer(picture).probabilities, abs=1e-3
    )
    assert again.metadata == categorizer.metadata


@torch_needed
def test_a_model_of_the_first_format_can_be_adapted(export, cli, tmp_path):
    added = folders(tmp_path / "data", upside_down=[country(index)[::-1] for index in range(10)])
    cli("train", added, "--keep", "--model", FORMAT_1 / "model.onnx", "--out", tmp_path / "m.onnx")
    adapted = Categorizer(tmp_path / "m.onnx")
    assert [adapted(p).category for p in (country(12)[::-1], town())] == ["upside_down", "urban"]
    assert adapted.metadata.descends_from == [f"model {ModelFile(FORMAT_1 / 'model.onnx').id}"]


@torch_needed
def test_a_clean_model_holds_nothing_of_the_shipped_one(export, cli, categorizer, tmp_path):
    root = folders(tmp_path / "data", pit=map(town, range(6)), yard=map(country, range(6)))
    cli("train", root, "--clean", "--keep", "--out", tmp_path / "m.onnx", fails="drop --keep")
    cli("train", root, "--clean", "--out", tmp_path / "m.onnx")
    clean = Categorizer(tmp_path / "m.onnx")
    assert [clean(picture).category for picture in (town(3), country(3))] == ["pit", "yard"]
    assert (clean.metadata.clean, clean.metadata.conditions) == (True, [])
    assert clean.metadata.descends_from == ["timm/mobilenetv4_conv_small.e2400_r224_in1k"]

    def learnt(model):
        proto = export.onnx.load(model.path)
        weights = {w.raw_data for w in proto.graph.initializer if len(w.raw_data) > 4000}
        return weights | {entry.value for entry in proto.metadata_props}

    assert not learnt(clean.model) & learnt(categorizer.model)
    cli("explain", root / "pit/0.jpg", "--model", clean.model.path, "--out", tmp_path / "why.html")


@torch_needed
def test_a_condition_of_ones_own_is_learnt_beside_the_shipped_ones(
    export, cli, categorizer, tmp_path
):
    scenes = {"upright": lambda index: town(index), "Upside Down": lambda index: town(index)[::-1]}
    root = folders(tmp_path, **{name: map(scene, range(8)) for name, scene in scenes.items()})
    rows = [f"{name}/{index}.jpg,,{name}" for name in scenes for index in range(8)]
    (root / "labels.csv").write_text("\n".join(["file,category,Location", *rows]))
    command = ("train", root / "labels.csv", "--out", tmp_path / "m.onnx", "--conditions")
    cli(*command, "lens", fails=r"0 value\(s\) in a column 'lens'")
    cli(*command, "speed", fails="'speed' can't name a condition")
    assert "location" in cli(*command, "location").out
    trained = Categorizer(tmp_path / "m.onnx")
    told = [trained(scene(9)).conditions for scene in scenes.values()]
    assert [each.pop("location").value for each in told] == ["upright", "upside_down"]
    assert told[0]["light"] == pytest.approx(categorizer(town(9)).conditions["light"], abs=1e-3)
    assert trained(town(9)).category == "urban"


@torch_needed
@pytest.mark.parametrize("options", [[], ["--clean"]], ids=str)
def test_six_classes_of_thirty_pictures(
    export, cli, data, stills, replayed, tmp_path, monkeypatch, options
):
    if not options:
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rows, unseen = read_csv(data / "stills/labels.csv"), []
    for name in OWN:
        paths = {
            split: [
                data / "stills" / r["file"]
                for r in rows
                if (r["source_label"], r["split"]) == (name, split)
            ]
            for split in ("train", "val")
        }
        (tmp_path / "own" / name).mkdir(parents=True)
        for path in paths["train"][:30]:
            shutil.copy(path, tmp_path / "own" / name)
        unseen += [(path, name) for path in paths["val"]]
    model = tmp_path / "own.onnx"
    assert "held-out" in cli("train", tmp_path / "own", "--out", model, *options).out
    assert (
        np.mean(answers(model, [path for path, _ in unseen]) == [name for _, name in unseen]) >= 0.9
    )
    streets = [e.path for e in stills if (e.split, e.category) == ("val", "urban")]
    assert np.mean(answers(model, streets) == "unknown") >= 0.8
    assert replayed(tmp_path / "own/kitchen", "--model", model)[-1]["category"] == "kitchen"
    assert "Engine:" in cli("compile", "--model", model).out


@torch_needed
def test_adapting_learns_the_new_camera_and_keeps_the_rest(export, cli, stills, tmp_path):
    (tmp_path / "site.labels.csv").write_text("start_s,end_s,category\n0,20,Car Park")
    model, site = tmp_path / "site.onnx", write_bag(tmp_path / "site", drive(40, country, rate=2))
    assert "Adapting" in cli("train", site, "--out", model).out
    assert Categorizer(model)(country(25)).category == "car_park"
    others = [e for e in stills if e.split == "val"][::3]
    before, after = (
        np.mean(answers(m, [e.path for e in others]) == [e.category for e in others])
        for m in (None, model)
    )
    assert after > before - 0.02


@torch_needed
def test_a_class_can_be_added_to_the_shipped_ones(export, cli, tmp_path):
    added = folders(tmp_path / "data", upside_down=[country(index)[::-1] for index in range(10)])
    cli("train", added, "--keep", "--out", tmp_path / "m.onnx")
    assert [Categorizer(tmp_path / "m.onnx")(p).category for p in (country(12)[::-1], town())] == [
        "upside_down",
        "urban",
    ]


@torch_needed
def test_wrong_data_is_named(export, cli, tmp_path):
    root = folders(tmp_path / "data", pit=[town()] * 6, yard=[])
    command = ("train", root, "--out", tmp_path / "m.onnx")
    cli(*command, fails="yard holds no pictures")
    (root / "yard/1.jpg").write_text("junk")
    cli(*command, fails="'yard' has only 1 picture")
    shutil.copytree(root / "pit", root / "yard/more")
    cli(*command, fails=r"yard/1\.jpg: .* no readable picture")
    assert not (tmp_path / "m.onnx").exists()


@torch_needed
def test_whole_training_resumes_to_the_same_int8_model(export, tmp_path, monkeypatch):
    from scene_categorizer.base.parameters import Parameters
    from scene_categorizer.training.plan import Recipe
    from scene_categorizer.training.train import train

    trunks = require_module("scene_categorizer.training.trunks").TRUNKS
    monkeypatch.setitem(trunks, "fast", replace(trunks["fast"], quantised_share=0.5))

    def interrupt(line):
        if line.startswith("Epoch 1"):
            raise KeyboardInterrupt

    root, said = folders(tmp_path / "data", a=map(town, range(6)), b=map(country, range(6))), []
    train(
        [root],
        tmp_path / "straight.onnx",
        Parameters(),
        Recipe(epochs=2, teacher="accurate"),
        said.append,
    )
    shutil.rmtree(export.files.cache_folder("checkpoints"))
    with pytest.raises(KeyboardInterrupt):
        train(
            [root],
            tmp_path / "resumed.onnx",
            Parameters(),
            Recipe(epochs=2, teacher="accurate"),
            interrupt,
        )
    train(
        [root],
        tmp_path / "resumed.onnx",
        Parameters(),
        Recipe(epochs=2, teacher="accurate"),
        said.append,
    )
    assert [line[:7] for line in said if line.startswith("Epoch")] == [
        "Epoch 1",
        "Epoch 2",
        "Epoch 2",
    ]
    straight, resumed = (
        Categorizer(tmp_path / name)(town()) for name in ("straight.onnx", "resumed.onnx")
    )
    assert resumed.descriptor == pytest.approx(straight.descriptor, abs=1e-2)
    assert b"QuantizeLinear" in (tmp_path / "resumed.onnx").read_bytes()


@torch_needed
def test_a_recording_is_labelled_from_plain_words(export, cli, tmp_path):
    path = write_bag(tmp_path / "trip", drive(4, rate=1) + drive(8, country, rate=1)[8:])
    cli(
        "label",
        path,
        "--classes",
        "City street, wood=a road with trees and grass, kitchen",
        "--out",
        tmp_path / "l.csv",
    )
    assert column(tmp_path / "l.csv", "category") == ["city_street", "wood"]
    assert column(tmp_path / "l.csv", "start_s") == ["0.0", "4.0"]


def test_frames_are_sampled_by_distance_and_turn():
    def track(points):
        return [
            Sample(i / 5, b"", Fix(y / 111_195, 8 + x / 111_195)) for i, (x, y) in enumerate(points)
        ]

    straight = [(0, 1.01 * step) for step in range(21)]
    assert [sample.time for sample in spaced(track(straight))] == [0, 1, 2, 3, 4]
    assert len(spaced(track([*straight, (1.5, 20.2)]))) == 6
    assert len(spaced(track([(0, 1)] * 100))) == 1


def test_neighbouring_frames_never_lie_in_different_groups(tmp_path):
    (tmp_path / "trip.labels.csv").write_text("start_s,end_s,category\n0,30,urban")
    examples = labelled_examples(
        Job(write_bag(tmp_path / "trip", drive(30, rate=1))), tmp_path / "frames"
    )
    groups = {int(example.path.stem.rpartition("_")[2]): example.group for example in examples}
    assert len(set(groups.values())) == 3
    assert all(
        groups.get(index + gap, group) == group for index, group in groups.items() for gap in (1, 2)
    )
