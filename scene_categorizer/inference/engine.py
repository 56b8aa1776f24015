"""What every back end offers."""

from typing import NamedTuple, Protocol

from scene_categorizer.base.types import Floats, Pixels


class Outputs(NamedTuple):
    """The graph's raw outputs for one picture, in the order of `model.OUTPUTS`."""

    category: Floats
    landmark: Floats
    cues: Floats
    descriptor: Floats


class Engine(Protocol):
    """Runs one model. Several threads may call it."""

    description: str

    def run(self, picture: Pixels) -> Outputs:
        """`picture` is contiguous RGB at the model's input size."""
