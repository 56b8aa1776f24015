"""Our answers as the fields of our messages, for the nodes and for written bags alike."""

import math
from typing import Any

import numpy as np

from scene_categorizer.base.types import Condition, Observation, Scene

PACKAGE = "scene_categorizer"
OBSERVATION_TOPIC = "scene/observation"
STATE_TOPIC = "scene/state"
EVENTS_TOPIC = "scene/events"
RULES_TOPIC = "scene/rules"
MARKER_TOPIC = "scene/marker"
Fields = dict[str, Any]


def time_fields(seconds: float) -> Fields:
    """A builtin_interfaces/Time, to the microsecond: a float holds a date no better."""
    whole, micro = divmod(round(max(seconds, 0) * 1e6), 10**6)
    return {"sec": whole, "nanosec": micro * 1000}


def header_fields(seconds: float, frame_id: str = "") -> Fields:
    """A std_msgs/Header."""
    return {"stamp": time_fields(seconds), "frame_id": frame_id}


def observation_fields(observation: Observation) -> Fields:
    """An Observation, but for its header and camera."""
    return _fields(observation) | {
        "condition_values": list(observation.condition_values),
        "landmark_names": list(observation.landmark_names),
        "landmark_probabilities": np.array(observation.landmark_probabilities, np.float32),
    }


def to_observation(message: Any) -> Observation:
    """The inverse of `observation_fields`, for a received message."""
    fields = {name: getattr(message, name) for name in Observation.__dataclass_fields__}
    fields |= {
        name: tuple(fields[name]) for name in ("class_names", "landmark_names", "condition_values")
    }
    fields |= {name: list(fields[name]) for name in ("probabilities", "landmark_probabilities")}
    fields["conditions"] = {c.name: Condition(c.value, c.confidence) for c in message.conditions}
    return Observation(**fields)


def scene_fields(scene: Scene, now: float) -> Fields:
    """A Scene."""
    return _fields(scene) | {
        "header": header_fields(now),
        "valid": scene.valid,
        "since": time_fields(scene.since),
        "last_observation": time_fields(scene.last_observation),
        "speed": math.nan if scene.speed is None else scene.speed,
        "next_distance": math.nan if scene.next_distance is None else scene.next_distance,
    }


def _fields(answer: Observation | Scene) -> Fields:
    fields = {name: getattr(answer, name) for name in answer.__dataclass_fields__}
    return fields | {
        "class_names": list(answer.class_names),
        "probabilities": np.array(answer.probabilities, np.float32),
        "conditions": [
            {"name": name, **each._asdict()} for name, each in answer.conditions.items()
        ],
    }
