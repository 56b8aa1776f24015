"""Whether a picture says anything."""

import cv2
import numpy as np

from scene_categorizer.base.types import Pixels

_GRID = (56, 32)
"""Coarse enough that a dark sensor's noise averages out."""
_EDGE = 20
_MIN_EDGE_SHARE = 0.015
_WHITE = 245
_MAX_WHITE_SHARE = 0.85


def is_usable(picture: Pixels) -> bool:
    """False when black, blinded or covered. Edges decide, not brightness, so night passes."""
    grey = cv2.resize(
        cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _GRID, interpolation=cv2.INTER_AREA
    )
    edges = np.count_nonzero(np.abs(cv2.Laplacian(grey, cv2.CV_16S)) > _EDGE)
    white = np.count_nonzero(grey > _WHITE)
    return bool(edges > _MIN_EDGE_SHARE * grey.size and white < _MAX_WHITE_SHARE * grey.size)
