"""Telling a frozen camera from one on a vehicle that stands still."""

from scene_categorizer.base.clock import Clock

_MOVING_MPS = 2.0
_CERTAIN_M = 30.0
"""No lag or noise in the speed adds up to this distance, so a stop does not undo the verdict."""


class FreezeDetector:
    """A camera is frozen when it repeats pictures while the vehicle moves or its stamps stall."""

    def __init__(self) -> None:
        self.frozen = False
        self._seconds = self._metres = 0.0

    def update(self, repeated: bool, clock: Clock, speed: float, limit_s: float) -> None:
        """Take a frame whose time the clock has taken already."""
        should_change = speed > _MOVING_MPS or clock.stalled
        if not repeated:
            # A frozen sensor's keyframes can pass for new pictures, but they come one at a time.
            if self._seconds < limit_s / 2 or not should_change:
                self.frozen, self._metres = False, 0.0
            self._seconds = 0.0
        elif should_change:
            self._seconds += clock.step
            self._metres += speed * clock.step
            self.frozen |= self._seconds >= limit_s
        elif not (self.frozen and self._metres >= _CERTAIN_M):
            self._seconds = max(0.0, min(self._seconds, limit_s) - clock.step)
            self.frozen = False
            if not self._seconds:
                self._metres = 0.0
