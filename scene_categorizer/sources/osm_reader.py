"""An OpenStreetMap extract, with its nodes, ways and relations in any order, into a store."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from scene_categorizer.base.errors import SceneError, first_line, need
from scene_categorizer.base.progress import tracked
from scene_categorizer.fusion.roads import DEGREE_DIGITS
from scene_categorizer.sources import osm_tags
from scene_categorizer.sources.osm_store import BRIDGE, CROSSING, ROAD, ShapeStore

_PIECE_DEGREES = 0.01
"""A longer road is cut into pieces of about this length, 1 km, so that each stays near its tile."""
_KEYS = {"highway", "bridge", *osm_tags.AREA_KEYS}


def read_extract(extract: Path, store: ShapeStore, scratch: Path) -> None:
    """Reads the file once for each type of object, which is why their order does not matter."""
    osmium = need("osmium", "map")
    name = str(extract.absolute())
    index = osmium.index.create_map(f"sparse_file_array,{scratch}/nodes")
    locations = osmium.NodeLocationsForWays(index)
    locations.ignore_errors()
    try:
        nodes = osmium.FileProcessor(name, osmium.osm.NODE).with_filter(locations)
        if (box := nodes.header.box()).valid():
            low, high = box.bottom_left, box.top_right
            store.bounds = (low.lon, low.lat, high.lon, high.lat)
        _read_crossings(nodes.with_filter(osmium.filter.KeyFilter("highway")), store)
        relations = osmium.FileProcessor(name, osmium.osm.RELATION)
        areas = list(_multipolygons(relations))
        ways = osmium.FileProcessor(name, osmium.osm.WAY).with_filter(locations)
        _read_ways(ways, {way for _, _, members in areas for way in members}, store)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise SceneError(
            f"{extract} can't be read ({first_line(error)}); give a whole .osm.pbf or .osm."
        ) from error
    for kind, osm_id, members in areas:
        _add_area(store, kind, osm_id, shapely.multilinestrings(list(map(store.member, members))))


def _read_crossings(nodes: Any, store: ShapeStore) -> None:
    for node in nodes:
        crossing = node.tags.get("crossing", "yes" if node.tags["highway"] == "crossing" else "no")
        if crossing not in ("no", "unmarked", "informal") and node.location.valid():
            store.add(CROSSING, node.id, shapely.points(node.lon, node.lat))


def _multipolygons(relations: Any) -> Iterator[tuple[str, int, list[int]]]:
    for relation in relations:
        tags = dict(relation.tags)
        members = [member.ref for member in relation.members if member.type == "w"]
        if members and tags.get("type") == "multipolygon" and (kind := osm_tags.area_kind(tags)):
            yield kind, relation.id, members


def _read_ways(ways: Any, members: set[int], store: ShapeStore) -> None:
    for way in tracked(ways, "Reading roads and buildings"):
        tags = dict(way.tags)
        if _KEYS.isdisjoint(tags) and way.id not in members:
            continue
        road, kind = osm_tags.road_tags(tags), osm_tags.area_kind(tags)
        for line in _lines(way):
            if way.id in members:
                store.add_member(way.id, line)
            if osm_tags.is_bridge(tags):
                store.add(BRIDGE, way.id, line, [osm_tags.layer(tags)])
            if road:
                for piece in _pieces(line.reverse() if tags.get("oneway") == "-1" else line):
                    store.add(ROAD, way.id, piece, road)
            elif kind:
                _add_area(store, kind, way.id, line)


def _lines(way: Any) -> Iterator[Any]:
    """A way that leaves the extract lacks some of its nodes, and so falls into parts."""
    for present, places in groupby((node.location for node in way.nodes), lambda at: at.valid()):
        points = [(place.lon, place.lat) for place in places] if present else []
        if len(set(points)) > 1:
            yield shapely.linestrings(points)


def _pieces(line: Any) -> list[Any]:
    if line.length <= _PIECE_DEGREES:
        return [line]
    points = shapely.get_coordinates(line.segmentize(_PIECE_DEGREES)).round(DEGREE_DIGITS)
    along = np.hypot(*np.diff(points, axis=0).T).cumsum()
    cuts = np.flatnonzero(np.diff(along // _PIECE_DEGREES)) + 1
    return [
        shapely.linestrings(points[start : end + 1])
        for start, end in pairwise([0, *cuts, len(along)])
    ]


def _add_area(store: ShapeStore, kind: str, osm_id: int, outline: Any) -> None:
    if not (area := shapely.build_area(outline)).is_empty:
        store.add(kind, osm_id, area)
