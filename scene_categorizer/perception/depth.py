"""Sixteen-bit samples to eight, by the bits that the camera really uses."""

import cv2
import numpy as np

from scene_categorizer.base.types import Pixels, Plane


class BitDepth:
    """The depth only ever rises, since stretching each frame would make night look like day."""

    def __init__(self, fixed_bits: int = 0) -> None:
        self._fixed = fixed_bits
        self._seen = 10

    def to_bytes(self, pixels: Plane) -> Pixels:
        """The picture with its full scale at 255."""
        if pixels.dtype == np.uint8:
            return pixels
        used = int(pixels.max()).bit_length()
        self._seen = max(self._seen, used + used % 2)
        scale = 255 / (2 ** (self._fixed or self._seen) - 1)
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=scale), np.uint8)
