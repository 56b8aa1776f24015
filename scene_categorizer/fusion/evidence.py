"""How much one view speaks for each category."""

import math
import re
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from scene_categorizer.base.errors import nearest
from scene_categorizer.base.names import respell
from scene_categorizer.base.parameters import Fusion, class_list, class_values
from scene_categorizer.base.types import Observation
from scene_categorizer.fusion.gnss import Situation

_BY_CLASS = (
    "class_weights",
    "quick_classes",
    "top_speeds_mps",
    "covered_classes",
    "enclosed_classes",
)
_SPEED_RAMP = 5.0
"""How far above a class's top speed the hint reaches its full weight."""
_LEAD_KEPT = 0.6
"""The share of its lead that the camera's favourite keeps, whatever GPS says."""
_SURE = 0.6
"""A frame counts more for a quick class only above this probability."""


class View(NamedTuple):
    """One frame, with the hints from GPS and the map."""

    log_likelihoods: list[float]
    """What moves the belief, and so decides when the category switches."""
    probabilities: list[float]
    """The frame's own calibrated probabilities, shifted by the same hints."""


class Evidence:
    """The class-keyed parameters, laid out for one model's classes."""

    def __init__(self, categories: tuple[str, ...], settings: Fusion) -> None:
        def places(names: list[str]) -> list[int]:
            spelt = [respell(name, categories) for name in names]
            return [categories.index(name) for name in spelt if name in categories]

        def by_place(pairs: str) -> list[tuple[int, float]]:
            return [(at, x) for name, x in class_values(pairs).items() for at in places([name])]

        self._categories, self._settings = categories, settings
        self.quick = places(class_list(settings.quick_classes))
        self.enclosed = places(class_list(settings.enclosed_classes))
        self._covered = places(class_list(settings.covered_classes))
        self._top_speeds = by_place(settings.top_speeds_mps)
        weights = dict(by_place(settings.class_weights))
        self._weights = [max(weights.get(place, 1), 1e-6) for place in range(len(categories))]

    def mapped(self, situation: Situation) -> int | None:
        """The place of the map's category, if it gives one that the model has."""
        zone = situation.zone and respell(situation.zone, self._categories)
        return self._categories.index(zone) if zone in self._categories else None

    def of(self, observation: Observation, situation: Situation) -> View:
        """A picture of no known category says nothing about the choice among them."""
        settings = self._settings
        if observation.unknown:
            return View([0.0] * len(self._categories), [0.0] * len(self._categories))
        shares = _normalised(list(map(mul, observation.probabilities, self._weights)))
        camera = [math.log(share + settings.doubt) for share in shares]
        top = shares.index(max(shares))
        if top in self.quick and shares[top] > _SURE:
            camera = [settings.quick_gain * value for value in camera]
        total = self._with_gps(camera, top, situation)
        if (mapped := self.mapped(situation)) is not None:
            total[mapped] += settings.map_weight
        if total != camera:
            hints = zip(shares, total, camera, strict=True)
            shares = _normalised([share * math.exp(after - own) for share, after, own in hints])
        return View(total, shares)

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


def foreign_classes(
    settings: Fusion, categories: Sequence[str], conditions: Sequence[str]
) -> list[str]:
    """A sentence for each name in the parameters that the model lacks, likely by a slip.

    The defaults' own names are passed over, since a user's model need not have them.
    """
    said = []
    for parameter, known in (
        *((name, categories) for name in _BY_CLASS),
        ("held_conditions", conditions),
    ):
        texts = getattr(settings, parameter), Fusion.model_fields[parameter].default
        given, usual = (class_list(re.sub(r"=[^,]*", "", text)) for text in texts)
        said += [
            f"{parameter} names {name!r}, which the model lacks, so it counts for nothing; "
            f"did you mean {nearest(name, known)!r}?"
            for name in given
            if known and name not in usual and respell(name, known) not in known
        ]
    return said


def _normalised(odds: list[float]) -> list[float]:
    total = sum(odds)
    return [odd / total for odd in odds] if total else [1 / len(odds)] * len(odds)
