"""What the filter remembers of one camera."""

import math

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import NO_LANDMARK, MessageTime, Observation
from scene_categorizer.fusion.freeze import FreezeDetector
from scene_categorizer.fusion.gnss import NEVER, Moment


class Camera:
    """Its clock, whether it is late, frozen or silent, and its debounced landmark."""

    def __init__(self, start: float) -> None:
        self.clock = Clock()
        self.start = start
        """Where its clock's zero lies on the time that all cameras share."""
        self.late = False
        self.freeze = FreezeDetector()
        self.usable = False
        self.usable_at = NEVER
        self.landmark = NO_LANDMARK
        self.landmark_confidence = 0.0
        self._readable = False
        self._candidate = NO_LANDMARK
        self._candidate_since = self._landmark_seen = 0.0

    @property
    def time(self) -> float:
        """Its last frame's place on the time that all cameras share."""
        return self.start + self.clock.time

    def take(
        self, when: MessageTime, observation: Observation, speed: float, settings: Fusion
    ) -> None:
        """Note a frame whose time the clock has taken already."""
        self.late = 0 < settings.max_latency_s < self.clock.delay
        self.freeze.update(observation.repeated, self.clock, speed, settings.frozen_after_s)
        self._readable = observation.usable and _sound(observation)
        self.usable = self._readable and not (self.late or self.freeze.frozen)
        if self.usable:
            self.usable_at = Moment(self.time, when.arrival)
        self._debounce(
            observation.landmark if self.usable else NO_LANDMARK,
            observation.landmark_confidence,
            settings,
        )

    def is_fresh(self, now: Moment, settings: Fusion) -> bool:
        """Whether its last usable picture still counts."""
        if now.since(self.usable_at) <= settings.stale_after_s:
            return True
        ages = (now.sensor_time - self.usable_at.sensor_time, now.arrival - self.usable_at.arrival)
        return all(
            age <= max(settings.stale_after_s, settings.stale_periods * period)
            for age, period in zip(ages, self.clock.periods(), strict=True)
        )

    def fault(self, now: Moment, settings: Fusion) -> str:
        """What is wrong with it, as the rest of a sentence that starts with its name."""
        if self.late:
            return (
                f"arrives {self.clock.delay:.1f} s late; clear the backlog or set the camera's and "
                "this computer's clocks alike, or else set max_latency_s: 0."
            )
        if not self._readable:
            return "is black, blinded or covered."
        if self.freeze.frozen:
            return "is frozen, or loops over old pictures; restart its driver."
        return "" if self.is_fresh(now, settings) else "has fallen silent."

    def _debounce(self, landmark: str, confidence: float, settings: Fusion) -> None:
        time, step = self.clock.time, self.clock.step
        if step > settings.stale_after_s:
            step = min(step, self.clock.periods()[0])
            self._candidate = self.landmark = NO_LANDMARK
        if landmark != self._candidate:
            # A frame stands for half the time since the one before it.
            self._candidate, self._candidate_since = landmark, time - step / 2
        if (
            landmark != NO_LANDMARK
            and time - self._candidate_since >= settings.landmark_on_s - 1e-3
        ):
            self.landmark = landmark
        if landmark == self.landmark:
            self._landmark_seen, self.landmark_confidence = time, confidence
        elif time - self._landmark_seen >= settings.landmark_off_s:
            self.landmark, self.landmark_confidence = NO_LANDMARK, 0.0


def _sound(observation: Observation) -> bool:
    """Anyone may publish an observation."""
    values = observation.probabilities
    return (
        len(values) == len(observation.class_names) > 0
        and math.isfinite(sum(values))
        and min(values) >= 0
        and 0 <= observation.unknown_score <= 1
    )
