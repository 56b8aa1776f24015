"""Results as the only home of a drive's data."""

import shutil
from pathlib import Path

import pytest

from scene_categorizer import Categorizer
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.labelled import load
from support.bags import column, country, drive, write_bag
from support.needs import require_module

LABELS = "start_s,end_s,category\n0,0.55,urban\n0.55,1.1,rural\n"


def trip(folder, name):
    (folder / f"{name}.labels.csv").write_text(LABELS)
    return write_bag(folder / name, drive(6) + drive(12, country)[12:])


@pytest.fixture
def released(tmp_path):
    """What release 0.1.0 wrote for twelve rendered pictures with labels and a GPS file."""
    shutil.unpack_archive(Path(__file__).with_name("results-0.1.0.zip"), tmp_path / "out")
    return tmp_path / "out"


def test_the_cache_keeps_nothing_of_a_drive_and_loses_what_it_had(replayed, tmp_path, own_cache):
    in_use = ["checkpoints/a.pt", "engines/a.engine", "teacher/named/a.npy"]
    for name in ("observations/a.npz", "observations/.draft.a.npz", "teacher/a.npy", *in_use):
        (own_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (own_cache / name).touch()
    replayed(trip(tmp_path, "a"))
    kept = [str(path.relative_to(own_cache)) for path in own_cache.rglob("*") if path.is_file()]
    assert sorted(kept) == in_use
    assert {path.stat().st_mode & 0o777 for path in (own_cache, *own_cache.iterdir())} == {0o700}


def test_results_bring_their_labels_and_track_when_the_recording_is_gone(replayed, tmp_path):
    path = trip(tmp_path, "a")
    (tmp_path / "a.gps.csv").write_text("time,lat,lon\n0,10,20\n1,10.0001,20")
    replayed(path, "--mcap")
    recorded = load(Job(path))
    shutil.rmtree(path)
    for side_file in tmp_path.glob("a.*"):
        side_file.unlink()
    stored = load(Job(tmp_path / "out"))
    assert stored.stretches == recorded.stretches
    steps = [each.drive.fuse(Job(path).parameters, None) for each in (stored, recorded)]
    assert [(s.scene, s.position) for s in steps[0]] == [(s.scene, s.position) for s in steps[1]]
    assert steps[0][0].position.latitude == 10


def test_tune_takes_a_fleets_folder_without_running_the_network(cli, tmp_path, monkeypatch):
    require_module("optuna")
    paths = [trip(tmp_path, name) for name in "abcd"]
    (tmp_path / "d.labels.csv").unlink()
    cli("replay", *paths, "--out", tmp_path / "fleet")
    monkeypatch.setattr(Categorizer, "__call__", lambda *_: 1 / 0)
    command = ("tune", tmp_path / "fleet", "--out", tmp_path / "p.yaml", "--trials", 2)
    said = cli(*command)
    assert "left out (b)" in said.out
    assert "fleet/d is left out, as it has no labels" in said.err
    cli(*command, "--labels", tmp_path / "a.labels.csv", fails="holds several results")
    (tmp_path / "other.onnx").write_bytes(b"another model")
    cli(*command, "--model", tmp_path / "other.onnx", fails="from another model")


def test_tune_takes_released_results_with_their_positions(cli, released, tmp_path):
    require_module("optuna")
    (labels := tmp_path / "l.csv").write_text(LABELS)
    (released / "query.jpg").touch()
    command = ("tune", released, "--out", tmp_path / "p.yaml", "--trials", 2)
    cli(*command, fails="has no labels")
    assert "Parameters:" in cli(*command, "--labels", labels).out
    job = Job(released, labels=labels)
    last = load(job).drive.fuse(job.parameters, None)[-1]
    assert last.position.latitude == float(column(released / "scenes.csv", "latitude")[-1])
    assert last.scene.speed == float(column(released / "scenes.csv", "speed_mps")[-1])


def test_released_results_are_replaced(replayed, released, tmp_path):
    before = {path: path.read_bytes() for path in released.iterdir()}
    replayed(trip(tmp_path, "a"), "--mcap")
    assert len(before) == 7
    assert all(path.read_bytes() != content for path, content in before.items())
