"""Fitting the fusion parameters to labelled recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.parameters import Parameters
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import UNKNOWN, Observation
from scene_categorizer.fusion.gnss import open_map
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.observe import observe
from scene_categorizer.replay.scoring import category_figures
from scene_categorizer.reporting.metrics import Array, indices
from scene_categorizer.sources.labels import ENDING, labels_at, read_labels

# Kept narrow enough that recordings with few changes can't tune the filter into never changing.
_SEARCHED = {
    "views_per_second": (1.0, 6.0),
    "change_distance_m": (200.0, 50_000.0),
    "doubt": (0.01, 0.2),
    "switch_odds": (1.2, 10.0),
    "speed_weight": (0.2, 2.0),
    "map_weight": (0.3, 2.5),
}
_SWITCH_COST_S = 2.0
_STRETCH_S = 60.0
_SEARCH_PERIOD_S = 0.19
_WHOLE_RECORDINGS_FROM = 3


class Score(NamedTuple):
    """The filter's showing on some labelled frames."""

    error: float
    false_switches: int
    seconds: float

    @property
    def cost(self) -> float:
        """The share of time that is wrong, with each false switch counting as two seconds."""
        return self.error + _SWITCH_COST_S * self.false_switches / max(self.seconds, 1e-9)


class Tuned(NamedTuple):
    """`parameters` are the starting ones unless `after` beats `before` on what was left out."""

    parameters: Parameters
    before: Score
    after: Score
    left_out: str


@dataclass
class _Case:
    drive: Drive
    truth: Array
    names: list[str]

    def only(self, frames: Array) -> "_Case":
        return _Case(self.drive, np.where(frames, self.truth, -1), self.names)

    def thinned(self) -> "_Case":
        """At most 5 Hz, as the filter's answer hardly depends on the rate."""
        last: dict[type, float] = {}
        events, kept, times = [], [], iter(enumerate(self.drive.times.tolist()))
        for when, value in self.drive.events:
            frame, time = next(times) if isinstance(value, Observation) else (-1, when.arrival)
            if time - last.get(type(value), -np.inf) >= _SEARCH_PERIOD_S:
                last[type(value)] = time
                events.append((when, value))
                kept += [frame] * (frame >= 0)
        return _Case(Drive(events, self.drive.times[kept], []), self.truth[kept], self.names)


def tune(jobs: Sequence[Job], trials: int, seed: int) -> Tuned:
    """Search from the first job's parameters."""
    optuna = need("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    start = jobs[0].parameters
    fitted, held, left_out = _split(jobs, [_case(job) for job in jobs])
    fitted = [case.thinned() for case in fitted]
    unused = {"map_weight"} if not start.map_file else set()
    if all(isinstance(value, Observation) for case in fitted for _, value in case.drive.events):
        unused.add("speed_weight")

    def suggested(trial: Any) -> Parameters:
        ranges = ((name, span) for name, span in _SEARCHED.items() if name not in unused)
        values = {name: trial.suggest_float(name, *span, log=True) for name, span in ranges}
        return start.model_copy(
            update={name: float(f"{value:.3g}") for name, value in values.items()}
        )

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    best, lowest = start, _score(fitted, start).cost
    for _ in tracked(range(trials), "Searching"):
        trial = study.ask()
        candidate = suggested(trial)
        cost = _score(fitted, candidate).cost
        study.tell(trial, cost)
        if cost < lowest:
            best, lowest = candidate, cost
    before, after = _score(held, start), _score(held, best)
    return Tuned(best if after.cost < before.cost else start, before, after, left_out)


def _case(job: Job) -> _Case:
    if not (labels := job.labels_path()):
        raise SceneError(f"{job.path} has no labels; put NAME{ENDING} beside it, or give --labels.")
    observed = observe(job)
    drive, names = Drive.of(observed, job.gps_path()), [*observed.about.categories, UNKNOWN]
    category, _ = labels_at(read_labels(labels, observed.about.categories), drive.times)
    if np.count_nonzero(category != "") < 3:
        raise SceneError(
            f"Too few frames fall inside the labels in {labels}; label more of the drive."
        )
    return _Case(drive, indices(category, names), names)


def _split(jobs: Sequence[Job], cases: list[_Case]) -> tuple[list[_Case], list[_Case], str]:
    if len(cases) >= _WHOLE_RECORDINGS_FROM:
        fitted = [case for index, case in enumerate(cases) if index % 3 != 1]
        return fitted, cases[1::3], ", ".join(job.path.name for job in jobs[1::3])
    masks = []
    for case in cases:
        labelled = np.cumsum(case.truth >= 0) - 1
        stretches = 3 * max(1, round(case.drive.times[-1] / _STRETCH_S / 3))
        masks.append(labelled * stretches // (labelled[-1] + 1) % 3 == 1)
    pairs = list(zip(cases, masks, strict=True))
    return [c.only(~m) for c, m in pairs], [c.only(m) for c, m in pairs], "every third stretch"


def _score(cases: Sequence[_Case], parameters: Parameters) -> Score:
    wrong = seconds = 0.0
    false_switches = 0
    for case in cases:
        steps = case.drive.fuse(parameters, open_map(parameters.map_file))
        answers = np.array([step.scene.category_id for step in steps])
        figures = category_figures(answers, case.truth, case.drive.times, case.names)
        wrong += (1 - (figures["accuracy"] or 0)) * figures["labelled_s"]
        seconds += figures["labelled_s"]
        false_switches += figures["false_switches"]
    return Score(wrong / max(seconds, 1e-9), false_switches, seconds)
