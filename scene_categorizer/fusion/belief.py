"""The hidden Markov model's forward pass."""

import math

_REST_FADE = 0.4
"""At rest, the rate a second at which the way here is forgotten, so that nothing locks up."""
_REST_MEMORY_S = 1.0


class Belief:
    """A probability for each state."""

    def __init__(self, count: int) -> None:
        self.probabilities = [1 / count for _ in range(count)]
        self._before_rest: list[float] | None = None
        self._rest_view = [0.0] * count

    def update_moving(self, changes: float, evidence: list[float], views: float) -> None:
        """Allow for this many expected changes of category, then weigh this many views."""
        self._before_rest = None
        self.probabilities = _weighed(_faded(self.probabilities, changes), evidence, views)

    def update_stationary(self, elapsed: float, evidence: list[float], seconds: float) -> None:
        """However long the vehicle stands, what it sees there counts as one view."""
        if self._before_rest is None:
            self._before_rest, self._rest_view = self.probabilities, [0.0] * len(evidence)
        self._before_rest = _faded(self._before_rest, _REST_FADE * elapsed)
        share = -math.expm1(-seconds / _REST_MEMORY_S)
        pairs = zip(self._rest_view, evidence, strict=True)
        self._rest_view = [old + share * (new - old) for old, new in pairs]
        self.probabilities = _weighed(self._before_rest, self._rest_view, 1)


def _faded(probabilities: list[float], changes: float) -> list[float]:
    mixed = max(-math.expm1(-changes), 1e-12)
    even = mixed / len(probabilities)
    return [p * (1 - mixed) + even for p in probabilities]


def _weighed(prior: list[float], evidence: list[float], views: float) -> list[float]:
    top = max(evidence)
    odds = [p * math.exp(views * (e - top)) for p, e in zip(prior, evidence, strict=True)]
    total = sum(odds)
    return [odd / total for odd in odds]
