"""One vehicle on a map: what the map says at its last fix, and in a tunnel beyond that."""

import math
from functools import lru_cache
from typing import NamedTuple

from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.gnss import NEVER, NO_ANSWER, MapAnswer, Moment
from scene_categorizer.fusion.horizon import Horizon
from scene_categorizer.fusion.matching import FIRM_LEAD, OFF_ROAD_M, RoadMatcher
from scene_categorizer.fusion.roads import RoadNetwork
from scene_categorizer.fusion.zones import Zones

_MATCH_EVERY_S = 0.45
"""Faster fixes add little, as they share their errors. In between, the speed moves the vehicle."""
_OVERDUE_S = 1.5
"""Receivers report at least once a second, so after this long the fix is missing."""
_FROZEN_ABOVE_MPS = 5.0
"""No vehicle stops dead from this speed, so a repeated position then means a frozen receiver."""
_BORDER_M = 10.0
"""This near to a change of category, the position is too rough to say which side it is on."""
_PORTAL_M = 30.0
"""A receiver may lose its fix this far before a tunnel, in the cutting that leads into it."""
_EXIT_M = 100.0
"""Odometry is followed this far beyond a tunnel, while the receiver finds its satellites again."""
_ODOMETRY_ERROR, _LAST_SPEED_ERROR = 0.03, 0.2
"""As shares of the distance driven since the last fix."""
_SLOWING = 1.5
"""Without odometry, a tunnel may take this many times as long as the last speed suggests."""
_CRAWL_MPS, _GRACE_S = 2.0, 30.0
"""A tunnel is followed for no longer than it takes to crawl through it, and this much more."""


class _Passage(NamedTuple):
    """A tunnel link that the vehicle was on, or about to enter, at its last fix."""

    network: RoadNetwork
    link: int
    offset: float
    """Negative before the portal."""
    firm: bool


class MapTracker:
    """Give it the good fixes and the odometry. Asking for the answer changes nothing."""

    def __init__(self, network: RoadNetwork | None, overrides: Zones, zones: Zones) -> None:
        self._matcher = RoadMatcher(network) if network else None
        self._overrides, self._zones = overrides, zones
        self._fix: Fix | None = None
        self._fix_time = -math.inf
        self._fix_at = self._driven_at = self._odometry_at = NEVER
        self._zone = ""
        self._horizon: Horizon | None = None
        self._horizon_of = lru_cache(maxsize=4)(Horizon)
        self._passage: _Passage | None = None
        self._offset = self._speed = self._driven = 0.0
        self._firm = False

    def add_fix(self, time: float, now: Moment, fix: Fix, speed: float | None) -> None:
        """`time` is on the receiver's clock, and `speed` is what the fixes give, if anything."""
        matcher, waited = self._matcher, time - self._fix_time
        if matcher is None:
            self._zone = self._overrides.category_at(fix) or self._zones.category_at(fix)
            return
        repeated = self._fix is not None and fix[:2] == self._fix[:2]
        if waited < _MATCH_EVERY_S or (repeated and self._is_frozen(now, waited)):
            return
        matcher.add(time, fix)
        self._take_match(matcher, fix)
        self._fix, self._fix_time = fix, time
        self._fix_at, self._driven_at, self._driven = now, now, 0.0
        if not self._has_odometry(now):
            self._speed = 0.0 if repeated else matcher.speed if speed is None else speed
        self._passage = self._find_passage(matcher)

    def add_speed(self, now: Moment, speed: float) -> None:
        """A speed from odometry."""
        if self._fix:
            self._driven, self._driven_at = self._driven_until(now), now
        self._speed, self._odometry_at = speed, now

    def answer(self, now: Moment, has_fix: bool) -> MapAnswer:
        """Without a fix, there is an answer only in a tunnel."""
        overdue = now.since(self._fix_at) > _OVERDUE_S
        if overdue and self._passage and (answer := self._dead_reckon(now, self._passage)):
            return answer
        if not has_fix:
            return NO_ANSWER
        if self._horizon is None:
            return MapAnswer(self._zone)
        position = self._offset + min(self._driven_until(now), self._speed * _OVERDUE_S)
        return self._at(self._horizon, position, self._firm and not overdue, _BORDER_M)

    def _take_match(self, matcher: RoadMatcher, fix: Fix) -> None:
        best = matcher.hypotheses[0] if matcher.hypotheses else None
        self._zone = self._overrides.category_at(fix)
        if best is None or best.distance > OFF_ROAD_M:
            in_tunnel = best and matcher.network.roads[best.link >> 1].category == "tunnel"
            if not in_tunnel and (zone := self._zone or self._zones.category_at(fix)):
                self._zone, best = zone, None
        if best is None:
            self._horizon = None
        else:
            self._horizon, self._offset = self._horizon_of(matcher.network, best.link), best.offset
        self._firm = matcher.firm

    def _find_passage(self, matcher: RoadMatcher) -> _Passage | None:
        """It may still be open which way the vehicle takes. Losing the fix would settle that."""
        network, reach = matcher.network, _PORTAL_M + self._speed * _OVERDUE_S
        expected = self._horizon.links if self._horizon else []
        passages = [
            _Passage(network, tunnel, offset - start, matcher.established and tunnel in expected)
            for cost, link, offset, *_ in matcher.hypotheses
            if cost < FIRM_LEAD
            for tunnel, start in network.tunnels(link)
            if start - offset <= reach
        ]
        return max(passages, key=lambda passage: passage.firm, default=None)

    def _dead_reckon(self, now: Moment, passage: _Passage) -> MapAnswer | None:
        """None before the portal. Once it is time to give up, the answer is empty."""
        network, link, offset, firm = passage
        horizon, furthest = self._horizon_of(network, link), network.tunnel_length(link)
        end, driven = horizon.tunnel_end(_EXIT_M), self._driven_until(now)
        position, length = offset + driven, max(end, furthest) - offset
        if position < -_BORDER_M:
            return None
        by_odometry = self._has_odometry(now)
        limit_m = length + _EXIT_M if by_odometry else length * _SLOWING + _BORDER_M
        if driven > limit_m or now.since(self._fix_at) > length / _CRAWL_MPS + _GRACE_S:
            return NO_ANSWER
        # Outside, the fix would be back. So the vehicle has slowed, or took a longer branch.
        if position >= end and (position < furthest or not by_odometry):
            return MapAnswer("tunnel")
        error_m = _BORDER_M + driven * (_ODOMETRY_ERROR if by_odometry else _LAST_SPEED_ERROR)
        return self._at(horizon, position, firm and 0 < position < end, error_m)

    def _at(self, horizon: Horizon, position: float, firm: bool, error_m: float) -> MapAnswer:
        category, start, end = horizon.stretch_at(position)
        inside = position + error_m < end and (start == 0 or start < position - error_m)
        return MapAnswer(
            self._zone or category,
            firm and inside and not self._zone and horizon.is_clear(position),
            *horizon.next_change(position, self._zone or category),
            horizon.landmarks(position),
        )

    def _driven_until(self, now: Moment) -> float:
        return self._driven + self._speed * max(now.since(self._driven_at), 0)

    def _has_odometry(self, now: Moment) -> bool:
        return now.since(self._odometry_at) <= _OVERDUE_S

    def _is_frozen(self, now: Moment, waited: float) -> bool:
        """Whether the vehicle has left a position that the receiver has repeated for this long."""
        if self._has_odometry(now):
            return self._speed > 0 or self._driven > _BORDER_M
        return self._speed >= _FROZEN_ABOVE_MPS or (self._speed > 0 and waited < _OVERDUE_S)
