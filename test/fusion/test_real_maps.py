"""The goals of docs/maps.md, on real extracts."""

from functools import cache

import pytest

from support import roads
from support.needs import require_module


@pytest.fixture(scope="module")
def area(data, tmp_path_factory):
    require_module("osmium")

    @cache
    def load(name):
        extract = data / f"maps/{name}.osm.pbf"
        return roads.load_map(extract, tmp_path_factory.mktemp("map")), list(roads.routes(extract))

    return load


@pytest.mark.parametrize(
    ("name", "wanted", "receiver", "category", "goal"),
    [
        ("karlsruhe_centre", roads.is_ordinary, {}, "urban", 0.85),
        ("monaco", roads.is_ordinary, {}, "urban", 0.85),
        ("colorado_springs", roads.is_residential, {}, "suburban", 0.85),
        ("north_bayreuth", roads.is_residential, {}, "suburban", 0.85),
        ("karlsruhe_roads_01", roads.is_motorway, {}, "motorway", 0.95),
        ("monaco", roads.is_tunnel, {}, "tunnel", 0.9),
        ("monaco", roads.is_tunnel, {"blind": True}, "tunnel", 0.9),
    ],
)
def test_a_noisy_drive_gets_the_roads_category(area, name, wanted, receiver, category, goal):
    samples = [s for s in roads.simulate(*area(name), **receiver) if wanted(s.tags)]
    assert roads.share(samples, category) >= goal


@pytest.mark.parametrize(
    ("name", "drive", "seconds", "category"),
    [
        ("karlsruhe_centre", "2011_09_26_drive_0005", 16, "urban"),
        ("karlsruhe_roads_00", "2011_10_03_drive_0027", 21, "suburban"),
        ("karlsruhe_roads_01", "2011_10_03_drive_0042", 5, "motorway"),
    ],
)
def test_the_kitti_drives_get_their_labels(area, data, name, drive, seconds, category):
    _, times, fixes = roads.kitti_tracks(data)[drive]
    situations = roads.follow(area(name)[0], times, fixes)[: 2 * seconds]
    assert {situation.zone for situation in situations} == {category}
    assert sum(situation.well_matched for situation in situations) >= 0.7 * len(situations)
