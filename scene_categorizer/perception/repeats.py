"""Telling a picture that a camera has sent before."""

import cv2
import numpy as np

from scene_categorizer.base.types import Pixels

_GRID = (28, 16)
"""Cells so large that a video codec's noise averages out."""
_KEPT = 16
"""The longest ring of buffers that is caught. Drivers commonly have four."""
_CHANGE = 0.035
"""A cell has changed if it differs by this share of the picture's standard deviation."""
_OVERLAY = 0.05
"""The share of the cells that may change in a repeated picture, as under a drawn clock."""


class RepeatDetector:
    """Compares each picture with the last ones that were new.

    Repeats are not kept. The small steps of a slow drive therefore add up until a picture is new
    again, whatever the frame rate, while a frozen or looping camera never gives a new one.
    """

    def __init__(self) -> None:
        self._kept = np.full((_KEPT, _GRID[0] * _GRID[1]), np.inf, np.float32)
        self._count = 0

    def is_repeat(self, picture: Pixels) -> bool:
        """Take the next RGB picture."""
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
        cells = cv2.resize(grey, _GRID, interpolation=cv2.INTER_AREA).ravel()
        changed = np.abs(self._kept - cells) > _CHANGE * cv2.meanStdDev(cells)[1].item()
        if changed.sum(axis=1, dtype=np.uint16).min() < _OVERLAY * cells.size:
            return True
        self._kept[self._count % _KEPT] = cells
        self._count += 1
        return False
