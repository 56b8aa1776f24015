"""The map along real roads with simulated receivers, and along KITTI's real tracks."""

import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import osmium
import shapely

from benchmarks import common
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.map_file import MapFile
from scene_categorizer.fusion.motion import metres_per_degree
from support import roads

CASES = (
    ("City centre", "karlsruhe_centre", roads.is_ordinary, "urban", "85%"),
    ("City centre", "monaco", roads.is_ordinary, "urban", "85%"),
    ("Housing", "north_bayreuth", roads.is_residential, "suburban", "85%"),
    ("Housing", "colorado_springs", roads.is_residential, "suburban", "85%"),
    ("Motorway", "north_bayreuth", roads.is_motorway, "motorway", "95%"),
    ("Motorway", "karlsruhe_roads_01", roads.is_motorway, "motorway", "95%"),
    ("Tunnel", "monaco", roads.is_tunnel, "tunnel", "90%"),
    ("Tunnel", "karlsruhe_roads_00", roads.is_tunnel, "tunnel", "90%"),
)
RECEIVERS = {"1 Hz": {}, "10 Hz": {"rate": 10}, "5 Hz, drifting": {"rate": 5, "drift_s": 30}}
BLIND = {"odometry": {"blind": True, "odometry": True}, "last speed": {"blind": True}}
NEIGHBOURS = (
    ("Within 15 m of a tunnel", "monaco", roads.is_tunnel, "tunnel", 15),
    ("Within 30 m of a motorway", "north_bayreuth", roads.is_motorway, "motorway", 30),
    ("Within 30 m of a motorway", "karlsruhe_roads_01", roads.is_motorway, "motorway", 30),
)
KITTI_EXTRACTS = {
    "karlsruhe_centre": "09_26_drive_0005 09_26_drive_0106 09_26_drive_0113 09_26_drive_0117 09_28 "
    "09_29_drive_0026",
    "karlsruhe_roads_00": "10_03_drive_0027 09_30_drive_0027 09_30_drive_0028 09_26_drive_0056",
    "karlsruhe_roads_01": "10_03_drive_0042",
    "karlsruhe_roads_02": "10_03_drive_0034 09_26_drive_0079",
    "karlsruhe_roads_04": "09_30_drive_0016",
    "karlsruhe_roads_09": "09_30_drive_0033 09_30_drive_0034",
}
"""The beginnings of the names of the drives that lie wholly inside each extract."""
CATEGORIES = ("urban", "suburban", "rural", "motorway", "tunnel", "car_park", "")
SEEDS = (1, 2, 3)


class Area:
    """An extract's map, and the simulated drives through it."""

    def __init__(self, extract, folder):
        self.map, self.routes = roads.load_map(extract, folder), list(roads.routes(extract))
        self._samples = {}

    def samples(self, wanted, receiver):
        key = str(receiver)
        if key not in self._samples:
            self._samples[key] = [
                sample
                for seed in SEEDS
                for sample in roads.simulate(self.map, self.routes, seed=seed, **receiver)
            ]
        return [sample for sample in self._samples[key] if wanted(sample.tags)]

    def steps(self, wanted):
        """The wanted roads as lines in metres, each once."""
        ends = [step[:2] for route in self.routes for step in route if step[3] and wanted(step[2])]
        return shapely.linestrings(np.array(ends) * self.scale())

    def scale(self):
        return np.array(metres_per_degree(self.routes[0][0][0][1]))


def accuracy_row(area, wanted, category, receivers):
    """The share right with each receiver, then how firm the answers of all of them are."""
    runs = [area.samples(wanted, receiver) for receiver in receivers.values()]
    firm = [[s for s in run if s.situation.well_matched] for run in runs]
    return (
        f"{shapely.length(area.steps(wanted)).sum() / 1000:.1f}",
        *(f"{roads.share(run, category):.1%}" for run in runs),
        f"{np.mean([len(f) / len(run) for f, run in zip(firm, runs, strict=True)]):.0%}",
        f"{np.mean([1 - roads.share(f, category) for f in firm]):.1%}",
    )


def neighbour_row(area, special, category, reach_m):
    tree, cells = shapely.STRtree(area.steps(special)), []
    for receiver in RECEIVERS.values():
        samples = area.samples(roads.is_ordinary, receiver)
        points = shapely.points(np.array([sample.place for sample in samples]) * area.scale())
        near = np.unique(tree.query(points, "dwithin", distance=reach_m)[0])
        cells.append(f"{roads.share([samples[index] for index in near], category):.1%}")
    return cells


