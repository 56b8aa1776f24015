"""Clips from a folder of pictures, which are such folders too."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from scene_categorizer.base.kinds import CLIP_MARK
from scene_categorizer.perception.frame import Frame
from scene_categorizer.sources.clip import TIMES, Cut
from scene_categorizer.sources.recording import Recording


def cut_pictures(folder: Recording, cuts: Sequence[Cut]) -> None:
    """Copy each clip's pictures under their numbers in it, with a list of their times."""
    times: dict[Path, list[str]] = {}
    last = max(cut.end for cut in cuts)
    for (_, arrival), frame in folder.pictures():
        if arrival > last:
            break
        wanted = [cut.path for cut in cuts if cut.start <= arrival <= cut.end]
        if wanted and isinstance(frame, Frame) and (ending := _ending(bytes(frame.data))):
            for path in wanted:
                listed = times.setdefault(path, [])
                path.mkdir(exist_ok=True)
                (path / f"{len(listed):06d}.{ending}").write_bytes(frame.data)
                listed.append(f"{arrival:.6f}\n")
    for path, listed in times.items():
        (path / TIMES).write_text(f"# {CLIP_MARK}\n{''.join(listed)}")


def _ending(content: bytes) -> str:
    """That of the picture's format, or nothing for a file that the replay skipped as damaged."""
    try:
        with Image.open(io.BytesIO(content)) as picture:
            return re.sub("jpeg|mpo", "jpg", str(picture.format).lower())
    except (OSError, Image.DecompressionBombError):
        return ""
