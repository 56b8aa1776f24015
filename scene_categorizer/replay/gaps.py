"""The stretches of a recording in which the camera gave no picture, so that the answer is stale."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.labels import Stretch, labels_at

_NAMED = 5
_RECENT = 5
"""The filter takes the camera's period from this many intervals."""


class Gap(NamedTuple):
    """Seconds from the first frame. The last picture counts from `start` until `stale_from`."""

    start: float
    stale_from: float
    end: float


def find_gaps(times: Array, extent: tuple[float, float], settings: Fusion) -> list[Gap]:
    """The gaps before, between and after the frames at `times`, in a recording of this extent."""
    edges = np.r_[extent[0], times, extent[1]]
    intervals, gaps = np.diff(times), []
    for index in np.flatnonzero(np.diff(edges) > settings.stale_after_s).tolist():
        start, end = edges[index : index + 2].tolist()
        nearby = intervals[max(0, index - 1 - _RECENT) : max(index - 1, _RECENT)]
        period = float(median_low(nearby.tolist() or [0]))
        fresh_for = max(settings.stale_after_s, settings.stale_periods * period)
        if end - start > fresh_for:
            gaps.append(Gap(start, start + fresh_for if index else start, end))
    return gaps


def gap_warnings(gaps: Sequence[Gap]) -> list[str]:
    """A sentence that names the longest gaps, if there are any."""
    longest = sorted(sorted(gaps, key=lambda gap: gap.start - gap.end)[:_NAMED])
    named = [
        f"for {gap.end - gap.start:.1f} s from {gap.start:.1f} s to {gap.end:.1f} s"
        for gap in longest
    ]
    if len(gaps) > _NAMED:
        named.append(f"in {len(gaps) - _NAMED} shorter gap(s)")
    return [f"The camera gave no picture {', '.join(named)}; such a gap counts as stale."] * bool(
        gaps
    )


class Spans(NamedTuple):
    """The whole recording, cut up so that one answer and one label hold from each time on."""

    times: Array
    frames: Array
    """The frame whose answer holds, or -1 in a gap."""

    @classmethod
    def of(cls, times: Array, gaps: Sequence[Gap], stretches: Sequence[Stretch]) -> "Spans":
        """A span for each frame and for each gap, which is cut again where labels change."""
        edges = np.unique([edge for stretch in stretches for edge in (stretch.start, stretch.end)])
        stale: list[float] = []
        for _, start, end in gaps:
            stale += [start, *edges[(start < edges) & (edges < end)], *[end] * int(end > times[-1])]
        starts, frames = np.r_[times, stale], np.r_[np.arange(len(times)), np.full(len(stale), -1)]
        order = np.argsort(starts, kind="stable")
        return cls(starts[order], frames[order])

    @property
    def moments(self) -> Array:
        """When each span's labels are read: at its frame, or in a gap at its middle."""
        middles = (self.times + np.r_[self.times[1:], self.times[-1]]) / 2
        return np.where(self.frames < 0, middles, self.times)

    def labels(self, stretches: Sequence[Stretch]) -> tuple[Array, Array]:
        """Each span's category and landmark."""
        return labels_at(stretches, self.moments)

    def answers(self, by_frame: Array) -> Array:
        """Each span's class, given each frame's, with -1 for no answer."""
        return np.where(self.frames < 0, -1, by_frame[self.frames])
