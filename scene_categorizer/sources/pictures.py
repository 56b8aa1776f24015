"""Picture files."""

import re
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


def numeric_order(path: Path) -> list[str | int]:
    """A sort key that puts `frame2` before `frame10`."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def is_picture(path: Path) -> bool:
    """Whether the name is a picture's. Hidden files are what file managers leave behind."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def find_pictures(path: Path) -> list[Path]:
    """A file itself, or every picture below a folder."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise SceneError(f"There is no picture or folder at {path}; check the path.")
    found = sorted(filter(is_picture, path.rglob("*")), key=numeric_order)
    if not found:
        raise SceneError(f"The folder {path} holds no pictures; add JPEG or PNG files to it.")
    return found


def picture_frame(path: Path) -> Frame:
    """A file as the frame that a camera might have sent."""
    return Frame(files.read(path, "picture", LIMIT_MB), compressed=True)


def read_picture(path: Path, transform: ResizeTransform) -> Pixels:
    """A file as RGB at the view's size."""
    try:
        return BitDepth().to_bytes(decode(picture_frame(path), transform))
    except FrameError as error:
        raise FrameError(f"{path}: {error}") from None
