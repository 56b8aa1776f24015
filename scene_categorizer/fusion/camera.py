"""What the filter remembers of one camera."""

import math

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import NO_LANDMARK, MessageTime, Observation
from scene_categorizer.fusion.freeze import FreezeDetector
from scene_categorizer.fusion.gnss import NEVER, Moment, Situation
from scene_categorizer.fusion.landmarks import LandmarkDebouncer, frame_landmark

_HANDOVER_S = 0.2
"""A node that changes its topic may publish the old one's last frame this much later."""


class Camera:
    """Its clock, whether it is late, frozen or silent, and its debounced landmark."""

    def __init__(self, start: float, first_arrival: float) -> None:
        self.clock = Clock()
        self._first_arrival = first_arrival
        self.start = start
        """Where its clock's zero lies on the time that all cameras share."""
        self.late = False
        self.freeze = FreezeDetector()
        self.usable = False
        self.usable_at = NEVER
        self.landmarks = LandmarkDebouncer()
        self._readable = False

    @property
    def time(self) -> float:
        """Its last frame's place on the time that all cameras share."""
        return self.start + self.clock.time

    def take(
        self, when: MessageTime, observation: Observation, situation: Situation, settings: Fusion
    ) -> None:
        """Note a frame whose time the clock has taken already."""
        self.late = 0 < settings.max_latency_s < self.clock.delay
        self.freeze.update(
            observation.repeated, self.clock, situation.highest_speed, settings.frozen_after_s
        )
        self._readable = observation.usable and _sound(observation)
        self.usable = self._readable and not (self.late or self.freeze.frozen)
        if self.usable:
            self.usable_at = Moment(self.time, when.arrival)
        ahead = frame_landmark(observation, situation.mapped_landmarks, settings.map_weight)
        self.landmarks.add(*(ahead if self.usable else (NO_LANDMARK, 0.0)), self.clock, settings)

    def has_replaced(self, other: "Camera", arrival: float, settings: Fusion) -> bool:
        """Whether the other camera's frames ended when this one's began, and have not come back."""
        ended = other.clock.last.arrival if other.clock.last else -math.inf
        return (
            ended - _HANDOVER_S < self._first_arrival and arrival - ended > settings.stale_after_s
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


def _sound(observation: Observation) -> bool:
    """Anyone may publish an observation."""
    values = observation.probabilities
    return (
        len(values) == len(observation.class_names) > 0
        and math.isfinite(sum(values))
        and min(values) >= 0
        and 0 <= observation.unknown_score <= 1
    )
