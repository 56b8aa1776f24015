"""A tile's ways as the map's roads: cut at junctions and at changes of category, with landmarks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from scene_categorizer.fusion.map_file import Feature
from scene_categorizer.fusion.roads import MINOR_HIGHWAYS, Road
from scene_categorizer.sources.osm_store import BRIDGE, CROSSING
from scene_categorizer.sources.osm_surroundings import categorize
from scene_categorizer.sources.osm_tile import Tile

_STEP_M = 20.0
"""The category is judged at least this often along a road."""
_TOLERANCE_M = 0.5
"""A road's line may be simplified by this much, which is far less than a receiver's error."""


def tile_roads(tile: Tile) -> Iterator[Feature]:
    """The roads that belong to this tile."""
    points, ways = shapely.get_coordinates(
        shapely.segmentize(tile.roads[tile.own_roads], _STEP_M), return_index=True
    )
    # A step leads from the point of that index to the next one on the same way.
    steps = np.flatnonzero(np.diff(ways) == 0)
    way = tile.own_roads[ways[steps]]
    category, clear = categorize(tile, (points[steps] + points[steps + 1]) / 2, way)
    nodes, arms = _arms(tile, np.ones(len(tile.roads), bool))
    starts = np.isin(_as_complex(points[steps]), nodes[arms > 2])
    starts[0] = True
    for column in (way, category, clear):
        starts[1:] |= column[1:] != column[:-1]
    firsts = np.flatnonzero(starts)
    lasts = np.append(firsts[1:], len(steps)) - 1
    lines = np.array(
        [
            shapely.linestrings(points[a : b + 2])
            for a, b in zip(steps[firsts], steps[lasts], strict=True)
        ]
    )
    landmarks = _landmarks(tile, lines, way[firsts])
    simple = shapely.transform(shapely.simplify(lines, _TOLERANCE_M), tile.in_degrees)
    for line, length, first, marks in zip(
        simple, shapely.length(lines).tolist(), firsts, landmarks, strict=True
    ):
        tags = tile.tags[way[first]]
        road = Road(
            tags.highway, str(category[first]), bool(clear[first]), tags.oneway, tags.bridge, marks
        )
        yield Feature(line, road.category, road, length)


def _landmarks(
    tile: Tile, lines: NDArray[Any], ways: NDArray[Any]
) -> list[tuple[tuple[str, float], ...]]:
    """For each line, its landmarks and their metres from its start."""
    tree, found = shapely.STRtree(lines), [list[tuple[str, float]]() for _ in lines]

    def note(name: str, points: Any, on: NDArray[Any]) -> None:
        offsets = shapely.line_locate_point(lines[on], points).round()
        for line, offset in zip(on.tolist(), offsets.tolist(), strict=True):
            found[line].append((name, offset))

    # A driveway or a slip road makes no junction that a camera would call one.
    public = [t.highway not in MINOR_HIGHWAYS and t.category != "motorway" for t in tile.tags]
    nodes, arms = _arms(tile, np.array(public))
    junctions = np.asarray(shapely.points(nodes.real, nodes.imag))[arms > 2]
    for name, points in (
        ("junction", junctions),
        ("pedestrian_crossing", tile.shapes(CROSSING).geometries),
    ):
        point, line = tree.query(points, "intersects")
        note(name, points[point], line)

    bridges, details, _ = tile.shapes(BRIDGE)
    bridge, line = tree.query(bridges, "crosses")
    below = [
        road.layer < details[index][0] and road.category != "tunnel"
        for index, road in zip(bridge, (tile.tags[way] for way in ways[line]), strict=True)
    ]
    bridge, line = bridge[below], line[below]
    meetings = shapely.intersection(bridges[bridge], lines[line])
    places, pair = shapely.get_coordinates(meetings, return_index=True)
    note("overpass", shapely.points(places), line[pair])
    return [tuple(sorted(set(marks))) for marks in found]


def _arms(tile: Tile, chosen: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The nodes of the chosen ways, and how many stretches of those ways meet at each."""
    points, ways = shapely.get_coordinates(tile.roads[chosen], return_index=True)
    nodes, joined = _as_complex(points), np.diff(ways) == 0
    return np.unique(np.append(nodes[:-1][joined], nodes[1:][joined]), return_counts=True)


def _as_complex(points: NDArray[Any]) -> NDArray[Any]:
    """One number for each point, which NumPy can sort and search for."""
    return np.asarray(points[:, 0] + 1j * points[:, 1])
