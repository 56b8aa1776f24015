"""One tile of an extract and its surroundings, on a flat plane in metres."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from scene_categorizer.fusion.motion import metres_per_degree
from scene_categorizer.fusion.roads import DEGREE_DIGITS
from scene_categorizer.sources.osm_store import ROAD, Box, Shapes, ShapeStore
from scene_categorizer.sources.osm_tags import RoadTags

MARGIN_M = 260.0
"""Nothing further than this from a road has a say in its category."""


class Tile:
    """The plane starts at its south-west corner. `roads` includes those of neighbouring tiles."""

    def __init__(self, store: ShapeStore, number: int, box: Box) -> None:
        self.store = store
        self._scale = np.array(metres_per_degree((box[1] + box[3]) / 2))
        self._origin = box[:2] - MARGIN_M / self._scale
        corner = box[2:] + MARGIN_M / self._scale
        self._box = (*self._origin.tolist(), *corner.tolist())
        self.size = self.in_metres(corner)
        self.roads, details, tiles = self.shapes(ROAD)
        self.tags = [RoadTags(*fields) for fields in details]
        self.own_roads = np.flatnonzero(tiles == number)

    def shapes(self, kind: str) -> Shapes:
        """All of one kind that reach into the plane."""
        found = self.store.within(self._box, kind)
        return found._replace(geometries=shapely.transform(found.geometries, self.in_metres))

    def in_metres(self, points: NDArray[Any]) -> NDArray[Any]:
        """From longitude and latitude to the plane."""
        return np.asarray((points - self._origin) * self._scale)

    def in_degrees(self, points: NDArray[Any]) -> NDArray[Any]:
        """Rounded as in OpenStreetMap, so that a node is the same point in every tile."""
        return np.asarray(points / self._scale + self._origin).round(DEGREE_DIGITS)
