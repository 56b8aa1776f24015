"""A folder of pictures as a recording."""

from collections.abc import Iterator
from pathlib import Path

from scene_categorizer.base.defaults import FOLDER_FPS
from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.sources import kitti
from scene_categorizer.sources.frame_times import FrameTimes
from scene_categorizer.sources.name_times import times_in_names
from scene_categorizer.sources.pictures import picture_frame
from scene_categorizer.sources.recording import Picture, Recording, Track


class Folder(Recording):
    """The pictures at the times in a list beside them or in their names, else at a steady rate."""

    def __init__(self, path: Path, parts: list[Path], fps: float | None) -> None:
        super().__init__(path)
        self._parts, self._fps = parts, fps
        self.length = len(parts)

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        timed, how = self._timed()
        if not self._fps:
            self.note(f"The pictures {how} (--fps sets a steady rate).")
        times = FrameTimes(self._fps)
        for time, part in timed:
            when = times.next(time)
            try:
                yield Picture(when, picture_frame(part))
            except (SceneError, OSError) as error:
                yield Picture(when, FrameError(str(error)))
        self.fixes = times.fixes(self._track([time for time, _ in timed]))
        self.notes += times.notes()

    def _timed(self) -> tuple[list[tuple[float, Path]], str]:
        """The pictures in order with their own times, and where those come from."""
        parts = self._parts
        named = times_in_names([part.stem for part in parts])
        if listed := kitti.time_list(parts[0].parent):
            try:
                times = kitti.read_times(listed, parts)
                return list(zip(times, parts, strict=True)), f"have their times from {listed.name}"
            except SceneError:
                if not (self._fps or named):
                    raise
        if named:
            return sorted(zip(named, parts, strict=True)), "have their times from their names"
        steady = [(index / FOLDER_FPS, part) for index, part in enumerate(parts)]
        return steady, f"are taken to be {FOLDER_FPS:g} a second"

    def _track(self, times: list[float]) -> Track:
        positions = kitti.position_files(self._parts[0].parent)
        if not positions:
            return []
        try:
            track = kitti.read_oxts(positions, self._parts, times)
        except SceneError as error:
            self.note(f"The positions in oxts are not used. {error}")
            return []
        self.note("GPS: the folder oxts.")
        return track
