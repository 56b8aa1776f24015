"""Fitting the fusion parameters to labelled recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.parameters import Parameters
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import UNKNOWN, Observation
from scene_categorizer.fusion.gnss import open_map
from scene_categorizer.replay import labelled
from scene_categorizer.replay.drive import Drive, mismatches
from scene_categorizer.replay.gaps import Spans, find_gaps, gap_warnings
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.scoring import category_figures
from scene_categorizer.reporting.metrics import Array, indices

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
    """The filter's showing on some labelled time."""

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
    spans: Spans
    truth: Array
    """Each span's labelled class."""
    names: list[str]

    def only(self, spans: Array) -> "_Case":
        return replace(self, truth=np.where(spans, self.truth, -1))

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
        spans = self.spans._replace(frames=np.searchsorted(kept, self.spans.frames, "right") - 1)
        return replace(self, drive=Drive(events, self.drive.times[kept], []), spans=spans)


def tune(jobs: Sequence[Job], trials: int, seed: int, warn: Callable[[str], None]) -> Tuned:
    """Search from the first job's parameters. The jobs are those of `labelled_jobs`."""
    optuna = need("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    start = jobs[0].parameters
    fitted, held, left_out = _split(jobs, [_case(job, warn) for job in jobs])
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


def _case(job: Job, warn: Callable[[str], None]) -> _Case:
    observed, drive, stretches = labelled.load(job)
    settings, names = job.parameters, [*observed.about.categories, UNKNOWN]
    gaps = find_gaps(drive.times, observed.extent(), settings)
    spans = Spans.of(drive.times, gaps, stretches)
    truth = indices(spans.labels(stretches)[0], names)
    if np.count_nonzero(truth[spans.frames >= 0] >= 0) < 3:
        raise SceneError(
            f"Too few frames of {job.path} fall inside its labels; label more of the drive."
        )
    judged = drive.fuse(settings, open_map(settings.map_file))
    for warning in gap_warnings(gaps) + mismatches(judged, job.gps_path(), settings.map_file):
        warn(f"{job.path.name}: {warning}")
    return _Case(drive, spans, truth, names)


def _split(jobs: Sequence[Job], cases: list[_Case]) -> tuple[list[_Case], list[_Case], str]:
    if len(cases) >= _WHOLE_RECORDINGS_FROM:
        fitted = [case for index, case in enumerate(cases) if index % 3 != 1]
        return fitted, cases[1::3], ", ".join(job.path.name for job in jobs[1::3])
    masks = []
    for case in cases:
        number = np.cumsum(case.truth >= 0) - 1
        stretches = 3 * max(1, round(case.drive.times[-1] / _STRETCH_S / 3))
        masks.append(number * stretches // (number[-1] + 1) % 3 == 1)
    pairs = list(zip(cases, masks, strict=True))
    return [c.only(~m) for c, m in pairs], [c.only(m) for c, m in pairs], "every third stretch"


def _score(cases: Sequence[_Case], parameters: Parameters) -> Score:
    wrong = seconds = 0.0
    false_switches = 0
    for case in cases:
        steps = case.drive.fuse(parameters, open_map(parameters.map_file))
        answers = case.spans.answers(np.array([step.scene.category_id for step in steps]))
        figures = category_figures(answers, case.truth, case.spans.times, case.names)
        wrong += (1 - (figures["accuracy"] or 0)) * figures["labelled_s"]
        seconds += figures["labelled_s"]
        false_switches += figures["false_switches"]
    return Score(wrong / max(seconds, 1e-9), false_switches, seconds)
