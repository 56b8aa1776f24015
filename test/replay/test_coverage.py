"""A folder of drives, and the summary of a folder of results."""

import shutil

import pytest

from scene_categorizer.base.outputs import Outputs
from scene_categorizer.replay.discovery import recordings_among
from scene_categorizer.replay.summary import Summary
from support.bags import column, drive, read_csv, town, write_bag
from support.cameras import write_video
from support.needs import ROOT
from support.results import made_up


@pytest.mark.parametrize(
    ("files", "recordings"),
    [
        ("metadata.yaml a.mcap b.mcap preview.mp4", "."),
        ("a_0.db3 a_1.db3 a_1.db3.zstd a_10.db3", "."),
        ("a_2023-11-14-22-13-20_0.bag a_2023-11-14-22-18-20_1.bag", "."),
        ("a.mcap a.labels.csv", "."),
        ("1.jpg 2.jpg 3.jpg preview.mp4", "."),
        ("image_02/data/0.png image_02/timestamps.txt image_03/data/0.png", "."),
        ("a.mcap b.mcap a.labels.csv b.gpx", "a.mcap b.mcap"),
        ("a_0.mcap b_0.mcap", "a_0.mcap b_0.mcap"),
        ("a_0.mcap a_1.mcap b.MP4", ". b.MP4"),
        ("a.mp4 a.jpg b.mp4 b.jpg ._a.mp4 logo/1.png", "a.mp4 b.mp4"),
        ("x/a/metadata.yaml x/a/a_0.db3 x/b.bag y/1.jpg y/2.jpg", "x/b.bag x/a y"),
        ("a.mp4 found/hits.csv found/clips/001_a_3s.mp4", "a.mp4"),
    ],
)
def test_the_recordings_in_a_folder(tmp_path, files, recordings):
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    expected = [tmp_path / name for name in recordings.split()]
    assert recordings_among([tmp_path], pytest.fail) == expected


def test_a_file_that_may_be_a_recording_is_not_passed_over_in_silence(tmp_path):
    for name in ("a.mp4", "b.dav"):
        (tmp_path / name).touch()
    said = []
    assert recordings_among([tmp_path], said.append) == [tmp_path / "a.mp4"]
    assert "b.dav is passed over" in said[0]


def test_the_summary_grows_with_each_run(cli, tmp_path):
    (drives := tmp_path / "monday").mkdir()
    write_bag(drives / "a", drive(11))
    write_video(drives / "b.mp4", [town(n) for n in range(6)])
    (drives / "a.labels.csv").write_text("start_s,end_s,category\n0,1,urban")
    out = drives / "results"
    cli("replay", drives, "--out", out, "--mcap")
    for named in ([drives], sorted(drives.iterdir())):
        assert cli("replay", *named, "--out", out, "--mcap").out.count("already done") == 2

    (tmp_path / "tuesday").mkdir()
    later = write_bag(tmp_path / "tuesday/a", drive(21))
    cli("replay", later, "--out", out)
    assert "already done" in cli("replay", later.parent, "--out", out).out
    later.parent.rename(tmp_path / "archive")
    cli("replay", drives / "a", drives / "b.mp4", "--out", out)
    assert sorted(column(out / "summary.csv", "recording")) == ["a", "b", "tuesday_a"]
    rows = read_csv(out / "coverage.csv")
    assert sum(float(row["seconds"]) for row in rows) == pytest.approx(3.5, abs=0.01)
    assert sum(float(row["km"] or 0) for row in rows) == pytest.approx(0.03, abs=0.001)


def summarised(folder):
    Summary(folder, Outputs(())).write({})
    return {
        (row["category"], row["light"], row["weather"]): (
            float(row["seconds"]),
            row["km"] and round(float(row["km"]), 3),
        )
        for row in read_csv(folder / "coverage.csv")
    }


def through_a_tunnel(time):
    if 20 <= time < 50:
        return {"category": "tunnel", "latitude": None, "longitude": None, "speed_mps": None}
    return {"category": "rural", "light": "night"} if time >= 50 else {}


def test_time_and_distance_by_category_light_and_weather(tmp_path):
    def standing(time):
        return {"category": "car_park", "speed_mps": 0.0, "latitude": 49 + time % 2 * 1e-4}

    def without_gps(_):
        return {"weather": "rain", "latitude": None, "longitude": None}

    def with_outlier(time):
        return {"category": "motorway"} | ({"latitude": 50.0} if time == 5 else {})

    made_up(tmp_path / "a", 100, through_a_tunnel, gap=(60, 70))
    for changes in (standing, without_gps, with_outlier):
        made_up(tmp_path / changes.__name__, 10, changes)
    assert summarised(tmp_path) == {
        ("urban", "day", "clear"): (20, 0.2),
        ("tunnel", "day", "clear"): (30, 0.3),
        ("rural", "night", "clear"): (40, 0.4),
        ("", "", ""): (10, 0.1),
        ("car_park", "day", "clear"): (10, 0),
        ("urban", "day", "rain"): (10, ""),
        ("motorway", "day", "clear"): (10, 0.08),
    }


def test_released_results_count_and_a_damaged_one_is_named(tmp_path):
    shutil.copytree(ROOT / "test/fixtures/format1/results", tmp_path / "old")
    (made_up(tmp_path / "new", 5) / "scenes.csv").write_text("junk")
    seconds = {key: time for key, (time, _) in summarised(tmp_path).items()}
    assert seconds == {("urban", "", ""): 11, ("tunnel", "", ""): 11, ("rural", "", ""): 8}
    assert column(tmp_path / "summary.csv", "status") == ["failed", "done"]


@pytest.mark.full_install
def test_the_page_shows_what_is_missing_in_a_narrow_window(tmp_path, browser):
    hostile = "<img src=x onerror=alert(1)> #" + "long" * 30
    made_up(tmp_path / hostile, 100, through_a_tunnel)
    made_up(tmp_path / "far", 9, lambda _: {"longitude": -70.0}, {"lens": ["clean", "dirty"]})
    summarised(tmp_path)
    page = browser(tmp_path / "summary.html")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.inner_text(".warning") == (
        "Never driven: category suburban, motorway, car_park; weather rain, snow, fog; lens dirty."
    )
    tunnel = page.inner_text(".coverage:has-text('By light') tr:has(th:text-is('tunnel'))")
    assert tunnel.split() == ["tunnel", "30.0", "s", "0.30", "km", "none"]
    assert page.locator(".tracks").count() == 3
    assert page.locator(".tracks").first.locator("a").count() == 2
    page.click(".recordings a:has-text('<img')")
    assert page.inner_text("body") == hostile
