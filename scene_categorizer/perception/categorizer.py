"""One picture in, one answer out."""

from pathlib import Path

import cv2
import numpy as np

from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.types import Observation, Pixels
from scene_categorizer.inference.backend import Backend, Building
from scene_categorizer.inference.choice import chosen_model
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.answer import answer, no_answer
from scene_categorizer.perception.frame import check_size
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.usable import is_usable


class Categorizer:
    """Judges pictures one by one. It keeps no state between them, so threads may share it."""

    def __init__(
        self,
        model: str | Path | ModelFile | None = None,
        backend: str = "auto",
        threads: int = 1,
        *,
        building: Building = "now",
    ) -> None:
        """`model` is fast, accurate or a path; `backend` is auto, tensorrt or onnxruntime.

        `building` says when a missing TensorRT engine is built.
        """
        if threads < 1:
            raise SceneError(f"threads is {threads}; use 1 or more.")
        self.model = model if isinstance(model, ModelFile) else chosen_model(model, backend)
        self.backend = Backend(self.model, backend, threads, building)
        self.metadata = self.backend.cpu.metadata
        self.transform = ResizeTransform(self.metadata.width, self.metadata.height)

    def __call__(self, rgb: Pixels) -> Observation:
        """The answer for a uint8 array of height x width x 3, of any size."""
        rgb = np.asarray(rgb)
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
            raise FrameError(
                f"The picture is {rgb.dtype} of shape {rgb.shape}; "
                "give RGB as uint8 of height x width x 3."
            )
        check_size(rgb.shape[1], rgb.shape[0])
        if rgb.strides[2] < 0:  # `bgr[..., ::-1]`, which OpenCV would copy whole.
            small = np.asarray(
                cv2.cvtColor(self.transform.shrink(rgb[..., ::-1]), cv2.COLOR_BGR2RGB), np.uint8
            )
        else:
            small = self.transform.shrink(rgb)
        if not is_usable(small):
            return no_answer(self.metadata, self.backend.cpu.descriptor_size, self.model.id)
        return answer(self.backend.engine.run(small), self.metadata, self.model.id)
