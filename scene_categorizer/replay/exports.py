"""A replayed drive as a table, as map segments and as a bag."""

import json
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np

from scene_categorizer.base import messages
from scene_categorizer.base.columns import columns, row_of
from scene_categorizer.base.rules import Rule
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.base.types import NO_LANDMARK, Condition, Scene, Step
from scene_categorizer.fusion.events import watched
from scene_categorizer.reporting.metrics import Array, runs


def write_table(
    path: Path,
    steps: Sequence[Step],
    times: Array,
    conditions: Iterable[str],
    rules: Mapping[str, Rule],
) -> None:
    """`scenes.csv`, with a column for each of the model's conditions and for each rule."""
    names = columns(Scene(conditions=dict.fromkeys(conditions, Condition("", 0.0))))
    rows = map(row_of, steps, times.tolist())
    cells = (
        [*map(row.get, names), *(int(rule.holds(row)) for rule in rules.values())] for row in rows
    )
    path.write_bytes(csv_bytes([*names, *(f"rule_{name}" for name in rules)], cells))


def write_events(path: Path, steps: Sequence[Step], times: Array) -> None:
    """`events.csv`: a row for each stretch in which a field has one value, other than none."""
    rows, fields = [], [watched(step.scene) for step in steps]
    for field in {name: None for each in fields for name in each}:
        values, confidences = zip(*(each.get(field, ("", 0.0)) for each in fields), strict=True)
        for start, end in runs(np.array(values)):
            if values[start] not in ("", NO_LANDMARK):
                span = times[[start, min(end, len(times) - 1)]].round(3).tolist()
                place = row_of(steps[start], 0)
                mean = round(float(np.mean(confidences[start:end])), 4)
                rows.append(
                    (field, values[start], *span, place["latitude"], place["longitude"], mean)
                )
    header = "field", "value", "start_s", "end_s", "latitude", "longitude", "confidence"
    path.write_bytes(csv_bytes(header, sorted(rows, key=itemgetter(2))))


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
