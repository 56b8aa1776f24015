"""Honest probabilities and a threshold for the unknown, from held-out pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.metadata import (
    CATEGORY,
    LANDMARK,
    OOD_SCORES,
    Head,
    ModelMetadata,
    OodScores,
    OpenSet,
)
from scene_categorizer.reporting.evaluation import true_classes
from scene_categorizer.reporting.metrics import Array, confusion, macro_f1
from scene_categorizer.sources.dataset import Example

_REFUSED_WITH_EXAMPLES = 0.01
_REFUSED_WITHOUT = 0.03
"""The share of familiar pictures given up as unknown. Distance alone is the blunter score."""
_MARGIN_WITHOUT = 1.5
"""Standard deviations added to that distance: a few dozen pictures understate a class's spread.

A published trunk spreads a class so widely that this margin would let nearly any scene through.
"""
_MIN_OOD_EXAMPLES = 20
_PRIOR_REMOVED, _PRIOR_PICTURES = 0.3, 10
"""The share of the log prior that is removed, and the pictures added to each class's count."""


class HeldOut(NamedTuple):
    """The graph's outputs, with a row for each of some pictures that training never saw."""

    outputs: dict[str, Tensor]
    examples: list[Example]

    @classmethod
    def of(cls, batches: Sequence[dict[str, Tensor]], examples: list[Example]) -> "HeldOut":
        """From a `Classifier`'s outputs for these examples, batch by batch."""
        return cls({name: torch.cat([b[name] for b in batches]) for name in batches[0]}, examples)

    def each(self) -> Iterator[Outputs]:
        """The outputs picture by picture, as an engine gives them."""
        for row in range(len(self.examples)):
            yield {name: values[row].numpy() for name, values in self.outputs.items()}


def prototypes(directions: Tensor, most: int) -> Tensor:
    """Up to `most` unit columns that cover these rows."""
    if len(directions) > most:
        centres = KMeans(most, n_init=1, random_state=0).fit(directions.numpy()).cluster_centers_
        directions = functional.normalize(torch.from_numpy(centres), dim=1)
    return directions.T.contiguous()


def calibrated(
    metadata: ModelMetadata, held: HeldOut, heads: Sequence[Head], open_set: bool
) -> ModelMetadata:
    """The metadata with these heads fitted, and if asked, the unknown score too."""
    category = true_classes(held.examples, metadata.head(CATEGORY))
    strange = category == len(metadata.categories)
    scores = OodScores(*held.outputs[OOD_SCORES].numpy().astype(float).T)

    def fitted(head: Head) -> Head:
        truth = true_classes(held.examples, head)
        rows = (truth >= 0) & ~strange
        logits = held.outputs[head.output][rows]
        scale, bias = _scale_and_bias(logits, truth[rows])
        head = replace(head, scale=scale, bias=bias)
        if head.name == CATEGORY:
            return _with_flatter_prior(head, truth[rows])
        if head.name == LANDMARK:
            rejected = np.asarray(scores.landmark_rejected)[rows]
            return _with_best_none(head, logits, rejected, truth[rows])
        return head

    metadata = replace(metadata, heads=[fitted(h) if h in heads else h for h in metadata.heads])
    if open_set:
        table = np.column_stack(scores[:3])
        fit = _open_set(table[(category >= 0) & ~strange], table[strange], metadata.clean)
        return replace(metadata, open_set=fit)
    return metadata


def _scale_and_bias(logits: Tensor, truth: Array) -> tuple[float, list[float]]:
    """Temperature and class priors by likelihood, held near neutral where pictures are few."""
    log_scale = torch.zeros(1, requires_grad=True)
    bias = torch.zeros(logits.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([log_scale, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        fit = functional.cross_entropy(
            logits * log_scale.exp() + bias, torch.from_numpy(truth), reduction="sum"
        )
        total = fit + 2 * log_scale.square().sum() + 8 * bias.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return log_scale.exp().item(), bias.tolist()


def _with_flatter_prior(head: Head, truth: Array) -> Head:
    """A data set's mix of categories is not a drive's, so part of its prior is taken out again."""
    log_counts = np.log(np.bincount(truth, minlength=len(head.classes)) + _PRIOR_PICTURES)
    shift = _PRIOR_REMOVED * (log_counts - log_counts.mean())
    return replace(head, bias=(head.bias - shift).tolist())


def _with_best_none(head: Head, logits: Tensor, rejected: Array, truth: Array) -> Head:
    """Shift `none`, and give the open-set head its say, for the best mean F1."""
    bias = head.bias
    fitted = head.scale * logits.numpy() + bias

    def score(choice: tuple[float, float]) -> float:
        moved = fitted.copy()
        moved[:, -1] += choice[0] + choice[1] * rejected
        return macro_f1(confusion(truth, moved.argmax(1), len(bias))) or 0.0

    shift, weight = max(((s, w) for w in (0.0, 0.5) for s in (0.0, -0.4, 0.4, -0.8)), key=score)
    return replace(head, bias=[*bias[:-1], bias[-1] + shift], rejection_weight=weight)


def _open_set(familiar: Array, strange: Array, clean: bool) -> OpenSet:
    spread = familiar.std(0) + 1e-6
    weights, refused, margin = np.array([0.0, 0.0, 4.0]), _REFUSED_WITHOUT, 0.0
    if not clean:
        margin = weights[2] * _MARGIN_WITHOUT
    if len(strange) >= _MIN_OOD_EXAMPLES:
        scores = np.vstack([familiar, strange]) / spread
        fit = LogisticRegression(C=0.1, class_weight="balanced")
        weights = fit.fit(scores, np.arange(len(scores)) >= len(familiar)).coef_[0].clip(0.01)
        weights, refused, margin = 2 * weights / weights.sum(), _REFUSED_WITH_EXAMPLES, 0
    weights = weights / spread
    return OpenSet(weights.tolist(), -float(np.quantile(familiar @ weights, 1 - refused)) - margin)
