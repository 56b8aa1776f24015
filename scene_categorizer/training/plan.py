"""Which classes a model gets, and which pictures are held out."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import respell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN
from scene_categorizer.inference.model import ModelMetadata
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.dataset import Example

MIN_PICTURES = 5
MAX_CLASSES = 500
_MIN_LANDMARK_PICTURES = 20
_FOLDS = 5


@dataclass(frozen=True)
class Plan:
    """`folds` holds the rows to learn from and the rows to hold out. Test pictures are gone."""

    examples: list[Example]
    categories: list[str]
    landmarks: list[str]
    keeps: bool
    """Whether the starting model's classes stay."""
    folds: list[tuple[Array, Array]]
    scarce_landmarks: list[str]
    """Those with too few pictures to learn, which count as `none`."""


def make_plan(
    listed: list[Example], start: ModelMetadata, keep: bool | None, only: list[str] | None
) -> Plan:
    """Unless told, the starting model's classes stay if the data names no others.

    `only` limits the landmarks that are learnt.
    """
    examples = [
        replace(
            e,
            category=respell(e.category, start.categories),
            landmark=respell(e.landmark, start.landmarks),
        )
        for e in listed
        if e.split != "test"
    ]
    counts = Counter(e.category for e in examples if e.category not in ("", UNKNOWN))
    if keep is None:
        keep = bool(counts) and set(counts) <= set(start.categories)
    old_categories, old_landmarks = (start.categories, start.landmarks[:-1]) if keep else ([], [])
    # Shared names keep the starting model's order, so that category_id keeps its meaning.
    categories = [name for name in start.categories if keep or name in counts]
    categories += sorted(set(counts) - set(categories))
    _check(counts, categories, old_categories)
    seen = Counter(
        e.landmark for e in examples if e.landmark not in ("", NO_LANDMARK, *old_landmarks)
    )
    wanted = [name for name, count in seen.most_common() if count >= _MIN_LANDMARK_PICTURES]
    landmarks = [
        *old_landmarks,
        *(name for name in wanted if only is None or name in only),
        NO_LANDMARK,
    ]
    if len(landmarks) > 1 and not keep and not any(e.landmark == NO_LANDMARK for e in examples):
        examples = [replace(e, landmark=e.landmark or NO_LANDMARK) for e in examples]
    scarce = sorted(set(seen) - set(wanted))
    return Plan(examples, categories, landmarks, keep, _folds(examples), scarce)


def _check(counts: Counter[str], categories: list[str], old: list[str]) -> None:
    if not 2 <= len(categories) <= MAX_CLASSES:
        raise SceneError(
            f"The data has {len(categories)} class(es) besides unknown; give 2 to {MAX_CLASSES}."
        )
    for name, count in counts.items():
        if count < MIN_PICTURES and name not in old:
            raise SceneError(
                f"The class {name!r} has only {count} picture(s); "
                f"give it at least {MIN_PICTURES} (30 is better), or remove it."
            )


def _folds(examples: list[Example]) -> list[tuple[Array, Array]]:
    held = np.array([e.split == "val" for e in examples])
    if held.any() and {e.category for e in examples} == {
        e.category for e in examples if e.split != "val"
    }:
        return [(np.flatnonzero(~held), np.flatnonzero(held))]
    labels, groups = [e.category for e in examples], [e.group for e in examples]
    count = min(_FOLDS, len(set(groups)), max(Counter(labels).values()))
    if count < 2:
        raise SceneError(
            "The pictures all show one place, so none can be held out; add more places."
        )
    split = StratifiedGroupKFold(count, shuffle=True, random_state=0).split(labels, labels, groups)
    return [(learn, ask) for learn, ask in split if len(learn) and len(ask)]
