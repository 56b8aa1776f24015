import json
import resource
import signal
import subprocess
import sys
import time

import pytest
from rosbags.highlevel import AnyReader

from scene_categorizer import Categorizer
from scene_categorizer.base.parameter_file import read_parameters
from scene_categorizer.base.parameters import Parameters
from support.bags import column, country, drive, jpeg, read_csv, town, write_bag
from support.needs import require_module

COMMAND = [sys.executable, "-c", "from scene_categorizer.cli.main import main; main()"]
HOSTILE = "=<img src=x onerror=alert(1)>"


def trip(folder, name="trip", labels="0,4,urban\n4,8,rural"):
    (folder / f"{name}.labels.csv").write_text(f"start_s,end_s,category\n{labels}\n")
    return write_bag(folder / name, drive(40) + drive(80, country)[80:])


def parameters(folder, text):
    (folder / "p.yaml").write_text(f"/**: {{ros__parameters: {{{text}}}}}")
    return folder / "p.yaml"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_city_drive_is_urban(replayed, data, tmp_path):
    rows = replayed(data / "drives/kitti_city")
    assert len(rows) == 154
    assert all(row["latitude"] for row in rows)
    late = [row["category"] for row in rows if float(row["time_s"]) > 3]
    assert late.count("urban") >= 0.9 * len(late)
    assert json.loads((tmp_path / "out/metrics.json").read_text())["accuracy"] >= 0.9


def test_the_demo_says_that_it_is_synthetic(cli, tmp_path):
    assert "synthetic" in cli("demo", "--out", tmp_path).out
    assert "This drive is synthetic" in (tmp_path / "report.html").read_text()
    assert {"urban", "tunnel", "rural"} <= set(column(tmp_path / "scenes.csv", "category"))


def test_every_output_tells_the_same_story(replayed, tmp_path):
    rows, out = replayed(trip(tmp_path), "--mcap"), tmp_path / "out"
    metrics = json.loads((out / "metrics.json").read_text())
    right = [
        row["category"] == ("urban" if index < 40 else "rural") for index, row in enumerate(rows)
    ]
    assert metrics["accuracy"] == pytest.approx(sum(right) / 80)
    assert metrics["changes"][0]["delay_s"] == pytest.approx(right.count(False) / 10, abs=1e-3)
    segments = json.loads((out / "segments.geojson").read_text())["features"]
    assert [segment["properties"]["category"] for segment in segments] == ["urban", "rural"]
    assert segments[0]["geometry"]["coordinates"][0] == [8.4, 49]
    with AnyReader([out / "scenes.mcap"]) as reader:
        messages = [reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()]
    states = [message for message in messages if hasattr(message, "valid")]
    assert [state.category for state in states] == [row["category"] for row in rows]
    assert messages[0].descriptor == pytest.approx(Categorizer()(town()).descriptor, abs=0.5)


def test_only_new_perception_settings_run_the_network_again(replayed, tmp_path, monkeypatch):
    path = trip(tmp_path)
    steady = replayed(path)
    monkeypatch.setattr(Categorizer, "__call__", lambda *_: 1 / 0)
    quick = replayed(path, "--params", parameters(tmp_path, "views_per_second: 10"))
    assert [row["category"] for row in quick].index("rural") < [
        row["category"] for row in steady
    ].index("rural")
    with pytest.raises(ZeroDivisionError):
        replayed(path, "--params", parameters(tmp_path, "crop_bottom: 0.2"))


def test_a_damaged_store_is_made_again(replayed, tmp_path):
    rows, stored = replayed(path := trip(tmp_path)), tmp_path / "out/observations.npz"
    for damaged in (stored.read_bytes()[:5000], b"junk"):
        stored.write_bytes(damaged)
        assert replayed(path) == rows


def test_metrics_do_not_outlive_their_labels(replayed, tmp_path):
    replayed(path := trip(tmp_path))
    (tmp_path / "trip.labels.csv").unlink()
    replayed(path)
    assert not (tmp_path / "out/metrics.json").exists()


def test_mistakes_and_a_full_disk_leave_earlier_results(cli, replayed, tmp_path):
    replayed(path := trip(tmp_path))
    before, command = contents(tmp_path / "out"), ("replay", path, "--out", tmp_path / "out")
    for option in ("--model", "--params", "--labels", "--gps", "--map"):
        cli(*command, option, tmp_path / "absent", fails="There is no .* at")
    cli(*command, "--backend", "gpu", fails="backend can't be 'gpu'")
    (tmp_path / "late.csv").write_text("start_s,end_s,category\n9,12,urban")
    cli(*command, "--labels", tmp_path / "late.csv", fails="No frame falls inside")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run(
        [*COMMAND, *command], preexec_fn=small_disk, capture_output=True, text=True
    )
    assert (full.returncode, full.stderr.count("\n")) == (1, 1)
    assert "The disk is full" in full.stderr
    assert contents(tmp_path / "out") == before


