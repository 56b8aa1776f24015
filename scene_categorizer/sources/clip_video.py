"""Clips from a video. Its packets are copied, so nothing is decoded and no quality is lost."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from typing import NamedTuple

import av

from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.kinds import CLIP_MARK
from scene_categorizer.sources.clip import Cut
from scene_categorizer.sources.timeline import Timeline
from scene_categorizer.sources.video import (
    BARE_STREAMS,
    OPEN_OPTIONS,
    Video,
    likeness_to_a_cover,
    recorded_at,
)

_TICK = Fraction(1, 90_000)
"""The usual unit of time in video files."""
_IN_MP4 = ("h264", "hevc", "av1", "vp9", "mpeg4", "mjpeg")
"""Other codecs go into Matroska, which can't hide the frames between a keyframe and the start."""
_REORDERED = 4
"""Where a file does not say, a frame is taken to be decoded this many frames before it is shown."""


class _Packet(NamedTuple):
    """One compressed frame, with its times in seconds from the first frame."""

    data: bytes
    is_keyframe: bool
    decoded: float
    shown: float
    duration: float


class VideoCutter(Video):
    """Counts time as the replay of this video did."""

    def cut(self, cuts: Sequence[Cut], first: float) -> None:
        """Write the clips, which are in order, in one pass. `first` is the first frame's time."""
        waiting = [Cut(cut.start - first, cut.end - first, cut.path) for cut in cuts]
        try:
            with av.open(f"file:{self.path}", options=OPEN_OPTIONS) as source:
                tracks = (each for each in source.streams.video if each.codec_context is not None)
                track = min(tracks, key=likeness_to_a_cover)
                _copy(
                    self._packets(source, track, first - recorded_at(source, track)), track, waiting
                )
        except OSError:  # Such as a full disk, which is no fault of the video's.
            raise
        except (av.FFmpegError, ValueError) as error:
            raise SceneError(
                f"{self.path} can't be cut ({first_line(error)}); convert it to MP4, and replay it."
            ) from error

    def _packets(
        self, source: "av.container.InputContainer", track: "av.VideoStream", origin: float
    ) -> Iterator[_Packet]:
        bare = source.format.name in BARE_STREAMS
        rate = float(self._stated_rate(track) if bare else track.average_rate or 0)
        rate = rate or float(track.guessed_rate or self._stated_rate(track))
        pace = rate / self._fps if self._fps else 1.0
        unit, timeline = float(track.time_base or 0), Timeline()
        for count, packet in enumerate(each for each in source.demux(track) if each.size):
            decoded, shown = (count - _REORDERED) / rate, count / rate
            if not bare and packet.pts is not None:
                shown = packet.pts * unit - origin
            if not bare and packet.dts is not None:  # Matroska's first frames have none.
                decoded = packet.dts * unit - origin
            offset = decoded - timeline.picture(decoded)  # Where clips were joined.
            times = (pace * time for time in (decoded - offset, shown - offset, 1 / rate))
            yield _Packet(bytes(packet), packet.is_keyframe, *times)


def _copy(packets: Iterator[_Packet], track: "av.VideoStream", waiting: list[Cut]) -> None:
    """A clip begins with the last keyframe that is not shown after its start."""
    since_keyframe: list[_Packet] = []
    running: list[_Clip] = []
    with ExitStack() as stack:
        for packet in packets:
            if packet.is_keyframe and (not waiting or packet.shown <= waiting[0].start):
                since_keyframe.clear()
            while waiting and packet.shown >= waiting[0].start:
                running.append(_Clip(waiting.pop(0), track, (*since_keyframe, packet)[0]))
                stack.callback(running[-1].close)
                for earlier in since_keyframe:
                    running[-1].write(earlier)
            since_keyframe.append(packet)
            for clip in tuple(running):
                if packet.decoded <= clip.end:
                    clip.write(packet)
                else:
                    clip.close()
                    running.remove(clip)
            if not waiting and not running:
                break


class _Clip:
    """In MP4, frames before the start get negative times, which players decode and don't show."""

    def __init__(self, cut: Cut, track: "av.VideoStream", first: _Packet) -> None:
        mp4 = track.codec_context.codec.canonical_name in _IN_MP4
        self.end = cut.end
        # A bare stream does not say when its frames are shown, so none of them is hidden.
        hides = mp4 and track.container.format.name not in BARE_STREAMS
        self._zero = max(cut.start, first.shown) if hides else first.shown
        self._last_decoded = -math.inf
        ending = "mp4" if mp4 else "mkv"
        self._file = av.open(f"file:{cut.path}.{ending}", "w")
        self._file.metadata["comment"] = CLIP_MARK
        self._track = self._file.add_stream_from_template(track, opaque=True)
        self._track.time_base = _TICK

    def write(self, packet: _Packet) -> None:
        decoded, shown = (round((t - self._zero) / _TICK) for t in (packet.decoded, packet.shown))
        # A file's decoding times must rise, even where the source's were joined or made up.
        self._last_decoded = max(decoded, self._last_decoded + 1)
        copy = av.Packet(packet.data)
        copy.stream, copy.time_base, copy.is_keyframe = self._track, _TICK, packet.is_keyframe
        copy.dts, copy.pts = int(self._last_decoded), int(max(shown, self._last_decoded))
        copy.duration = round(packet.duration / _TICK)
        self._file.mux(copy)

    def close(self) -> None:
        self._file.close()
