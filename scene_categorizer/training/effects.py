"""What light, weather, optics and a spoilt lens do to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from scene_categorizer.base.types import Plane


def _tone(picture: Plane, gamma: float, gain: Plane, lift: float) -> Plane:
    curve = np.linspace(0, 1, 256)[:, None] ** gamma * gain + lift
    return cv2.LUT(picture, (255 * curve).clip(0, 255).astype(np.uint8)[None])


def exposure(picture: Plane, random: Generator) -> Plane:
    """Another gain, gamma and white balance."""
    gain = np.exp(random.normal(0, 0.2) + random.normal(0, 0.06, 3))
    return _tone(picture, np.exp(random.normal(0, 0.25)), gain, random.normal(0, 0.03))


def night(picture: Plane, random: Generator) -> Plane:
    """Much darker, unless the picture is dark already."""
    if picture[::8, ::8].mean() < 70:
        return picture
    gain = random.uniform(0.3, 0.8) * np.exp(random.normal(0, 0.12, 3))
    return _tone(picture, random.uniform(1.2, 2.2), gain, 0.01)


def fog(picture: Plane, random: Generator) -> Plane:
    """An even veil of grey, which is dim by night."""
    haze = random.uniform(0.15, 0.55)
    veil = random.uniform(0.5, 0.9) * min(1, picture[::8, ::8].mean() / 100)
    return _tone(picture, 1, np.full(3, 1 - haze), haze * veil)


def _saturation(picture: Plane, amount: float) -> Plane:
    return cv2.transform(
        picture, amount * np.eye(3) + (1 - amount) * np.array([0.299, 0.587, 0.114])
    )


def saturation(picture: Plane, random: Generator) -> Plane:
    """Duller or richer colours."""
    return _saturation(picture, random.uniform(0.5, 1.5))


def monochrome(picture: Plane, _random: Generator) -> Plane:
    """A grey camera."""
    return _saturation(picture, 0)


def glare(picture: Plane, random: Generator) -> Plane:
    """A low sun or a lamp."""
    spots = np.zeros((6, 10, 3), np.uint8)
    spots[random.integers(4), random.integers(10)] = random.integers(120, 255)
    return cv2.add(picture, cv2.resize(spots, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC))


def _blended(picture: Plane, other: Plane, share: Plane) -> Plane:
    share = share.astype(np.float32)
    return cv2.blendLinear(other, picture, share, 1 - share)


def _smooth_noise(picture: Plane, random: Generator, cells: int, channels: int = 1) -> Plane:
    """Standard normal values that vary over about one in `cells` of the picture's height."""
    coarse = random.standard_normal((cells, 2 * cells, channels), np.float32)
    return cv2.resize(coarse, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def rain(picture: Plane, random: Generator) -> Plane:
    """Water on the glass: drops and films that bend and blur the scene behind them."""
    height, width = picture.shape[:2]
    wet = np.zeros((height, width), np.uint8)
    largest = random.uniform(2, 9)
    for x, y, size in random.random((random.integers(10, 120), 3)):
        cv2.circle(wet, (int(x * width), int(y * height)), int(1 + largest * size**2), 255, -1)
    if random.random() < 0.4:
        wet[_smooth_noise(picture, random, 3) > random.uniform(-1, 1)] = 255
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    places += random.uniform(1, 5) * _smooth_noise(picture, random, int(random.integers(12, 40)), 2)
    bent = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    bent = cv2.GaussianBlur(bent, (0, 0), random.uniform(0.5, 2.5))
    picture = _blended(picture, bent, cv2.blur(wet, (3, 3)) / 255)
    return fog(picture, random) if random.random() < 0.4 else picture


def _paint(picture: Plane, random: Generator) -> Plane:
    """A picture of something held against the lens: white, black or of any colour."""
    colour = (np.full(3, 255), np.zeros(3), random.uniform(20, 230) * random.uniform(0.6, 1.3, 3))
    shading = random.uniform(0, 15) * (random.random() < 0.5) * _smooth_noise(picture, random, 4)
    return np.asarray(colour[random.integers(3)] + shading[..., None]).clip(0, 255).astype(np.uint8)


def covered(picture: Plane, random: Generator) -> Plane:
    """A third to two thirds of the lens is behind something, from any side."""
    angle = np.pi / 2 * random.integers(4) + random.normal(0, 0.3) * (random.random() < 0.5)
    rows, columns = (np.linspace(-0.5, 0.5, side) for side in picture.shape[:2])
    depth = np.sin(angle) * rows[:, None] + np.cos(angle) * columns + random.uniform(-0.17, 0.17)
    return _blended(
        picture, _paint(picture, random), (0.5 + depth * 10 ** random.uniform(1, 3)).clip(0, 1)
    )


def muddy(picture: Plane, random: Generator) -> Plane:
    """Splashes of mud, snow or dirt over a quarter to two thirds of the lens."""
    field = _smooth_noise(picture, random, int(random.integers(3, 12))) + random.uniform(-0.5, 0.4)
    share = (0.5 + random.uniform(1, 8) * field).clip(0, random.uniform(0.85, 1))
    brown = random.uniform(30, 130) * np.array([1, 0.8, 0.55])
    dirt = np.full_like(picture, brown) if random.random() < 0.6 else _paint(picture, random)
    return _blended(picture, dirt, share)


def defocused(picture: Plane, random: Generator) -> Plane:
    """Far out of focus, or behind a misted glass."""
    return cv2.GaussianBlur(picture, (0, 0), random.uniform(1.5, 5))


def bonnet(picture: Plane, random: Generator) -> Plane:
    """The vehicle's own front, at the bottom of the picture."""
    height, width = picture.shape[:2]
    axes = int(width * random.uniform(0.5, 1.5)), int(height * random.uniform(0.06, 0.22))
    paint = (random.uniform(0, 130) * random.uniform(0.7, 1.3, 3)).tolist()
    return cv2.ellipse(picture.copy(), (width // 2, height), axes, 0, 0, 360, paint, -1)


def coarse(picture: Plane, random: Generator) -> Plane:
    """As soft as a small web photograph, so that softness says nothing about the class."""
    across, down = random.uniform(0.4, 0.8), random.uniform(0.6, 1)
    small = cv2.resize(picture, None, fx=across, fy=down, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(small, picture.shape[1::-1])


def sharp(picture: Plane, random: Generator) -> Plane:
    """As crisp as a large picture that was sampled rather than averaged."""
    amount = random.uniform(0.3, 1.2)
    return cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)


def noise(picture: Plane, random: Generator) -> Plane:
    """A sensor's grain."""
    grain = np.frombuffer(random.bytes(picture.size), np.uint8).reshape(picture.shape)
    amount = random.uniform(0.02, 0.1)
    return cv2.addWeighted(picture, 1, grain, amount, -127.5 * amount)


def jpeg(picture: Plane, random: Generator) -> Plane:
    """Compression artefacts."""
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 90))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR))
