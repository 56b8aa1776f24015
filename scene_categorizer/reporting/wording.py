"""Lengths of time and links, as the pages about many recordings write them."""

import os
from pathlib import Path
from urllib.parse import quote


def duration(seconds: float) -> str:
    """A length of time in the unit that suits it."""
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.1f} s"


def link(target: Path, folder: Path) -> str:
    """The address of a file for a page in `folder`. No name can make it anything but a path."""
    return f"./{quote(os.fsencode(os.path.relpath(target, folder)))}"
