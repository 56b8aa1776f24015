"""The models that `label` can ask."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from scene_categorizer.base.errors import SceneError, need
from scene_categorizer.base.names import class_name
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.types import UNKNOWN, Pixels
from scene_categorizer.perception.answer import softmax
from scene_categorizer.perception.categorizer import Categorizer
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.reporting.metrics import Array


class Labeler(Protocol):
    """Gives each picture a probability for each name, or zeros if it can't tell."""

    names: list[str]
    transform: ResizeTransform

    def __call__(self, pictures: Sequence[Pixels]) -> Array:
        """Pictures x names."""


class ModelLabeler:
    """One of our models."""

    def __init__(self, categorizer: Categorizer) -> None:
        self._categorizer = categorizer
        self.names, self.transform = (
            [*categorizer.metadata.categories, UNKNOWN],
            categorizer.transform,
        )

    def __call__(self, pictures: Sequence[Pixels]) -> Array:
        """See `Labeler`."""
        rows = [
            [0.0] * len(s.probabilities) + [s.unknown_score]
            if s.unknown
            else [p * s.usable for p in (*s.probabilities, 0)]
            for s in in_order(self._categorizer, pictures)
        ]
        return np.array(rows)


class ZeroShotLabeler:
    """SigLIP 2, zero-shot. A class is `name`, or `name=a description`."""

    def __init__(self, classes: Sequence[str]) -> None:
        pairs = [text.partition("=") for text in classes if text.strip()]
        self.names = [class_name(name) for name, _, _ in pairs]
        if len(set(self.names)) < max(2, len(self.names)):
            raise SceneError("--classes needs two or more different names, separated by commas.")
        need("torch", "train")
        from scene_categorizer.training import teacher

        words = [(said or name.replace("_", " ")).strip() for name, _, said in pairs]
        self._phrases = teacher.phrase_features([f"this is a photo of {text}." for text in words])
        self._teacher, self.transform = teacher.Teacher(), teacher.TRANSFORM

    def __call__(self, pictures: Sequence[Pixels]) -> Array:
        """See `Labeler`."""
        whole = self._teacher(pictures)[:, 0].astype(np.float32)
        cosines = whole @ self._phrases.T / np.linalg.norm(whole, axis=1, keepdims=True)
        return np.array([softmax(row) for row in (100 * cosines).tolist()])
