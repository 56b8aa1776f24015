"""Fitting the fusion parameters to labelled recordings."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.parameters import Parameters
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import Observation
from scene_categorizer.fusion.gnss import open_map
from scene_categorizer.replay import labelled
from scene_categorizer.replay.cases import Answers, Case, Score
from scene_categorizer.replay.drive import mismatches
from scene_categorizer.replay.gaps import find_gaps, gap_warnings
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.splices import Splice, splices

SEARCHED = {
    "views_per_second": (1.0, 6.0),
    "change_distance_m": (200.0, 50_000.0),
    "doubt": (0.01, 0.2),
    "switch_odds": (1.2, 10.0),
    "confidence_memory_s": (2.0, 8.0),
    "speed_weight": (0.2, 2.0),
    "map_weight": (0.3, 2.5),
}
THRESHOLDS = (0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
"""The values that are tried for `min_confidence`."""
_SWITCH_COST_S = 2.0
_WRONG_VALID_COST = 5.0
"""A second of a valid, wrong answer is as bad as this many seconds with no valid answer."""
_VALIDITY_WEIGHT = 0.5
_LATE_COST, _LATE_S = 0.2, 3.0
"""What each second costs by which a change is shown later than this limit."""
_SPLICES = 12
_STRETCH_S = 60.0
_WHOLE_RECORDINGS_FROM = 3


class Showing(NamedTuple):
    """How some parameters do: on the labelled time, and by the seconds that each splice takes."""

    score: Score
    delays: Sequence[float]

    @property
    def cost(self) -> float:
        """In shares of the time that is wrong."""
        score, delays = self.score, np.array(self.delays or [0.0])
        switching = _SWITCH_COST_S * score.false_switches / max(score.seconds, 1e-9)
        validity = 1 - score.valid + _WRONG_VALID_COST * score.valid * score.wrong_when_valid
        slowness = _LATE_COST * (delays - _LATE_S).clip(0).mean()
        return float(score.error + switching + _VALIDITY_WEIGHT * validity + slowness)


class Tuned(NamedTuple):
    """`parameters` have the starting values unless `after` beats `before` on what was left out."""

    parameters: Parameters
    before: Showing
    after: Showing
    left_out: str

    @property
    def improved(self) -> bool:
        """Whether the values that were found are used."""
        return self.after.cost < self.before.cost


class _Trial(NamedTuple):
    cases: Sequence[Case]
    answers: list[Answers]
    delays: list[float]

    @classmethod
    def of(
        cls, cases: Sequence[Case], joined: Sequence[Splice], parameters: Parameters
    ) -> "_Trial":
        answers = [case.fused(parameters) for case in cases]
        return cls(cases, answers, [splice.delay(parameters) for splice in joined])

    def showing(self, min_confidence: float) -> Showing:
        pairs = zip(self.cases, self.answers, strict=True)
        return Showing(Score.total([c.score(a, min_confidence) for c, a in pairs]), self.delays)


def tune(jobs: Sequence[Job], trials: int, seed: int, warn: Callable[[str], None]) -> Tuned:
    """Search from the first job's parameters. The jobs are those of `labelled_jobs`."""
    cases, model = _cases(jobs, warn)
    start = jobs[0].parameters.model_copy(update={"model": jobs[0].parameters.model or model})
    fitted, held, left_out = _split(jobs, cases)
    joined = splices([case.thinned() for case in cases], _SPLICES)
    best = _search([case.thinned() for case in fitted], joined, start, trials, seed)
    before, after = (_Trial.of(held, joined, p).showing(p.min_confidence) for p in (start, best))
    tuned = Tuned(best, before, after, left_out)
    return tuned if tuned.improved else tuned._replace(parameters=start)


def _search(
    cases: Sequence[Case], joined: Sequence[Splice], start: Parameters, trials: int, seed: int
) -> Parameters:
    optuna = need("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    unused = {"map_weight"} if not start.map_file else set()
    if all(isinstance(value, Observation) for case in cases for _, value in case.drive.events):
        unused.add("speed_weight")

    def suggested(asked: Any) -> Parameters:
        ranges = ((name, span) for name, span in SEARCHED.items() if name not in unused)
        values = {name: asked.suggest_float(name, *span, log=True) for name, span in ranges}
        return start.model_copy(update={name: float(f"{v:.3g}") for name, v in values.items()})

    def with_best_threshold(parameters: Parameters) -> tuple[float, Parameters]:
        trial = _Trial.of(cases, joined, parameters)
        costs = {each: trial.showing(each).cost for each in (start.min_confidence, *THRESHOLDS)}
        threshold = min(costs, key=costs.__getitem__)
        return costs[threshold], parameters.model_copy(update={"min_confidence": threshold})

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    found = [with_best_threshold(start)]
    for _ in tracked(range(trials), "Searching"):
        asked = study.ask()
        found.append(with_best_threshold(suggested(asked)))
        study.tell(asked, found[-1][0])
    return min(found, key=lambda pair: pair[0])[1]


def _cases(jobs: Sequence[Job], warn: Callable[[str], None]) -> tuple[list[Case], str]:
    """Also gives the name of the one model that judged them all."""
    cases, models = [], {}
    for job in jobs:
        loaded, settings = labelled.load(job), job.parameters
        models[loaded.observed.about.model_id] = loaded.observed.about.model
        if len(models) > 1:
            raise SceneError(
                f"{job.path} is from another model than {jobs[0].path}; replay them with one."
            )
        gaps = find_gaps(loaded.drive.times, loaded.observed.extent(), settings)
        case = Case.of(loaded, gaps)
        if np.count_nonzero(case.truth[case.spans.frames >= 0] >= 0) < 3:
            raise SceneError(
                f"Too few frames of {job.path} fall inside its labels; label more of the drive."
            )
        judged = loaded.drive.fuse(settings, open_map(settings.map_file))
        for warning in gap_warnings(gaps) + mismatches(judged, job.gps_path(), settings.map_file):
            warn(f"{job.path.name}: {warning}")
        cases.append(case)
    return cases, models.popitem()[1]


def _split(jobs: Sequence[Job], cases: list[Case]) -> tuple[list[Case], list[Case], str]:
    if len(cases) >= _WHOLE_RECORDINGS_FROM:
        fitted = [case for index, case in enumerate(cases) if index % 3 != 1]
        return fitted, cases[1::3], ", ".join(job.path.name for job in jobs[1::3])
    masks = []
    for case in cases:
        number = np.cumsum(case.scored) - 1
        stretches = 3 * max(1, round(case.drive.times[-1] / _STRETCH_S / 3))
        masks.append(number * stretches // (number[-1] + 1) % 3 == 1)
    pairs = list(zip(cases, masks, strict=True))
    return [c.only(~m) for c, m in pairs], [c.only(m) for c, m in pairs], "every third stretch"
