"""The files that lie behind a data argument."""

from collections.abc import Sequence
from pathlib import Path

from scene_categorizer.sources.dataset import Example


def dataset_files(data: Path, examples: Sequence[Example]) -> list[Path]:
    """A data set's table and pictures."""
    return [data, data / "labels.csv", *(example.path for example in examples)]
