"""An exponential moving average over time, which does not depend on the frame rate."""

import math
from collections.abc import Sequence


class MovingAverage:
    """Each sample counts for the time that it stands for, and fades as time passes."""

    def __init__(self, size: int) -> None:
        self.values = [0.0] * size
        self._weight = 0.0

    def add(self, sample: Sequence[float], seconds: float, elapsed: float, memory: float) -> None:
        """Let `elapsed` seconds pass, with the time constant `memory`, then add a sample."""
        weight = -math.expm1(-max(seconds, 1e-6) / memory)
        self._weight = self._weight * math.exp(-elapsed / memory) + weight
        share = weight / self._weight
        self.values = [
            old + share * (new - old) for old, new in zip(self.values, sample, strict=True)
        ]

    def fade(self, kept: float) -> None:
        """Keep only this share of the past's weight, so that new samples take over sooner."""
        self._weight *= kept

    def restart_from(self, other: "MovingAverage", kept: float) -> None:
        """Take over another average of the same samples, with this share of its weight."""
        self.values, self._weight = other.values, kept * other._weight
