import json
import os

import pytest

from scene_categorizer.fusion import map_file
from support.needs import require_module
from support.roads import fix_at, follow, load_map, rectangle, write_extract

LINE = [(0, 0), (600, 0)]
PRIMARY = (LINE, {"highway": "primary"})
FAR_HOUSE = (rectangle(0, 900, 10, 910), {"building": "house"})
FORECOURT = rectangle(0, -9, 600, 9)
TOWN = [
    (rectangle(0, 100, 200, 200), {"amenity": "parking"}),
    (LINE, {"highway": "motorway"}),
    ([(600, 0), (1600, 0)], {"highway": "motorway", "tunnel": "yes"}),
]


@pytest.fixture(autouse=True)
def osmium():
    return require_module("osmium")


def buildings(size, spacing):
    return [
        (rectangle(x, y, x + size, y + size), {"building": "yes"})
        for x in range(0, 600, spacing)
        for y in range(10 - 6 * spacing, 6 * spacing, spacing)
    ]


def land(**tags):
    """Land use that stops at the kerb."""
    return (rectangle(-50, 8, 650, 300), tags)


def driven(tmp_path, ways, north=0, relations=""):
    road_map = load_map(write_extract(tmp_path / "a.osm", ways, relations=relations), tmp_path)
    return follow(road_map, range(6), [fix_at(250 + 10 * t, north) for t in range(6)])[-1]


@pytest.mark.parametrize(
    ("tags", "around", "category", "well_matched"),
    [
        ({"highway": "trunk_link"}, [], "motorway", True),
        ({"highway": "primary", "motorroad": "yes"}, [], "motorway", True),
        ({"highway": "trunk", "oneway": "yes", "maxspeed": "55 mph"}, [], "motorway", True),
        ({"highway": "motorway", "tunnel": "yes"}, [], "tunnel", False),
        ({"highway": "primary", "tunnel": "building_passage"}, [], "", False),
        ({"highway": "service", "service": "parking_aisle"}, [], "car_park", True),
        ({"highway": "service"}, [(FORECOURT, {"amenity": "fuel"})], "car_park", True),
        ({"highway": "primary"}, [(FORECOURT, {"amenity": "parking"})], "", False),
        ({"highway": "residential"}, [], "suburban", False),
        ({"highway": "residential"}, [land(landuse="residential")], "suburban", True),
        ({"highway": "primary"}, [land(landuse="retail")], "urban", False),
        ({"highway": "primary"}, [land(landuse="farmland")], "rural", False),
        ({"highway": "primary"}, [land(landuse="farmland"), FAR_HOUSE], "rural", True),
        ({"highway": "primary"}, [FAR_HOUSE], "rural", False),
        ({"highway": "primary"}, buildings(10, 30), "suburban", True),
        ({"highway": "residential"}, buildings(25, 50), "urban", False),
        ({"highway": "residential"}, buildings(35, 50), "urban", True),
        ({"highway": "motorway"}, buildings(35, 50), "motorway", True),
        ({"highway": "road"}, [*buildings(35, 50), land(landuse="industrial")], "suburban", False),
    ],
)  # fmt: skip
def test_tags_and_buildings_give_the_category(tmp_path, tags, around, category, well_matched):
    situation = driven(tmp_path, [(LINE, tags), *around])
    assert (situation.zone, situation.well_matched) == (category, well_matched)


def test_a_building_may_be_a_multipolygon(tmp_path):
    outline = rectangle(0, 10, 600, 250)
    members = "".join(f'<member type="way" ref="{way}" role="outer"/>' for way in (2, 3))
    tags = '<tag k="type" v="multipolygon"/><tag k="building" v="yes"/>'
    relation = f'<relation id="1">{members}{tags}</relation>'
    ways = [PRIMARY, (outline[:3], {}), (outline[2:], {})]
    assert driven(tmp_path, ways, relations=relation).zone == "urban"


