"""The changes of a drive's answer, for `scene/events` and for `events.csv`."""

from typing import NamedTuple

from scene_categorizer.base.types import Condition, Scene

_NOT_KNOWN = Condition("", 0.0)


class SceneEvent(NamedTuple):
    """One field has changed. An empty value is not known, as while the state is stale."""

    field: str
    previous: str
    current: str
    confidence: float


def watched(scene: Scene) -> dict[str, Condition]:
    """The fields whose changes are events, each with its value and confidence."""
    return {
        "category": Condition(scene.category, scene.confidence),
        "landmark": Condition(scene.landmark, scene.landmark_confidence),
        "valid": Condition("true" if scene.valid else "false", scene.confidence),
        **scene.conditions,
    }


def events_between(before: Scene, after: Scene) -> list[SceneEvent]:
    """What changed from one answer to the next."""
    old, new = watched(before), watched(after)
    pairs = ((field, old.get(field, _NOT_KNOWN), new.get(field, _NOT_KNOWN)) for field in old | new)
    return [
        SceneEvent(field, was.value, *now) for field, was, now in pairs if was.value != now.value
    ]
