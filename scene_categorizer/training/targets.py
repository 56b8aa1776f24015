"""What the heads are taught: soft labels, and the intra-class split of OpenSceneVLAD."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from torch import Tensor

from scene_categorizer.base.types import UNKNOWN
from scene_categorizer.reporting.metrics import Array, indices, landmark_indices
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training.network import Logits

ATYPICAL_SHARE = 0.3
_OPEN_WEIGHT = 0.2


class Targets(NamedTuple):
    """A distribution for each picture and head, in the order of `Logits`; zeros teach nothing."""

    category: Tensor
    category_open: Tensor
    landmark: Tensor
    landmark_open: Tensor
    stranger: Tensor

    def take(self, rows: Tensor) -> "Targets":
        """These pictures only."""
        return Targets(*(values[rows] for values in self))


def second_opinion(features: Array, labels: Array, groups: Sequence[str], classes: int) -> Array:
    """A linear probe's probabilities for each picture, from folds that never saw its group."""
    features = features - features.mean(0)
    features = features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)
    opinion = np.full((len(labels), classes), 1 / classes)
    folds = min(5, len(set(groups)))
    for fit, ask in GroupKFold(folds).split(features, groups=groups) if folds > 1 else ():
        fit_on = fit[labels[fit] >= 0]
        if len(set(labels[fit_on])) > 1:
            probe = LogisticRegression(C=5, max_iter=300).fit(features[fit_on], labels[fit_on])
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


class Labels(NamedTuple):
    """What is known of each picture. An empty label is not known."""

    category: Sequence[str]
    landmark: Sequence[str]
    group: Sequence[str]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Labels":
        """The labels of a data set."""
        return cls(*([getattr(example, name) for example in examples] for name in cls._fields))

    def numbered(self, categories: Sequence[str], landmarks: Sequence[str]) -> tuple[Array, Array]:
        """Places in the lists, or -1. `unknown` comes last; other landmarks are `none`."""
        return indices(self.category, [*categories, UNKNOWN]), landmark_indices(
            self.landmark, landmarks
        )


def make_targets(
    labels: Labels,
    features: Array,
    categories: Sequence[str],
    landmarks: Sequence[str],
    trust: float,
) -> Targets:
    """Targets that mix in a probe on `features` by `trust`; above 0 it also fills in the gaps."""

    def blend(given: Array, classes: int) -> tuple[Array, Array]:
        opinion = second_opinion(features, given, labels.group, classes)
        known = (given >= 0)[:, None]
        soft = (1 - trust) * np.eye(classes)[given] + trust * opinion
        soft = np.where(known, soft, opinion * (trust > 0))
        rejected = np.where(atypical(opinion, given), classes - 1, given)
        return soft, np.eye(classes)[rejected] * known

    true_category, true_landmark = labels.numbered(categories, landmarks)
    category, category_open = blend(true_category, len(categories) + 1)
    landmark, landmark_open = blend(true_landmark, len(landmarks))
    familiar = category[:, :-1].sum(1)
    stranger = np.column_stack([familiar, category[:, -1]])
    landmark[np.array(labels.category) == UNKNOWN] = np.eye(len(landmarks))[-1]
    parts = (category[:, :-1], category_open, landmark, landmark_open, stranger)
    return Targets(*(torch.tensor(part, dtype=torch.float32) for part in parts))


def head_loss(logits: Logits, targets: Targets) -> Tensor:
    """The closed-set and the open-set cross-entropies, summed as in the paper."""
    two_way = torch.cat([torch.zeros_like(logits.stranger), logits.stranger], 1)
    weights = (1, _OPEN_WEIGHT, 1, _OPEN_WEIGHT, 1)
    terms = zip(weights, (*logits[:-1], two_way), targets, strict=True)
    return torch.stack([-w * (t * x.log_softmax(1)).sum(1).mean() for w, x, t in terms]).sum()


def balanced(targets: Targets) -> Tensor:
    """Sampling weights that lift scarce classes part of the way to the common ones."""

    def lift(soft: Tensor) -> Tensor:
        counts = soft.sum(0)
        return soft @ (counts.max() / counts.clamp(min=1)).pow(0.4)

    category = lift(torch.cat([targets.category, targets.stranger[:, 1:]], 1))
    return torch.maximum(category, 0.8 * lift(targets.landmark))
