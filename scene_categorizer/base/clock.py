"""The repair of one source's stamps, which may be zero, stuck, far off, jumping back or late."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from scene_categorizer.base.types import MessageTime

_JITTER_S = 0.5
"""A stamp may be this much earlier or later than expected, as when messages overtake each other."""
_GAP_S = 30.0
"""Stamps may skip this much more than arrival does, as when a recording is played fast."""
_SAME_CLOCK_S = 60.0
"""A stamp that is further than this from the receiver's time comes from another clock."""
_WINDOW_S = 60.0
"""A growing delay is measured over this time, in which two clocks drift by next to nothing."""
_DELAY_KEPT_S = 1.5


class _Mark(NamedTuple):
    """A message, and the repaired time that it was given."""

    stamp: float
    arrival: float
    time: float


class Clock:
    """Counts seconds from the first message: by stamps where they make sense, else by arrival.

    A stamp that is far off is believed only once the next one follows on from it.
    """

    def __init__(self) -> None:
        self.time = 0.0
        self.step = 0.0
        """The time that the last message added."""
        self.jumped = False
        """Whether the last message confirmed another timeline, as in a bag that loops."""
        self.stepped_back = False
        """Whether the last stamp was the first to lie far back, be it a slip or a new timeline."""
        self.stalled = False
        """Whether stamps that used to advance did not with the last message."""
        self.delay = 0.0
        """How late the messages arrive, as far as their stamps tell."""
        self.last: MessageTime | None = None
        self._trusted: _Mark | None = None
        self._suspect: _Mark | None = None
        self._has_advanced = False
        self._steps: deque[tuple[float, float]] = deque(maxlen=5)
        self._delays = _Delays()

    def advance(self, when: MessageTime, epoch: float = 0.0) -> None:
        """Take the next message. `when.arrival + epoch` is the receiver's time, as in stamps."""
        last, self.last, before = self.last, when, self.time
        waited = max(0.0, when.arrival - last.arrival) if last else 0.0
        self.jumped = self.stepped_back = self.stalled = False
        if self._follow(when, waited):
            self._trusted, self._suspect = _Mark(*when, self.time), None
            self.delay = self._delays.measure(when, epoch, restart=self.jumped)
        elif self._trusted and when.arrival - self._trusted.arrival > max(
            _DELAY_KEPT_S, 3 * self.periods()[1]
        ):
            self.delay = 0.0
        self.step = self.time - before
        if last:
            self._steps.append((self.step, waited))

    def periods(self) -> tuple[float, float]:
        """The usual time between messages, by stamp and by arrival. One gap does not move it."""
        if not self._steps:
            return 0.0, 0.0
        steps, waits = zip(*self._steps, strict=True)
        middle = (len(steps) - 1) // 2
        return sorted(steps)[middle], sorted(waits)[middle]

    def _follow(self, when: MessageTime, waited: float) -> bool:
        """Move `time` on to this message, and say whether its stamp can be trusted."""
        trusted, suspect = self._trusted, self._suspect
        if when.stamp <= 0 or trusted is None:
            self.time += waited
            return when.stamp > 0
        usual = max(waited, self.periods()[0])
        lead = when.stamp - trusted.stamp
        if -_JITTER_S <= lead <= 0 or (suspect and when.stamp == suspect.stamp):
            self.time += waited
            self.stalled = self._has_advanced
            return False
        slack = _JITTER_S if self._steps else _GAP_S
        if lead > 0 and trusted.time + lead <= self.time + usual + slack:
            origin = trusted
        elif suspect and 0 < when.stamp - suspect.stamp <= waited + _GAP_S:
            skipped = suspect.stamp - trusted.stamp
            self.jumped = not 0 < skipped <= max(0, suspect.arrival - trusted.arrival) + _GAP_S
            origin = suspect if self.jumped else trusted
        else:
            self.time += usual
            self._suspect, self.stepped_back = _Mark(*when, self.time), lead < 0 and not suspect
            return False
        self.time = max(self.time, origin.time + (when.stamp - origin.stamp))
        self._has_advanced = True
        return True


class _Delays:
    """On the receiver's clock a stamp's age is its delay. On any other, only its growth is."""

    def __init__(self) -> None:
        self._lowest: deque[tuple[float, float]] = deque()
        """Arrivals and offsets, both rising, so that the first is the window's least offset."""

    def measure(self, when: MessageTime, epoch: float, restart: bool) -> float:
        offset, lowest = when.arrival - when.stamp, self._lowest
        if restart or (lowest and offset - lowest[-1][1] > _SAME_CLOCK_S):
            lowest.clear()
        while lowest and lowest[-1][1] >= offset:
            lowest.pop()
        lowest.append((when.arrival, offset))
        while lowest[0][0] < when.arrival - _WINDOW_S:
            lowest.popleft()
        age = offset + epoch
        return max(offset - lowest[0][1], age if age <= _SAME_CLOCK_S else 0.0)


def elapsed_times(whens: Iterable[MessageTime]) -> list[float]:
    """Each message's seconds from the first, never falling."""
    clock, times = Clock(), []
    for when in whens:
        clock.advance(when)
        times.append(clock.time)
    return times
