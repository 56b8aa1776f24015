"""A replayed drive as a table, as map segments and as a bag."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from scene_categorizer.base import messages
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.base.types import Observation
from scene_categorizer.replay.drive import Step
from scene_categorizer.reporting.metrics import Array, runs


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


_Cell = Callable[[Step, Observation], object]
_BEFORE_CONDITIONS: dict[str, _Cell] = {
    "raw_category": lambda _, frame: frame.category,
    "category": lambda step, _: step.scene.category,
    "confidence": lambda step, _: round(step.scene.confidence, 4),
    "unknown": lambda step, _: int(step.scene.unknown),
    "usable": lambda step, _: int(step.scene.usable),
    "stale": lambda step, _: int(step.scene.stale),
    "landmark": lambda step, _: step.scene.landmark,
    "latitude": lambda step, _: step.position and round(step.position.latitude, 8),
    "longitude": lambda step, _: step.position and round(step.position.longitude, 8),
    "speed_mps": lambda step, _: _rounded(step.scene.speed, 2),
    "map_category": lambda step, _: step.scene.map_category,
    "raw_confidence": lambda _, frame: round(frame.confidence, 4),
    "raw_unknown_score": lambda _, frame: round(frame.unknown_score, 4),
    "raw_landmark": lambda _, frame: frame.landmark,
    "stamp_s": lambda step, _: round(step.when.stamp, 6) or None,
    "valid": lambda step, _: int(step.scene.valid),
    "uncertain": lambda step, _: int(step.scene.uncertain),
}
_AFTER_CONDITIONS: dict[str, _Cell] = {
    "landmark_confidence": lambda step, _: round(step.scene.landmark_confidence, 4),
    "map_conflict": lambda step, _: int(step.scene.map_conflict),
    "next_category": lambda step, _: step.scene.next_category,
    "next_distance_m": lambda step, _: _rounded(step.scene.next_distance, 1),
}
COLUMNS = ("time_s", *_BEFORE_CONDITIONS, *_AFTER_CONDITIONS)
"""The columns that `scenes.csv` has with any model."""


def write_table(path: Path, steps: Sequence[Step], times: Array, conditions: Sequence[str]) -> None:
    """`scenes.csv`, with a column for each of the model's conditions."""

    def condition(name: str) -> _Cell:
        return lambda step, _: step.scene.conditions.get(name, ("",))[0]

    cells = _BEFORE_CONDITIONS | {name: condition(name) for name in conditions} | _AFTER_CONDITIONS
    rows = (
        (round(time, 4), *(cell(step, step.observation) for cell in cells.values()))
        for time, step in zip(times.tolist(), steps, strict=True)
        if step.observation
    )
    path.write_bytes(csv_bytes(("time_s", *cells), rows))


def write_segments(path: Path, steps: Sequence[Step], times: Array) -> None:
    """`segments.geojson`: a line for each stretch of one category, as far as it has positions."""
    features = []
    for start, end in runs(np.array([step.scene.category_id for step in steps])):
        places = [step.position for step in steps[start : end + 1] if step.position]
        points = [(round(fix.longitude, 7), round(fix.latitude, 7)) for fix in places]
        points = [
            point for point, before in zip(points, [None, *points], strict=False) if point != before
        ]
        geometry = {"type": "LineString", "coordinates": points} if len(points) > 1 else None
        if len(points) == 1:
            geometry = {"type": "Point", "coordinates": points[0]}  # type: ignore[dict-item]
        properties = {
            "category": steps[start].scene.category,
            "start_s": round(times[start], 3),
            "end_s": round(times[min(end, len(steps) - 1)], 3),
        }
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False)
    )


def write_bag(path: Path, steps: Sequence[Step]) -> None:
    """`scenes.mcap`, logged at the recording's own times so that the two play together."""
    from scene_categorizer.sources.bag_writer import BagWriter

    kind = f"{messages.PACKAGE}/msg"
    with path.open("wb") as stream:
        bag = BagWriter(stream)
        for (stamp, arrival), observation, scene, _ in steps:
            if observation:
                origin = {"header": messages.header_fields(stamp or arrival), "camera": ""}
                fields = messages.observation_fields(observation) | origin
                bag.write(f"/{messages.OBSERVATION_TOPIC}", f"{kind}/Observation", arrival, fields)
            bag.write(
                f"/{messages.STATE_TOPIC}",
                f"{kind}/Scene",
                arrival,
                messages.scene_fields(scene, arrival),
            )
        bag.finish()
