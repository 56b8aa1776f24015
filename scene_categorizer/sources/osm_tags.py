"""What OpenStreetMap's tags say about a road or an area."""

import re
from collections.abc import Mapping
from typing import NamedTuple

Tags = Mapping[str, str]

BUILDING, CAR_PARK = "building", "car_park"
DENSE_LAND, HOUSING_LAND, INDUSTRIAL_LAND, OPEN_LAND = "dense", "housing", "industrial", "open"
AREA_KEYS = ("building", "landuse", "amenity", "natural")
STREETS = ("residential", "living_street")

_ROADS = {
    *("motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "road", "busway"),
    *("service", "track", "pedestrian", *STREETS),
}
_LAND_USES = {
    **dict.fromkeys(("commercial", "retail"), DENSE_LAND),
    **dict.fromkeys(("farmland", "farmyard", "forest", "meadow", "orchard", "vineyard"), OPEN_LAND),
    "residential": HOUSING_LAND,
    "industrial": INDUSTRIAL_LAND,
}
_DENSE_HOUSING = ("urban", "apartments", "terrace")
_KERBSIDE_PARKING = ("lane", "street_side", "on_kerb", "half_on_kerb", "shoulder", "layby")
_FAST_KMH = 80
"""Towns allow up to 70 km/h on their main roads, so this limit or more is found outside them."""
_KMH_PER_MPH = 1.609


class RoadTags(NamedTuple):
    """`category` is empty where it depends on what lies around the road."""

    highway: str
    category: str
    oneway: bool
    layer: int
    bridge: bool
    out_of_town: bool


def road_tags(tags: Tags) -> RoadTags | None:
    """None for a way that no vehicle drives along."""
    highway = tags.get("highway", "")
    if highway.removesuffix("_link") not in _ROADS or tags.get("area") == "yes":
        return None
    implied = highway == "motorway" or tags.get("junction") in ("roundabout", "circular")
    oneway = tags.get("oneway", "yes" if implied else "no") in ("yes", "true", "1", "-1")
    fast = _is_fast(tags)
    if tags.get("service") == "parking_aisle":
        category = "car_park"
    elif tags.get("tunnel") in ("yes", "avalanche_protector"):
        category = "tunnel"
    elif (
        highway in ("motorway", "motorway_link", "trunk_link")
        or "yes" in (tags.get("motorroad"), tags.get("expressway"))
        or (highway == "trunk" and oneway and fast)  # One side of a dual carriageway.
    ):
        category = "motorway"
    else:
        category = ""
    return RoadTags(
        highway, category, oneway, layer(tags), is_bridge(tags), fast or highway == "track"
    )


def is_bridge(tags: Tags) -> bool:
    """Whether a way of any kind, such as a railway or a footpath, is carried on a bridge."""
    return tags.get("bridge", "no") != "no"


def layer(tags: Tags) -> int:
    """The level of a way, where 0 is the ground."""
    if re.fullmatch(r"[+-]?\d", given := tags.get("layer", "")):
        return int(given)
    return -1 if tags.get("tunnel") == "yes" else int(is_bridge(tags))


def area_kind(tags: Tags) -> str:
    """What a closed way or a multipolygon encloses, or an empty string if it is of no use."""
    if tags.get("location") == "underground" or tags.get("parking") == "underground":
        return ""
    if tags.get("amenity") in ("parking", "fuel"):
        return "" if tags.get("parking") in _KERBSIDE_PARKING or layer(tags) < 0 else CAR_PARK
    if tags.get("building", "no") != "no":
        return BUILDING
    if tags.get("landuse") == "residential" and tags.get("residential") in _DENSE_HOUSING:
        return DENSE_LAND
    if tags.get("natural") == "wood":
        return OPEN_LAND
    return _LAND_USES.get(tags.get("landuse", ""), "")


def _is_fast(tags: Tags) -> bool:
    limit = tags.get("maxspeed", "")
    if number := re.fullmatch(r"(\d{1,3}) ?(mph)?", limit):
        return int(number[1]) * (_KMH_PER_MPH if number[2] else 1) >= _FAST_KMH
    return limit == "none" or limit.endswith(":rural")
