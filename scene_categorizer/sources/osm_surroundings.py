"""The category of points on roads, from the tags and from the buildings and land around them."""

from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from scene_categorizer.sources import osm_tags
from scene_categorizer.sources.osm_tile import Tile

_CELL_M = 5.0
_NEAR_M = 75.0
"""What a camera sees from the road."""
_DISTRICT_M = 250.0
"""Wide enough that a square or a boulevard counts as part of the district around it."""
_KERB_M = 20.0
"""Land use is often drawn only up to the kerb, so it counts this far beyond its edge."""

# Building cover is the share of the ground that is under buildings.
_URBAN, _CLEARLY_URBAN, _CLEARLY_NOT_URBAN = 0.20, 0.28, 0.15
"""Closed city blocks cover 25% to 45% of a district, and houses with gardens 5% to 15%."""
_BUILT_UP, _CLEARLY_BUILT_UP, _CLEARLY_OPEN = 0.04, 0.07, 0.01
"""One house near the road covers about 1%, and a row of them along one side about 4%."""
_TOWN = 0.10
"""A district with this cover is a town even where a park or a railway lines the road."""
_STREET_NETWORK_M = 800.0
"""With this much residential street in the district, it is more than one lane in the country."""


def categorize(
    tile: Tile, points: NDArray[Any], roads: NDArray[Any]
) -> tuple[NDArray[np.str_], NDArray[np.bool_]]:
    """Each point's category, and whether that is clear. `roads` says which road each lies on."""
    highway, tagged, _, layer, _, out_of_town = (
        np.array(column)[roads] for column in zip(*tile.tags, strict=True)
    )
    grid, tree = _Grid(tile, points), shapely.STRtree(np.asarray(shapely.points(points)))

    def on(kind: str, reach_m: float = _KERB_M) -> NDArray[np.bool_]:
        pairs = tree.query(tile.shapes(kind).geometries, "dwithin", distance=reach_m)
        return np.isin(np.arange(len(points)), pairs[1])

    near, district = grid.building_cover()
    # The mean lets a dense street count as urban on a coast, or in a small town's centre.
    density = np.maximum(district, (near + district) / 2)
    has_buildings = osm_tags.BUILDING in tile.store.kinds
    surveyed = grid.in_bounds() & has_buildings
    street = np.isin(highway, osm_tags.STREETS)
    # Where buildings are mapped, they tell better whether a local road is still in the town.
    local = street | (np.isin(highway, ("tertiary", "unclassified")) & ~surveyed & ~out_of_town)
    among_streets = (grid.street_length() >= _STREET_NETWORK_M) & ~out_of_town
    industrial = on(osm_tags.INDUSTRIAL_LAND)
    built_up = surveyed & (near >= _BUILT_UP)
    houses = (near >= _CLEARLY_BUILT_UP) & (density < _CLEARLY_NOT_URBAN) & ~industrial
    urban = surveyed & (density >= _URBAN) & ~industrial
    dense_land, housing_land = on(osm_tags.DENSE_LAND), on(osm_tags.HOUSING_LAND)
    country = out_of_town | on(osm_tags.OPEN_LAND)
    bare = district < _CLEARLY_OPEN

    # The first rule that holds gives the category, and says where it is clear.
    rules: list[tuple[Any, Any, Any]] = [
        (tagged != "", tagged, ~(urban & (highway == "trunk_link"))),
        ((highway == "service") & (layer == 0) & on(osm_tags.CAR_PARK, 0), "car_park", True),
        (urban, "urban", density >= _CLEARLY_URBAN),
        (built_up, "suburban", houses & ~out_of_town),
        (dense_land & (bare | ~surveyed), "urban", False),
        (local & (among_streets | housing_land), "suburban", not has_buildings),
        (street & ~(surveyed & (near < _CLEARLY_OPEN)), "suburban", False),
        (surveyed & (district >= _TOWN), "suburban", False),
        ((housing_land | industrial) & ~country, "suburban", False),
        (country, "rural", surveyed & (near < _CLEARLY_OPEN) & ~(housing_land | street)),
        (among_streets & (bare | ~surveyed), "suburban", False),
        (surveyed, "rural", False),
    ]
    conditions, categories, clear = zip(*rules, strict=True)
    return np.select(conditions, categories, ""), np.select(conditions, clear, False)


class _Grid:
    """Sums over the discs around some points, by way of a raster of the tile."""

    def __init__(self, tile: Tile, points: NDArray[Any]) -> None:
        self._tile, self._cells = tile, tuple((points // _CELL_M).astype(int).T)
        self._shape = tuple((tile.size // _CELL_M).astype(int) + 1)
        west, south, east, north = tile.in_metres(np.reshape(tile.store.bounds, (2, 2))).flat
        x, y = ((np.arange(count) + 0.5) * _CELL_M for count in self._shape)
        self._known = np.outer((west <= x) & (x <= east), (south <= y) & (y <= north))

    def in_bounds(self) -> NDArray[np.bool_]:
        """Whether each point lies where the extract is complete."""
        return np.asarray(self._known[self._cells])

    def building_cover(self) -> list[NDArray[Any]]:
        """Near each point and in its district, as a share of the ground that the extract holds."""
        built = np.zeros(self._shape, bool)
        buildings = self._tile.shapes(osm_tags.BUILDING).geometries
        shapely.prepare(buildings)
        boxes = np.rint(shapely.bounds(buildings) / _CELL_M).clip(0, self._shape * 2).astype(int)
        for building, (west, south, east, north) in zip(buildings, boxes.tolist(), strict=True):
            x, y = np.arange(west + 0.5, east) * _CELL_M, np.arange(south + 0.5, north) * _CELL_M
            built[west:east, south:north] |= shapely.contains_xy(building, x[:, None], y)
        return [
            self._sum(built & self._known, radius) / np.maximum(self._sum(self._known, radius), 1)
            for radius in (_NEAR_M, _DISTRICT_M)
        ]

    def street_length(self) -> NDArray[Any]:
        """The metres of residential street in each point's district."""
        streets = self._tile.roads[[tags.highway in osm_tags.STREETS for tags in self._tile.tags]]
        points, street = shapely.get_coordinates(
            shapely.segmentize(streets, _CELL_M), return_index=True
        )
        steps = np.hypot(*np.diff(points, axis=0).T) * (np.diff(street) == 0)
        edges = [np.arange(count + 1) * _CELL_M for count in self._shape]
        return self._sum(np.histogramdd(points[1:], edges, weights=steps)[0], _DISTRICT_M)

    def _sum(self, raster: NDArray[Any], radius_m: float) -> NDArray[Any]:
        width = 2 * round(radius_m / _CELL_M) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)).astype(np.float32)
        sums = cv2.filter2D(raster.astype(np.float32), -1, disc, borderType=cv2.BORDER_CONSTANT)
        return np.asarray(sums[self._cells])
