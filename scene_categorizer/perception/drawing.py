"""Pictures for people to look at."""

import cv2
import numpy as np

from scene_categorizer.base.types import NO_LANDMARK, Floats, Observation, Pixels


def to_jpeg(rgb: Pixels, quality: int = 70) -> bytes:
    """A thumbnail's bytes."""
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def captioned(picture: Pixels, observation: Observation) -> Pixels:
    """What the network saw, at twice the size, with the frame's own answer drawn on it."""
    drawn = np.asarray(cv2.resize(picture, None, fx=2, fy=2), np.uint8)
    text = (
        f"{observation.category} {observation.confidence:.2f}"
        if observation.usable
        else "not usable"
    )
    if observation.landmark != NO_LANDMARK:
        text += f", {observation.landmark} {observation.landmark_confidence:.2f}"
    drawn[:24] //= 3
    cv2.putText(
        drawn, text, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA
    )
    return drawn


def highlighted(picture: Pixels, weights: Floats) -> Pixels:
    """The picture at twice the size, dimmed except where a coarse grid of weights is high."""
    large = cv2.resize(picture, None, fx=2, fy=2)
    light = cv2.resize(weights.clip(0) / max(weights.max(), 1e-6), large.shape[1::-1])[..., None]
    return (
        np.asarray(large * (0.25 + 0.75 * light) + light * [50, 25, 0])
        .clip(0, 255)
        .astype(np.uint8)
    )
