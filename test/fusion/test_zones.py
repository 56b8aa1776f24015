import json

import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.map_file import MapFile
from support.roads import follow


def ring(low, high):
    return [[low, low], [high, low], [high, high], [low, high], [low, low]]


def feature(coordinates, kind="Polygon", **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def zones(tmp_path, *features, **members):
    path = tmp_path / "map.geojson"
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features, **members}),
        encoding="utf-8-sig",
    )
    return MapFile(path)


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
        feature([[40, 40], [41, 40]], "LineString", category="rural", highway="track", width_m=400),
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
        (40.001, 40.5): "rural",
    }
    assert {place: follow(found, [0], [Fix(*place)])[0].zone for place in places} == places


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


def test_a_zone_is_never_well_matched_and_lapses_with_the_fix(tmp_path):
    found = zones(tmp_path, feature([ring(0, 1)], category="tunnel", priority=3))
    fixes = [Fix(0.5, 0.5 + second / 1e4) for second in range(9)] + [None] * 4
    situations = follow(found, range(13), fixes)
    assert [situation.zone for situation in situations] == ["tunnel"] * 11 + [""] * 2
    assert not any(situation.well_matched for situation in situations)


@pytest.mark.parametrize(("priority", "expected"), [(0, "rural"), (1, "depot")])
def test_only_a_zone_with_a_priority_overrides_a_road(tmp_path, priority, expected):
    road = feature([[0, 0.5], [1, 0.5]], "LineString", category="rural", highway="primary")
    zone = feature([ring(0, 1)], category="depot", priority=priority)
    found = zones(tmp_path, road, zone, format_version=1)
    assert follow(found, [0], [Fix(0.5, 0.5)])[0].zone == expected
    assert follow(found, [0], [Fix(0.6, 0.5)])[0].zone == "depot"


def test_a_later_format_and_a_malformed_road_are_refused(tmp_path):
    with pytest.raises(SceneError, match="upgrade scene_categorizer"):
        zones(tmp_path, feature([ring(0, 1)], category="urban"), format_version=2)
    with pytest.raises(SceneError, match="must be a LineString"):
        zones(tmp_path, feature([ring(0, 1)], highway="primary"), format_version=1)
