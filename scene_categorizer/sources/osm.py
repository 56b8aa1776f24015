"""An OpenStreetMap extract to zones."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import shapely

from scene_categorizer.base.errors import SceneError, first_line, need
from scene_categorizer.base.outputs import Output
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.fusion.zones import widen

_LAND_USE = {
    **dict.fromkeys(("commercial", "retail"), "urban"),
    **dict.fromkeys(("residential", "industrial"), "suburban"),
    **dict.fromkeys(("farmland", "farmyard", "forest", "meadow", "orchard", "vineyard"), "rural"),
}
_DENSE = ("urban", "apartments", "terrace")
_ROADS = {"motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential"}
_ROADS |= {"living_street", "service", "road", "track", "busway"}
_PRIORITY = {"tunnel": 3, "motorway": 2, "car_park": 1}
_KERBSIDE = ("lane", "street_side", "on_kerb", "half_on_kerb", "shoulder", "layby")
_WIDTH_M = {"motorway": 24.0, "tunnel": 20.0}
_OTHER_ROAD_M = 24.0
"""Wide enough that a fix a few metres off the road is still outside the zone that it crosses."""
_CREDIT = "Map data (c) OpenStreetMap contributors, ODbL"


class _Zone(NamedTuple):
    area: Any
    category: str
    level: str = "0"


def convert(extract: Path, out: Output) -> Counter[str]:
    """Write the zones as GeoJSON, and count them.

    Land use goes straight to the file. Only motorways, tunnels and car parks are held in memory,
    to have the roads that pass over or under them cut out.
    """
    if not extract.is_file():
        raise SceneError(f"There is no extract at {extract}; check the path.")
    counts: Counter[str] = Counter()
    with out.replacing() as draft, draft.open("w") as stream:
        stream.write(f'{{"type":"FeatureCollection","attribution":"{_CREDIT}","features":[')
        held = []
        try:
            for zone in tracked(_zones(extract), "Reading zones"):
                if zone.category in _PRIORITY:
                    held.append(zone)
                else:
                    _write(stream, zone, counts)
            for zone in _without_crossings(held, extract):
                _write(stream, zone, counts)
        except RuntimeError as error:
            raise SceneError(
                f"{extract} can't be read ({first_line(error)}); give a whole .osm.pbf or .osm."
            ) from error
        if not counts:
            raise SceneError(f"{extract} has no zone that we know; use a larger extract.")
        stream.write("\n]}\n")
    return counts


def _write(stream: TextIO, zone: _Zone, counts: Counter[str]) -> None:
    area = shapely.transform(zone.area.simplify(1e-5), lambda points: points.round(6))
    if area.area:
        properties = json.dumps(
            {"category": zone.category, "priority": _PRIORITY.get(zone.category, 0)}
        )
        stream.write(f'{"," if counts else ""}\n{{"type":"Feature","properties":{properties},')
        stream.write(f'"geometry":{shapely.to_geojson(area)}}}')
        counts[zone.category] += 1


def _shapes(extract: Path, areas: bool) -> Iterator[tuple[Any, Any]]:
    """Roads and, if asked, areas, each as its tags and its geometry."""
    osmium = need("osmium", "map")
    factory = osmium.geom.WKBFactory()
    keys = ("highway", "landuse", "amenity") if areas else ("highway",)
    with scratch_folder() as scratch:
        reader = osmium.FileProcessor(str(extract.absolute()))
        reader.with_locations(f"sparse_file_array,{scratch}/nodes")
        if areas:
            reader.with_areas(osmium.filter.KeyFilter("landuse", "amenity"))
        reader.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY | osmium.osm.AREA))
        for item in reader.with_filter(osmium.filter.KeyFilter(*keys)):
            if item.is_area():
                if _area_category(item.tags) and item.num_rings()[0]:
                    yield item.tags, shapely.from_wkb(factory.create_multipolygon(item))
            elif _is_road(item.tags) and (not areas or _road_category(item.tags)):
                # A way that leaves the extract lacks some of its nodes.
                points = [(node.lon, node.lat) for node in item.nodes if node.location.valid()]
                if len(points) > 1:
                    yield item.tags, shapely.linestrings(points)


def _zones(extract: Path) -> Iterator[_Zone]:
    for tags, shape in _shapes(extract, areas=True):
        if shape.area:
            yield _Zone(shape if shape.is_valid else shape.buffer(0), _area_category(tags))
        else:
            category = _road_category(tags)
            yield _Zone(widen(shape, _WIDTH_M[category]), category, _level(tags))


def _without_crossings(zones: list[_Zone], extract: Path) -> Iterator[_Zone]:
    """A position can't tell the levels apart, so where they overlap the map says nothing."""
    tree = shapely.STRtree([zone.area for zone in zones])
    cuts: dict[int, list[Any]] = {}
    for tags, line in tracked(_shapes(extract, areas=False), "Cutting out crossing roads"):
        crossed = [i for i in tree.query(line, "intersects").tolist() if _passes(tags, zones[i])]
        strip = widen(line, _OTHER_ROAD_M) if crossed else None
        for index in crossed:
            cuts.setdefault(index, []).append(strip)
    for index, zone in enumerate(zones):
        yield (
            zone._replace(area=zone.area - shapely.union_all(cuts[index]))
            if index in cuts
            else zone
        )


def _passes(road: Mapping[str, str], zone: _Zone) -> bool:
    """Whether a road that overlaps a zone is no part of it."""
    category = _road_category(road)
    if zone.category == "car_park":
        return _level(road) != "0" or road.get("highway") not in ("service", "track")
    return category != zone.category and _level(road) != zone.level


def _is_road(tags: Mapping[str, str]) -> bool:
    return tags.get("highway", "").removesuffix("_link") in _ROADS


def _level(road: Mapping[str, str]) -> str:
    if road.get("tunnel", "no") not in ("no", "building_passage"):
        return "-1"
    return road.get("layer", "0" if road.get("bridge", "no") == "no" else "1")


def _road_category(tags: Mapping[str, str]) -> str:
    if tags.get("tunnel") in ("yes", "avalanche_protector"):
        return "tunnel"
    fast = tags.get("highway", "").startswith("motorway") or tags.get("motorroad") == "yes"
    return "motorway" if fast else ""


def _area_category(tags: Mapping[str, str]) -> str:
    if tags.get("amenity") in ("parking", "fuel"):
        hidden = (
            tags.get("parking") in ("underground", *_KERBSIDE)
            or tags.get("location") == "underground"
        )
        return "" if hidden or tags.get("layer", "").startswith("-") else "car_park"
    if tags.get("landuse") == "residential" and tags.get("residential") in _DENSE:
        return "urban"
    return _LAND_USE.get(tags.get("landuse", ""), "")
