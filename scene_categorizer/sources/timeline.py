"""A recorder's times, made to run on where its clock was set or clips were joined."""

from collections import deque
from statistics import median_low

JITTER_S = 0.5
"""A picture up to this much older than the one before is taken to have come with it."""
_LONGEST_PAUSE_S = 86_400.0
"""A longer step forward is a clock that was set, such as from 1970 to today."""


class Timeline:
    """Give it the pictures' times in the order of the file. The times it gives back never fall."""

    def __init__(self) -> None:
        self.jumps: list[tuple[float, float]] = []
        """For each jump that was closed, its seconds from the first picture and its size."""
        self.clock_steps: list[tuple[float, float]] = []
        """See `Recording.clock_steps`."""
        self._first: float | None = None
        self._steps: deque[float] = deque(maxlen=5)
        self._last = self._offset = self._earlier_offset = 0.0

    def picture(self, logged: float) -> float:
        """The time of the next picture."""
        if self._first is None:
            self._first = self._last = logged
        self._earlier_offset = self._offset
        time = logged + self._offset
        step = time - self._last
        if not -JITTER_S <= step <= _LONGEST_PAUSE_S:
            period = median_low(self._steps or [0.0])
            time = self._last + period
            self._offset = time - logged
            self.clock_steps.append((time, -self._offset))
            self.jumps.append((time - self._first, step - period))
        elif step > 0:
            self._steps.append(step)
        self._last = max(time, self._last)
        return self._last

    def other(self, logged: float) -> float:
        """The time of another message next to the last picture, on either side of a jump."""
        times = (logged + self._offset, logged + self._earlier_offset)
        return min(times, key=lambda time: abs(time - self._last))

    def has_room_for(self, time: float) -> bool:
        """Whether a time is near enough to the pictures to be on their clock."""
        return abs(time - self._last) <= _LONGEST_PAUSE_S

    def notes(self) -> list[str]:
        """A sentence about the jumps, if there were any."""
        if not self.jumps:
            return []
        at, size = self.jumps[0]
        more = f", and jumps {len(self.jumps) - 1} more time(s)" if len(self.jumps) > 1 else ""
        return [
            f"The recording's time steps {'back' if size < 0 else 'forward'} by {abs(size):.1f} s "
            f"at {at:.1f} s{more}; the frames are played on in the order of the file."
        ]
