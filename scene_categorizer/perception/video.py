"""H.264, H.265, VP9 and AV1 packets to frames."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from scene_categorizer.base.clock import Clock
from scene_categorizer.base.errors import FrameError, first_line
from scene_categorizer.base.types import MessageTime
from scene_categorizer.perception.decode import ENCODINGS
from scene_categorizer.perception.frame import MAX_MEGAPIXELS, Frame, VideoFrame

if TYPE_CHECKING:
    import av

_START = b"\0\0\1"
_BT709, _FULL_RANGE = 1, 2  # FFmpeg's AVCOL_SPC_BT709 and AVCOL_RANGE_JPEG.
_MAX_DELAY = 64
_LABELLED = {"vp9": "vp9", "av1": "libdav1d"}
"""The decoders of the codecs that have no start code, and so are told by the message's format."""
DECODER_OPTIONS = {"max_pixels": str(MAX_MEGAPIXELS * 10**6)}


def is_packet(frame: Frame) -> bool:
    """Whether the frame is a video packet. Raw pixels may start with Annex B's start code too."""
    if frame.compressed and _codec_labelled(frame.encoding):
        return True
    starts = bytes(frame.data[:4]).startswith((_START, b"\0" + _START))
    return (
        starts
        and (frame.compressed or frame.encoding.lower() not in ENCODINGS)
        and not frame.is_depth
    )


def planes(frame: "av.VideoFrame") -> VideoFrame:
    """A decoded frame's planes, without a copy where they are 8-bit YUV already."""
    rotation = round(-frame.rotation / 90) * 90
    full_range = frame.color_range == _FULL_RANGE or frame.format.name.startswith("yuvj")
    if not re.fullmatch(r"yuvj?4\d\dp", frame.format.name):
        frame = frame.reformat(format="yuv420p", dst_color_range="MPEG")
        full_range = False
    y, u, v = (
        np.ndarray((p.height, p.width), np.uint8, memoryview(p), strides=(p.line_size, 1))
        for p in frame.planes
    )
    return VideoFrame(y, u, v, frame.colorspace == _BT709, full_range, rotation)


def _codec_labelled(label: str) -> str | None:
    """The label is the codec's name, or an encoder's such as libvpx-vp9."""
    return next((decoder for name, decoder in _LABELLED.items() if name in label.lower()), None)


def _codec_named_by(packet: bytes) -> str | None:
    """The codec whose parameter sets lead this packet, as they do a keyframe."""
    for header in re.findall(_START + rb"(..)", packet[:4096], re.DOTALL):
        if header == b"\x40\x01":
            return "hevc"
        if header[0] & 0x9F == 7 and header[1] >= 44:  # A sequence parameter set and its profile.
            return "h264"
    return None


class VideoDecoder:
    """Needs every packet, in order. After a start or a jump back it waits for a whole picture."""

    def __init__(self) -> None:
        self._context: Any = None
        self._synchronised = False
        self._clock = Clock()
        self._count = 0
        self._times: dict[int, MessageTime] = {}

    def decode(
        self, when: MessageTime, data: bytes, label: str = ""
    ) -> list[tuple[MessageTime, VideoFrame]]:
        """The frames that this packet completes, each with its own packet's time."""
        import av

        self._clock.advance(when)
        held = self.drain() if self._clock.stepped_back else []
        codec = _codec_labelled(label) or _codec_named_by(data)
        if codec and (self._context is None or self._context.name != codec):
            self._context = av.CodecContext.create(codec, "r")
            self._context.options = dict(DECODER_OPTIONS)
            self._context.thread_count = 1
        if self._context is None:
            return held
        packet = av.Packet(data)
        packet.pts = self._count = self._count + 1
        self._times[self._count] = when
        self._times.pop(self._count - _MAX_DELAY, None)
        try:
            return held + self._whole(self._context.decode(packet))
        except av.FFmpegError as error:
            if _codec_labelled(label) and not self._synchronised:
                return held  # These decoders refuse whatever comes before their first keyframe.
            raise FrameError(
                f"A video packet can't be decoded ({first_line(error)}); check the camera's link."
            ) from error

    def drain(self) -> list[tuple[MessageTime, VideoFrame]]:
        """End the stream, and give the frames that were held back for reordering."""
        if self._context is None:
            return []
        import av

        held = []
        with suppress(av.FFmpegError):  # Whatever was damaged has been counted already.
            held = self._whole(self._context.decode(None))
        self._context.flush_buffers()
        self._synchronised = False
        return held

    def _whole(self, frames: "list[av.VideoFrame]") -> list[tuple[MessageTime, VideoFrame]]:
        whole = []
        for frame in frames:
            # With intra refresh there is no keyframe. FFmpeg's H.264 decoder itself holds frames
            # back, or marks them as corrupt, until a refresh is complete.
            self._synchronised |= bool(frame.key_frame) or self._context.name == "h264"
            when = self._times.get(frame.pts or 0)
            if when and self._synchronised and not frame.is_corrupt:
                whole.append((when, planes(frame)))
        return whole
