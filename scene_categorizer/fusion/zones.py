"""Map zones: which category the map expects at a position."""

import json
import math
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.names import class_name
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import METRES_PER_DEGREE

LIMIT_MB = 256
DEFAULT_WIDTH_M = 20.0


def widen(line: Any, width_m: float) -> Any:
    """A road's centre line, in degrees, as a strip with square ends."""
    metres = METRES_PER_DEGREE * np.array([math.cos(math.radians(line.bounds[1])), 1])
    flat = shapely.transform(line, lambda points: points * metres)
    strip = flat.buffer(width_m / 2, quad_segs=2, cap_style="flat" if flat.length else "round")
    return shapely.transform(strip, lambda points: points / metres)


class Zones:
    """Where zones overlap, the highest `priority` wins, and then the smallest."""

    def __init__(self, path: Path) -> None:
        zones = list(_read(path))
        areas = np.array([area for area, _, _ in zones], object)
        order = np.lexsort((shapely.area(areas), -np.array([rank for _, _, rank in zones])))
        self._areas = areas[order]
        self._categories: list[str] = [zones[index][1] for index in order]
        self._tree = shapely.STRtree(self._areas)
        self._lock = threading.Lock()  # GEOS builds a prepared shape's index on first use.
        self.categories = set(self._categories)

    def category_at(self, fix: Fix) -> str:
        """The zone's category, or an empty string outside all zones."""
        near = self._tree.query(shapely.points(fix.longitude, fix.latitude))
        for index in sorted(near.tolist()):
            area = self._areas[index]
            with self._lock:
                shapely.prepare(area)
                if shapely.intersects_xy(area, fix.longitude, fix.latitude):
                    return self._categories[int(index)]
        return ""


def _read(path: Path) -> Iterator[tuple[Any, str, float]]:
    try:
        document = json.loads(files.read_text(path, "map", LIMIT_MB), object_hook=_compact)
        features = [document] if document["type"] == "Feature" else list(document["features"])
    except (ValueError, KeyError, TypeError, RecursionError, shapely.errors.ShapelyError) as error:
        raise SceneError(
            f"The map {path} is not GeoJSON ({first_line(error)}); "
            "make one with `scene-categorizer map`."
        ) from None
    found = False
    for number, feature in enumerate(features, 1):
        where = f"Feature {number} of {path}"
        try:
            given = {
                key.strip().lower(): value for key, value in (feature["properties"] or {}).items()
            }
            area = feature["geometry"]
            if not given.get("category") or area is None or area.is_empty:
                continue
            west, south, east, north = area.bounds
            if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
                raise SceneError(f"{where} is not in degrees; save it as WGS 84, longitude first.")
            if not area.area:
                area = widen(area, float(given.get("width_m") or DEFAULT_WIDTH_M))
            yield area, class_name(given["category"]), float(given.get("priority") or 0)
            found = True
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SceneError(f"{where} is malformed ({first_line(error)}); correct it.") from None
    if not found:
        raise SceneError(f"No feature of {path} has a `category` property; add it to each zone.")


def _compact(item: dict[str, Any]) -> Any:
    """Geometries as they are parsed: lists of floats would take ten times the memory."""
    if "coordinates" not in item or "type" not in item:
        return item
    rings = item["coordinates"]
    if item["type"] == "Polygon" and len(rings) == 1:
        return shapely.polygons(rings[0])
    return shape(item)
