"""`valid` only on pictures of the present, from pixels and stamps to the scene."""

import cv2
import numpy as np
import pytest

from scene_categorizer.base.parameters import Fusion, Perception
from scene_categorizer.base.types import Fix, MessageTime, Observation
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.repeats import RepeatDetector
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.stream import CameraStream
from scene_categorizer.replay.frames import Frames
from scene_categorizer.replay.job import Job
from support import bags
from support.bags import town
from support.cameras import encode, packets

START = 1.7e9
TRANSFORM = ResizeTransform(224, 128)


def urban(repeated=False, usable=True):
    names, shares = ("urban", "rural"), [0.9, 0.1]
    return Observation(
        "urban", 0.9, names, shares, "none", 0.9, False, 0.01, usable, np.zeros(0), "m", repeated
    )


def north(metres):
    return Fix(49 + metres / 111_195, 8.4)


def validity(
    repeats, stamp=lambda t: t, way=lambda t: 25 * t, odometry=None, gps_every=1, **values
):
    """`valid` after each frame at 10 Hz. `stamp` and `way` take the seconds from the start."""
    scene_filter, valid = SceneFilter(Fusion(**values)), []
    for index, repeated in enumerate(repeats):
        t = index / 10
        now = MessageTime(START + t, START + t)
        if way and index % gps_every == 0:
            scene_filter.add_fix(now, north(way(t)))
        if odometry is not None:
            scene_filter.add_speed(now, odometry)
        scene_filter.add_observation(
            "", MessageTime(START + stamp(t), now.arrival), urban(repeated)
        )
        valid.append(scene_filter.scene(now.arrival).valid)
    return valid


@pytest.mark.parametrize(
    ("stamp", "stale_from"),
    [
        (lambda t: t - 5, 0),
        (lambda t: t - 55, 0),
        (lambda t: t if t < 10 else t - 5, 11.1),
        (lambda t: 0.8 * t, 11),
        (lambda t: 0.8 * t + 30, 11),
        (lambda t: 0.8 * t + 653 - START, 11),
    ],
    ids=["5 s", "55 s", "suddenly", "backlog", "backlog, clock ahead", "backlog, other clock"],
)
def test_late_pictures_are_stale_unless_the_limit_is_off(stamp, stale_from):
    assert not any(validity([False] * 900, stamp)[round(10 * stale_from) :])
    assert all(validity([False] * 900, stamp, max_latency_s=0))


@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: t - 1.5,
        lambda t: t + 30,
        lambda t: 0.99 * t + 653 - START,
        lambda t: 1.01 * t - 3600,
        lambda t: t % 20 - 1e6,
        lambda t: -START,
        lambda t: 0,
        lambda t: t - 5 * (t == 10),
    ],
    ids=["1.5 s", "ahead", "slow clock", "fast clock", "loop", "zero", "stuck", "one slip"],
)
def test_other_clocks_and_bad_stamps_are_not_late(stamp):
    assert all(validity([False] * 3000, stamp, way=None))


def test_a_cleared_backlog_is_valid_again():
    assert all(validity([False] * 200, lambda t: t - 5 * (t < 10))[102:])


def test_a_steady_arrival_clock_needs_its_epoch_and_the_fault_gives_the_remedies():
    scene_filter = SceneFilter(Fusion())
    scene_filter.add_observation("front", MessageTime(START + 95, 100), urban(), epoch=START)
    fault = scene_filter.camera_faults(100)["front"]
    assert all(words in fault for words in ("5.0 s late", "clocks", "max_latency_s: 0"))


def test_replay_takes_the_log_time_as_arrival(replayed, tmp_path):
    rows = [
        (topic, logged, stamp - 5 * (topic == bags.CAMERA), content)
        for topic, logged, stamp, content in bags.drive(10, speed=25)
    ]
    assert {row["category"] for row in replayed(bags.write_bag(tmp_path / "late", rows))} == {""}


def test_each_faulty_camera_is_named_beside_a_good_one():
    scene_filter = SceneFilter(Fusion())
    scene_filter.add_observation("side", MessageTime(0, 0), urban())
    for t in (5.0, 5.1):
        scene_filter.add_observation("front", MessageTime(0, t), urban())
        scene_filter.add_observation("rear", MessageTime(0, t), urban(usable=False))
    assert scene_filter.scene(5.1).valid
    assert scene_filter.camera_faults(5.1) == {
        "side": "has fallen silent.",
        "rear": "is black, blinded or covered.",
    }


