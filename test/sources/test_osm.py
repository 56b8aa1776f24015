import pytest

from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.zones import Zones
from support.needs import require_module

STEP = 1e-3
WAYS = [
    ([(0, 0), (20, 0), (20, 20), (0, 20), (0, 0)], {"landuse": "farmland"}),
    ([(2, 2), (4, 2), (4, 4), (2, 4), (2, 2)], {"amenity": "parking"}),
    ([(1, 3), (5, 3)], {"highway": "primary", "bridge": "yes"}),
    ([(2, 2.4), (4, 2.4)], {"highway": "service"}),
    ([(6, 6), (12, 6)], {"highway": "primary", "tunnel": "yes", "layer": "-1"}),
    ([(12, 6), (14, 6)], {"highway": "primary"}),
    ([(9, 5), (9, 7)], {"highway": "residential"}),
    ([(0, 10), (20, 10)], {"highway": "motorway"}),
    ([(5, 9), (5, 11)], {"highway": "tertiary", "bridge": "yes", "layer": "1"}),
    ([(6, 14), (12, 14)], {"railway": "subway", "tunnel": "yes"}),
    ([(14, 14), (16, 14), (16, 16), (14, 14)], {"amenity": "parking", "parking": "underground"}),
]
EXPECTED = {
    (3, 3.6): "car_park", (3, 2.4): "car_park", (3, 3): "rural",
    (7, 6): "tunnel", (11.95, 6): "tunnel", (9, 6): "rural", (12.2, 6): "rural",
    (8, 10): "motorway", (5, 10): "rural", (8, 14): "rural", (15.5, 14.5): "rural", (25, 5): "",
}  # fmt: skip


def extract(path):
    nodes, ways = {}, ""
    for number, (points, tags) in enumerate(WAYS, 1):
        refs = "".join(f'<nd ref="{nodes.setdefault(point, len(nodes) + 1)}"/>' for point in points)
        listed = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        ways += f'<way id="{number}">{refs}{listed}</way>'
    places = "".join(
        f'<node id="{n}" lat="{49 + y * STEP}" lon="{8 + x * STEP}"/>'
        for (x, y), n in nodes.items()
    )
    path.write_text(f'<?xml version="1.0"?><osm version="0.6">{places}{ways}</osm>')
    return path


@pytest.mark.parametrize("name", ["town.osm", "town.osm.pbf"])
def test_roads_over_and_under_a_zone_are_not_in_it(cli, tmp_path, name):
    osmium, source = require_module("osmium"), extract(tmp_path / "town.osm")
    if name != source.name:
        with osmium.SimpleWriter(str(tmp_path / name)) as writer:
            osmium.apply(str(source), writer)
    cli("map", tmp_path / name, "--out", tmp_path / "zones.geojson")
    zones = Zones(tmp_path / "zones.geojson")
    assert {
        (x, y): zones.category_at(Fix(49 + y * STEP, 8 + x * STEP)) for x, y in EXPECTED
    } == EXPECTED


def test_a_broken_extract_leaves_the_earlier_map(cli, tmp_path):
    cli("map", extract(tmp_path / "town.osm"), "--out", tmp_path / "zones.geojson")
    earlier = (tmp_path / "zones.geojson").read_text()
    (tmp_path / "cut.osm").write_text((tmp_path / "town.osm").read_text()[:900])
    cli("map", tmp_path / "cut.osm", "--out", tmp_path / "zones.geojson", fails="can't be read")
    assert (tmp_path / "zones.geojson").read_text() == earlier
