import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_categorizer.base.clock import Clock, elapsed_times
from scene_categorizer.base.types import MessageTime


@given(st.lists(st.builds(MessageTime, st.floats(0, 2e9) | st.floats(0, 5), st.floats(0, 100))))
def test_time_never_falls_and_no_delay_is_negative(whens):
    clock = Clock()
    for when in whens:
        clock.advance(when)
        assert 0 <= clock.step < np.inf
        assert clock.delay >= 0


@given(st.integers(2, 28), st.floats(-1e6, -1.1) | st.floats(1.1, 1e6), st.sampled_from([1, 10]))
def test_one_stamp_that_is_far_off_leaves_no_trace(place, off, rate):
    clock = Clock()
    for index in range(30):
        t = index / rate
        clock.advance(MessageTime(1e7 + t + off * (index == place), 1e7 + t))
        assert not clock.jumped
        assert clock.time == pytest.approx(t, abs=1e-6) or index == place
        assert clock.delay < 1.1


@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: 0,
        lambda t: 7,
        lambda t: 100 + t // 1,
        lambda t: 100 + t % 3,
        lambda t: 9 + t % 0.4,
    ],
    ids=["zero", "stuck", "whole seconds", "looping", "ring"],
)
def test_bad_stamps_keep_the_pace_of_arrival(stamp):
    times = np.arange(100) / 10
    assert elapsed_times(MessageTime(stamp(t), t) for t in times) == pytest.approx(times, abs=0.11)


def test_a_recording_that_is_played_fast_follows_its_stamps_across_a_gap():
    stamps = [100, 105, 110, 130, 135, 140]
    times = elapsed_times(MessageTime(stamp, index / 100) for index, stamp in enumerate(stamps))
    assert (times[:3], times[4:]) == ([0, 5, 10], [35, 40])
