"""Speed from a window of fixes."""

import math
from collections import deque

from scene_categorizer.base.types import Fix

METRES_PER_DEGREE = 111_195.0
_WINDOW_S = 3.0
_SPACING_S = 0.19
_MIN_SPAN_S = 0.9
_MAX_GAP_S = 60.0
_FROZEN_S = 1.5
_MAX_SPEED = 100.0
_OUTLIERS_TO_RESTART = 3
_SMOOTH_M = 0.75
"""Fixes that scatter less than this about a straight line are not jittering."""


def metres_per_degree(latitude: float) -> tuple[float, float]:
    """Of longitude and of latitude."""
    return METRES_PER_DEGREE * math.cos(math.radians(latitude)), METRES_PER_DEGREE


def offset(origin: Fix, fix: Fix) -> tuple[float, float]:
    """Metres east and north from `origin` to a fix nearby."""
    east = (fix.longitude - origin.longitude + 180) % 360 - 180
    per_east, per_north = metres_per_degree(fix.latitude)
    return east * per_east, (fix.latitude - origin.latitude) * per_north


class GpsSpeed:
    """`speed` is None where the receiver is frozen or jitters, or has said too little."""

    def __init__(self) -> None:
        self.speed: float | None = None
        self.latest_speed = 0.0
        """Between the last two fixes. It is noisy, but shows a stop seconds before `speed`."""
        self._track: deque[tuple[float, float, float]] = deque()
        self._last: Fix | None = None
        self._outliers = 0

    def add(self, time: float, fix: Fix) -> bool:
        """Take a fix; False if it is an outlier, too far from the track to be true."""
        if self._last is None or time - self._track[-1][0] > _MAX_GAP_S:
            return self._restart(time, fix)
        then, x, y = self._track[-1]
        east, north = offset(self._last, fix)
        moved, elapsed = math.hypot(east, north), time - then
        reach = _MAX_SPEED if self.speed is None else self.speed + 8 * max(elapsed, 1)
        if moved > reach * elapsed + max(15, 3 * (fix.accuracy or 0)):
            self._outliers += 1
            return self._outliers >= _OUTLIERS_TO_RESTART and self._restart(time, fix)
        self._outliers = 0
        if moved == 0:
            if elapsed > _MIN_SPAN_S:
                self.latest_speed = 0.0
            if elapsed > _FROZEN_S:
                self.speed = None
        elif elapsed >= _SPACING_S:
            self._last, self.latest_speed = fix, moved / elapsed
            self._track.append((time, x + east, y + north))
            while len(self._track) > 3 and self._track[0][0] < time - _WINDOW_S:
                self._track.popleft()
            self.speed = self._fit()
        return True

    def _restart(self, time: float, fix: Fix) -> bool:
        self.speed, self._last, self._outliers = None, fix, 0
        self._track = deque([(time, 0.0, 0.0)])
        return True

    def _fit(self) -> float | None:
        """A straight line through the window, believed if it stands clear of the scatter."""
        count, (t0, x0, y0) = len(self._track), self._track[0]
        if count < 3 or self._track[-1][0] - t0 < _MIN_SPAN_S:
            return None
        st = sx = sy = stt = stx = sty = spp = 0.0
        for t, x, y in self._track:
            t, x, y = t - t0, x - x0, y - y0
            st, sx, sy = st + t, sx + x, sy + y
            stt, stx, sty, spp = stt + t * t, stx + t * x, sty + t * y, spp + x * x + y * y
        spread = stt - st * st / count
        speed = math.hypot(stx - st * sx / count, sty - st * sy / count) / spread
        residual = spp - (sx * sx + sy * sy) / count - speed * speed * spread
        scatter = math.sqrt(max(residual, 0) / (count - 2))
        return speed if scatter < _SMOOTH_M or speed > 4 * scatter / math.sqrt(spread) else None
