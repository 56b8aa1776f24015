"""No command replaces an input or a stranger's file, and none leaves anything behind."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from scene_categorizer import Categorizer
from scene_categorizer.base import files, kinds
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.base.scratch import locked_folder, sweep
from scene_categorizer.inference.model import SHIPPED, ModelFile
from support.bags import drive, jpeg, town, write_bag
from support.needs import require_module

EXTRAS = {"tune": "optuna", "train": "torch"}
with_torch = partial(pytest.param, marks=pytest.mark.full_install)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bag(Path("trip"), drive(4))
    shutil.copy("trip/trip.mcap", "scenes.mcap")
    shutil.copy(ModelFile().path, "m.onnx")
    Path("data/urban").mkdir(parents=True)
    Path("data/urban/1.jpg").write_bytes(jpeg(town()).data)
    Path("data/labels.csv").write_text("file,category\nurban/1.jpg,urban")
    Path("trip.labels.csv").write_text("start_s,end_s,category\n0,1,urban")
    Path("trip.gps.csv").write_text("time,lat,lon\n0,49,8")
    Path("p.yaml").write_text("/**: {ros__parameters: {doubt: 0.1}}")
    Path("link.yaml").symlink_to("p.yaml")
    Path("planner.yaml").write_text("planner: {ros__parameters: {rate: 1}}")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(cli, monkeypatch, command, cause):
    if extra := EXTRAS.get(command.split()[0]):
        require_module(extra)
    monkeypatch.setattr(Categorizer, "__init__", lambda *_: 1 / 0)
    before = contents()
    cli(*command.split(), fails=cause)
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "tune trip --out trip/trip.mcap",
        "tune trip --out trip/metadata.yaml",
        "tune trip --out trip.labels.csv",
        "tune trip --out trip.gps.csv",
        "tune trip --params p.yaml --out link.yaml",
        "replay scenes.mcap --out . --mcap",
        "classify data --model m.onnx --out m.onnx",
        "explain data/urban/1.jpg --model m.onnx --out m.onnx",
        "map p.yaml --out p.yaml",
        with_torch("train data --out data/labels.csv"),
        with_torch("train data --out data/urban/1.jpg"),
        with_torch("train data --model m.onnx --out m.onnx"),
        with_torch("train trip --out trip.labels.csv"),
    ],
)
def test_an_input_is_never_replaced(cli, monkeypatch, command):
    refused(cli, monkeypatch, command, "is one of the inputs")


@pytest.mark.full_install
def test_the_shipped_model_is_an_input_when_no_other_is_named(cli, monkeypatch):
    monkeypatch.setitem(SHIPPED, "fast", Path("m.onnx"))
    refused(cli, monkeypatch, "train data --out m.onnx", "is one of the inputs")


@pytest.mark.parametrize(
    ("command", "stranger"),
    [
        ("tune --out scenes.mcap trip", None),
        ("tune trip --out planner.yaml", None),
        ("classify data --out data/labels.csv", None),
        ("explain data/urban/1.jpg --out m.onnx", None),
        ("map p.yaml --out scenes.mcap", None),
        with_torch("train data --out scenes.mcap", None),
        ("replay trip --out . --mcap", None),
        ("replay trip --out .", "report.html"),
        ("replay trip --out .", "metrics.json"),
        ("replay trip --out .", "result.json"),
        ("replay trip --out .", "observations.npz"),
        ("replay trip scenes.mcap --out .", "summary.csv"),
        ("evaluate data --out .", "evaluation.json"),
        ("demo --out .", "report.html"),
        ("demo --out .", "synthetic_drive.mcap"),
    ],
)
def test_a_file_of_another_kind_is_never_replaced(cli, monkeypatch, command, stranger):
    if stranger:
        Path(stranger).write_text('{\n "accuracy": 0.9\n}')
    refused(cli, monkeypatch, command, "exists and is not")


def test_the_answers_never_become_a_part_of_the_recording(cli, monkeypatch):
    refused(cli, monkeypatch, "replay trip --out trip --mcap", "a part of the recording")


def test_each_command_replaces_its_own_output_and_not_anothers(cli):
    Path("out/.drafts").mkdir(parents=True)
    Path("out/.drafts/letter.txt").touch()
    for command in 2 * (
        "replay trip --out out --mcap",
        "classify data --out c.csv",
        "evaluate data --out out",
        "search data/urban/1.jpg out --out hits.html",
        "explain data/urban/1.jpg --out why.html",
    ):
        cli(*command.split())
    assert Path("out/.drafts/letter.txt").exists()
    cli("search", "data/urban/1.jpg", "--out", "out/report.html", fails="not a page from `search`")
    assert kinds.MODEL.recognises(Path("m.onnx"))


def test_a_file_that_appears_during_the_work_stays():
    output = Outputs(()).claim(Path("new.csv"), kinds.CLASSIFICATION)
    Path("new.csv").write_text("mine")
    with pytest.raises(SceneError, match="exists and is not"):
        output.write("ours")
    assert Path("new.csv").read_text() == "mine"


def test_new_cache_folders_are_private(own_cache):
    files.write(files.cache_folder("teacher") / "named/a.npy", b"")
    folders = (own_cache, own_cache / "teacher", own_cache / "teacher/named")
    assert {path.stat().st_mode & 0o777 for path in folders} == {0o700}


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


@pytest.fixture
def stalled(tmp_path):
    """Starts a command, and gives its process once it has stopped for good in a function."""
    started = []

    def start(module, function, command):
        code = (
            f"import time, pathlib, scene_categorizer.{module} as module; "
            f"module.{function} = lambda *_: (pathlib.Path('stalled').touch(), time.sleep(600)); "
            "from scene_categorizer.cli.main import main; main()"
        )
        Path("tmp").mkdir()
        environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
        started.append(
            subprocess.Popen([sys.executable, "-c", code, *command.split()], env=environment)
        )
        wait_for(lambda: Path("stalled").exists() or started[0].poll() is not None)
        assert started[0].poll() is None
        return started[0]

    yield start
    for process in started:
        process.kill()
        process.wait()


def leftovers():
    return [*Path().rglob(".scene_categorizer*"), *Path("tmp").rglob("*.*")]


def test_a_second_replay_is_refused_and_a_killed_one_leaves_no_unpacked_bag(cli, stalled):
    write_bag(Path("packed"), drive(4), "sqlite3", "FILE")
    first = stalled("sources.bag", "Bag._choose", "replay packed --out out")
    cli("replay", "trip", "--out", "out", fails="Another replay is writing into out")
    assert list(Path("tmp").rglob("*.db3.zstd"))
    first.kill()
    wait_for(lambda: not leftovers())
    cli("replay", "trip", "--out", "out")


@pytest.mark.parametrize(
    ("extra", "module", "function", "command"),
    [
        ("osmium", "sources.osm", "read_extract", "map p.yaml --out zones.geojson"),
        with_torch("torch", "training.train", "make_plan", "train trip --out new.onnx"),
    ],
)
def test_a_killed_command_leaves_no_drafts_or_frames(stalled, extra, module, function, command):
    require_module(extra)
    process = stalled(module, function, command)
    assert any(
        path.suffix in (".geojson", ".jpg") for top in leftovers() for path in top.rglob("*")
    )
    process.kill()
    wait_for(lambda: not leftovers())


def test_what_a_power_cut_left_goes_with_the_next_command(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with locked_folder(tmp_path) as live:
        # A copy is what a dead process leaves: the same files, and no lock.
        dead = shutil.copytree(live.parent, f"{live.parent}-dead")
        sweep(tmp_path)
        assert (live.exists(), Path(dead).exists()) == (True, False)
        shutil.copytree(live.parent, dead)
        cli("--help")
        assert (live.exists(), Path(dead).exists()) == (True, False)
