"""Light, weather and the like, smoothed over time."""

import math
from collections.abc import Collection, Mapping

from scene_categorizer.base.types import Condition

_LEAD = 0.1
"""How far another value's average must be ahead to take over, so that dusk does not flicker."""
_FORGOTTEN = 1e-4


class ConditionFilter:
    """For each condition, the moving average of the confidence that frames had in each value."""

    def __init__(self) -> None:
        self.current: dict[str, Condition] = {}
        self._averages: dict[str, dict[str, float]] = {}
        self._weights: dict[str, float] = {}

    def add(
        self, seen: Mapping[str, Condition], held: Collection[str], seconds: float, memory: float
    ) -> None:
        """A frame that stands for these seconds. What it says of the `held` ones is ignored."""
        weight = -math.expm1(-max(seconds, 1e-6) / memory)
        before, self.current = self.current, {}
        for name, (value, confidence) in seen.items():
            self.current[name] = before.get(name, Condition("", 0.0))
            if name in held or not (value and 0 <= confidence <= 1):
                continue
            self._weights[name] = self._weights.get(name, 0.0) * (1 - weight) + weight
            share = weight / self._weights[name]
            old = self._averages.get(name, {})
            averages = {key: mean * (1 - share) for key, mean in old.items() if mean > _FORGOTTEN}
            averages[value] = averages.get(value, 0.0) + share * confidence
            self._averages[name], shown = averages, self.current[name].value
            if not shown or averages[value] > averages.get(shown, 0.0) + _LEAD:
                shown = value
            self.current[name] = Condition(shown, averages.get(shown, 0.0))
