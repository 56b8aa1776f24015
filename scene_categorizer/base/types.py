"""What the parts hand to each other. Times are seconds; speeds are metres a second."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Plane = NDArray[Any]
"""Samples of any depth, in any number of channels."""
Floats = NDArray[np.float32]

UNKNOWN = "unknown"
NO_LANDMARK = "none"


class Condition(NamedTuple):
    """One of light, weather and the like, with the probability that the value is right."""

    value: str
    confidence: float


@dataclass(slots=True)
class Observation:
    """One picture's own answer. An unusable picture has an empty category and no confidence."""

    category: str
    confidence: float
    class_names: tuple[str, ...]
    probabilities: list[float]
    landmark: str
    landmark_confidence: float
    unknown: bool
    unknown_score: float
    usable: bool
    descriptor: Floats
    model_id: str
    repeated: bool = False
    """The camera has sent this picture before, or nearly so. Only a stream can tell."""
    conditions: dict[str, Condition] = field(default_factory=dict)
    landmark_names: tuple[str, ...] = ()
    landmark_probabilities: list[float] = field(default_factory=list)
    camera_number: int = 1
    """Which of a vehicle's categorizer nodes it comes from."""
    condition_values: tuple[str, ...] = ()
    """Every value of the model's conditions, as `light=day`."""


@dataclass(slots=True)
class Scene:
    """The fused answer. The defaults are the stale one."""

    category: str = ""
    category_id: int = -1
    confidence: float = 0.0
    class_names: tuple[str, ...] = ()
    probabilities: tuple[float, ...] = ()
    landmark: str = NO_LANDMARK
    landmark_confidence: float = 0.0
    unknown: bool = False
    unknown_score: float = 0.0
    usable: bool = False
    stale: bool = True
    since: float = 0.0
    last_observation: float = 0.0
    speed: float | None = None
    map_category: str = ""
    model_id: str = ""
    uncertain: bool = False
    conditions: dict[str, Condition] = field(default_factory=dict)
    map_conflict: bool = False
    next_category: str = ""
    next_distance: float | None = None

    @property
    def valid(self) -> bool:
        """Whether a driving stack may act on this."""
        return not (self.stale or self.unknown or self.uncertain)


class Fix(NamedTuple):
    """A plausible position in degrees; the accuracy is one standard deviation in metres."""

    latitude: float
    longitude: float
    accuracy: float | None = None


class MessageTime(NamedTuple):
    """A message's own stamp (0 where it has none), and its arrival on the receiver's clock."""

    stamp: float
    arrival: float


class Step(NamedTuple):
    """What the filter said just after one frame or, with no observation, in a gap."""

    when: MessageTime
    observation: Observation | None
    scene: Scene
    position: Fix | None

    @property
    def raw_category(self) -> str:
        """The frame's own answer."""
        return self.observation.category if self.observation else ""
