"""A replayed drive as a table, as map segments and as a bag."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scene_categorizer.base import messages
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay.drive import Step
from scene_categorizer.reporting.metrics import Array, runs

COLUMNS = (
    *("time_s", "raw_category", "category", "confidence", "unknown", "usable", "stale", "landmark"),
    *("latitude", "longitude", "speed_mps", "map_category", "raw_confidence", "raw_unknown_score"),
    *("raw_landmark", "stamp_s"),
)


def write_table(path: Path, steps: Sequence[Step], times: Array) -> None:
    """`scenes.csv`."""
    rows = (
        (
            *(round(time, 4), observation.category, scene.category, round(scene.confidence, 4)),
            *(int(scene.unknown), int(scene.usable), int(scene.stale), scene.landmark),
            *((round(fix.latitude, 8), round(fix.longitude, 8)) if fix else (None, None)),
            *(None if scene.speed is None else round(scene.speed, 2), scene.map_category),
            *(
                round(observation.confidence, 4),
                round(observation.unknown_score, 4),
                observation.landmark,
                round(when.stamp, 6) or None,
            ),
        )
        for time, (when, observation, scene, fix) in zip(times.tolist(), steps, strict=True)
        if observation
    )
    path.write_bytes(csv_bytes(COLUMNS, rows))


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
