"""Recordings whose camera, clock, track or map does not fit the rest."""

import json

import numpy as np
import pytest

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import MessageTime
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.gaps import find_gaps
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.observe import observe
from support.bags import CAMERA, GPS, START, country, drive, town, write_bag
from support.cameras import write_video


def result(tmp_path):
    return json.loads((tmp_path / "out/result.json").read_text())


@pytest.mark.parametrize(
    ("dead", "other", "kind"),
    [
        ((2, 68), GPS, "mcap"),
        ((2, 68), None, "mcap"),
        *(((4, 70), "/unread", kind) for kind in ("mcap", "sqlite3", "ros1")),
    ],
)
def test_a_dead_camera_is_stale_wrong_and_named(cli, tmp_path, dead, other, kind):
    rows = drive(140, rate=2)
    kept = [r for r in rows if r[0] == CAMERA and not dead[0] <= r[1] - START < dead[1]]
    if other:
        kept += [(other, *r[1:3], r[3] if other == GPS else 1.0) for r in rows if r[0] == GPS]
    path = write_bag(tmp_path / "trip.bag", sorted(kept, key=lambda row: row[1]), kind)
    (tmp_path / "l.csv").write_text("start_s,end_s,category\n0,70,urban")
    said = cli("replay", path, "--labels", tmp_path / "l.csv", "--out", tmp_path / "out").out
    assert f"from {dead[0] - 0.5} s to {min(dead[1], 69.5):.1f} s" in said
    figures = result(tmp_path)
    assert figures["accuracy"] == pytest.approx(4.75 / 70, abs=0.001)
    assert figures["stale_share"] == pytest.approx(65.25 / 70, abs=0.001)
    assert (figures["frames"], figures["labelled_frames"]) == (8, 8)


def test_a_gap_is_stale_from_the_moment_that_the_filter_is(categorizer):
    observation = categorizer(town())
    for period in (0.1, 2.0):
        times, scene_filter = np.arange(8) * period, SceneFilter(Fusion())
        for time in times.tolist():
            scene_filter.add_observation("", MessageTime(START + time, START + time), observation)
        late, dead = find_gaps(times, (-20, 100), Fusion())
        assert late == (-20, -20, 0)
        moments = (START + dead.stale_from + margin for margin in (-0.01, 0.01))
        assert [scene_filter.scene(moment).stale for moment in moments] == [False, True]


def test_unlabelled_time_in_a_gap_is_not_scored(replayed, tmp_path):
    rows = drive(40, rate=2)
    (tmp_path / "trip.labels.csv").write_text("start_s,end_s,category\n0,1.2,urban\n9,12,urban")
    replayed(write_bag(tmp_path / "trip", rows[:8] + rows[-4:]))
    assert result(tmp_path)["accuracy"] == pytest.approx(1.5 / 4.5)


@pytest.mark.parametrize("step", [-0.9, -10, -3600, 10**8])
def test_a_bag_whose_clock_was_set_plays_in_the_order_of_the_file(replayed, tmp_path, step):
    later = [(name, a + step, b + step, c) for name, a, b, c in drive(16, country)[16:]]
    rows = replayed(write_bag(tmp_path / "trip", drive(8) + later))
    assert [row["raw_category"] == "urban" for row in rows] == [True] * 8 + [False] * 8
    assert [float(row["time_s"]) for row in rows] == pytest.approx(np.arange(16) / 10, abs=1e-3)
    metres = [(float(row["latitude"]) - 49) * 111_195 for row in rows]
    assert metres == pytest.approx(range(16), abs=0.01)
    assert {row["usable"] for row in rows} == {"1"}, "the step is not taken for a delay"
    assert "The recording's time steps" in " ".join(result(tmp_path)["notes"])


def test_joined_clips_play_one_after_the_other(replayed, tmp_path):
    clips = [write_video(tmp_path / f"{s.__name__}.ts", [s()] * 10) for s in (town, country)]
    (tmp_path / "joined.ts").write_bytes(b"".join(clip.read_bytes() for clip in clips))
    rows = replayed(tmp_path / "joined.ts")
    assert [row["raw_category"] == "urban" for row in rows] == [True] * 10 + [False] * 10
    assert float(rows[-1]["time_s"]) == pytest.approx(1.9)


def test_the_filter_is_never_fed_a_falling_arrival_time(tmp_path):
    rows = [(name, a + 5e-4 * (name == GPS), b, c) for name, a, b, c in drive(3)]
    events = Drive.of(observe(Job(write_bag(tmp_path / "trip", rows))), None).events
    assert np.diff([when.arrival for when, _ in events]).min() >= 0


def test_a_track_and_a_map_that_do_not_fit_are_named(cli, tmp_path):
    path, track = write_bag(tmp_path / "trip", drive(10, rate=1)), tmp_path / "trip.gps.csv"
    zone = {"type": "Polygon", "coordinates": [[[48, 8], [50, 8], [50, 9], [48, 8]]]}
    (tmp_path / "map.json").write_text(
        json.dumps({"type": "Feature", "properties": {"category": "urban"}, "geometry": zone})
    )
    command = ("replay", path, "--map", tmp_path / "map.json", "--out", tmp_path / "out")
    track.write_text("time,lat,lon\n8,49,8.4\n9,49.0001,8.4")
    said = cli(*command).out
    assert "trip.gps.csv gives a position for only 2 of 10 frames" in said
    assert "The map map.json never matches" in said
    track.write_text("time,lat,lon\n0,49,8.4\n1000,49.0001,8.4")
    cli(*command, fails="trip.gps.csv, 0 to 1000, .* milliseconds")
    track.unlink()
    (tmp_path / "trip.labels.csv").write_text("start_s,end_s,category\n0,00:09:00,urban")
    cli(*command, fails="Line 2 .* far past")
