"""Honest probabilities and a threshold for the unknown, from held-out pictures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from scene_categorizer.inference.model import Calibration
from scene_categorizer.reporting.metrics import Array, confusion, macro_f1
from scene_categorizer.sources.dataset import Example
from scene_categorizer.training.plan import Plan
from scene_categorizer.training.targets import Labels

_REFUSED_WITH_EXAMPLES = 0.01
_REFUSED_WITHOUT = 0.03
"""The share of familiar pictures given up as unknown. Distance alone is the blunter cue."""
_MARGIN_WITHOUT = 1.5
"""Standard deviations added to that distance: a few dozen pictures understate a class's spread."""
_MIN_STRANGERS = 20


class HeldOut(NamedTuple):
    """The graph's outputs and the labels. Category N is `unknown`; -1 is not labelled."""

    category: Tensor
    landmark: Tensor
    cues: Tensor
    true_category: Array
    true_landmark: Array
    examples: list[Example]

    @classmethod
    def of(
        cls, scores: Sequence[tuple[Tensor, ...]], examples: list[Example], plan: Plan
    ) -> "HeldOut":
        """From `Network.score` on these examples, batch by batch."""
        category, landmark, cues = (torch.cat(column) for column in zip(*scores, strict=True))
        truth = Labels.of(examples).numbered(plan.categories, plan.landmarks)
        return cls(category, landmark, cues, *truth, examples)


def prototypes(directions: Tensor, most: int) -> Tensor:
    """Up to `most` unit columns that cover these rows."""
    if len(directions) > most:
        centres = KMeans(most, n_init=1, random_state=0).fit(directions.numpy()).cluster_centers_
        directions = functional.normalize(torch.from_numpy(centres), dim=1)
    return directions.T.contiguous()


def calibrate(held: HeldOut) -> Calibration:
    """Fit every number in the model's metadata."""
    strange = held.true_category == held.category.shape[1]
    familiar = (held.true_category >= 0) & ~strange
    scale, bias = _scale_and_bias(held.category[familiar], held.true_category[familiar])
    shown = (held.true_landmark >= 0) & ~strange
    landmark = _landmark(held.landmark[shown], held.cues[shown, 3], held.true_landmark[shown])
    cues = held.cues[:, :3].numpy().astype(float)
    return Calibration(scale, bias, *landmark, *_unknown(cues[familiar], cues[strange]))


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


def _landmark(logits: Tensor, rejected: Tensor, truth: Array) -> tuple[float, list[float], float]:
    """Then `none` is shifted, and given the open head's say, for the best mean F1."""
    scale, bias = _scale_and_bias(logits, truth)
    fitted = scale * logits.numpy() + bias

    def score(choice: tuple[float, float]) -> float:
        moved = fitted.copy()
        moved[:, -1] += choice[0] + choice[1] * rejected.numpy()
        return macro_f1(confusion(truth, moved.argmax(1), len(bias))) or 0.0

    shift, weight = max(((s, w) for w in (0.0, 0.5) for s in (0.0, -0.4, 0.4, -0.8)), key=score)
    return scale, [*bias[:-1], bias[-1] + shift], weight


def _unknown(familiar: Array, strange: Array) -> tuple[list[float], float]:
    spread = familiar.std(0) + 1e-6
    weights, refused, margin = np.array([0.0, 0.0, 4.0]), _REFUSED_WITHOUT, 4 * _MARGIN_WITHOUT
    if len(strange) >= _MIN_STRANGERS:
        cues = np.vstack([familiar, strange]) / spread
        fit = LogisticRegression(C=0.1, class_weight="balanced")
        weights = fit.fit(cues, np.arange(len(cues)) >= len(familiar)).coef_[0].clip(0.01)
        weights, refused, margin = 2 * weights / weights.sum(), _REFUSED_WITH_EXAMPLES, 0
    weights = weights / spread
    return weights.tolist(), -float(np.quantile(familiar @ weights, 1 - refused)) - margin
