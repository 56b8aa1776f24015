"""The one way in which a picture is cropped, turned and shrunk, in training and on the vehicle."""

from dataclasses import dataclass

import cv2
import numpy as np

from scene_categorizer.base.types import Plane


@dataclass(frozen=True, slots=True)
class ResizeTransform:
    """The network's input size, and the part of the camera's picture that fills it."""

    width: int
    height: int
    rotation: int = 0
    """Degrees clockwise that set the picture upright."""
    crop: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    """The shares cut from the top, right, bottom and left of the upright picture."""

    def spare(self, width: int, height: int) -> float:
        """How many times finer than the network's input a picture of this size is."""
        if self.rotation % 180:
            width, height = height, width
        top, right, bottom, left = self.crop
        return min(
            width * (1 - left - right) / self.width, height * (1 - top - bottom) / self.height
        )

    def shrink(self, plane: Plane) -> Plane:
        """Sixteen samples for each output pixel, so the cost hardly depends on the input's size."""
        turns = self.rotation // 90 % 4
        top, right, bottom, left = self.crop[turns:] + self.crop[:turns]
        rows, columns = plane.shape[:2]
        plane = plane[
            int(rows * top) : rows - int(rows * bottom),
            int(columns * left) : columns - int(columns * right),
        ]
        width, height = (self.height, self.width) if turns % 2 else (self.width, self.height)
        plane = _native(plane, 3 * height)
        if plane.shape[:2] != (height, width):
            double = cv2.resize(plane, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
            plane = cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)
        return np.ascontiguousarray(np.rot90(plane, -turns) if turns else plane)


def _native(plane: Plane, rows: int) -> Plane:
    """Swapped bytes can't be interpolated, so swap them, but in no more than this many rows."""
    if plane.dtype.isnative:
        return plane
    if len(plane) > rows:
        plane = plane[((np.arange(rows) + 0.5) * len(plane) / rows).astype(int)]
    return plane.astype(np.uint16)
