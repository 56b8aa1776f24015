"""The map file: GeoJSON that holds zones and, if `map` wrote it, a road network."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple, TextIO

import shapely
from shapely.geometry import shape

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.names import class_name
from scene_categorizer.fusion.map_tracker import MapTracker
from scene_categorizer.fusion.roads import Road, RoadNetwork
from scene_categorizer.fusion.zones import DEFAULT_WIDTH_M, Zone, Zones, widen

FORMAT_VERSION = 1
"""A file without a version holds only zones."""
LIMIT_MB = 256
CUT_IT_DOWN = "cut out the area that you drive in, as with `osmium extract`"
CREDIT = "Map data (c) OpenStreetMap contributors, ODbL"


class Feature(NamedTuple):
    """A road or a zone to be written, in degrees."""

    geometry: Any
    category: str
    road: Road | None = None
    length_m: float = 0.0


class MapFile:
    """A loaded map. It never changes, and each vehicle has a tracker of its own."""

    def __init__(self, path: Path) -> None:
        zones: list[Zone] = []
        lines, roads = [], []
        for geometry, meaning in _read(path):
            if isinstance(meaning, Road):
                lines.append(geometry)
                roads.append(meaning)
            else:
                zones.append(meaning)
        if not zones and not roads:
            raise SceneError(
                f"No feature of {path} has a `category` property; add it to each zone."
            )
        self.network = RoadNetwork(lines, roads) if roads else None
        self.categories = ({z.category for z in zones} | {r.category for r in roads}) - {""}
        self._overrides = Zones([zone for zone in zones if zone.priority > 0])
        self._zones = Zones([zone for zone in zones if not zone.priority > 0])

    def tracker(self) -> MapTracker:
        """For a vehicle whose position is not known yet."""
        return MapTracker(self.network, self._overrides, self._zones)


def write_map(features: Iterable[Feature], stream: TextIO) -> None:
    """One feature on each line. A road's properties are left out where they are false or empty."""
    size = stream.write(
        f'{{"type":"FeatureCollection","attribution":"{CREDIT}",'
        f'"format_version":{FORMAT_VERSION},"features":['
    )
    for number, (geometry, category, road, _) in enumerate(features):
        given = road._asdict() if road else {"category": category}
        properties = json.dumps({k: v for k, v in given.items() if v}, separators=(",", ":"))
        size += stream.write(
            f'{"," if number else ""}\n{{"type":"Feature","properties":{properties},'
            f'"geometry":{shapely.to_geojson(geometry)}}}'
        )
        if size > LIMIT_MB * 1e6:
            raise SceneError(
                f"The map would be larger than the {LIMIT_MB} MB that can be loaded; {CUT_IT_DOWN}."
            )
    stream.write("\n]}\n")


def _read(path: Path) -> Iterator[tuple[Any, Road | Zone]]:
    try:
        document = json.loads(files.read_text(path, "map", LIMIT_MB), object_hook=_compact)
        features = [document] if document["type"] == "Feature" else list(document.pop("features"))
    except (ValueError, KeyError, TypeError, RecursionError, shapely.errors.ShapelyError) as error:
        raise SceneError(
            f"The map {path} is not GeoJSON ({first_line(error)}); "
            "make one with `scene-categorizer map`."
        ) from None
    version = document.get("format_version")
    if version not in (None, FORMAT_VERSION):
        raise SceneError(
            f"The map {path} is in a format that this release does not know; "
            "upgrade scene_categorizer, or make the map again with `scene-categorizer map`."
        )
    for number, feature in enumerate(features, 1):
        features[number - 1] = None  # The roads can then take the memory that the features had.
        try:
            given = {
                key.strip().lower(): value for key, value in (feature["properties"] or {}).items()
            }
            geometry, is_road = feature["geometry"], version and given.get("highway")
            if not (is_road or given.get("category")) or geometry is None or geometry.is_empty:
                continue
            west, south, east, north = geometry.bounds
            if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
                raise SceneError(
                    f"Feature {number} of {path} is not in degrees; "
                    "save it as WGS 84, longitude first."
                )
            yield geometry, (_road if is_road else _zone)(geometry, given)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SceneError(
                f"Feature {number} of {path} is malformed ({first_line(error)}); correct it."
            ) from None


def _road(line: Any, given: dict[str, Any]) -> Road:
    if not isinstance(line, shapely.LineString):
        raise ValueError("a road must be a LineString")
    return Road(
        intern(given["highway"]),
        intern(class_name(given["category"])) if given.get("category") else "",
        bool(given.get("clear") and given.get("category")),
        bool(given.get("oneway")),
        bool(given.get("bridge")),
        tuple((intern(name), float(offset)) for name, offset in given.get("landmarks") or ()),
    )


def _zone(area: Any, given: dict[str, Any]) -> Zone:
    if not area.area:
        area = widen(area, float(given.get("width_m") or DEFAULT_WIDTH_M))
    return Zone(area, class_name(given["category"]), float(given.get("priority") or 0))


def _compact(item: dict[str, Any]) -> Any:
    """Geometries as they are parsed: lists of floats would take ten times the memory."""
    if "coordinates" not in item or "type" not in item:
        return item
    rings = item["coordinates"]
    if item["type"] == "Polygon" and len(rings) == 1:
        return shapely.polygons(rings[0])
    return shapely.linestrings(rings) if item["type"] == "LineString" and rings else shape(item)
