"""One source's stamps, repaired."""

from collections import deque
from collections.abc import Iterable

from scene_categorizer.base.types import MessageTime

_BACK_S = 0.5
"""A stamp may be this much older than the one before, as when messages overtake each other."""
_AHEAD_S = 30.0
"""A stamp may run this far ahead of its arrival, as when a sparse recording is played fast."""


class Clock:
    """Counts seconds from the first message: by stamps where they make sense, else by arrival."""

    def __init__(self) -> None:
        self.time = 0.0
        self.step = 0.0
        """The time that the last message added."""
        self.jumped = False
        """Whether the last message began another timeline, as a looping bag does."""
        self.last: MessageTime | None = None
        self._steps: deque[tuple[float, float]] = deque(maxlen=5)

    def advance(self, when: MessageTime) -> None:
        """Take the next message."""
        last, self.last = self.last, when
        if last is None:
            return
        waited, step = max(0.0, when.arrival - last.arrival), when.stamp - last.stamp
        self.jumped = False
        if not (when.stamp > 0 and last.stamp > 0) or step == 0:
            step = waited
        elif not -_BACK_S <= step <= waited + _AHEAD_S:
            self.jumped = True
            step = waited or self.periods()[0]
        elif step < 0:
            step, self.last = 0.0, MessageTime(last.stamp, when.arrival)
        self.step = step
        self.time += step
        self._steps.append((step, waited))

    def periods(self) -> tuple[float, float]:
        """The usual time between messages, by stamp and by arrival. One gap does not move it."""
        if not self._steps:
            return 0.0, 0.0
        steps, waits = zip(*self._steps, strict=True)
        middle = (len(steps) - 1) // 2
        return sorted(steps)[middle], sorted(waits)[middle]


def elapsed_times(whens: Iterable[MessageTime]) -> list[float]:
    """Each message's seconds from the first, never falling."""
    clock, times = Clock(), []
    for when in whens:
        clock.advance(when)
        times.append(clock.time)
    return times
