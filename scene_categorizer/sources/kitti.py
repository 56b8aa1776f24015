"""KITTI's layout: a list of times beside each sensor's data, and positions in a folder `oxts`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.perception.messages import plausible_fix
from scene_categorizer.sources import dates
from scene_categorizer.sources.recording import Track
from scene_categorizer.sources.table import LIMIT_MB

_CAMERAS = ("image_02", "image_03", "image_00", "image_01", "image_2", "image_0")
"""The left colour camera comes first. The odometry sequences have one digit."""
_TIME_LISTS = ("timestamps.txt", "times.txt")
_INNER_FOLDER = re.compile(r"data|data_rect|image_\d")
"""The folders whose list of times lies one level up."""
_ACCURACY_FIELD = 23
"""An `oxts` line starts with latitude and longitude, and has their accuracy in metres here."""


def pictures_folder(path: Path) -> Path | None:
    """Where the pictures lie in the folder of a drive, or of one of its cameras."""
    cameras = [path / camera for camera in _CAMERAS]
    folders = [path / "data", *(camera / "data" for camera in cameras), *cameras]
    return next((folder for folder in folders if folder.is_dir() and time_list(folder)), None)


def time_list(folder: Path) -> Path | None:
    """The file with the times of the files in a folder."""
    folder = folder.resolve()
    places = (folder, folder.parent) if _INNER_FOLDER.fullmatch(folder.name) else (folder,)
    lists = (place / name for place in places for name in _TIME_LISTS)
    return next((path for path in lists if path.is_file()), None)


def position_files(folder: Path) -> list[Path]:
    """The `oxts` files of the drive whose pictures are in this folder."""
    folder = folder.resolve()
    if folder.name != "data":
        return []
    return sorted(folder.parent.parent.glob("oxts/data/[0-9]*.txt"))


def companions(folder: Path) -> list[Path]:
    """Every file that is read with the pictures in this folder."""
    positions = position_files(folder)
    lists = [time_list(folder), *(time_list(path.parent) for path in positions[:1])]
    return [*filter(None, lists), *positions]


def read_times(path: Path, parts: Sequence[Path]) -> list[float]:
    """The time of each of `parts`. Where some were deleted, the rest are found by their numbers."""
    lines = files.read_text(path, "list of times", LIMIT_MB).splitlines()
    times = [_time(path, line) for line in lines if line.strip() and not line.startswith("#")]
    if len(times) == len(parts):
        return times
    if all(part.stem.isdecimal() and int(part.stem) < len(times) for part in parts):
        return [times[int(part.stem)] for part in parts]
    raise SceneError(
        f"{path} has {len(times)} times for {len(parts)} files; mend it, or give --fps."
    )


def _time(path: Path, line: str) -> float:
    try:
        time = dates.parse_moment(line) or dates.in_seconds(float(line))
    except ValueError:
        time = math.nan
    if not math.isfinite(time):
        raise SceneError(
            f"{path} has {line[:40]!r} where a time should be; mend it, or give --fps."
        )
    return time


def read_oxts(positions: list[Path], pictures: Sequence[Path], times: Sequence[float]) -> Track:
    """A synchronised drive has a position for each picture; in any other they have their times."""
    if [path.stem for path in positions] != [path.stem for path in pictures]:
        listed = time_list(positions[0].parent)
        if listed is None:
            raise SceneError(f"{positions[0].parents[1]} has no timestamps.txt; copy it again.")
        times = read_times(listed, positions)
    return list(zip(times, map(_position, positions), strict=True))


def _position(path: Path) -> Fix | None:
    try:
        fields = list(map(float, files.read(path, "position", 1).split()))
        return plausible_fix(fields[0], fields[1], fields[_ACCURACY_FIELD] or None)
    except (ValueError, IndexError):
        raise SceneError(f"{path} is not a line of KITTI's oxts data; copy it again.") from None
