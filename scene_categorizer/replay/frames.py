"""A recording's pictures at the network's size, decoded on all cores."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.parameters import Perception
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.types import MessageTime, Pixels, Plane
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.stream import Admitted, CameraStream
from scene_categorizer.sources.recording import Recording


class Ready(NamedTuple):
    """One frame, ready to be judged."""

    when: MessageTime
    picture: Pixels
    repeated: bool


class Frames:
    """Goes through a `CameraStream` as the node does. Unreadable frames are counted and skipped."""

    def __init__(
        self,
        recording: Recording,
        transform: ResizeTransform,
        settings: Perception,
        threads: int = 0,
    ) -> None:
        self.skipped = 0
        self._recording = recording
        self._stream = CameraStream(transform, settings, recording.note)
        self._threads = threads
        self._reason = ""

    def __iter__(self) -> Iterator[Ready]:
        count = 0
        for when, decoded in in_order(self._decode, self._admitted(), self._threads):
            if isinstance(decoded, FrameError):
                self._skip(decoded)
            else:
                count += 1
                yield Ready(when, *self._stream.finish(decoded))
        recording = self._recording
        if not count:
            cause = (
                self._reason or "; ".join(recording.damage) or "It has no whole frame or keyframe."
            )
            raise SceneError(f"No picture in {recording.path} can be read: {cause}")
        if self.skipped:
            recording.damage.append(
                f"{self.skipped} frame(s) were skipped, first for: {self._reason.rstrip('.')}"
            )

    def _skip(self, error: FrameError) -> None:
        self.skipped += 1
        self._reason = self._reason or str(error)

    def _admitted(self) -> Iterator[Admitted]:
        pictures = self._recording.pictures()
        first = list(islice(pictures, 1))  # Only now is the length known.
        doing = f"Reading {self._recording.path.name}"
        for when, frame in tracked(chain(first, pictures), doing, self._recording.length):
            try:
                if isinstance(frame, FrameError):
                    raise frame
                yield from self._stream.admit(when, frame)
            except FrameError as error:
                self._skip(error)
        yield from self._stream.drain()

    def _decode(self, admitted: Admitted) -> tuple[MessageTime, Plane | FrameError]:
        try:
            return admitted[0], self._stream.decode(admitted[1])
        except FrameError as error:
            return admitted[0], error
