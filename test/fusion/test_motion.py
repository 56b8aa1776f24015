from itertools import groupby

import numpy as np
import pytest

from scene_categorizer.base.parameters import Fusion, class_values
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import GpsSpeed
from support.bags import read_csv

METRE = 1 / 111_195


def speeds(track):
    motion = GpsSpeed()
    return [(motion.add(time, fix), motion.speed) for time, fix in track]


def test_an_outlier_is_rejected_and_a_lasting_jump_is_followed():
    def track(jumped):
        return [(t / 5, Fix(49 + (2 * t + 500 * jumped(t)) * METRE, 8.4)) for t in range(60)]

    once = speeds(track(lambda t: t == 30))
    assert [index for index, (taken, _) in enumerate(once) if not taken] == [30]
    assert [speed for _, speed in once[10:]] == pytest.approx([10] * 50)
    assert speeds(track(lambda t: t >= 30))[-1][1] == pytest.approx(10)


def test_a_frozen_receiver_gives_no_speed_and_a_repeating_one_does():
    assert speeds([(t / 10, Fix(49 + min(t, 50) * METRE, 8.4)) for t in range(80)])[-1][1] is None
    assert speeds([(t / 10, Fix(49 + t // 10 * 10 * METRE, 8.4)) for t in range(85)])[-1][
        1
    ] == pytest.approx(10)


@pytest.mark.parametrize("rate", [1, 10])
def test_jitter_is_rarely_taken_for_speed(rate):
    noise = np.random.default_rng(0).normal(0, 4 * METRE, (300 * rate, 2))
    found = [
        speed
        for _, speed in speeds(
            (i / rate, Fix(north, 8 + east)) for i, (north, east) in enumerate(noise)
        )
    ]
    assert np.mean([speed is not None for speed in found]) < 0.05


def test_the_date_line_is_no_jump():
    track = [(t, Fix(0, (179.9995 + 10 * t * METRE + 180) % 360 - 180)) for t in range(12)]
    assert speeds(track)[-1] == (True, pytest.approx(10))


def test_real_tracks_give_their_receivers_speed(data):
    errors, unknown = [], 0
    rows = read_csv(data / "gps/kitti_tracks.csv") + read_csv(data / "gps/comma2k19_arterial.csv")
    for _, group in groupby(rows, lambda row: row.get("drive")):
        drive = list(group)
        track = [(float(row["t_s"]), Fix(float(row["lat"]), float(row["lon"]))) for row in drive]
        for row, (_, speed) in list(zip(drive, speeds(track), strict=True))[12:]:
            unknown += speed is None
            errors += [] if speed is None else [abs(speed - float(row["speed_mps"]))]
    assert np.median(errors) < 0.7
    assert unknown / len(rows) < 0.05


def test_the_top_speeds_are_those_of_the_real_tracks(data):
    def top(rows):
        return max(float(row["speed_mps"]) for row in rows)

    kitti, arterial = (
        read_csv(data / "gps/kitti_tracks.csv"),
        read_csv(data / "gps/comma2k19_arterial.csv"),
    )
    town = top(
        [row for row in kitti if row["kitti_category"] in ("city", "residential")] + arterial
    )
    campus = top(row for row in kitti if row["kitti_category"] == "campus")
    assert class_values(Fusion().top_speeds_mps) == {
        "urban": round(town),
        "suburban": round(town),
        "car_park": round(campus),
    }
