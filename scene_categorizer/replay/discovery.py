"""Finding the recordings in a folder of drives."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from scene_categorizer.replay.archive import sub_folders
from scene_categorizer.replay.results import CLIPS, HITS, KINDS, SUMMARY, earlier_result
from scene_categorizer.sources import kitti
from scene_categorizer.sources.opening import is_bag_file, recording_name
from scene_categorizer.sources.pictures import in_numeric_order, is_picture

_VIDEO = re.compile(
    r"\.(mp4|m4v|mov|3gp|mkv|webm|avi|m?ts|m2ts|mpe?g|flv|wmv|asf|ogv|h?26[45]|hevc|mjpe?g|y4m)$",
    re.IGNORECASE,
)
_SIDE_FILE = re.compile(
    r"\.(csv|gpx|nmea|nma|gps|log|txt|km[lz]|fit|tcx|igc|srt|md|html|(geo)?json|ya?ml|npz|lrv|thm"
    r"|db3-(wal|shm))$",
    re.IGNORECASE,
)
"""Labels, tracks, notes, results and cameras' previews, which lie beside recordings."""
_PART = re.compile(r"(.*?)(?:_?\d{4}(?:-\d\d){5})?_(\d+)")
"""A split bag's file is STEM_N. ROS 1 puts the time at which each part began before the number."""
_PREVIEWS = 2
"""Up to this many pictures for each drive beside them are previews, and no recording."""


def recordings_among(paths: Sequence[Path], warn: Callable[[str], None]) -> list[Path]:
    """The recordings that these arguments name or hold, each once.

    A path that holds none is kept, so that opening it says what is wrong. Only what `FOLDER/*`
    brings along is dropped: side files, and the outputs of our commands.
    """
    found = []
    for path in paths:
        inside = _recordings_in(path, (), warn) if path.is_dir() else []
        found += inside or [path] * (not _is_beside_recordings(path))
    return list(dict.fromkeys(found or paths))


def _is_beside_recordings(path: Path) -> bool:
    if path.is_dir():
        marks = (path / HITS, path / SUMMARY)
        return bool(earlier_result(path)) or any(map(Path.is_file, marks))
    side = bool(_SIDE_FILE.search(path.name)) and path.name != "metadata.yaml"
    return path.is_file() and (side or is_picture(path))


def _recordings_in(folder: Path, above: Sequence[Path], warn: Callable[[str], None]) -> list[Path]:
    """The folder itself if it is one recording, and otherwise those inside it, at any depth."""
    files = _own_files(folder)
    bags = [path for path in files if is_bag_file(path)]
    if (bags and folder / "metadata.yaml" in files) or kitti.pictures_folder(folder):
        return [folder]
    others = [path for path in files if _VIDEO.search(path.name)]
    for inner in sub_folders(folder, above):
        if not (inner.name == CLIPS and folder / HITS in files):
            others += _recordings_in(inner, [*above, folder], warn)
    # Playing a compressed bag leaves unpacked copies beside the originals.
    bags = [path for path in bags if path.with_name(f"{path.name}.zstd") not in bags]
    pictures = sum(map(is_picture, files))
    if len(bags) == 1 and not others and not above:
        return [folder]
    if not bags and pictures > max(_PREVIEWS * len(others), 1 if above else 0):
        return [folder]
    found = ([folder] if _is_series(bags) else bags) + others
    if found != [folder]:
        for path in files if found else ():
            if not (path in found or is_bag_file(path) or _is_beside_recordings(path)):
                warn(f"{path} is passed over; name it by itself if it is a recording.")
    return found


def _own_files(folder: Path) -> list[Path]:
    """The files in a folder, without the results of a replay into it."""
    try:
        files = [p for p in folder.iterdir() if p.is_file() and not p.name.startswith(".")]
    except PermissionError:
        return []
    ours = KINDS if earlier_result(folder) else {}
    return in_numeric_order(path for path in files if path.name not in ours)


def _is_series(bags: Sequence[Path]) -> bool:
    """Whether these are several parts of one split bag."""
    parts = [match for bag in bags if (match := _PART.fullmatch(recording_name(bag)))]
    stems, numbers = ({part[group] for part in parts} for group in (1, 2))
    return len(stems) == 1 and 1 < len(numbers) == len(bags)
