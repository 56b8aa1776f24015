"""How much one view speaks for each category and for `unknown`."""

import math
from operator import mul

from scene_categorizer.base.names import respell
from scene_categorizer.base.parameters import Fusion, class_list, class_values
from scene_categorizer.base.types import Observation
from scene_categorizer.fusion.gnss import Situation

_SPEED_RAMP = 5.0
"""How far above a class's top speed the hint reaches its full weight."""
_LEAD_KEPT = 0.6
_SURE = 0.6


class Evidence:
    """The class-keyed parameters, laid out for one model's classes."""

    def __init__(self, states: tuple[str, ...], settings: Fusion) -> None:
        def places(names: list[str]) -> list[int]:
            spelt = [respell(name, states) for name in names]
            return [states.index(name) for name in spelt if name in states]

        def by_place(pairs: str) -> list[tuple[int, float]]:
            return [(at, x) for name, x in class_values(pairs).items() for at in places([name])]

        self._states, self._settings = states, settings
        self._quick = places(class_list(settings.quick_classes))
        self._covered = places(class_list(settings.covered_classes))
        self._top_speeds = by_place(settings.top_speeds_mps)
        weights = dict(by_place(settings.class_weights))
        self._weights = [max(weights.get(place, 1), 1e-6) for place in range(len(states) - 1)]

    def of(self, observation: Observation, situation: Situation) -> list[float]:
        """A log-likelihood for each state."""
        settings = self._settings
        weighted = list(map(mul, observation.probabilities, self._weights))
        familiar = (1 - observation.unknown_score) / (sum(weighted) + 1e-12)
        shares = [value * familiar for value in weighted] + [observation.unknown_score]
        camera = [math.log(share + settings.doubt) for share in shares]
        top = shares.index(max(shares))
        if top in self._quick and shares[top] > _SURE:
            camera = [settings.quick_gain * value for value in camera]
        total = self._with_gps(camera, top, situation)
        if situation.zone and (zone := respell(situation.zone, self._states)) in self._states:
            total[self._states.index(zone)] += settings.map_weight
        return total

    def _with_gps(self, camera: list[float], top: int, situation: Situation) -> list[float]:
        hinted = camera.copy()
        for place, limit in self._top_speeds if situation.speed else ():
            if (over := (situation.speed or 0) - limit) > 0:
                hinted[place] -= self._settings.speed_weight * min(1, over / _SPEED_RAMP)
        for place in self._covered if situation.lost_fix else ():
            hinted[place] += self._settings.lost_fix_weight
        if hinted == camera:
            return hinted
        # The camera's favourite keeps part of its lead, so GPS alone can never change the answer.
        return [
            min(value, hinted[top] - _LEAD_KEPT * (camera[top] - alone))
            for value, alone in zip(hinted, camera, strict=True)
        ]
