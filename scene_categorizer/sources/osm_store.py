"""An extract's shapes in a scratch database, so that only one tile's are in memory at a time."""

import json
import math
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

ROAD, CROSSING, BRIDGE = "road", "crossing", "bridge"
_TILE_DEGREES = 0.02
"""About 2 km, which holds some ten thousand buildings in a city."""

Box = tuple[float, float, float, float]
"""West, south, east and north."""


class Shapes(NamedTuple):
    """Shapes of one kind, with the JSON details and the tile of each."""

    geometries: NDArray[Any]
    details: list[Any]
    tiles: NDArray[np.int64]


class ShapeStore:
    """Each shape belongs to the tile of its south-west corner."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.bounds: Box = (-180, -90, 180, 90)
        """Where the extract is complete. Ways that cross this edge are there, and little else."""
        self.kinds: set[str] = set()
        self._database = database
        database.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA synchronous = OFF;
            CREATE TABLE shapes (kind, osm_id, tile, details, wkb);
            CREATE VIRTUAL TABLE boxes USING rtree(id, west, east, south, north);
            CREATE TABLE members (way INTEGER PRIMARY KEY, wkb);
            """
        )

    def add(self, kind: str, osm_id: int, geometry: Any, details: object = None) -> None:
        """Keep a shape that is in degrees."""
        west, south, east, north = geometry.bounds
        row, column = math.floor(south / _TILE_DEGREES), math.floor(west / _TILE_DEGREES)
        tile = row * round(360 / _TILE_DEGREES) + column
        values = (kind, osm_id, tile, details and json.dumps(details), shapely.to_wkb(geometry))
        added = self._database.execute("INSERT INTO shapes VALUES (?, ?, ?, ?, ?)", values)
        box = (added.lastrowid, west, east, south, north)
        self._database.execute("INSERT INTO boxes VALUES (?, ?, ?, ?, ?)", box)
        self.kinds.add(kind)

    def add_member(self, way: int, line: Any) -> None:
        """Keep a way that is part of a multipolygon's outline."""
        self._database.execute("REPLACE INTO members VALUES (?, ?)", (way, shapely.to_wkb(line)))

    def member(self, way: int) -> Any:
        """A way that `add_member` kept, or None."""
        row = self._database.execute("SELECT wkb FROM members WHERE way = ?", (way,)).fetchone()
        return shapely.from_wkb(row[0]) if row else None

    def tiles(self, kind: str) -> Iterator[tuple[int, Box]]:
        """Each tile that has shapes of a kind, and the box around those."""
        for tile, west, south, east, north in self._database.execute(
            "SELECT tile, min(west), min(south), max(east), max(north) "
            "FROM shapes JOIN boxes ON boxes.id = shapes.rowid "
            "WHERE kind = ? GROUP BY tile ORDER BY tile",
            (kind,),
        ):
            yield tile, (west, south, east, north)

    def all(self, kind: str) -> Iterator[Any]:
        """Every shape of a kind, one at a time."""
        query = "SELECT wkb FROM shapes WHERE kind = ? ORDER BY osm_id, rowid"
        return (shapely.from_wkb(wkb) for (wkb,) in self._database.execute(query, (kind,)))

    def within(self, box: Box, kind: str) -> Shapes:
        """The shapes that reach into a box, in an order that does not depend on the extract's."""
        rows = self._database.execute(
            "SELECT wkb, details, tile FROM boxes CROSS JOIN shapes ON shapes.rowid = boxes.id "
            "WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? AND kind = ? "
            "ORDER BY osm_id, shapes.rowid",
            (*box, kind),
        ).fetchall()
        return Shapes(
            shapely.from_wkb(np.array([row[0] for row in rows], object)),
            [row[1] and json.loads(row[1]) for row in rows],
            np.array([row[2] for row in rows], np.int64),
        )
