"""A vehicle on made-up roads. It drives east at 20 m/s, with one fix a second."""

import numpy as np
import pytest

from support.needs import require_module
from support.roads import fix_at, follow, load_map, write_extract

MOTORWAY = {"highway": "motorway"}
TUNNEL = {"highway": "motorway", "tunnel": "yes"}
STREET = {"highway": "residential"}
THROUGH_A_HILL = [
    ([(0, 0), (500, 0)], MOTORWAY),
    ([(500, 0), (1500, 0)], TUNNEL),
    ([(1500, 0), (4000, 0)], MOTORWAY),
]


@pytest.fixture
def build(tmp_path):
    require_module("osmium")
    return lambda *parts: load_map(write_extract(tmp_path / "a.osm", *parts), tmp_path)


def eastwards(seconds, north=0, noise=0):
    errors = np.random.default_rng(0).normal(0, noise, (seconds, 2))
    return [fix_at(5 + 20 * t + x, north + y) for t, (x, y) in enumerate(errors)]


def zones(situations):
    return {situation.zone for situation in situations}


def test_a_street_above_a_tunnel_keeps_its_category_though_the_fixes_lean_away(build):
    road_map = build([*THROUGH_A_HILL, ([(0, 60), (300, 60), (500, 5), (1500, 5)], STREET)])
    places = [(x, np.interp(x, (300, 500), (60, 5)) - 5) for x in range(0, 1500, 20)]
    assert zones(follow(road_map, range(75), [fix_at(*p) for p in places])) == {"suburban"}


def test_a_receiver_that_drifts_in_a_tunnel_stays_in_it(build):
    road_map = build([*THROUGH_A_HILL, ([(600, 25), (1400, 25)], STREET)])
    fixes = [fix_at(x, np.interp(x, (500, 900), (0, 25))) for x in range(5, 1500, 20)]
    assert zones(follow(road_map, range(75), fixes)[26:]) == {"tunnel"}


@pytest.mark.parametrize(("north", "category"), [(0, "motorway"), (14, "suburban")])
def test_a_motorway_and_the_street_beside_it_are_kept_apart(build, north, category):
    road_map = build([([(0, 0), (2000, 0)], MOTORWAY), ([(0, 14), (2000, 14)], STREET)])
    assert zones(follow(road_map, range(90), eastwards(90, north, noise=4))[2:]) == {category}


def test_a_fix_midway_between_two_categories_is_not_well_matched(build):
    tags = {"highway": "service", "service": "parking_aisle"}
    road_map = build([([(0, 0), (900, 0)], MOTORWAY), ([(0, 14), (900, 14)], tags)])
    assert not any(s.well_matched for s in follow(road_map, range(6), eastwards(6, 7)))


def test_the_heading_chooses_between_roads_that_cross(build):
    road_map = build([([(0, 6), (900, 6)], STREET), ([(25, -300), (25, 300)], MOTORWAY)])
    assert zones(follow(road_map, range(4), eastwards(4))) == {"suburban"}


def test_a_parked_vehicle_stays_before_the_portal(build):
    situations = follow(build(THROUGH_A_HILL), range(30), [fix_at(480, 0)] * 30)
    assert zones(situations) == {"motorway"} and situations[-1].well_matched


def test_the_next_change_counts_down_and_skips_a_flicker(build):
    ways = [([(0, 0), (200, 0)], MOTORWAY), ([(200, 0), (208, 0)], STREET)]
    ways += [([(208, 0), (500, 0)], MOTORWAY), ([(500, 0), (800, -30)], {"highway": "trunk_link"})]
    situations = follow(build([*ways, *THROUGH_A_HILL[1:]]), range(90), eastwards(90))
    ahead = [(s.next_category, s.next_distance) for s in situations]
    assert ahead[4] == ("tunnel", pytest.approx(415, abs=1))
    assert ahead[16] == ("tunnel", pytest.approx(175, abs=1))
    assert ahead[50] == ("motorway", pytest.approx(495, abs=1))
    assert ahead[80] == ("", None)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_tunnel_is_followed_at_the_last_speed_and_then_given_up(build, frozen):
    fixes = eastwards(25)
    fixes += [fixes[-1] if frozen else None] * 125
    situations = follow(build(THROUGH_A_HILL), range(150), fixes)
    assert zones(situations[26:100]) == {"tunnel"}
    assert situations[50].well_matched and not situations[80].well_matched
    assert situations[50].next_distance == pytest.approx(495, abs=5)
    assert "tunnel" not in zones(situations[103:])


def test_odometry_follows_a_jam_in_a_tunnel_and_finds_the_exit(build):
    speeds = [20] * 40 + [0] * 200 + [20] * 60
    situations = follow(build(THROUGH_A_HILL), range(300), eastwards(25) + [None] * 275, speeds)
    assert zones(situations[26:275]) == {"tunnel"}
    assert zones(situations[276:279]) == {"motorway"} and zones(situations[281:]) == {""}


def test_odometry_that_stays_at_zero_does_not_hold_a_tunnel_for_ever(build):
    speeds = [20] * 40 + [0] * 560
    situations = follow(build(THROUGH_A_HILL), range(600), eastwards(25) + [None] * 575, speeds)
    assert (situations[500].zone, situations[599].zone) == ("tunnel", "")


def test_losing_the_fix_far_from_a_tunnel_means_nothing(build):
    situations = follow(build(THROUGH_A_HILL), range(60), eastwards(10) + [None] * 50)
    assert zones(situations[12:]) == {""}


def test_the_longer_branch_of_a_forked_tunnel_is_allowed_for(build):
    ways = [THROUGH_A_HILL[0], ([(500, 0), (600, 0), (700, 0)], TUNNEL)]
    road_map = build([*ways, ([(600, 0), (900, 400)], TUNNEL), ([(700, 0), (999, 0)], MOTORWAY)])
    situations = follow(road_map, range(54), eastwards(25) + [None] * 29, [20] * 54)
    assert zones(situations[26:]) == {"tunnel"}


@pytest.mark.parametrize("direction", [1, -1])
def test_landmarks_are_known_just_ahead_in_either_direction(build, direction):
    ways = [
        ([(0, 0), (100, 0), (200, 0), (300, 0), (400, 0), (700, 0)], STREET),
        ([(200, 0), (200, 90)], {"highway": "service"}),
        ([(300, 0), (300, 90)], STREET),
        ([(500, -50), (500, 50)], {"railway": "rail", "bridge": "yes"}),
        ([(700, 0), (760, 0)], STREET | {"bridge": "yes"}),
        ([(730, -50), (730, 50)], STREET),
        ([(760, 0), (900, 0)], STREET),
    ]
    nodes = {(100, 0): {"highway": "crossing"}, (400, 0): {"highway": "crossing", "crossing": "no"}}
    places = range(5, 900, 10)[::direction]
    situations = follow(build(ways, nodes), range(90), [fix_at(x, 0) for x in places])
    found = {}
    for x, situation in zip(places, situations, strict=True):
        for name in situation.mapped_landmarks:
            found.setdefault(name, []).append(x)
    points = {"pedestrian_crossing": 100, "junction": 300, "overpass": 500}
    expected = {name: (x - 35 * direction, x + 5 * direction) for name, x in points.items()}
    expected["bridge"] = (665, 755) if direction == 1 else (795, 705)
    assert {name: (xs[0], xs[-1]) for name, xs in found.items()} == expected
