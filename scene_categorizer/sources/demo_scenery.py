"""A drawn road through a town, a tunnel and the country. No real picture is used."""

from collections.abc import Sequence

import cv2
import numpy as np

from scene_categorizer.base.types import Pixels

WIDTH, HEIGHT = 640, 360
STRETCHES = (("urban", 0.0, 132.0), ("tunnel", 132.0, 240.0), ("rural", 240.0, 372.0))
"""Each category, from and to metres along the road."""
_FOCAL, _HORIZON, _EYE, _NEAR, _FAR = 420.0, 190, 1.4, 0.6, 190.0
_SLICE = 6.0
_HAZE = np.array([190.0, 202.0, 214.0])
Colour = Sequence[float]
Point = tuple[float, float, float]
"""Metres right of the camera, above the road, and along it."""


class _Canvas:
    def __init__(self, position: float) -> None:
        self.position = position
        sky = np.linspace([105, 150, 215], _HAZE + 25, _HORIZON)
        ground = np.linspace(_HAZE * 0.7, [84, 104, 52], HEIGHT - _HORIZON)
        self.pixels = np.vstack([sky, ground]).astype(np.uint8)[:, None].repeat(WIDTH, 1)

    def face(self, colour: Colour, *corners: Point) -> None:
        x, y, z = np.array(corners).T
        if z.max() > self.position + _NEAR:
            depth = (z - self.position).clip(_NEAR)
            points = np.column_stack(
                [WIDTH / 2 + _FOCAL * x / depth, _HORIZON + _FOCAL * (_EYE - y) / depth]
            )
            shade = np.add(colour, (_HAZE - colour) * depth.mean() / 700)
            cv2.fillConvexPoly(
                self.pixels, (16 * points).astype(np.int32), shade.tolist(), cv2.LINE_AA, 4
            )

    def floor(
        self, colour: Colour, left: float, right: float, y: float, near: float, far: float
    ) -> None:
        self.face(colour, (left, y, near), (right, y, near), (right, y, far), (left, y, far))

    def wall(
        self, colour: Colour, x: float, low: float, high: float, near: float, far: float
    ) -> None:
        self.face(colour, (x, low, near), (x, high, near), (x, high, far), (x, low, far))

    def front(
        self, colour: Colour, left: float, right: float, low: float, high: float, z: float
    ) -> None:
        self.face(colour, (left, low, z), (right, low, z), (right, high, z), (left, high, z))

    def ball(self, colour: Colour, x: float, y: float, z: float, radius: float) -> None:
        if (depth := z - self.position) > 2:
            centre = (
                int(WIDTH / 2 + _FOCAL * x / depth),
                int(_HORIZON + _FOCAL * (_EYE - y) / depth),
            )
            cv2.circle(self.pixels, centre, int(_FOCAL * radius / depth) + 1, list(colour), -1)


