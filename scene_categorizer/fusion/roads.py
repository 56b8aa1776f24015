"""A map's roads as a graph. It never changes, so any number of vehicles and threads may share it.

A link is a road in one direction: link `2 * r` runs along road `r` as drawn, and `2 * r + 1` back.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from scene_categorizer.fusion.motion import METRES_PER_DEGREE, metres_per_degree

DEGREE_DIGITS = 7
"""OpenStreetMap's own precision, about 1 cm. Roads join where their ends agree in these digits."""
MINOR_HIGHWAYS = ("service", "track", "pedestrian")
"""Ways that through traffic does not use."""
SEARCH_M = 35.0
"""A fix that is further than this from a road is not on it."""
ROUTE_M = 100.0
"""Routes are followed this far beyond a link, which is 2 s at 180 km/h."""
_STRAIGHT_ON = 0.5
"""The cosine of the sharpest turn, 60 degrees, that still counts as the same road at a junction."""
_SAME_HIGHWAY = 0.2
"""Added to that cosine for a road of the same class, so that a motorway wins over its exit."""
_CACHED_LINKS = 8192
"""About as many as an hour's drive comes near, so that `tune` searches each route only once."""


class Road(NamedTuple):
    """A stretch between junctions, of one category. Landmarks have their metres from its start."""

    highway: str
    category: str
    clear: bool
    oneway: bool
    bridge: bool
    landmarks: tuple[tuple[str, float], ...]


class Projection(NamedTuple):
    """The point of a road that is nearest to a fix, and the road's unit direction there."""

    road: int
    distance: float
    offset: float
    east: float
    north: float


class RoadNetwork:
    """`lengths` is by road. `onward` is by link: the link that continues it, or -1."""

    def __init__(self, lines: Sequence[Any], roads: Sequence[Road]) -> None:
        self.roads = roads
        points, owner = shapely.get_coordinates(lines, return_index=True)
        steps = np.flatnonzero(np.diff(owner) == 0)
        starts, owner = points[steps], owner[steps]
        scale = np.ones_like(starts) * METRES_PER_DEGREE
        scale[:, 0] *= np.cos(np.radians(starts[:, 1]))
        vectors = (points[steps + 1] - starts) * scale
        lengths = np.hypot(*vectors.T)
        units = vectors / np.maximum(lengths, 1e-9)[:, None]
        bounds = np.searchsorted(owner, np.arange(len(roads) + 1))
        first, last = bounds[:-1], bounds[1:] - 1
        along = lengths.cumsum() - lengths
        self._segments = np.column_stack([starts, units, lengths, along - along[first][owner]])
        self._first_segment: list[int] = bounds.tolist()
        self.lengths: list[float] = np.add.reduceat(lengths, first).tolist()

        boxes = shapely.bounds(lines) + np.hstack([-SEARCH_M / scale, SEARCH_M / scale])[first]
        # The tree looks only at bounds, and a box's diagonal takes less memory than the box.
        self._tree = shapely.STRtree(np.asarray(shapely.linestrings(boxes.reshape(-1, 2, 2))))

        origins = np.stack([starts[first], points[steps[last] + 1]], 1).reshape(-1, 2)
        headings = np.stack([units[first], -units[last]], 1).reshape(-1, 2)
        link, self._successors = _connections(origins.round(DEGREE_DIGITS))
        self._first_successor: list[int] = np.searchsorted(link, range(len(origins) + 1)).tolist()
        self.onward: list[int] = _onward(link, self._successors, headings, roads).tolist()
        self.routes = lru_cache(_CACHED_LINKS)(self._routes)
        self.tunnels = lru_cache(_CACHED_LINKS)(self._tunnels)
        self.tunnel_length = lru_cache(_CACHED_LINKS)(self._tunnel_length)

    def near(self, longitude: float, latitude: float) -> list[Projection]:
        """A position's projection on each road within `SEARCH_M`."""
        per_east, per_north = metres_per_degree(latitude)
        found, first = [], self._first_segment
        for road in self._tree.query(shapely.points((longitude, latitude))).tolist():
            least, best = SEARCH_M**2, None
            for x, y, east, north, length, offset in self._segments[
                first[road] : first[road + 1]
            ].tolist():
                x, y = (longitude - x) * per_east, (latitude - y) * per_north
                along = x * east + y * north
                along = 0.0 if along < 0 else length if along > length else along
                x, y = x - along * east, y - along * north
                if (squared := x * x + y * y) < least:
                    least, best = squared, (offset + along, east, north)
            if best:
                found.append(Projection(road, least**0.5, *best))
        return found

    def _routes(self, link: int) -> dict[int, float]:
        """The metres from this link's start to the start of each link that can follow it soon."""
        return self._search(link, self.lengths[link >> 1] + ROUTE_M, lambda _: True)

    def _tunnels(self, link: int) -> list[tuple[int, float]]:
        """This link if it is in a tunnel, or else those of its routes that enter one lawfully."""
        if self.roads[link >> 1].category == "tunnel":
            return [(link, 0.0)]
        return [route for route in self.routes(link).items() if self._is_tunnel_lane(route[0])]

    def _tunnel_length(self, link: int) -> float:
        """The metres from a link's start to the furthest way out of its tunnel, which may fork."""
        routes = self._search(link, math.inf, self._is_tunnel_lane)
        return max(start + self.lengths[last >> 1] for last, start in routes.items())

    def _is_tunnel_lane(self, link: int) -> bool:
        road = self.roads[link >> 1]
        return road.category == "tunnel" and not (road.oneway and link & 1)

    def _search(
        self, link: int, limit_m: float, allowed: Callable[[int], bool]
    ) -> dict[int, float]:
        """Dijkstra's algorithm. The result lists the nearest links first."""
        routes, queue, first = {link: 0.0}, [(self.lengths[link >> 1], link)], self._first_successor
        while queue and queue[0][0] <= limit_m:
            end, current = heapq.heappop(queue)
            for following in self._successors[first[current] : first[current + 1]].tolist():
                if following not in routes and allowed(following):
                    routes[following] = end
                    heapq.heappush(queue, (end + self.lengths[following >> 1], following))
        return routes