def with_clock(picture, index):
    text = f"2027-01-04 12:00:{index * 0.137:06.3f}"
    return cv2.putText(picture.copy(), text, (8, 30), 0, 0.8, (255, 255, 255), 2)


def raw(pictures):
    return [encode(picture, "rgb8") for picture in pictures]


def h264(pictures):
    return [Frame(data, compressed=True) for data in packets(pictures)]


def repeats_in(frames):
    stream = CameraStream(TRANSFORM, Perception(), print)
    return [
        stream.finish(stream.decode(admitted))[1]
        for index, frame in enumerate(frames)
        for _, admitted in stream.admit(MessageTime(0, index / 10), frame)
    ]


@pytest.mark.parametrize(
    ("send", "picture"),
    [
        (raw, lambda index: town(index % 2)),
        (raw, lambda index: town(index % 4)),
        (raw, lambda index: town(index % 16)),
        (raw, lambda index: with_clock(town(), index)),
        (h264, lambda index: town(min(index, 3))),
        (h264, lambda index: with_clock(town(min(index, 3)), index)),
    ],
    ids=["two buffers", "ring of 4", "ring of 16", "clock", "H.264", "clock behind H.264"],
)
def test_frozen_and_looping_pictures_go_stale_only_while_moving(send, picture):
    repeats = repeats_in(send([picture(index) for index in range(50)]))
    assert not any(validity(repeats)[36:])
    assert not any(validity(repeats, odometry=0.0)[36:])
    assert all(validity(repeats, way=lambda _: 0, odometry=0.0))
    assert all(validity(repeats, way=None))


@pytest.mark.parametrize("way", [None, lambda t: 25 * t], ids=["no GPS", "25 m/s"])
@pytest.mark.parametrize(
    "stamp", [lambda _: 3, lambda _: 2.7, lambda t: 2.6 + t % 0.4], ids=["last", "older", "ring"]
)
def test_messages_sent_again_with_their_old_stamps_go_stale(way, stamp):
    valid = validity([False] * 31 + [True] * 50, lambda t: t if t <= 3 else stamp(t), way)
    assert not any(valid[52:])


def test_a_freeze_outlasts_a_keyframe_and_a_stop_and_ends_with_new_pictures():
    repeats = [index != 45 for index in range(150)] + [False] * 5
    valid = validity(repeats, way=lambda t: 25 * min(t, 8))
    assert not any(valid[30:150])
    assert all(valid[151:])


@pytest.mark.parametrize("gps_every", [1, 10])
@pytest.mark.parametrize("stop", [10.0, 10.3, 10.7])
def test_the_lag_of_gps_after_a_hard_stop_is_no_freeze(gps_every, stop):
    def way(t):
        left = max(stop - t, 0)
        return -3 * min(left, 4) ** 2 - 24 * max(left - 4, 0)

    assert all(validity([i > 10 * stop for i in range(300)], way=way, gps_every=gps_every))


def test_no_real_drive_looks_frozen_even_in_small_steps_or_darkened(data):
    """Blending neighbouring frames gives steps as small as those of a 30 Hz camera."""
    in_a_queue = {"camvid_dusk": (83, 95), "pl_night_city": (17, 22)}
    labels = sorted(data.glob("drives*/*.labels.csv"))
    assert len(labels) >= 28
    for path in labels:
        name = path.name.partition(".")[0]
        job = Job(path.with_name(name if path.with_name(name).is_dir() else f"{name}.mp4"))
        frames = list(Frames(job.open(), TRANSFORM, job.parameters, 1))
        period = frames[1].when.arrival - frames[0].when.arrival
        for steps, gain in ((1, 1), (max(1, round(30 * period)), 1), (1, 0.3)):
            detector, run = RepeatDetector(), 0.0
            for index, share in np.ndindex(len(frames) - 1, steps):
                before, after = frames[index].picture, frames[index + 1].picture
                weight = gain * share / steps
                picture = cv2.addWeighted(before, gain - weight, after, weight, 0)
                run = run + period / steps if detector.is_repeat(picture) else 0.0
                first, last = in_a_queue.get(name, (0, 0))
                assert run < 0.6 or first < index * period < last, (name, index * period)