def test_a_killed_replay_leaves_earlier_results(replayed, tmp_path):
    replayed(path := trip(tmp_path))
    before = contents(tmp_path / "out")
    stall = "import os, time; os.fsync = lambda _: time.sleep(60); "
    process = subprocess.Popen(
        [*COMMAND[:2], stall + COMMAND[2], "replay", path, "--out", tmp_path / "out"]
    )
    while not list(tmp_path.glob("out/.*/*/result.json")) and process.poll() is None:
        time.sleep(0.02)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert contents(tmp_path / "out") == before
    replayed(path)
    assert not list(tmp_path.glob("out/.*"))


@pytest.mark.full_install
def test_the_report_works_in_a_browser_and_names_stay_text(replayed, tmp_path, browser):
    zone = {"type": "Polygon", "coordinates": [[[8, 48], [9, 48], [9, 50], [8, 50], [8, 48]]]}
    (tmp_path / "map.json").write_text(
        json.dumps({"type": "Feature", "properties": {"category": "=1+1"}, "geometry": zone})
    )
    assert (
        replayed(trip(tmp_path, HOSTILE), "--map", tmp_path / "map.json")[0]["map_category"]
        == "'=1+1"
    )
    page = browser(tmp_path / "out/report.html")
    assert page.inner_text("h1") == HOSTILE
    assert "category '=1+1' is none of the model's" in page.inner_text("p")
    shown = []
    for x in (200, 1100):
        page.hover("#timeline", position={"x": x, "y": 30})
        shown.append((page.inner_text("#caption"), page.get_attribute("#frame", "src")))
    assert "fused: urban" in shown[0][0]
    assert "fused: rural" in shown[1][0]
    assert shown[0][1] != shown[1][1]
    assert page.is_visible("#track")
    assert page.evaluate(
        "[...document.querySelectorAll('.gallery img')].map(i => i.naturalWidth)"
    ) == [224, 224]


def fleet(tmp_path):
    (tmp_path / "broken.mcap").write_bytes(b"junk")
    (tmp_path / "b").mkdir()
    return (
        trip(tmp_path, "good"),
        trip(tmp_path, "poor", "0,8,tunnel"),
        tmp_path / "broken.mcap",
        trip(tmp_path / "b", "good"),
    )


def test_a_fleet_names_the_broken_recording_ranks_the_rest_and_skips_what_is_done(cli, tmp_path):
    command = ("replay", *fleet(tmp_path), "--out", tmp_path / "out")
    assert "already done" not in cli(*command, fails="broken failed").out
    summary = read_csv(tmp_path / "out/summary.csv")
    assert [row["recording"] for row in summary[:3]] == ["broken", "poor", "b_good"]
    accuracy = f"{float(summary[1]['accuracy']):.1%}"
    assert f"<b>{accuracy}</b>accuracy" in (tmp_path / "out/poor/report.html").read_text()
    assert f"<td>{accuracy}</td>" in (tmp_path / "out/summary.html").read_text()
    assert all(
        (tmp_path / "out" / row["recording"] / "report.html").exists() for row in summary[1:]
    )
    (tmp_path / "poor.labels.csv").write_text("start_s,end_s,category\n0,4,urban")
    assert cli(*command, fails="broken failed").out.count("already done") == 2


@pytest.mark.loopback
def test_a_fleet_on_a_dask_cluster(cli, tmp_path):
    distributed = require_module("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cli(
            "replay",
            *fleet(tmp_path),
            "--out",
            tmp_path / "out",
            "--scheduler",
            cluster.scheduler_address,
            fails="broken failed",
        )
        assert cluster.scheduler.n_tasks == 4
    assert column(tmp_path / "out/summary.csv", "status") == ["failed", "done", "done", "done"]
    assert "no bag file" in column(tmp_path / "out/summary.csv", "message")[0]


def test_tune_mends_sluggish_values_and_keeps_perfect_ones(cli, replayed, tmp_path):
    require_module("optuna")
    paths, out = [trip(tmp_path, name) for name in "abc"], tmp_path / "tuned.yaml"
    sluggish = parameters(tmp_path, "views_per_second: 0.2, landmark_on_s: 1")
    said = cli("tune", *paths, "--params", sluggish, "--out", out, "--trials", 12).out
    assert "left out (b)" in said
    assert read_parameters(out).landmark_on_s == 1
    assert [replayed(paths[1], "--params", file)[-1]["category"] for file in (sluggish, out)] == [
        "urban",
        "rural",
    ]
    assert (
        "starting values are kept"
        in cli("tune", trip(tmp_path, "d", "0,3.9,urban"), "--out", out, "--trials", 3).out
    )
    assert read_parameters(out) == Parameters(model="fast")


def test_search_gives_one_hit_for_each_passage(cli, replayed, tmp_path):
    replayed(
        write_bag(
            tmp_path / "laps",
            [
                row
                for lap, scene in enumerate((town, country, town))
                for row in drive(20 * (lap + 1), scene, rate=2)[40 * lap :]
            ],
        )
    )
    (tmp_path / "query.jpg").write_bytes(jpeg(town(6)).data)
    lines = cli(
        "search", tmp_path / "query.jpg", tmp_path, "--out", tmp_path / "hits.html"
    ).out.splitlines()
    assert sorted(line.split("  ")[2] for line in lines[:2]) == ["23.0 s", "3.0 s"]
    assert " at 49.0" in lines[0]
    assert len(lines) <= 3
    assert (tmp_path / "hits.html").read_text().count("<img") == len(lines) + 1
