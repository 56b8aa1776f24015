"""What GPS, odometry and the map say just now."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.errors import nearest
from scene_categorizer.base.files import signature
from scene_categorizer.base.names import respell
from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.fusion.motion import GpsSpeed

_POOR_M = 25.0
"""A fix with a worse accuracy gives a position, but neither speed nor zone."""
_LOST_HINT_S = 120.0


class MapAnswer(NamedTuple):
    """The map's fields of `Situation`, which describes them."""

    zone: str = ""
    well_matched: bool = False
    next_category: str = ""
    next_distance: float | None = None
    mapped_landmarks: frozenset[str] = frozenset()


NO_ANSWER = MapAnswer()


class Tracker(Protocol):
    """`MapTracker`, which is not imported until there is a map."""

    def add_fix(self, time: float, now: "Moment", fix: Fix, speed: float | None) -> None:
        """A good fix, at that time on the receiver's clock."""

    def add_speed(self, now: "Moment", speed: float) -> None:
        """A speed from odometry."""

    def answer(self, now: "Moment", has_fix: bool) -> MapAnswer:
        """What the map says just now."""


class Map(Protocol):
    """`MapFile`, which is not imported until there is a map."""

    categories: set[str]

    def tracker(self) -> Tracker:
        """A new vehicle on this map."""


def open_map(map_file: str) -> Map | None:
    """The map in a file, read once for as long as it is unchanged. An empty name is no map."""
    path = Path(map_file).expanduser()
    return _load(path, signature(path)) if map_file else None


def foreign_zones(zones: Map | None, names: Sequence[str]) -> list[str]:
    """A sentence for each of the map's categories that the model lacks, likely by a slip."""
    return [
        f"The map's category {category!r} is none of the model's, so it counts for nothing; "
        f"did you mean {nearest(category, names)!r}?"
        for category in sorted(zones.categories if zones and names else ())
        if respell(category, names) not in names
    ][:3]


@lru_cache(maxsize=1)
def _load(path: Path, _version: object) -> Map:
    from scene_categorizer.fusion.map_file import MapFile

    return MapFile(path)


class Moment(NamedTuple):
    """A time on both of the filter's clocks: the cameras' stamps, and arrival."""

    sensor_time: float
    arrival: float

    def since(self, earlier: "Moment") -> float:
        """By whichever clock has run further, since either may stand still."""
        return max(self.sensor_time - earlier.sensor_time, self.arrival - earlier.arrival)


NEVER = Moment(-math.inf, -math.inf)


class Situation(NamedTuple):
    """None and the empty string mean that it is not known."""

    position: Fix | None
    speed: float | None
    zone: str
    lost_fix: bool
    highest_speed: float = 0.0
    """The higher of what odometry and GPS say just now, since either may be stuck at zero."""
    well_matched: bool = False
    """The road is matched firmly, and `zone` is clear enough to contradict a sure camera."""
    next_category: str = ""
    next_distance: float | None = None
    """The metres along this road to where the map's category changes to `next_category`."""
    mapped_landmarks: frozenset[str] = frozenset()
    """The map's landmarks that the vehicle is on, or that lie just ahead."""


class GnssContext:
    """Pairs with pictures by arrival, so the receiver may run on any clock."""

    def __init__(self) -> None:
        self.clock = Clock()
        self._motion = GpsSpeed()
        self._position: Fix | None = None
        self._map: Map | None = None
        self._tracker: Tracker | None = None
        self._reported = self._good = self._odometry_at = NEVER
        self._odometry = 0.0

    def add_fix(self, when: MessageTime, now: Moment, fix: Fix | None, zones: Map | None) -> None:
        """None is a message that held no position."""
        self.clock.advance(when)
        if self.clock.jumped:
            self._motion, self._good = GpsSpeed(), NEVER
        if self.clock.jumped or zones is not self._map:
            self._map, self._tracker = zones, zones.tracker() if zones else None
        self._position, self._reported = fix, now
        if fix is None or (fix.accuracy or 0) > _POOR_M:
            return
        if self._motion.add(self.clock.time, fix):
            self._good = now
            if self._tracker:
                self._tracker.add_fix(self.clock.time, now, fix, self._motion.speed)
        else:
            self._position = None

    def add_speed(self, now: Moment, speed: float) -> None:
        """A speed from odometry, which is preferred while it is fresh."""
        if math.isfinite(speed):
            self._odometry, self._odometry_at = abs(speed), now
            if self._tracker:
                self._tracker.add_speed(now, self._odometry)

    def at(self, now: Moment, timeout: float) -> Situation:
        """Whatever is no older than `timeout`."""
        age = now.since(self._good)
        fresh = age <= timeout
        speed = self._motion.speed if fresh else None
        highest = min(speed or 0.0, self._motion.latest_speed)
        if now.since(self._odometry_at) <= timeout:
            speed, highest = self._odometry, max(highest, self._odometry)
        position = self._position if now.since(self._reported) <= timeout else None
        lost_fix = timeout < age < _LOST_HINT_S
        on_map = self._tracker.answer(now, fresh) if self._tracker else NO_ANSWER
        return Situation(position, speed, on_map.zone, lost_fix, highest, *on_map[1:])
