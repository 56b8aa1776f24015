import json

import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.zones import Zones


def ring(low, high):
    return [[low, low], [high, low], [high, high], [low, high], [low, low]]


def feature(coordinates, kind="Polygon", **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def zones(tmp_path, *features):
    path = tmp_path / "map.geojson"
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8-sig"
    )
    return Zones(path)


def test_priority_then_size_decides_and_holes_and_lines_count(tmp_path):
    found = zones(
        tmp_path,
        feature([ring(0, 9), ring(7, 8)], category="rural"),
        feature([ring(1, 3)], Category="Car Park"),
        feature(
            [[[[*point, 100] for point in ring(2, 6)]]],
            "MultiPolygon",
            category="urban",
            priority=1,
        ),
        feature([[20, 20], [21, 20]], "LineString", category="motorway"),
        feature([ring(30, 31)], name="no category"),
    )
    places = {
        (0.5, 0.5): "rural",
        (1.5, 1.5): "car_park",
        (2.5, 2.5): "urban",
        (7.5, 7.5): "",
        (20.00005, 20.5): "motorway",
        (20.001, 20.5): "",
        (30.5, 30.5): "",
    }
    assert {place: found.category_at(Fix(*place)) for place in places} == places


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([feature([ring(0, 1)], name="x")], "has a `category`"),
        ([feature([ring(4e5, 5e5)], category="urban")], "not in degrees"),
        ([feature([[[0, 0]]], category="urban")], "not GeoJSON"),
        ([feature([ring(0, 1)], category=7)], "Feature 1 of"),
        ([{"properties": {"category": "urban"}, "geometry": 3}], "Feature 1 of"),
    ],
)
def test_a_wrong_map_is_named(tmp_path, features, message):
    with pytest.raises(SceneError, match=message):
        zones(tmp_path, *features)
