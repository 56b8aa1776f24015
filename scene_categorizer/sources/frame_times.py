"""The times of a video's or a folder's frames, where the user's rate outranks their own."""

import numpy as np

from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.sources.recording import Track
from scene_categorizer.sources.timeline import Timeline


class FrameTimes:
    """Give it each frame's own time, in order. The first frame always keeps its own."""

    def __init__(self, fps: float | None) -> None:
        self._fps = fps
        self._timeline = Timeline()
        self._own: list[float] = []
        self._played: list[float] = []

    def next(self, own: float) -> MessageTime:
        """When the next frame is played. Files have no stamps, so they are never late."""
        self._own.append(own)
        if self._fps:
            self._played.append(self._own[0] + len(self._played) / self._fps)
        else:
            self._played.append(self._timeline.picture(own))
        return self.last()

    def last(self) -> MessageTime:
        """When the latest frame was played."""
        return MessageTime(0, self._played[-1] if self._played else 0.0)

    def fixes(self, track: Track) -> list[tuple[MessageTime, Fix | None]]:
        """A track on the frames' own clock, moved so that each point stays with its frame."""
        if not self._own:
            return []
        times = np.array([time for time, _ in track])
        times += np.interp(times, self._own, np.subtract(self._played, self._own))
        return [
            (MessageTime(0, time), fix)
            for time, (_, fix) in zip(times.tolist(), track, strict=True)
        ]

    def notes(self) -> list[str]:
        """Sentences on where the frames' own times were not kept."""
        if self._fps:
            return [f"The frames are played at {self._fps:g} a second, as --fps says."]
        return self._timeline.notes()
