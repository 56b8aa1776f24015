"""A step as a row of `scenes.csv`. Rules name the same columns, in the nodes and in a replay."""

from scene_categorizer.base.types import MessageTime, Scene, Step

Row = dict[str, str | float | None]
"""None and the empty string are empty cells."""


def row_of(step: Step, time: float) -> Row:
    """`time` is the seconds from the first frame. Each of the scene's conditions has a column."""
    when, frame, scene, position = step
    return {
        "time_s": round(time, 4),
        "raw_category": step.raw_category,
        "category": scene.category,
        "confidence": round(scene.confidence, 4),
        "unknown": int(scene.unknown),
        "usable": int(scene.usable),
        "stale": int(scene.stale),
        "landmark": scene.landmark,
        "latitude": round(position.latitude, 8) if position else None,
        "longitude": round(position.longitude, 8) if position else None,
        "speed_mps": None if scene.speed is None else round(scene.speed, 2),
        "map_category": scene.map_category,
        "raw_confidence": round(frame.confidence, 4) if frame else None,
        "raw_unknown_score": round(frame.unknown_score, 4) if frame else None,
        "raw_landmark": frame.landmark if frame else None,
        "stamp_s": round(when.stamp, 6) or None,
        "valid": int(scene.valid),
        "uncertain": int(scene.uncertain),
        **{name: value for name, (value, _) in scene.conditions.items()},
        "landmark_confidence": round(scene.landmark_confidence, 4),
        "map_conflict": int(scene.map_conflict),
        "next_category": scene.next_category,
        "next_distance_m": None if scene.next_distance is None else round(scene.next_distance, 1),
    }


def columns(scene: Scene) -> list[str]:
    """The columns of a row with this scene's conditions."""
    return list(row_of(Step(MessageTime(0, 0), None, scene, None), 0))


COLUMNS = columns(Scene())
"""The columns that a row has with any model."""