def kitti_rows(data, areas):
    zones, drives = defaultdict(Counter), Counter()
    for drive, (kind, times, fixes) in roads.kitti_tracks(data).items():
        for name, beginnings in KITTI_EXTRACTS.items():
            if drive.removeprefix("2011_").startswith(tuple(beginnings.split())):
                key = (kind, "yes" if name == "karlsruhe_centre" else "no")
                zones[key].update(s.zone for s in roads.follow(areas[name].map, times, fixes))
                drives[key] += 1
    for key, counts in sorted(zones.items()):
        shares = (f"{counts[category] / counts.total():.0%}" for category in CATEGORIES)
        yield (*key, drives[key], counts.total(), *shares)


def grid_city(path, side):
    """Blocks of 73 by 111 m with a building in each, and some motorways, tunnels and car parks."""
    node, way, corners = osmium.osm.mutable.Node, osmium.osm.mutable.Way, (side + 1) ** 2
    with osmium.SimpleWriter(str(path)) as writer:
        for number, (row, column) in enumerate(np.ndindex(side + 1, side + 1), 1):
            writer.add_node(node(id=number, location=(8 + column / 1e3, 49 + row / 1e3)))
        for block, (row, column) in enumerate(np.ndindex(side, side), 1):
            low, high = (0.2, 0.8) if column < side / 2 else (0.35, 0.65)
            ring = [corners + 4 * block + index for index in range(4)]
            for number, (x, y) in zip(ring, roads.rectangle(low, low, high, high), strict=False):
                place = (8 + (column + x) / 1e3, 49 + (row + y) / 1e3)
                writer.add_node(node(id=number, location=place))
            use = {"building": "yes"} if block % 20 else {"amenity": "parking"}
            road = {
                "highway": "residential" if row % 50 else "motorway",
                "tunnel": "no" if block % 301 else "yes",
            }
            corner = 1 + row * (side + 1) + column
            writer.add_way(way(id=2 * block, nodes=[*ring, ring[0]], tags=use))
            nodes = [corner, corner + 1, corner + side + 2]
            writer.add_way(way(id=2 * block + 1, nodes=nodes, tags=road))
    return path


def look_up_rows(path, side):
    """Processor time for loading a `grid_city`, and for a fix together with the map's answer."""
    began = time.process_time()
    city, random = MapFile(path), np.random.default_rng(0)
    rows = [("Loading that map", f"{time.process_time() - began:.1f} s", "-")]
    for rate in (1, 10):
        times = np.arange(0, side * 5, 1 / rate)  # Along one street, at 14.6 m/s.
        places = np.column_stack([np.full(len(times), 49 + (10 + rate) / 1e3), 8 + times / 5e3])
        places += random.normal(0, roads.NOISE_M, places.shape) / roads.SCALE[::-1]
        fixes, began = [Fix(*place) for place in places.tolist()], time.process_time()
        roads.follow(city, times.tolist(), fixes)
        taken_ms = (time.process_time() - began) / len(fixes) * 1e3
        rows.append((f"A fix and its answer on that map, at {rate} Hz", f"{taken_ms:.3f} ms", "-"))
    return rows


def main():
    data = common.arguments(__doc__).data
    with tempfile.TemporaryDirectory() as folder:
        names = {case[1] for case in CASES} | set(KITTI_EXTRACTS)
        areas = {name: Area(data / f"maps/{name}.osm.pbf", Path(folder)) for name in names}
    firmness = ("well matched", "wrong when so")
    common.publish(
        "maps.md",
        "roads",
        ("roads", "extract", "goal", "km", *RECEIVERS, *firmness),
        [
            (title, name, goal, *accuracy_row(areas[name], wanted, category, RECEIVERS))
            for title, name, wanted, category, goal in CASES
        ],
    )
    common.publish(
        "maps.md",
        "blind",
        ("extract", "km", *BLIND, *firmness),
        [
            (name, *accuracy_row(areas[name], wanted, category, BLIND))
            for _, name, wanted, category, _ in CASES
            if category == "tunnel"
        ],
    )
    common.publish(
        "maps.md",
        "neighbours",
        ("other roads", "extract", *RECEIVERS),
        [(title, name, *neighbour_row(areas[name], *rest)) for title, name, *rest in NEIGHBOURS],
    )
    header = ("KITTI's type", "buildings", "drives", "fixes", *CATEGORIES[:-1], "none")
    common.publish("maps.md", "kitti", header, list(kitti_rows(data, areas)))


if __name__ == "__main__":
    main()
