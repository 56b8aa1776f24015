"""Map zones: areas in which the map expects a category."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import metres_per_degree

DEFAULT_WIDTH_M = 20.0


class Zone(NamedTuple):
    """The area is in degrees."""

    area: Any
    category: str
    priority: float


def widen(line: Any, width_m: float) -> Any:
    """A road's centre line, in degrees, as a strip with square ends."""
    metres = np.array(metres_per_degree(line.bounds[1]))
    flat = shapely.transform(line, lambda points: points * metres)
    strip = flat.buffer(width_m / 2, quad_segs=2, cap_style="flat" if flat.length else "round")
    return shapely.transform(strip, lambda points: points / metres)


class Zones:
    """Where zones overlap, the highest `priority` wins, and then the smallest."""

    def __init__(self, zones: Sequence[Zone]) -> None:
        areas = np.array([zone.area for zone in zones], object)
        order = np.lexsort((shapely.area(areas), -np.array([zone.priority for zone in zones])))
        self._areas = areas[order]
        self._categories: list[str] = [zones[index].category for index in order]
        self._tree = shapely.STRtree(self._areas)
        self._lock = threading.Lock()  # GEOS builds a prepared shape's index on first use.

    def category_at(self, fix: Fix) -> str:
        """The zone's category, or an empty string outside all zones."""
        if not self._categories:
            return ""
        near = self._tree.query(shapely.points((fix.longitude, fix.latitude)))
        for index in sorted(near.tolist()):
            area = self._areas[index]
            with self._lock:
                shapely.prepare(area)
                if shapely.intersects_xy(area, fix.longitude, fix.latitude):
                    return self._categories[int(index)]
        return ""
