"""A folder of pictures as a recording."""

from collections.abc import Iterator
from pathlib import Path

from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.types import MessageTime
from scene_categorizer.sources.pictures import picture_frame
from scene_categorizer.sources.recording import Picture, Recording


class Folder(Recording):
    """The pictures in the order of their names, at a steady rate."""

    def __init__(self, path: Path, parts: list[Path], fps: float) -> None:
        super().__init__(path)
        self._parts, self._fps = parts, fps
        self.length = len(parts)
        self.note(f"The pictures are taken to be {fps:g} a second (--fps sets that).")

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        for index, part in enumerate(self._parts):
            when = MessageTime(0, index / self._fps)
            try:
                yield Picture(when, picture_frame(part))
            except (SceneError, OSError) as error:
                yield Picture(when, FrameError(str(error)))
