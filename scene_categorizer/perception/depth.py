"""Sixteen-bit samples to eight, by the bits that the camera really uses."""

import cv2
import numpy as np

from scene_categorizer.base.types import Pixels, Plane

_SHORTEST_RUN, _LONGEST_RUN = 3, 30


class BitDepth:
    """The depth only ever rises, since stretching each frame would make night look like day.

    Corrupt frames use all sixteen bits, so a higher depth is kept only after a run of frames has
    needed it. The run must be half of the stream so far, within the limits above.
    """

    def __init__(self, fixed_bits: int = 0) -> None:
        self._fixed = fixed_bits
        self._kept = 10
        self._frames = 0
        self._run: list[int] = []

    def to_bytes(self, pixels: Plane) -> Pixels:
        """The picture with its full scale at 255."""
        if pixels.dtype == np.uint8:
            return pixels
        bits = self._fixed or self._bits_for(int(pixels.max()))
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1)), np.uint8)

    def _bits_for(self, brightest: int) -> int:
        needed = brightest.bit_length() + brightest.bit_length() % 2
        self._frames += 1
        self._run = [*self._run, needed] if needed > self._kept else []
        if len(self._run) >= min(max(self._frames / 2, _SHORTEST_RUN), _LONGEST_RUN):
            self._kept, self._run = min(self._run), []
        return max(self._kept, needed)
