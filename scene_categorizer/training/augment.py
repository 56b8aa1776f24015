"""Other views of a training picture, and what they mean for its labels."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from scene_categorizer.base.types import Pixels, Plane
from scene_categorizer.inference.metadata import CATEGORY, LANDMARK, Head
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.pictures import read_picture
from scene_categorizer.training import effects
from scene_categorizer.training.network import open_layer
from scene_categorizer.training.targets import Targets

Box = tuple[float, float, float, float]
"""Left, top, right and bottom as shares of the picture; a mirrored box has left above right."""
_SPOILT_SHARE = 0.12
_RESTYLED_SHARE = 0.85
_SPOILT_DOUBT = 0.25
"""The share of a spoilt view's category target that is spread evenly, so that it is never sure."""


class Effect(NamedTuple):
    """One change of appearance, and how often it is made."""

    apply: Callable[[Plane, Generator], Plane]
    chance: float
    keeps: tuple[str, ...] | None = None
    """The only heads besides the category whose labels stay true; None is all of them."""


Effects = Sequence[Effect]
_SPOILERS = tuple(
    Effect(spoil, chance, keeps=("light",))
    for spoil, chance in ((effects.covered, 0.45), (effects.muddy, 0.3), (effects.defocused, 0.25))
)
_STYLES = (
    Effect(effects.bonnet, 0.15),
    Effect(effects.fog, 0.06, keeps=(LANDMARK, "light", "surface")),
    Effect(effects.night, 0.08, keeps=(LANDMARK, "surface")),
    Effect(effects.exposure, 0.8),
    Effect(effects.saturation, 0.5),
    Effect(effects.glare, 0.08),
    Effect(effects.rain, 0.08, keeps=(LANDMARK, "light", "surface")),
    Effect(effects.monochrome, 0.12),
    Effect(effects.coarse, 0.2),
    Effect(effects.sharp, 0.25),
    Effect(effects.noise, 0.2),
    Effect(effects.jpeg, 0.15),
)


class Styled(NamedTuple):
    """A picture, and what was done to it."""

    picture: Pixels
    effects: Effects


def load(path: Path, transform: ResizeTransform) -> Pixels:
    """A picture with enough spare pixels to crop from."""
    return read_picture(
        path, ResizeTransform(transform.width * 12 // 7, transform.height * 27 // 16)
    )


def sample(examples: Sequence[Example], transform: ResizeTransform) -> torch.Tensor:
    """A few dozen plain pictures from all over a data set, to measure activations on."""
    spread = examples[:: 1 + len(examples) // 48]
    return torch.from_numpy(np.stack([read_picture(example.path, transform) for example in spread]))


def reframe(picture: Pixels, transform: ResizeTransform, random: Generator) -> tuple[Pixels, Box]:
    """Another field of view, aspect ratio and side of the road."""
    width, height = random.uniform(0.65, 1, 2) if random.random() < 0.75 else (1.0, 1.0)
    if (shape := random.random()) < 0.18:  # A panoramic camera.
        width, height = random.uniform(0.85, 1), random.uniform(0.48, 0.7)
    elif shape < 0.23:  # A phone held upright.
        width, height = random.uniform(0.35, 0.6), random.uniform(0.85, 1)
    left, top = (1 - width) * random.beta(2, 2), (1 - height) * random.beta(2, 2)
    crop = (top, 1 - left - width, 1 - top - height, left)
    small = ResizeTransform(transform.width, transform.height, crop=crop).shrink(picture)
    if random.random() < 0.5:
        return np.ascontiguousarray(small[:, ::-1]), (left + width, top, left, top + height)
    return small, (left, top, left + width, top + height)


def restyle(picture: Pixels, random: Generator) -> Styled:
    """Other light, weather and optics on the same scene, at times through a spoilt lens."""
    chosen = []
    if random.random() < _RESTYLED_SHARE:
        chosen = [effect for effect in _STYLES if random.random() < effect.chance]
    if random.random() < _SPOILT_SHARE:
        spoiler = _SPOILERS[random.choice(len(_SPOILERS), p=[s.chance for s in _SPOILERS])]
        chosen.insert(random.integers(len(chosen) + 1), spoiler)
    for effect in chosen:
        picture = effect.apply(picture, random)
    return Styled(picture, chosen)


def adjusted(targets: Targets, applied: Sequence[Effects], heads: Sequence[Head]) -> Targets:
    """The targets of restyled pictures. A label that an effect may have made wrong is blanked."""
    targets = dict(targets)
    for head in heads[1:]:
        true = [all(e.keeps is None or head.name in e.keeps for e in made) for made in applied]
        for layer in targets.keys() & {head.output, open_layer(head.output)}:
            targets[layer] = targets[layer] * torch.tensor(true)[:, None]
    spoilt = torch.tensor([any(effect in _SPOILERS for effect in made) for made in applied])
    category = targets[CATEGORY]
    targets[CATEGORY] = category.lerp(
        category.mean(1, keepdim=True), _SPOILT_DOUBT * spoilt[:, None]
    )
    return targets
