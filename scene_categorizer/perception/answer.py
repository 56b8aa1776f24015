"""From the graph's raw outputs to an answer. Plain floats beat arrays at this size."""

import math
from collections.abc import Sequence

import numpy as np

from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN, Observation
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.model import ModelMetadata


def softmax(logits: Sequence[float]) -> list[float]:
    """Probabilities from logits."""
    top = max(logits)
    odds = [math.exp(logit - top) for logit in logits]
    total = sum(odds)
    return [odd / total for odd in odds]


def answer(outputs: Outputs, metadata: ModelMetadata, model_id: str) -> Observation:
    """A usable picture's answer. Raises RuntimeError if the engine gave no numbers."""
    fitted = metadata.calibration
    category, landmark, cues = (values.tolist() for values in outputs[:3])
    if not math.isfinite(sum(category) + sum(landmark) + sum(cues)):
        raise RuntimeError("the engine's outputs are not finite")
    category = softmax(_affine(category, fitted.category_scale, fitted.category_bias))
    landmark = _affine(landmark, fitted.landmark_scale, fitted.landmark_bias)
    landmark[-1] += fitted.landmark_open_weight * cues[3]
    landmark = softmax(landmark)
    strange = sum(w * cue for w, cue in zip(fitted.unknown_weights, cues, strict=False))
    score = softmax([strange + fitted.unknown_bias, 0.0])[0]
    unknown = score >= fitted.unknown_threshold
    best, ahead = max(category), max(landmark)
    return Observation(
        category=UNKNOWN if unknown else metadata.categories[category.index(best)],
        confidence=score if unknown else best,
        class_names=tuple(metadata.categories),
        probabilities=category,
        landmark=NO_LANDMARK if unknown else metadata.landmarks[landmark.index(ahead)],
        landmark_confidence=0.0 if unknown else ahead,
        unknown=unknown,
        unknown_score=score,
        usable=True,
        descriptor=outputs.descriptor,
        model_id=model_id,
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


def _affine(values: Sequence[float], scale: float, bias: Sequence[float]) -> list[float]:
    return [scale * value + shift for value, shift in zip(values, bias, strict=True)]