@pytest.mark.parametrize(("kind", "category"), [("surface", "car_park"), ("underground", "")])
def test_a_car_park_without_aisles_counts_off_the_road(tmp_path, kind, category):
    lot = (rectangle(0, 5, 600, 90), {"amenity": "parking", "parking": kind})
    assert driven(tmp_path, [PRIMARY, lot], north=25).zone == category


def test_a_way_is_not_joined_across_missing_nodes(tmp_path):
    points = [(0, 0), (100, 0), (300, 0), (500, 0), (600, 0)]
    extract = write_extract(tmp_path / "a.osm", [(points, {"highway": "motorway"})])
    extract.write_text(extract.read_text().replace('<node id="3"', '<node id="33"'))
    assert load_map(extract, tmp_path).network.lengths == pytest.approx([100, 100], abs=0.1)


def test_the_order_and_format_of_an_extract_do_not_matter(cli, osmium, tmp_path):
    lines = write_extract(tmp_path / "sorted.osm", TOWN).read_text().split('"0.6">')
    backwards = "".join(reversed(lines[1].removesuffix("</osm>").splitlines()))
    (tmp_path / "backwards.osm").write_text(f'{lines[0]}"0.6">{backwards}</osm>')
    with osmium.SimpleWriter(str(tmp_path / "packed.osm.pbf")) as writer:
        osmium.apply(str(tmp_path / "backwards.osm"), writer)
    maps = set()
    for name in ("sorted.osm", "backwards.osm", "packed.osm.pbf"):
        printed = cli("map", tmp_path / name, "--out", tmp_path / "map.geojson").out
        maps.add((tmp_path / "map.geojson").read_text())
    assert [line.split()[:2] for line in printed.splitlines()[2:4]] == [
        ["tunnel", "1.0"],
        ["motorway", "0.6"],
    ]
    assert len(maps) == 1
    document = json.loads(maps.pop())
    assert document["format_version"] == 1 and "OpenStreetMap" in document["attribution"]


def test_an_overpass_export_gives_the_same_map_as_a_sorted_file(cli, data, tmp_path):
    for name in ("export", "control_sorted"):
        cli("map", data / f"field_cases/overpass_ways_first/{name}.osm", "--out", tmp_path / name)
    assert (tmp_path / "export").read_text() == (tmp_path / "control_sorted").read_text()


def test_a_refused_extract_leaves_the_earlier_map(cli, tmp_path, monkeypatch):
    extract, out = write_extract(tmp_path / "town.osm", TOWN), tmp_path / "map.geojson"
    cli("map", extract, "--out", out)
    earlier = out.read_text()
    for broken in (extract.read_text()[:300], extract.read_text().replace('lat="49', 'lat="x')):
        (tmp_path / "broken.osm").write_text(broken)
        cli("map", tmp_path / "broken.osm", "--out", out, fails="can't be read")
    cli("map", write_extract(tmp_path / "house.osm", [FAR_HOUSE]), "--out", out, fails="no road")
    cli("map", extract, "--out", tmp_path / "map.html", fails="the map's page")
    os.truncate(tmp_path / "broken.osm", 3 * 10**9)
    cli("map", tmp_path / "broken.osm", "--out", out, fails="larger than 2 GB")
    monkeypatch.setattr(map_file, "LIMIT_MB", 2e-4)
    cli("map", extract, "--out", out, fails="cut out the area")
    assert out.read_text() == earlier


@pytest.mark.full_install
def test_the_page_draws_the_roads_and_zooms(cli, browser, tmp_path):
    cli("map", write_extract(tmp_path / "<b>town.osm", TOWN), "--out", tmp_path / "map.geojson")
    page = browser(tmp_path / "map.html")
    assert page.inner_text("h1") == "Map of <b>town.osm"
    assert "OpenStreetMap contributors" in page.inner_text("body")
    width = "document.getElementById('roads').viewBox.baseVal.width"
    assert page.evaluate(width) == pytest.approx(1700, abs=3)
    page.hover("#roads")
    assert "49.0109" in page.inner_text("#place")
    page.dispatch_event("#roads", "wheel", {"deltaY": -1})
    assert page.evaluate(width) < 1400
