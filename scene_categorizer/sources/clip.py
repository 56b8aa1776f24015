"""What the cutters of bags, videos and folders of pictures share."""

from pathlib import Path
from typing import NamedTuple

TIMES = "times.txt"
"""A clip of pictures lists their times in this file."""


class Cut(NamedTuple):
    """One clip. The times are arrivals, as `Recording.pictures` gives them."""

    start: float
    end: float
    path: Path
    """Where to write it. A video adds an ending."""
