"""Labelled drives, ready for trying one set of fusion parameters after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import UNKNOWN, Observation
from scene_categorizer.fusion.gnss import open_map
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.gaps import Gap, Spans
from scene_categorizer.replay.labelled import LabelledDrive
from scene_categorizer.replay.scoring import switches
from scene_categorizer.reporting.metrics import Array, indices, runs

SETTLING_S = 3.0
"""The start of a labelled stretch, up to half of it, is not scored. Splices measure the delay."""
_THINNED_PERIOD_S = 0.19


class Score(NamedTuple):
    """Seconds of scored time, and of its parts. Scores of several drives add up field by field."""

    seconds: float
    wrong_s: float
    valid_s: float
    wrong_valid_s: float
    false_switches: float

    @classmethod
    def total(cls, scores: Sequence["Score"], alike: bool = False) -> "Score":
        """With `alike`, each drive counts for the same time, however long it is."""
        table = np.array([score for score in scores if score.seconds], float).reshape(
            -1, len(cls._fields)
        )
        if alike:
            table[:, :-1] *= table[:, :1].mean() / table[:, :1]
        return cls(*table.sum(0).tolist())

    @property
    def error(self) -> float:
        """The share of the time for which the category is wrong or stale."""
        return self.wrong_s / max(self.seconds, 1e-9)

    @property
    def valid(self) -> float:
        """The share of the time for which the answer is valid."""
        return self.valid_s / max(self.seconds, 1e-9)

    @property
    def wrong_when_valid(self) -> float:
        """The share of the valid time for which the category is wrong."""
        return self.wrong_valid_s / max(self.valid_s, 1e-9)


class Answers(NamedTuple):
    """Each frame's class and confidence. The latter is -1 if no threshold would make it valid."""

    classes: Array
    confidence: Array


@dataclass
class Case:
    """`truth` is each span's labelled class, and `scored` whether it counts."""

    drive: Drive
    spans: Spans
    truth: Array
    scored: Array

    @classmethod
    def of(cls, labelled: LabelledDrive, gaps: Sequence[Gap]) -> "Case":
        """`gaps` are those of the drive's camera."""
        observed, drive, stretches = labelled
        spans = Spans.of(drive.times, gaps, stretches)
        truth = indices(spans.labels(stretches)[0], [*observed.about.categories, UNKNOWN])
        scored = truth >= 0
        for start, end in runs(truth):
            since = spans.times[start:end] - spans.times[start]
            scored[start:end] &= since >= min(SETTLING_S, since[-1] / 2)
        return cls(drive, spans, truth, scored)

    def only(self, spans: Array) -> "Case":
        """The same drive, with labels for these spans alone."""
        return replace(self, truth=np.where(spans, self.truth, -1), scored=self.scored & spans)

    def thinned(self) -> "Case":
        """At most 5 Hz, as the filter's answer hardly depends on the rate."""
        last: dict[type, float] = {}
        events, kept, times = [], [], iter(enumerate(self.drive.times.tolist()))
        for when, value in self.drive.events:
            frame, time = next(times) if isinstance(value, Observation) else (-1, when.arrival)
            if time - last.get(type(value), -np.inf) >= _THINNED_PERIOD_S:
                last[type(value)] = time
                events.append((when, value))
                kept += [frame] * (frame >= 0)
        spans = self.spans._replace(frames=np.searchsorted(kept, self.spans.frames, "right") - 1)
        drive = replace(self.drive, events=events, times=self.drive.times[kept])
        return replace(self, drive=drive, spans=spans)

    def fused(self, settings: Fusion) -> Answers:
        """The filter's answers. They do not depend on `min_confidence`."""
        scenes = [step.scene for step in self.drive.fuse(settings, open_map(settings.map_file))]
        return Answers(
            np.array([scene.category_id for scene in scenes]),
            np.array(
                [-1 if s.stale or s.unknown or s.map_conflict else s.confidence for s in scenes]
            ),
        )

    def score(self, answers: Answers, min_confidence: float) -> Score:
        """A false switch is one to a class other than the label."""
        classes, confidence = map(self.spans.answers, answers)
        seconds = self.scored * np.diff(self.spans.times, append=self.spans.times[-1])
        wrong, valid = classes != self.truth, confidence >= min_confidence
        false_switches = (wrong & self.scored)[switches(classes)].sum()
        parts = self.scored, wrong, valid, wrong & valid
        return Score._make([*(float(seconds[part].sum()) for part in parts), float(false_switches)])
