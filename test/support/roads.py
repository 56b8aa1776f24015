"""Made-up extracts, and simulated drives along made-up or real roads."""

import csv
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.fusion.gnss import GnssContext, Moment
from scene_categorizer.fusion.map_file import MapFile, write_map
from scene_categorizer.fusion.motion import metres_per_degree
from scene_categorizer.sources.osm import map_features

ORIGIN = np.array([8.01, 49.01])
SCALE = np.array(metres_per_degree(ORIGIN[1]))
NOISE_M = 4.0
TIMEOUT_S = 2.0
PUBLIC = ("motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential")


def fix_at(east, north):
    """A place of a made-up extract, in metres."""
    return Fix(*(ORIGIN + np.array([east, north]) / SCALE)[::-1].tolist())


def rectangle(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north), (west, south)]


def write_extract(path, ways, nodes=(), relations=""):
    """Each way is its points in metres and its tags. Ways share the points that they both have."""
    numbers, text = {}, ""

    def listed(tags):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())

    for number, (points, tags) in enumerate(ways, 1):
        refs = "".join(f'<nd ref="{numbers.setdefault(p, len(numbers) + 1)}"/>' for p in points)
        text += f'<way id="{number}">{refs}{listed(tags)}</way>\n'
    places = "".join(
        f'<node id="{number}" lat="{fix_at(*p).latitude:.7f}" lon="{fix_at(*p).longitude:.7f}">'
        f"{listed(dict(nodes).get(p, {}))}</node>\n"
        for p, number in numbers.items()
    )
    path.write_text(f'<?xml version="1.0"?><osm version="0.6">{places}{text}{relations}</osm>')
    return path


def load_map(extract, folder):
    path = folder / f"{extract.name}.geojson"
    with path.open("w") as stream:
        write_map(map_features(extract), stream)
    return MapFile(path)


def follow(road_map, times, fixes, speeds=None):
    """The situation after each fix. A fix may be None, and `speeds` is odometry."""
    context, situations = GnssContext(), []
    for index, (time, fix) in enumerate(zip(times, fixes, strict=True)):
        now = Moment(time, time)
        if speeds is not None:
            context.add_speed(now, speeds[index])
        context.add_fix(MessageTime(100 + time, time), now, fix, road_map)
        situations.append(context.at(now, TIMEOUT_S))
    return situations


def kitti_tracks(data):
    """By drive: KITTI's road type, the times and the fixes."""
    tracks = {}
    with (data / "gps/kitti_tracks.csv").open() as stream:
        for row in csv.DictReader(stream):
            _, times, fixes = tracks.setdefault(row["drive"], (row["kitti_category"], [], []))
            times.append(float(row["t_s"]))
            fixes.append(Fix(float(row["lat"]), float(row["lon"]), float(row["pos_accuracy_m"])))
    return tracks


class Sample(NamedTuple):
    """One moment of a simulated drive: the true place, the way's tags, and the map's answer."""

    place: tuple
    tags: dict
    situation: object


def routes(extract):
    """Lawful routes that together cover each public road of an extract, as steps between nodes.

    They are read from the extract and not from our map, so that they share none of its mistakes.
    """
    import osmium

    reader, exits = osmium.FileProcessor(str(extract)).with_locations(), defaultdict(list)
    box = reader.header.box()
    for way in reader.with_filter(osmium.filter.KeyFilter("highway")):
        tags = dict(way.tags)
        if way.is_way() and tags["highway"].removesuffix("_link") in PUBLIC:
            implied = tags["highway"] == "motorway" or tags.get("junction") == "roundabout"
            oneway = tags.get("oneway", "yes" if implied else "no")
            for pair in pairwise(node.location for node in way.nodes):
                if all(at.valid() and (not box.valid() or box.contains(at)) for at in pair):
                    a, b = ((at.lon, at.lat) for at in pair)
                    for start, end in [(a, b)] * (oneway != "-1") + [(b, a)] * (oneway != "yes"):
                        exits[start].append((end, tags))
    visits, entered = Counter(), {end for ways in exits.values() for end, _ in ways}
    # Roads that come in from outside go first, so that a motorway is driven from end to end.
    for start in sorted(exits, key=lambda node: node in entered):
        route, node, previous, repeats = [], start, None, 0
        while repeats < 30 and (ways := [way for way in exits.get(node, ()) if way[0] != previous]):
            end, tags = min(ways, key=lambda way, node=node: visits[frozenset((node, way[0]))])
            step = frozenset((node, end))
            if visits[step] and not route:
                break
            repeats = repeats + 1 if visits[step] else 0
            route.append((node, end, tags, not visits[step]))
            visits[step] += 1
            previous, node = node, end
        if route:
            yield route[: len(route) - repeats]


def simulate(road_map, all_routes, rate=1, drift_s=0, blind=False, odometry=False, seed=0):
    """Samples from the first pass along each road, at 10 m/s, or at 30 m/s on a motorway.

    The noise is new with each fix, or else drifts over `drift_s`. `blind` has no fix in tunnels,
    and what comes before a route's first fix is left out.
    """
    random = np.random.default_rng(seed)
    for route in all_routes:
        points = np.array([route[0][0], *(step[1] for step in route)])
        scale = np.array(metres_per_degree(points[0, 1]))
        speeds = np.array([30 if step[2]["highway"] == "motorway" else 10 for step in route])
        passed = np.append(0, (np.hypot(*(np.diff(points, axis=0) * scale).T) / speeds).cumsum())
        times = np.arange(random.uniform(0, 1 / rate), passed[-1], 1 / rate)
        steps = np.searchsorted(passed, times, "right") - 1
        places = np.column_stack([np.interp(times, passed, column) for column in points.T])
        noise = random.normal(0, NOISE_M, places.shape)
        kept = np.exp(-1 / (rate * drift_s)) if drift_s else 0
        for index in range(1, len(noise)):
            noise[index] = kept * noise[index - 1] + np.sqrt(1 - kept**2) * noise[index]
        fixes = [
            None if blind and route[step][2].get("tunnel") == "yes" else Fix(latitude, longitude)
            for step, (longitude, latitude) in zip(
                steps, (places + noise / scale).tolist(), strict=True
            )
        ]
        answers = follow(
            road_map, times.tolist(), fixes, speeds[steps].tolist() if odometry else None
        )
        located = np.cumsum([fix is not None for fix in fixes]) > 0
        for step, place, situation, scored in zip(
            steps, places.tolist(), answers, located, strict=True
        ):
            if route[step][3] and scored:
                yield Sample(tuple(place), route[step][2], situation)


def is_tunnel(tags):
    return tags.get("tunnel") == "yes"


def is_motorway(tags):
    fast = tags["highway"] in ("motorway", "motorway_link", "trunk_link")
    return (fast or tags.get("motorroad") == "yes") and not is_tunnel(tags)


def is_ordinary(tags):
    """A trunk road may be built like a motorway without being tagged as one, so it is neither."""
    return not (is_tunnel(tags) or is_motorway(tags) or tags["highway"] == "trunk")


def is_residential(tags):
    return is_ordinary(tags) and tags["highway"] == "residential"


def share(samples, category):
    return np.mean([sample.situation.zone == category for sample in samples])
