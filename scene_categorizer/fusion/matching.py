"""Map matching: which road a vehicle is on, by position, heading and continuity.

This is the Viterbi algorithm on a hidden Markov model whose states are links, run forwards only.
Every cost is a negative log-likelihood.
"""

import math
from collections import deque
from typing import NamedTuple

from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import offset
from scene_categorizer.fusion.roads import MINOR_HIGHWAYS, ROUTE_M, RoadNetwork

_SIGMA_M = 5.0
"""A receiver's usual error of 4 m, together with a lane's distance from the road's centre line."""
OFF_ROAD_M = 15.0
"""At three times that from its road, a fix casts doubt on the match."""
_ROUTE_SIGMA_M = 8.0
"""How far the distance along the roads may differ from that between the fixes, for a cost of 1."""
_HEADING_BASE_M = 15.0
"""The heading is taken over this distance, which a standing receiver's noise seldom reaches."""
_HEADING_COST = 3.0
"""For driving at right angles to a road."""
_TRAIL_S = 5.0
_MINOR_COST = 0.3
_WRONG_WAY_COST = 1.5
_U_TURN_COST = 5.0
_JUMP_COST = 6.0
"""For changing to a road that no route leads to, which is allowed only once the match is lost."""
_SPECIAL_START_COST = {"tunnel": 4.0, "motorway": 0.5}
"""Without a history, a fix is far likelier to come from the street above than from a tunnel."""
_BEAM = 10.0
_HYPOTHESES = 6
FIRM_LEAD = 3.0
"""A match is firm when it is 20 times as likely as any road of another category."""
_FIRM_STEPS = 3
_STEP_M, _LEAST_WEIGHT = 10.0, 0.2
"""Fixes closer together than this share their error, and so count for less, down to that share."""


class Hypothesis(NamedTuple):
    """A place on a link, in metres from its start. `steps` counts its fixes in the open."""

    cost: float
    link: int
    offset: float
    distance: float
    steps: int


class RoadMatcher:
    """One vehicle's state. `hypotheses` is sorted, with the likeliest first."""

    def __init__(self, network: RoadNetwork) -> None:
        self.hypotheses: list[Hypothesis] = []
        self.established = False
        """Whether the likeliest has lasted some fixes. A tunnel must be entered by its portal."""
        self.firm = False
        """Whether it is also close to the fix, and has no rival of another category."""
        self.speed = 0.0
        """Over the last few seconds. Unlike `GpsSpeed`, it has a value however noisy the fixes."""
        self.network = network
        self._trail: deque[tuple[float, Fix]] = deque()

    def add(self, time: float, fix: Fix) -> None:
        """Take the next fix."""
        moved = math.hypot(*offset(self._trail[-1][1], fix)) if self._trail else math.inf
        if moved > ROUTE_M:
            self.hypotheses = []
        heading = self._follow_trail(time, fix)
        sigma = max(_SIGMA_M, fix.accuracy or 0)
        weight, roads = min(max(moved / _STEP_M, _LEAST_WEIGHT), 1), self.network.roads
        lengths, routes = self.network.lengths, self.network.routes
        before = [(old, routes(old.link)) for old in self.hypotheses]
        may_jump, found = self._is_lost(sigma), []
        for index, distance, along, east, north in self.network.near(fix.longitude, fix.latitude):
            road = roads[index]
            # The cost of distance grows only linearly beyond two sigmas, as errors have outliers.
            error = distance / sigma
            fit = error * error / 2 if error < 2 else 2 * error - 2
            fit += _MINOR_COST * (road.highway in MINOR_HIGHWAYS)
            for link, sign, at in (
                (2 * index, 1, along),
                (2 * index + 1, -1, lengths[index] - along),
            ):
                misfit = fit + _WRONG_WAY_COST * (sign < 0 and road.oneway)
                if heading:
                    cosine = sign * (east * heading[0] + north * heading[1])
                    misfit += _HEADING_COST * (1 - cosine)
                cost, steps = math.inf, 0
                if may_jump:
                    cost = _JUMP_COST + _SPECIAL_START_COST.get(road.category, 0)
                for old, reachable in before:
                    if link in reachable:
                        gap = reachable[link] + at - old.offset - moved
                        through = old.cost + abs(gap) / _ROUTE_SIGMA_M
                    elif link ^ 1 == old.link:
                        through = old.cost + _U_TURN_COST
                    else:
                        continue
                    if through < cost:
                        cost, steps = through, old.steps
                if cost < math.inf:
                    steps += road.category != "tunnel"
                    found.append((cost + weight * misfit, link, at, distance, steps))
        self._keep(sorted(found)[:_HYPOTHESES])

    def _is_lost(self, sigma: float) -> bool:
        if not self.hypotheses:
            return True
        best = self.hypotheses[0]
        # A receiver that dead-reckons drifts, but no vehicle leaves a tunnel sideways.
        if self.network.roads[best.link >> 1].category == "tunnel" and self.established:
            return False
        return best.distance > OFF_ROAD_M * sigma / _SIGMA_M

    def _keep(self, found: list[tuple[float, int, float, float, int]]) -> None:
        least, roads = found[0][0] if found else 0, self.network.roads
        self.hypotheses = [Hypothesis(f[0] - least, *f[1:]) for f in found if f[0] < least + _BEAM]
        likely = {roads[h.link >> 1].category for h in self.hypotheses if h.cost < FIRM_LEAD}
        self.established = bool(found) and self.hypotheses[0].steps >= _FIRM_STEPS
        self.firm = (
            self.established and len(likely) == 1 and self.hypotheses[0].distance <= OFF_ROAD_M
        )

    def _follow_trail(self, time: float, fix: Fix) -> tuple[float, float] | None:
        """Update `speed`, and give the unit direction of travel where the vehicle moves enough."""
        trail = self._trail
        while len(trail) > 1 and trail[0][0] < time - _TRAIL_S:
            trail.popleft()
        heading = None
        if trail and time > trail[0][0]:
            self.speed = math.hypot(*offset(trail[0][1], fix)) / (time - trail[0][0])
        for _, earlier in reversed(trail):
            east, north = offset(earlier, fix)
            if (base := math.hypot(east, north)) >= _HEADING_BASE_M:
                heading = (east / base, north / base) if base <= ROUTE_M else None
                break
        trail.append((time, fix))
        return heading
