"""The measures, for pictures and for drives. None means that there was nothing to measure."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Metrics = dict[str, Any]


def indices(labels: Iterable[str], names: Sequence[str]) -> Array:
    """Each label's place in `names`, or -1."""
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(label, -1) for label in labels], int)


def share(flags: Array) -> float | None:
    """The share that is true."""
    return float(flags.mean()) if len(flags) else None


def confusion(truth: Array, answer: Array, classes: int) -> Array:
    """Counts with a row for each true class. The last column is for no answer (-1)."""
    cells = truth * (classes + 1) + np.where(answer < 0, classes, answer)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)


def f1_scores(counts: Array) -> list[float | None]:
    """F1 for each class that occurs among the labels."""
    labelled, answered = counts.sum(1), counts.sum(0)
    return [
        float(2 * counts[i, i] / (labelled[i] + answered[i])) if labelled[i] else None
        for i in range(len(counts))
    ]


def named_f1(names: Sequence[str], counts: Array) -> dict[str, float]:
    """`f1_scores` by name, for the first classes as far as they are named."""
    scores = zip(names, f1_scores(counts), strict=False)
    return {name: score for name, score in scores if score is not None}


def macro_f1(counts: Array) -> float | None:
    """The mean of `f1_scores`."""
    return share(np.array([score for score in f1_scores(counts) if score is not None]))


def calibration_bins(confidence: Array, right: Array) -> list[dict[str, float]]:
    """Mean confidence and accuracy in each of ten equal bins that holds an answer."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return [
        {
            "count": int(inside.sum()),
            "confidence": float(confidence[inside].mean()),
            "accuracy": float(right[inside].mean()),
        }
        for inside in (bins == index for index in np.unique(bins))
    ]


def calibration_error(confidence: Array, right: Array) -> float | None:
    """The expected calibration error over `calibration_bins`."""
    bins = calibration_bins(confidence, right)
    gap = sum(b["count"] * abs(b["confidence"] - b["accuracy"]) for b in bins)
    return gap / len(right) if bins else None


def auroc(score: Array, positive: Array) -> float | None:
    """The chance that a positive outscores a negative, with ties counting half."""
    negatives, positives = np.sort(score[~positive]), score[positive]
    if not (len(negatives) and len(positives)):
        return None
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(
        negatives, positives, "right"
    )
    return float(beaten.mean() / 2 / len(negatives))


def interval(measure: Callable[[Array], float | None], rows: Array) -> list[float] | None:
    """The 95% bootstrap interval of a measure that takes row numbers."""
    random = np.random.default_rng(0)
    draws = (measure(random.choice(rows, len(rows))) for _ in range(400 if len(rows) else 0))
    values = [value for value in draws if value is not None]
    return [float(edge) for edge in np.quantile(values, [0.025, 0.975])] if values else None


def runs(values: Array) -> list[tuple[int, int]]:
    """The start and the end (exclusive) of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(itertools.pairwise(edges)) if len(values) else []