def render(position: float) -> Pixels:
    """The view from this many metres along the road."""
    canvas = _Canvas(position)
    for index in range(int((position + _FAR) / _SLICE), int(position / _SLICE) - 1, -1):
        near, random = index * _SLICE, np.random.default_rng(index)
        category = next((name for name, _, end in STRETCHES if near < end), "rural")
        _DRAW[category](canvas, near, near + _SLICE, random)
    random = np.random.default_rng(int(100 * position))
    grain = sum(
        cv2.resize(random.normal(0, 0.03, (HEIGHT // size, WIDTH // size)), (WIDTH, HEIGHT))
        for size in (2, 6, 40)
    )
    return np.asarray(
        (cv2.blur(canvas.pixels, (2, 2)) * (1 + np.asarray(grain)[..., None])).clip(0, 255),
        np.uint8,
    )


def _road(canvas: _Canvas, near: float, far: float, light: float) -> None:
    canvas.floor([light * 98, light * 97, light * 98], -5.4, 2.4, 0, near, far)
    for x, end in ((-1.6, near + 3), (2.0, far), (-5.1, far)):
        canvas.floor([light * 220] * 3, x, x + 0.12, 0, near, end)


def _car(canvas: _Canvas, x: float, z: float, paint: Colour) -> None:
    inner = x - np.sign(x) * 0.85
    canvas.floor((25, 25, 27), x - 0.95, x + 0.95, 0, z - 0.2, z + 4.2)
    canvas.wall(np.multiply(paint, 0.75).tolist(), inner, 0.25, 0.95, z, z + 4.1)
    canvas.wall((35, 42, 50), inner + np.sign(x) * 0.12, 0.95, 1.42, z + 0.4, z + 3)
    canvas.front(paint, x - 0.85, x + 0.85, 0.3, 0.97, z)
    canvas.face(
        (38, 46, 56),
        (x - 0.8, 0.97, z),
        (x + 0.8, 0.97, z),
        (x + 0.6, 1.45, z + 0.4),
        (x - 0.6, 1.45, z + 0.4),
    )
    for side in (-0.65, 0.65):
        canvas.front((15, 15, 15), x + side - 0.14, x + side + 0.14, 0, 0.32, z)
        canvas.front((170, 25, 20), x + side - 0.17, x + side + 0.17, 0.72, 0.88, z)
    canvas.front((225, 225, 215), x - 0.25, x + 0.25, 0.5, 0.62, z)


def _town(canvas: _Canvas, near: float, far: float, random: np.random.Generator) -> None:
    canvas.floor((145, 141, 135), -11, 8, 0, near, far)
    canvas.floor((96, 95, 96), -7.6, 4.6, 0, near, far)
    _road(canvas, near, far, 1)
    for x in (-10.5, 7.5):
        height = 3.2 * random.integers(4, 8)
        stone = random.uniform(95, 200) * np.array(
            [1, random.uniform(0.75, 0.97), random.uniform(0.62, 0.8)]
        )
        canvas.front((0.7 * stone).tolist(), x, 3 * x, 0, height, near)
        canvas.wall(stone.tolist(), x, 0, height, near, far)
        canvas.wall((32, 36, 42), x, 0.3, 2.7, near + 0.5, far - 0.5)
        canvas.wall(random.uniform(30, 190, 3).tolist(), x, 2.8, 3.5, near + 0.3, far - 0.3)
        for storey in np.arange(4.3, height - 2, 3.2).tolist():
            for z in (near + 0.6, near + 2.5, near + 4.4):
                canvas.wall([random.uniform(30, 85)] * 3, x, storey, storey + 1.8, z, z + 1.1)
    for x in (-6.6, 3.6):
        if random.random() < 0.75:
            _car(
                canvas, x, near + 0.5, (random.uniform(30, 210) + random.normal(0, 10, 3)).tolist()
            )


def _tunnel(canvas: _Canvas, near: float, far: float, random: np.random.Generator) -> None:
    if near == STRETCHES[1][1]:
        for left, right, low in ((-60, -6.2, 0), (3.2, 60, 0), (-6.2, 3.2, 4.6)):
            canvas.front((128, 124, 116), left, right, low, 9, near)
    light = random.uniform(0.9, 1.05)
    canvas.floor((88, 78, 60), -6.2, 3.2, 0, near, far)
    _road(canvas, near, far, 0.55)
    canvas.floor((34, 30, 24), -6.2, 3.2, 4.6, near, far)
    for x in (-6.2, 3.2):
        for low, high, tone in ((0, 0.9, 70), (0.9, 3.2, 150), (3.2, 4.6, 75)):
            canvas.wall(
                (light * tone * np.array([1, 0.88, 0.62])).tolist(), x, low, high, near, far
            )
        canvas.floor((255, 244, 205), 0.8 * x - 0.15, 0.8 * x + 0.15, 4.5, near + 1, near + 3)


def _country(canvas: _Canvas, near: float, far: float, random: np.random.Generator) -> None:
    canvas.floor(
        (random.uniform(0.92, 1.05) * np.array([104, 122, 60])).tolist(), -300, 300, 0, near, far
    )
    canvas.floor((128, 118, 92), -6, 3, 0, near, far)
    _road(canvas, near, far, 1.15)
    for side in (-1, 1):
        x, size = -1.5 + side * random.uniform(8, 20), random.uniform(2, 3.6)
        canvas.front((58, 47, 36), x - 0.2, x + 0.2, 0, 2 * size, near)
        for dx, dy, tone in random.normal(0, 0.45, (90, 3)).tolist():
            green = (1 + 0.5 * tone + 0.3 * dy) * np.array([52, 78, 36])
            canvas.ball(green.tolist(), x + size * dx, size * (1.9 + 1.2 * dy), near, 0.16 * size)
        for across, along, tone in random.random((40, 3)).tolist():
            tuft = ((0.6 + 0.7 * tone) * np.array([92, 110, 52])).tolist()
            canvas.ball(tuft, -1.5 + side * (4.8 + 6 * across), 0.05, near + _SLICE * along, 0.1)


_DRAW = {"urban": _town, "tunnel": _tunnel, "rural": _country}
