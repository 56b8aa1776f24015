"""The folder `clips`, in which a new search replaces the clips of the one before."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from scene_categorizer.base import files, kinds
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.replay.hits import Hit
from scene_categorizer.replay.results import CLIPS

_NAME_LENGTH = 50
"""Of the recording's name, in a clip's. Even four bytes for each letter fit in a file's name."""
_CLIP_NAME = re.compile(r"\d{3,}_[\w-]+_\d+s")


def clip_name(number: int, hit: Hit) -> str:
    """The hit's number in the list, its recording and its start, safe to type in a shell."""
    recording = re.sub(r"[^\w-]+", "_", hit.replayed.name)[-_NAME_LENGTH:]
    return f"{number:03d}_{recording}_{hit.start:.0f}s"


class ClipFolder:
    """Of what lies there, only files with a clip's name and a clip's mark are ever removed."""

    def __init__(self, out: Path) -> None:
        self._folder = out / CLIPS
        present = sorted(self._folder.iterdir()) if self._folder.is_dir() else []
        self.earlier = [clip for clip in present if _CLIP_NAME.fullmatch(clip.stem)]

    def check(self, names: Iterable[str], outputs: Outputs) -> None:
        """Raises SceneError if a clip of one of these names would destroy or join something."""
        wanted = set(names)
        outputs.claim(self._folder / "any clip", None)  # The folder must be writable.
        for file in _files(clip for clip in self.earlier if clip.stem in wanted):
            outputs.claim(file, kinds.CLIP)

    def commit(self, drafts: Sequence[Path], outputs: Outputs, keep_earlier: bool) -> None:
        """Move these finished clips in, in place of the earlier ones or beside them."""
        moves = [
            (file, outputs.claim(self._folder / file.relative_to(clip.parent), kinds.CLIP).path)
            for clip in drafts
            for file in _files([clip])
        ]
        for draft, _ in moves:
            files.flush(draft)
        replaced = {clip.name for clip in drafts}
        for clip in self.earlier:
            if clip.name in replaced or not keep_earlier:
                _remove(clip, outputs)
        for draft, path in moves:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)


def _remove(clip: Path, outputs: Outputs) -> None:
    inside = _files([clip])
    if clip.is_symlink() or any(map(outputs.is_input, inside)):
        return
    # A picture is recognised by the list beside it, so all are looked at before any is removed.
    for file in [file for file in inside if file.is_file() and kinds.CLIP.recognises(file)]:
        file.unlink()
    with suppress(OSError):  # It is a video, or the user has put something into it.
        clip.rmdir()


def _files(clips: Iterable[Path]) -> list[Path]:
    return [file for clip in clips for file in (clip.iterdir() if clip.is_dir() else [clip])]
