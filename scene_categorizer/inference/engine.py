"""What every back end offers."""

from typing import Protocol

from scene_categorizer.base.types import Floats, Pixels

Outputs = dict[str, Floats]
"""The graph's raw outputs for one picture, by tensor name."""


class Engine(Protocol):
    """Runs one model. Several threads may call it."""

    description: str

    def run(self, picture: Pixels) -> Outputs:
        """`picture` is contiguous RGB at the model's input size."""
