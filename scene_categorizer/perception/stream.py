"""What depends on one camera's earlier frames."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.parameters import Perception
from scene_categorizer.base.types import MessageTime, Pixels, Plane
from scene_categorizer.perception.decode import decode, surplus_bytes
from scene_categorizer.perception.depth import BitDepth
from scene_categorizer.perception.frame import Frame, VideoFrame
from scene_categorizer.perception.repeats import RepeatDetector
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.video import VideoDecoder, is_packet

Admitted = tuple[MessageTime, Frame | VideoFrame]


class CameraStream:
    """Call `admit` for every message and `finish` in order; `decode` may run on any thread."""

    def __init__(
        self, transform: ResizeTransform, settings: Perception, warn: Callable[[str], None]
    ) -> None:
        crop = (settings.crop_top, settings.crop_right, settings.crop_bottom, settings.crop_left)
        self.transform = replace(transform, rotation=settings.rotation, crop=crop)
        self.is_video = False
        self._settings = settings
        self._warn = warn
        self._video = VideoDecoder()
        self._depth = BitDepth(settings.bit_depth)
        self._layout: tuple[object, ...] = ()
        self._clock = Clock()
        self._due = -math.inf
        self._repeats = RepeatDetector()

    def admit(self, when: MessageTime, frame: Frame | VideoFrame) -> list[Admitted]:
        """The frames worth judging: video is decoded first, and only then is the rate limited."""
        if isinstance(frame, Frame):
            self.is_video = is_packet(frame)
            if self.is_video:
                return self._limited(self._video.decode(when, bytes(frame.data), frame.encoding))
            frame = self._relabelled(frame)
        return self._limited([(when, frame)])

    def drain(self) -> list[Admitted]:
        """The frames that a video decoder still holds at the end of a recording."""
        return self._limited(self._video.drain())

    def decode(self, frame: Frame | VideoFrame) -> Plane:
        """The frame at the network's size. Raises FrameError."""
        return decode(frame, self.transform)

    def finish(self, decoded: Plane) -> tuple[Pixels, bool]:
        """The network's input, and whether the camera has sent that picture before."""
        picture = self._depth.to_bytes(decoded)
        return picture, self._repeats.is_repeat(picture)

    def _relabelled(self, frame: Frame) -> Frame:
        if self._settings.encoding:
            frame = replace(frame, encoding=self._settings.encoding)
        layout = (frame.encoding, frame.width, frame.height)
        if layout != self._layout:
            self._layout, self._depth = layout, BitDepth(self._settings.bit_depth)
            if surplus := surplus_bytes(frame):
                self._warn(
                    f"Pictures have {surplus} bytes more than step x height, so the step may be "
                    "wrong and the picture sheared; look at it, and fix the driver."
                )
        return frame

    def _limited(self, frames: Iterable[Admitted]) -> list[Admitted]:
        return [(when, frame) for when, frame in frames if self._is_due(when)]

    def _is_due(self, when: MessageTime) -> bool:
        if not self._settings.max_rate_hz:
            return True
        self._clock.advance(when)
        time, period = self._clock.time, 1 / self._settings.max_rate_hz
        if time < self._due - period / 20:
            return False
        self._due = period + (time if time > self._due + period else self._due)
        return True
