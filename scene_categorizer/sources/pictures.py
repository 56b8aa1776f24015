"""Picture files."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.types import Pixels
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.depth import BitDepth
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.resize import ResizeTransform

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".ppm", ".pgm", ".tif", ".tiff"}
LIMIT_MB = 500
_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)*)")


def in_numeric_order(paths: Iterable[Path]) -> list[Path]:
    """One folder's entries, with `frame2` before `frame10`, and `7.15.jpg` before `7.5.jpg`.

    The digits after a point are a fraction, unless one name has a needless zero at their end:
    `take1.10` shows that `take1.9` is the ninth of a series.
    """
    split = {path: _NUMBER.split(path.name) for path in paths}
    counters = {
        place
        for parts in split.values()
        for place, part in enumerate(parts)
        if re.fullmatch(r"[0-9]+\.[0-9]+0", part)
    }

    def number(place: int, text: str) -> tuple[float, ...]:
        whole, *rest = text.split(".")
        if len(rest) == 1 and place not in counters:
            return int(whole), float(f"0.{rest[0]}")
        return int(whole), *map(int, rest)

    def key(path: Path) -> tuple[list[object], str]:
        parts = enumerate(split[path])
        return [number(place, part) if place % 2 else part for place, part in parts], path.name

    return sorted(split, key=key)


def is_picture(path: Path) -> bool:
    """Whether the name is a picture's. Hidden files are what file managers leave behind."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def find_pictures(path: Path) -> list[Path]:
    """A file itself, or every picture below a folder, including those in linked folders."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise SceneError(f"There is no picture or folder at {path}; check the path.")
    found = list(_pictures_below(path, path.resolve(), set()))
    if not found:
        raise SceneError(f"The folder {path} holds no pictures; add JPEG or PNG files to it.")
    return found


def _pictures_below(folder: Path, top: Path, visited: set[Path]) -> Iterator[Path]:
    """A link back to a folder above `top` is not followed, as it would bring in other classes."""
    real = folder.resolve()
    if real in visited or real in top.parents:
        return
    visited.add(real)
    with suppress(PermissionError):  # Such as a disk's lost+found.
        for path in in_numeric_order(folder.iterdir()):
            if path.is_dir():
                yield from _pictures_below(path, top, visited)
            elif is_picture(path):
                yield path


def picture_frame(path: Path) -> Frame:
    """A file as the frame that a camera might have sent."""
    return Frame(files.read(path, "picture", LIMIT_MB), compressed=True)


def read_picture(path: Path, transform: ResizeTransform) -> Pixels:
    """A file as RGB at the view's size."""
    try:
        return BitDepth().to_bytes(decode(picture_frame(path), transform))
    except FrameError as error:
        raise FrameError(f"{path}: {error}") from None
