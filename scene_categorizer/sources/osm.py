"""An OpenStreetMap extract to the features of a map, one tile at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.fusion.map_file import CUT_IT_DOWN, Feature
from scene_categorizer.sources.osm_reader import read_extract
from scene_categorizer.sources.osm_roads import tile_roads
from scene_categorizer.sources.osm_store import ROAD, ShapeStore
from scene_categorizer.sources.osm_tags import CAR_PARK
from scene_categorizer.sources.osm_tile import Tile

LIMIT_GB = 2
"""A large city fits even as XML. A country does not, and its map would be too large to load."""


def map_features(extract: Path) -> Iterator[Feature]:
    """The roads, and the car parks as zones, since the aisles of many are not mapped."""
    if not extract.is_file():
        raise SceneError(f"There is no extract at {extract}; check the path.")
    if extract.stat().st_size > LIMIT_GB * 1e9:
        raise SceneError(f"{extract} is larger than {LIMIT_GB} GB; {CUT_IT_DOWN}.")
    with scratch_folder() as scratch, closing(sqlite3.connect(scratch / "shapes")) as database:
        store = ShapeStore(database)
        read_extract(extract, store, scratch)
        if store.kinds.isdisjoint((ROAD, CAR_PARK)):
            raise SceneError(
                f"{extract} has no road with its nodes; use a larger or whole extract."
            )
        for number, box in tracked(list(store.tiles(ROAD)), "Categorizing roads"):
            yield from tile_roads(Tile(store, number, box))
        for area in store.all(CAR_PARK):
            yield Feature(area, "car_park")
