"""The landmark ahead: debounced for each camera, and made likelier where the map has one."""

import math
from collections.abc import Collection

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import NO_LANDMARK, Observation


def frame_landmark(
    observation: Observation, mapped: Collection[str], map_weight: float
) -> tuple[str, float]:
    """One frame's landmark and its confidence. The map can add one, and never takes one away."""
    if observation.landmark in mapped:
        confidence = observation.landmark_confidence
        raised = confidence * math.exp(map_weight)
        return observation.landmark, raised / (
            raised + 1 - confidence
        ) if 0 < confidence < 1 else confidence
    if mapped and observation.landmark == NO_LANDMARK and not observation.unknown:
        pairs = zip(observation.landmark_names, observation.landmark_probabilities, strict=False)
        odds = {name: p * math.exp(map_weight * (name in mapped)) for name, p in pairs if p > 0}
        if (best := max(odds, key=odds.__getitem__, default=NO_LANDMARK)) in mapped:
            return best, odds[best] / sum(odds.values())
    return observation.landmark, observation.landmark_confidence


class LandmarkDebouncer:
    """A landmark shows once it has been seen for a while, and clears once it has been gone."""

    def __init__(self) -> None:
        self.landmark = NO_LANDMARK
        self.confidence = 0.0
        self._candidate = NO_LANDMARK
        self._candidate_since = self._last_seen = 0.0

    def add(self, landmark: str, confidence: float, clock: Clock, settings: Fusion) -> None:
        """A frame whose time the camera's clock has just taken."""
        time, step = clock.time, clock.step
        if step > settings.stale_after_s:
            step = min(step, clock.periods()[0])
            self._candidate = self.landmark = NO_LANDMARK
        if landmark != self._candidate:
            # A frame stands for half the time since the one before it.
            self._candidate, self._candidate_since = landmark, time - step / 2
        seen_for = time - self._candidate_since
        if landmark != NO_LANDMARK and seen_for >= settings.landmark_on_s - 1e-3:
            self.landmark = landmark
        if landmark == self.landmark:
            self._last_seen, self.confidence = time, confidence
        elif time - self._last_seen >= settings.landmark_off_s:
            self.landmark, self.confidence = NO_LANDMARK, 0.0
