"""What the heads are taught: soft labels, and the intra-class split of OpenSceneVLAD."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from torch import Tensor

from scene_categorizer.inference.metadata import CATEGORY, LANDMARK, Head
from scene_categorizer.reporting.evaluation import true_classes
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training.network import OOD, Logits, open_layer

ATYPICAL_SHARE = 0.3
_LOSS_WEIGHTS = {
    CATEGORY: 1,
    LANDMARK: 1,
    OOD: 1,
    open_layer(CATEGORY): 0.2,
    open_layer(LANDMARK): 0.2,
}
_CONDITION_WEIGHT = 0.5

Targets = dict[str, Tensor]
"""For each layer of the heads, a distribution for each picture. A row of zeros teaches nothing."""


def take(targets: Targets, rows: Tensor) -> Targets:
    """The targets of these pictures only."""
    return {name: values[rows] for name, values in targets.items()}


def is_familiar(targets: Targets) -> Tensor:
    """Which pictures show one of the categories."""
    return targets[OOD][:, 0] > 0.5


def second_opinion(features: Array, labels: Array, groups: Sequence[str], classes: int) -> Array:
    """A linear probe's probabilities for each picture, from folds that never saw its group."""
    features = features - features.mean(0)
    features = features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)
    opinion = np.full((len(labels), classes), 1 / classes)
    folds = min(5, len(set(groups)))
    for fit, ask in GroupKFold(folds).split(features, groups=groups) if folds > 1 else ():
        fit_on = fit[labels[fit] >= 0]
        if len(set(labels[fit_on])) > 1:
            probe = LogisticRegression(C=10, max_iter=300).fit(features[fit_on], labels[fit_on])
            opinion[ask] = 0
            opinion[np.ix_(ask, probe.classes_)] = probe.predict_proba(features[ask])
    return opinion


def atypical(opinion: Array, labels: Array) -> Array:
    """The pictures of each class that a classifier is least sure of."""
    chosen = np.zeros(len(labels), bool)
    for label in set(labels) - {-1}:
        members = np.flatnonzero(labels == label)
        doubtful_first = members[np.argsort(opinion[members, label])]
        chosen[doubtful_first[: int(ATYPICAL_SHARE * len(members))]] = True
    return chosen


def make_targets(
    examples: Sequence[Example],
    heads: Sequence[Head],
    features: Array,
    trust: float = 0.0,
    taught: Mapping[str, Array] | None = None,
) -> Targets:
    """The labels, mixed by `trust` with a probe on `features`, which then also fills their gaps.

    `taught` holds a teacher's probabilities for some heads, which count twice as much as the probe.
    """
    targets, groups = {}, [example.group for example in examples]
    for head in heads:
        given = true_classes(examples, head)
        classes = len(head.classes) + (head.name == CATEGORY)  # With `unknown`.
        opinion = second_opinion(features, given, groups, classes)
        known = (given >= 0)[:, None]
        if head.name in (CATEGORY, LANDMARK):
            rejected = np.where(atypical(opinion, given), classes - 1, given)
            targets[open_layer(head.name)] = np.eye(classes)[rejected] * known
        if taught and head.name in taught:
            opinion = (opinion + 2 * taught[head.name]) / 3
        soft = (1 - trust) * np.eye(classes)[given] + trust * opinion
        targets[head.output] = np.where(known, soft, opinion * (trust > 0))
    category, unknown = np.split(targets[CATEGORY], [-1], axis=1)
    targets |= {CATEGORY: category, OOD: np.hstack([category.sum(1, keepdims=True), unknown])}
    # A picture of no known category has no landmark, and says nothing about the conditions.
    strange = unknown[:, 0] > 0.5
    for head in heads[1:]:
        targets[head.output][strange] = 0
    targets[LANDMARK][strange, -1] = 1
    return {name: torch.tensor(values, dtype=torch.float32) for name, values in targets.items()}


def head_loss(logits: Logits, targets: Targets) -> Tensor:
    """The closed-set and the open-set cross-entropies, summed as in the paper."""
    logits = logits | {OOD: torch.cat([torch.zeros_like(logits[OOD]), logits[OOD]], 1)}
    terms = [
        -_LOSS_WEIGHTS.get(name, _CONDITION_WEIGHT)
        * (target * logits[name].float().log_softmax(1)).sum(1).mean()
        for name, target in targets.items()
    ]
    return torch.stack(terms).sum()


def balanced(targets: Targets) -> Tensor:
    """Sampling weights that lift scarce classes part of the way to the common ones."""

    def lift(soft: Tensor) -> Tensor:
        counts = soft.sum(0)
        return soft @ (counts.max() / counts.clamp(min=1)).pow(0.4)

    conditions = [0.6 * lift(soft) for name, soft in targets.items() if name not in _LOSS_WEIGHTS]
    category = lift(torch.cat([targets[CATEGORY], targets[OOD][:, 1:]], 1))
    return torch.stack([category, 0.8 * lift(targets[LANDMARK]), *conditions]).amax(0)
