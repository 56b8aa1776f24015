"""What real cameras do to a scene."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from scene_categorizer.base.types import Pixels, Plane
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.pictures import read_picture

Box = tuple[float, float, float, float]
"""Left, top, right and bottom as shares of the picture; a mirrored box has left above right."""


def load(path: Path, transform: ResizeTransform) -> Pixels:
    """A picture with enough spare pixels to crop from."""
    return read_picture(
        path, ResizeTransform(transform.width * 12 // 7, transform.height * 27 // 16)
    )


def reframe(picture: Pixels, transform: ResizeTransform, random: Generator) -> tuple[Pixels, Box]:
    """Another field of view, aspect ratio and side of the road."""
    width, height = random.uniform(0.65, 1, 2) if random.random() < 0.75 else (1.0, 1.0)
    if random.random() < 0.2:
        width, height = random.uniform(0.85, 1), random.uniform(0.48, 0.7)
    left, top = (1 - width) * random.random(), (1 - height) * random.beta(2, 2)
    crop = (top, 1 - left - width, 1 - top - height, left)
    small = ResizeTransform(transform.width, transform.height, crop=crop).shrink(picture)
    if random.random() < 0.5:
        return np.ascontiguousarray(small[:, ::-1]), (left + width, top, left, top + height)
    return small, (left, top, left + width, top + height)


def restyle(picture: Pixels, random: Generator) -> Pixels:
    """Other light, weather and optics on the same scene."""
    styled: Plane = picture
    if random.random() < 0.85:
        for chance, change in _CHANGES:
            if random.random() < chance:
                styled = change(styled, random)
    return styled


def _tone(picture: Plane, gamma: float, gain: Plane, lift: float) -> Plane:
    curve = np.linspace(0, 1, 256)[:, None] ** gamma * gain + lift
    return cv2.LUT(picture, (255 * curve).clip(0, 255).astype(np.uint8)[None])


def _exposure(picture: Plane, random: Generator) -> Plane:
    gain = np.exp(random.normal(0, 0.2) + random.normal(0, 0.06, 3))
    return _tone(picture, np.exp(random.normal(0, 0.25)), gain, random.normal(0, 0.03))


def _night(picture: Plane, random: Generator) -> Plane:
    if picture[::8, ::8].mean() < 70:
        return picture
    gain = random.uniform(0.3, 0.8) * np.exp(random.normal(0, 0.12, 3))
    return _tone(picture, random.uniform(1.2, 2.2), gain, 0.01)


def _fog(picture: Plane, random: Generator) -> Plane:
    haze = random.uniform(0.15, 0.55)
    return _tone(picture, 1, np.full(3, 1 - haze), haze * random.uniform(0.5, 0.9))


def _saturation(picture: Plane, amount: float) -> Plane:
    return cv2.transform(
        picture, amount * np.eye(3) + (1 - amount) * np.array([0.299, 0.587, 0.114])
    )


def _glare(picture: Plane, random: Generator) -> Plane:
    spots = np.zeros((6, 10, 3), np.uint8)
    spots[random.integers(4), random.integers(10)] = random.integers(120, 255)
    return cv2.add(picture, cv2.resize(spots, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC))


def _rain(picture: Plane, random: Generator) -> Plane:
    drops = np.zeros(picture.shape[:2], np.uint8)
    for x, y, radius in random.random((random.integers(5, 30), 3)):
        centre = int(x * picture.shape[1]), int(y * picture.shape[0])
        cv2.circle(drops, centre, int(2 + 6 * radius), 255, -1)
    return cv2.copyTo(cv2.blur(picture, (9, 9)), drops, picture.copy())


def _bonnet(picture: Plane, random: Generator) -> Plane:
    height, width = picture.shape[:2]
    axes = int(width * random.uniform(0.5, 1.5)), int(height * random.uniform(0.06, 0.22))
    paint = (random.uniform(0, 130) * random.uniform(0.7, 1.3, 3)).tolist()
    return cv2.ellipse(picture.copy(), (width // 2, height), axes, 0, 0, 360, paint, -1)


def _coarse(picture: Plane, random: Generator) -> Plane:
    """As soft as a small web photograph, so that softness says nothing about the class."""
    across, down = random.uniform(0.4, 0.8), random.uniform(0.6, 1)
    small = cv2.resize(picture, None, fx=across, fy=down, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(small, picture.shape[1::-1])


def _sharp(picture: Plane, random: Generator) -> Plane:
    """As crisp as a large picture that was sampled rather than averaged."""
    amount = random.uniform(0.3, 1.2)
    return cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)


def _noise(picture: Plane, random: Generator) -> Plane:
    grain = np.frombuffer(random.bytes(picture.size), np.uint8).reshape(picture.shape)
    amount = random.uniform(0.02, 0.1)
    return cv2.addWeighted(picture, 1, grain, amount, -127.5 * amount)


def _jpeg(picture: Plane, random: Generator) -> Plane:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 90))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR))


_CHANGES: tuple[tuple[float, Callable[[Plane, Generator], Plane]], ...] = (
    (0.15, _bonnet),
    (0.07, _fog),
    (0.12, _night),
    (0.8, _exposure),
    (0.5, lambda picture, random: _saturation(picture, random.uniform(0.5, 1.5))),
    (0.08, _glare),
    (0.06, _rain),
    (0.15, lambda picture, _: _saturation(picture, 0)),
    (0.2, _coarse),
    (0.25, _sharp),
    (0.2, _noise),
    (0.15, _jpeg),
)