def _connections(origins: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every pair of a link and another that starts at its end, other than its own way back."""
    nodes = origins[:, 0] + 1j * origins[:, 1]
    order, links = np.argsort(nodes, kind="stable"), np.arange(len(nodes))
    low = np.searchsorted(nodes[order], nodes[links ^ 1], "left")
    counts = np.searchsorted(nodes[order], nodes[links ^ 1], "right") - low
    link = np.repeat(links, counts)
    successor = order[np.arange(len(link)) + np.repeat(low - (counts.cumsum() - counts), counts)]
    return link[successor != link ^ 1], successor[successor != link ^ 1]


def _onward(
    link: NDArray[Any], successor: NDArray[Any], headings: NDArray[Any], roads: Sequence[Road]
) -> NDArray[Any]:
    """For each link, the straightest lawful way on, with a liking for the same class of road."""
    highway = np.unique([road.highway for road in roads], return_inverse=True)[1].repeat(2)
    minor = np.repeat([road.highway in MINOR_HIGHWAYS for road in roads], 2)
    wrong_way = np.outer([road.oneway for road in roads], [False, True]).ravel()
    allowed = (wrong_way[link] | ~wrong_way[successor]) & (minor[link] | ~minor[successor])
    link, successor = link[allowed], successor[allowed]
    score = -(headings[link ^ 1] * headings[successor]).sum(1)
    score += _SAME_HIGHWAY * (highway[link] == highway[successor])
    chosen = np.flatnonzero((score >= _STRAIGHT_ON) | (np.bincount(link)[link] == 1))
    chosen = chosen[np.argsort(-score[chosen], kind="stable")]
    links, best = np.unique(link[chosen], return_index=True)
    onward = np.full(len(headings), -1)
    onward[links] = successor[chosen[best]]
    return onward
