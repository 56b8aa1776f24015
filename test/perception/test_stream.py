from dataclasses import replace

import numpy as np
import pytest

from scene_categorizer.base.parameters import Perception
from scene_categorizer.base.types import MessageTime
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.stream import CameraStream
from support.bags import town
from support.cameras import encode, packets

TRANSFORM = ResizeTransform(224, 128)
DOT = Frame(bytes(3), "rgb8", 1, 1, 3)


def run(timed, warnings=None, **settings):
    stream = CameraStream(
        TRANSFORM, Perception(**settings), (warnings if warnings is not None else []).append
    )
    admitted = [
        pair for when, frame in timed for pair in stream.admit(when, frame)
    ] + stream.drain()
    return [(when.stamp, *stream.finish(stream.decode(frame))) for when, frame in admitted]


def at_ten_hertz(frames):
    return [
        (MessageTime(100 + index / 10, index / 10), frame) for index, frame in enumerate(frames)
    ]


def test_a_dark_frame_stays_dark_once_the_depth_is_known():
    day, night = (encode(picture, "mono16", bits=12) for picture in (town(), town() // 8))
    (_, bright, _), *_, (_, dark, _) = run(at_ten_hertz([day] * 3 + [night] * 50))
    assert dark.mean() == pytest.approx(bright.mean() / 8, abs=1)
    assert run(at_ten_hertz([night]), bit_depth=12)[0][1].mean() == pytest.approx(dark.mean())


@pytest.mark.parametrize(("start", "count"), [(0, 1), (1, 1), (20, 1), (20, 10)])
def test_corrupt_frames_do_not_darken_a_ten_bit_camera(start, count):
    frames = [encode(town(), "mono16", bits=10)] * 40
    noise = np.random.default_rng(0).bytes(len(frames[0].data))
    frames[start : start + count] = [replace(frames[0], data=noise)] * count
    for _, picture, _ in run(at_ten_hertz(frames))[start + count :]:
        assert picture.mean() == pytest.approx(town().mean(), rel=0.1)


def test_a_wrong_label_can_be_overridden():
    mislabelled = Frame(bytes([81, 90, 81, 240]), "yuv422", 2, 1, 4)
    assert run(at_ten_hertz([mislabelled]))[0][1][0, 0, 0] < 200
    assert run(at_ten_hertz([mislabelled]), encoding="yuyv")[0][1][0, 0, 0] > 250


def test_surplus_bytes_are_reported_once():
    warnings = []
    assert (
        len(run(at_ten_hertz([Frame(bytes(399_360), "bgr8", 410, 308, 1230)] * 3), warnings)) == 3
    )
    assert len(warnings) == 1
    assert "20520 bytes more" in warnings[0]


def test_repeats_are_flagged():
    frames = [encode(town(index), "rgb8") for index in (0, 0, 1)]
    assert [repeated for _, _, repeated in run(at_ten_hertz(frames))] == [False, True, False]


def test_the_rate_limit_survives_a_looping_bag():
    timed = [
        (MessageTime(stamp, index), DOT) for index, stamp in enumerate([100, 101, 102, 100, 101])
    ]
    assert len(run(timed, max_rate_hz=1)) == 5


@pytest.mark.parametrize(
    "stamp", [lambda t: 100 + t, lambda t: 0, lambda t: 7], ids=["good", "zero", "stuck"]
)
@pytest.mark.parametrize("limit", [5, 12])
def test_the_rate_limit_is_met_whatever_the_stamps(stamp, limit):
    timed = [(MessageTime(stamp(index / 30), index / 30), DOT) for index in range(300)]
    assert len(run(timed, max_rate_hz=limit)) == pytest.approx(10 * limit, abs=2)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("compressed", [True, False])
def test_video_waits_for_a_keyframe_and_is_limited_only_after_decoding(codec, compressed):
    pictures = [town(3 * index) for index in range(10)]
    timed = at_ten_hertz(
        Frame(data, "h264", compressed=compressed) for data in packets(pictures, codec)
    )
    assert [stamp for stamp, _, _ in run(timed[1:])] == [when.stamp for when, _ in timed[5:]]
    limited = run(timed, max_rate_hz=5)
    for (_, picture, _), original in zip(limited, pictures[::2], strict=True):
        assert np.abs(picture.astype(int) - TRANSFORM.shrink(original)).mean() < 6


def test_video_waits_again_after_a_loop_and_loses_no_reordered_frame():
    timed = at_ten_hertz(
        Frame(data, compressed=True)
        for data in packets([town(i) for i in range(10)], reordered=True)
    )
    assert len(run(timed)) == 10
    assert len(run(timed + timed[1:])) == 15


def test_intra_refresh_joined_midway_gives_whole_pictures():
    pictures = [town(index) for index in range(20)]
    timed = at_ten_hertz(Frame(data, compressed=True) for data in packets(pictures, refresh=True))
    decoded = run(timed[2:])
    assert len(decoded) >= 10
    for (_, picture, _), original in zip(decoded[::-1], pictures[::-1], strict=False):
        assert np.abs(picture.astype(int) - TRANSFORM.shrink(original)).mean() < 6


def test_a_lone_parameter_set_gives_nothing():
    assert run(at_ten_hertz([Frame(bytes([0, 0, 0, 1, 0x67]), "h264", compressed=True)])) == []
