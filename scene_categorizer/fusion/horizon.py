"""The electronic horizon: what lies ahead of a link if the vehicle stays on its road."""

from bisect import bisect_right
from typing import NamedTuple

from scene_categorizer.fusion.roads import RoadNetwork

RANGE_M = 2000.0
"""The next change is announced from this far, which is a minute on a motorway."""
_FLICKER_M = 20.0
"""A category that lasts no longer than this is not announced."""
_AHEAD_M = 40.0
"""A camera makes out a landmark from about this far."""
_BEHIND_M = 8.0
"""A landmark is mapped as its centre, and the vehicle is still on it this far beyond."""


class Stretch(NamedTuple):
    """Consecutive links of one category."""

    category: str
    start: float
    end: float


class Horizon:
    """Every position is in metres from the start of the first link. A tunnel is never cut short."""

    def __init__(self, network: RoadNetwork, link: int) -> None:
        self.stretches: list[Stretch] = []
        self._network = network
        self.links: list[int] = []
        self._starts: list[float] = []
        roads, lengths, onward = network.roads, network.lengths, network.onward
        category, limit = roads[link >> 1].category, lengths[link >> 1] + RANGE_M
        start = end = 0.0
        visited = {-1}
        while link not in visited and (end < limit or category == "tunnel"):
            if (here := roads[link >> 1].category) != category:
                self.stretches.append(Stretch(category, start, end))
                category, start = here, end
            visited.add(link)
            self.links.append(link)
            self._starts.append(end)
            end, link = end + lengths[link >> 1], onward[link]
        self.stretches.append(Stretch(category, start, end))

    def stretch_at(self, position: float) -> Stretch:
        """Beyond the horizon's end, this is the last one."""
        return next((s for s in self.stretches if position < s.end), self.stretches[-1])

    def tunnel_end(self, gap_m: float) -> float:
        """Where the tunnel at the start ends, with any that follow it after gaps this short."""
        last = 0.0
        for category, start, end in self.stretches:
            if category == "tunnel" and start <= last + gap_m:
                last = end
        return last

    def is_clear(self, position: float) -> bool:
        """Whether the map is sure of the category there."""
        return self._network.roads[self.links[self._index(position)] >> 1].clear

    def next_change(self, position: float, category: str) -> tuple[str, float | None]:
        """The first other category ahead, and the metres to it."""
        for other, start, end in self.stretches:
            lasts = end - start > _FLICKER_M
            if 0 < start - position <= RANGE_M and other not in ("", category) and lasts:
                return other, start - position
        return "", None

    def landmarks(self, position: float) -> frozenset[str]:
        """Those that the vehicle is on or is about to reach."""
        low, high, names = position - _BEHIND_M, position + _AHEAD_M, []
        for index in range(self._index(low), self._index(high) + 1):
            link, start = self.links[index], self._starts[index]
            road, length = self._network.roads[link >> 1], self._network.lengths[link >> 1]
            if road.bridge and start + length >= position:
                names.append("bridge")
            for name, offset in road.landmarks:
                if low <= start + (length - offset if link & 1 else offset) <= high:
                    names.append(name)
        return frozenset(names)

    def _index(self, position: float) -> int:
        return max(bisect_right(self._starts, position) - 1, 0)
