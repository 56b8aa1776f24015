"""Changes of category made by joining two labelled stretches, since few real drives hold one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import MessageTime, Observation
from scene_categorizer.replay.cases import Case
from scene_categorizer.replay.drive import Drive, Event
from scene_categorizer.reporting.metrics import runs

PIECE_S = 8.0
_SHORTEST_S = 3.0
_MOSTLY_RIGHT = 0.8
"""The share of a stretch's frames that must be right, or the delay would be the model's."""


class _Piece(NamedTuple):
    category: int
    frames: list[tuple[float, Observation]]
    """With their seconds from the first."""


class Splice(NamedTuple):
    """A drive whose category changes to `category` at the frame `joint`."""

    drive: Drive
    joint: int
    category: int

    def delay(self, settings: Fusion) -> float:
        """The seconds until the filter shows the change; `PIECE_S` if it never does."""
        after = self.drive.fuse(settings, None)[self.joint :]
        shown = (step.when.arrival for step in after if step.scene.category_id == self.category)
        start = after[0].when.arrival
        return next(shown, start + PIECE_S) - start


def splices(cases: Sequence[Case], most: int) -> list[Splice]:
    """Up to `most` pairs. With only one category, each stretch is followed by a relabelled copy."""
    pieces = [piece for case in cases for piece in _pieces(case)]
    random = np.random.default_rng(0)
    pieces = [pieces[index] for index in random.permutation(len(pieces))[:most]]
    pairs = [(a, b) for a, b in permutations(pieces, 2) if a.category != b.category]
    pairs = pairs or [(piece, _as_next_class(piece)) for piece in pieces]
    return [_joined(*pairs[index]) for index in random.permutation(len(pairs))[:most]]


def _pieces(case: Case) -> list[_Piece]:
    observations = [value for _, value in case.drive.events if isinstance(value, Observation)]
    pieces = []
    for start, end in runs(case.truth):
        category, frames = int(case.truth[start]), np.unique(case.spans.frames[start:end])
        frames = frames[frames >= 0]
        if not (len(frames) and 0 <= category < len(observations[0].class_names)):
            continue
        times = case.drive.times[frames] - case.drive.times[frames[0]]
        timed = [
            (t, observations[f]) for t, f in zip(times.tolist(), frames, strict=True) if t < PIECE_S
        ]
        right = np.mean([each.category == each.class_names[category] for _, each in timed])
        if timed[-1][0] >= _SHORTEST_S and right >= _MOSTLY_RIGHT:
            pieces.append(_Piece(category, timed))
    return pieces


def _as_next_class(piece: _Piece) -> _Piece:
    frames = [
        (time, replace(each, probabilities=np.roll(each.probabilities, 1).tolist()))
        for time, each in piece.frames
    ]
    return _Piece((piece.category + 1) % len(frames[0][1].class_names), frames)


def _joined(first: _Piece, second: _Piece) -> Splice:
    length = first.frames[-1][0] * len(first.frames) / (len(first.frames) - 1)
    frames = first.frames + [(length + time, each) for time, each in second.frames]
    events: list[Event] = [(MessageTime(0, time), each) for time, each in frames]
    drive = Drive(events, np.array([time for time, _ in frames]), [])
    return Splice(drive, len(first.frames), second.category)
