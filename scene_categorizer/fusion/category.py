"""The category: when it switches, how likely it is to be right, and whether it is unknown."""

from typing import NamedTuple

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import Observation
from scene_categorizer.fusion.average import MovingAverage
from scene_categorizer.fusion.belief import Belief
from scene_categorizer.fusion.evidence import Evidence
from scene_categorizer.fusion.gnss import Situation

_AT_REST_MPS = 0.5
_MAX_VIEWS = 1.0
"""One picture is at most one view, however long after the last it comes."""
_BLIND_S = 20.0
"""After this long with no picture, the category has most likely changed."""
_UNKNOWN_MEMORY_S = 1.5
_UNKNOWN_ON, _UNKNOWN_OFF = 0.5, 0.4
_QUICK_MEMORY_S = 0.3
_KEPT_AT_SWITCH = 0.25
"""The share of its weight that the past keeps in the confidence when the category switches."""
_MAYBE_ENCLOSED = 0.25
_CONFLICT_FROM = 0.5
"""The camera counts as sure against the map if it is this likely right despite the map's hint."""


class Interval(NamedTuple):
    """What one frame stands for. With several cameras, each frame gets a share of its seconds."""

    seconds: float
    elapsed: float
    """The time since the last usable frame of any camera."""
    cameras: int


class Estimate(NamedTuple):
    """`probabilities` ends with that of `unknown`, which `place` may point to as well."""

    place: int
    probabilities: list[float]
    unknown_score: float
    map_conflict: bool


class CategoryFilter:
    """A hidden Markov model chooses the category, and a moving average gives its confidence.

    The model's belief multiplies frames, which makes it steady, and nearly certain whenever they
    agree. But the frames of a drive share their mistakes, so the confidence only averages them.
    """

    def __init__(self, categories: tuple[str, ...], settings: Fusion) -> None:
        self.categories = categories
        self.configure(settings)
        self.current = -1
        """The place of the chosen category or of `unknown`; -1 before the first frame."""
        self._known = -1
        self._belief = Belief(len(categories))
        self._shares = MovingAverage(len(categories) + 1)
        self._latest_shares = MovingAverage(len(categories) + 1)
        self._unknown_score = MovingAverage(1)

    def configure(self, settings: Fusion) -> None:
        """Change the parameters, and keep the state."""
        self._settings, self._evidence = settings, Evidence(self.categories, settings)

    def add(self, observation: Observation, situation: Situation, interval: Interval) -> None:
        """A usable frame."""
        view = self._evidence.of(observation, situation)
        self._update_belief(view.log_likelihoods, situation.speed, interval)
        self._update_averages(view.probabilities, observation, interval)
        if not observation.unknown:
            self._choose_category()
        self._decide_unknown()

    def is_enclosed(self, observation: Observation) -> bool:
        """Whether the vehicle is in a tunnel or the like, or this frame suggests that it may be."""
        places = self._evidence.enclosed
        chance = sum(observation.probabilities[place] for place in places)
        return self.current in places or chance > _MAYBE_ENCLOSED

    def estimate(self, situation: Situation) -> Estimate:
        """The answer so far. Where camera and map conflict, each gets half of the probability."""
        probabilities, mapped = self._shares.values, self._evidence.mapped(situation)
        conflict = (
            situation.well_matched
            and mapped not in (None, self.current)
            and self.current == self._known
            and probabilities[self.current] > _CONFLICT_FROM
        )
        if conflict:
            probabilities = [(p + (place == mapped)) / 2 for place, p in enumerate(probabilities)]
        return Estimate(self.current, probabilities, self._unknown_score.values[0], conflict)

    def _update_belief(
        self, evidence: list[float], speed: float | None, interval: Interval
    ) -> None:
        settings, (seconds, elapsed, cameras) = self._settings, interval
        if self._known < 0:
            self._belief.update_moving(0, evidence, _MAX_VIEWS)
        elif speed is not None and speed < _AT_REST_MPS:
            self._belief.update_stationary(elapsed, evidence, seconds / cameras)
        else:
            pace = 1 if speed is None else speed / settings.cruise_speed_mps
            pace = min(max(pace, settings.min_pace), settings.max_pace)
            changes = pace * elapsed * settings.cruise_speed_mps / settings.change_distance_m
            if elapsed > settings.gps_timeout_s:  # Nobody saw where the vehicle went meanwhile.
                changes += (elapsed / _BLIND_S) ** 2
            views = min(pace * seconds * settings.views_per_second, _MAX_VIEWS)
            self._belief.update_moving(changes, evidence, views / cameras)

    def _update_averages(
        self, probabilities: list[float], observation: Observation, interval: Interval
    ) -> None:
        shares = [*probabilities, float(observation.unknown)]
        times = interval.seconds / interval.cameras, interval.elapsed
        self._shares.add(shares, *times, self._settings.confidence_memory_s)
        self._latest_shares.add(shares, *times, _QUICK_MEMORY_S)
        self._unknown_score.add([observation.unknown_score], *times, _UNKNOWN_MEMORY_S)

    def _choose_category(self) -> None:
        belief = self._belief.probabilities
        best = max(belief)
        if self._known < 0:
            self._known = belief.index(best)
        elif best > self._settings.switch_odds * belief[self._known]:
            self._known = belief.index(best)
            if self._known in self._evidence.quick:  # The frames from before it say nothing of it.
                kept = _QUICK_MEMORY_S / self._settings.confidence_memory_s
                self._shares.restart_from(self._latest_shares, kept)
            else:
                self._shares.fade(_KEPT_AT_SWITCH)

    def _decide_unknown(self) -> None:
        """Apart from the categories, so that it can't win just because they split their share."""
        unknown = len(self.categories)
        threshold = _UNKNOWN_OFF if self.current == unknown else _UNKNOWN_ON
        is_unknown = self._known < 0 or self._unknown_score.values[0] >= threshold
        self.current = unknown if is_unknown else self._known
