"""From the graph's raw outputs to an answer. Plain floats beat arrays at this size."""

import math
from collections.abc import Sequence

import numpy as np

from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN, Condition, Observation
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.metadata import (
    CATEGORY,
    DESCRIPTOR,
    LANDMARK,
    OOD_SCORES,
    Head,
    ModelMetadata,
    OodScores,
)


def softmax(logits: Sequence[float]) -> list[float]:
    """Probabilities from logits."""
    top = max(logits)
    odds = [math.exp(logit - top) for logit in logits]
    total = sum(odds)
    return [odd / total for odd in odds]


def answer(outputs: Outputs, metadata: ModelMetadata, model_id: str) -> Observation:
    """A usable picture's answer. Raises RuntimeError if the engine gave no numbers."""
    scores = OodScores(*_finite(outputs[OOD_SCORES].tolist()))
    probabilities = {
        head.name: _calibrated(head, _finite(outputs[head.output].tolist()), scores)
        for head in metadata.heads
    }
    best = {head.name: _best(head, probabilities[head.name]) for head in metadata.heads}
    category, landmark = best.pop(CATEGORY), best.pop(LANDMARK)
    open_set = metadata.open_set
    weighted = sum(w * score for w, score in zip(open_set.weights, scores, strict=False))
    unknown_score = softmax([weighted + open_set.bias, 0.0])[0]
    if unknown := unknown_score >= open_set.threshold:
        category, landmark = Condition(UNKNOWN, unknown_score), Condition(NO_LANDMARK, 0.0)
    return Observation(
        category=category.value,
        confidence=category.confidence,
        class_names=tuple(metadata.categories),
        probabilities=probabilities[CATEGORY],
        landmark=landmark.value,
        landmark_confidence=landmark.confidence,
        unknown=unknown,
        unknown_score=unknown_score,
        usable=True,
        descriptor=outputs[DESCRIPTOR],
        model_id=model_id,
        conditions=best,
        landmark_names=tuple(metadata.landmarks),
        landmark_probabilities=probabilities[LANDMARK],
        condition_values=metadata.condition_values,
    )


def no_answer(metadata: ModelMetadata, descriptor_size: int, model_id: str) -> Observation:
    """An unusable picture's answer: no evidence for anything."""
    count = len(metadata.categories)
    return Observation(
        category="",
        confidence=0.0,
        class_names=tuple(metadata.categories),
        probabilities=[1 / count] * count,
        landmark=NO_LANDMARK,
        landmark_confidence=0.0,
        unknown=False,
        unknown_score=0.0,
        usable=False,
        descriptor=np.zeros(descriptor_size, np.float32),
        model_id=model_id,
    )


def _finite(values: list[float]) -> list[float]:
    if not math.isfinite(sum(values)):
        raise RuntimeError("the engine's outputs are not finite")
    return values


def _calibrated(head: Head, logits: Sequence[float], scores: OodScores) -> list[float]:
    shifted = [head.scale * logit + bias for logit, bias in zip(logits, head.bias, strict=True)]
    shifted[-1] += head.rejection_weight * scores.landmark_rejected
    return softmax(shifted)


def _best(head: Head, probabilities: list[float]) -> Condition:
    highest = max(probabilities)
    return Condition(head.classes[probabilities.index(highest)], highest)
