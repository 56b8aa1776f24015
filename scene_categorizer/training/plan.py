"""Which heads and classes a model gets, and which pictures are held out."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from scene_categorizer.base.columns import COLUMNS
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import respell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN
from scene_categorizer.inference.metadata import CATEGORY, LANDMARK, Head, ModelMetadata, OpenSet
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.dataset import TABLE_COLUMNS, Example
from scene_categorizer.training.trunks import TrunkDescription

MIN_PICTURES = 5
MAX_CLASSES = 500
_MIN_LANDMARK_PICTURES = 20
_FOLDS = 5
_RESERVED = {*COLUMNS, *TABLE_COLUMNS, "speed", "start_s", "end_s", "unknown_score"}
"""A condition becomes a column of the results, and is a column of the labels, beside these."""


@dataclass(frozen=True)
class Recipe:
    """How to train. Without `epochs`, the trunk stays as it is."""

    keep: bool | None = None
    """Whether the starting model's classes stay. By default they do if the data names no others."""
    landmarks: list[str] | None = None
    """If given, only these landmarks are learnt."""
    conditions: list[str] = field(default_factory=list)
    epochs: int = 0
    seed: int = 0
    clean: bool = False
    teacher: str = ""
    """One of our models to distil from, beside SigLIP 2."""

    def __post_init__(self) -> None:
        if self.clean and (self.keep or self.teacher):
            raise SceneError("--clean takes nothing from another model; drop --keep and --teacher.")
        for name in self.conditions:
            if name in _RESERVED or not re.fullmatch(r"(?!rule_)[a-z]\w*", name, re.ASCII):
                raise SceneError(
                    f"{name!r} can't name a condition; rename that column to a word of its own."
                )
        if self.teacher and not self.epochs:
            raise SceneError("--teacher is for training the whole network; give --epochs too.")

    @property
    def from_published(self) -> bool:
        """Whether training starts from the trunk's published weights, and not from a model."""
        return self.clean or self.epochs > 0


@dataclass(frozen=True)
class Plan:
    """`folds` holds the rows to learn from and the rows to hold out. Test pictures are gone."""

    examples: list[Example]
    heads: list[Head]
    new_heads: list[Head]
    """Those that are learnt afresh. The others come from the starting model."""
    folds: list[tuple[Array, Array]]
    scarce_landmarks: list[str]
    """Those with too few pictures to learn, which count as `none`."""
    clean: bool

    @property
    def keeps(self) -> bool:
        """Whether the starting model's categories and landmarks stay."""
        return self.heads[0] not in self.new_heads


def make_plan(listed: list[Example], start: ModelMetadata, recipe: Recipe) -> Plan:
    """Raises SceneError if the pictures are too few for what the recipe asks."""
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
    keep = False if recipe.from_published else recipe.keep
    if keep is None:
        keep = bool(counts or recipe.conditions) and set(counts) <= set(start.categories)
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
        *(name for name in wanted if recipe.landmarks is None or name in recipe.landmarks),
        NO_LANDMARK,
    ]
    if len(landmarks) > 1 and not keep and not any(e.landmark == NO_LANDMARK for e in examples):
        examples = [replace(e, landmark=e.landmark or NO_LANDMARK) for e in examples]
    if keep:
        heads = [_widened(start.heads[0], categories), _widened(start.heads[1], landmarks)]
    else:
        heads = [
            Head(CATEGORY, categories, "filter", CATEGORY, [0.0] * len(categories)),
            Head(LANDMARK, landmarks, "debounce", LANDMARK, [0.0] * len(landmarks)),
        ]
    conditions = {head.name: head for head in ([] if recipe.from_published else start.conditions)}
    for name in recipe.conditions:
        # Tensors are numbered, since a user's name for a condition might be that of another tensor.
        output = conditions[name].output if name in conditions else f"condition_{len(conditions)}"
        values = _condition_values(examples, name)
        conditions[name] = Head(name, values, "average", output, [0.0] * len(values))
    new = [*([] if keep else heads), *(conditions[name] for name in recipe.conditions)]
    scarce = sorted(set(seen) - set(wanted))
    return Plan(
        examples, [*heads, *conditions.values()], new, _folds(examples), scarce, recipe.clean
    )


def untrained_metadata(
    plan: Plan, description: TrunkDescription, features: str, teachers: list[str]
) -> ModelMetadata:
    """The metadata of a model that starts from the published weights, before it is calibrated."""
    return ModelMetadata(
        description.architecture,
        description.transform.width,
        description.transform.height,
        features,
        plan.heads,
        OpenSet([0.0] * 3, 0.0),
        [f"timm/{description.weights}", *teachers],
        plan.clean,
    )


def _widened(head: Head, classes: list[str]) -> Head:
    old = dict(zip(head.classes, head.bias, strict=True))
    return replace(head, classes=classes, bias=[old.get(name, 0.0) for name in classes])


def _condition_values(examples: list[Example], name: str) -> list[str]:
    """The condition's values, the commonest first."""
    counts = Counter(filter(None, (example.label(name) for example in examples)))
    if not 2 <= len(counts) <= MAX_CLASSES:
        raise SceneError(
            f"The labels have {len(counts)} value(s) in a column {name!r}; "
            f"give the condition 2 to {MAX_CLASSES}."
        )
    _check_counts(counts, [], f"{name} value")
    return [value for value, _ in counts.most_common()]


def _check(counts: Counter[str], categories: list[str], old: list[str]) -> None:
    if not 2 <= len(categories) <= MAX_CLASSES:
        raise SceneError(
            f"The data has {len(categories)} class(es) besides unknown; give 2 to {MAX_CLASSES}."
        )
    _check_counts(counts, old, "class")


def _check_counts(counts: Counter[str], old: list[str], what: str) -> None:
    for name, count in counts.items():
        if count < MIN_PICTURES and name not in old:
            raise SceneError(
                f"The {what} {name!r} has only {count} picture(s); "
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
