"""Video files."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av

from scene_categorizer.base.errors import FrameError, SceneError, first_line
from scene_categorizer.perception.video import DECODER_OPTIONS, planes
from scene_categorizer.sources import dates
from scene_categorizer.sources.embedded_gps import EmbeddedGps
from scene_categorizer.sources.frame_times import FrameTimes
from scene_categorizer.sources.recording import Picture, Recording

# A playlist is a "video" that names other files and addresses; none of these formats can.
OPEN_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc,mjpeg,ogg,gif,yuv4mpegpipe",
    "protocol_whitelist": "file",
}
_SHORT_S = 1.0
BARE_STREAMS = ("h264", "hevc", "mjpeg")
"""These formats have no container, and so no time for each frame."""
_ASSUMED_FPS = 25.0
_HIGHEST_FPS = 240.0
"""A higher rate in a bare stream is the tick of its encoder's clock, and not the camera's rate."""
_DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
"""Apple's comes first, as it survives an export."""


class Video(Recording):
    """Frames at their presentation times, which count from the video's date if it has one."""

    def __init__(self, path: Path, fps: float | None) -> None:
        super().__init__(path)
        self._fps = fps

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        try:
            container = av.open(f"file:{self.path}", options=OPEN_OPTIONS | DECODER_OPTIONS)
        except av.FFmpegError as error:
            raise SceneError(
                f"{self.path} is no bag and no readable video ({error.strerror}); "
                "give a whole rosbag, video or folder of pictures."
            ) from error
        with container:
            tracks = [track for track in container.streams.video if track.codec_context is not None]
            if not tracks:
                raise SceneError(f"{self.path} has no video track; give a file with pictures.")
            yield from self._frames(container, min(tracks, key=likeness_to_a_cover))

    def _frames(
        self, container: "av.container.InputContainer", track: "av.VideoStream"
    ) -> Iterator[Picture]:
        track.thread_type = "AUTO"
        track.codec_context.options = dict(DECODER_OPTIONS)
        self.length = track.frames or None
        bare = container.format.name in BARE_STREAMS
        rate = self._stated_rate(track) if bare else track.average_rate or track.guessed_rate
        period, date = 1 / float(rate or _ASSUMED_FPS), recorded_at(container, track)
        times, gps = FrameTimes(self._fps), EmbeddedGps(self.path)
        beside = [stream for stream in container.streams if stream.type in ("data", "subtitle")]
        shown, played = -period, 0.0
        try:
            for packet in container.demux([track, *beside]):
                if packet.stream is not track:
                    gps.add(packet)
                    continue
                try:
                    frames = cast("list[av.VideoFrame]", packet.decode())
                except av.FFmpegError as error:
                    damage = FrameError(f"A video frame is damaged ({first_line(error)}).")
                    yield Picture(times.last(), damage)
                    continue
                for frame in frames:
                    before = shown
                    shown = shown + period if bare or frame.time is None else frame.time
                    played += max(shown - before, 0) if played else period
                    yield Picture(times.next(date + shown), planes(frame))
        except av.FFmpegError as error:
            self.damage.append(f"{self.path.name} is damaged ({error.strerror})")
        self.fixes = times.fixes([(date + time, fix) for time, fix in gps.track])
        self.notes += times.notes() + gps.notes()
        if played < (declared := _duration(container, track)) - max(_SHORT_S, period):
            self.damage.append(f"{self.path.name} is cut off at {played:.1f} s of {declared:.1f} s")

    def _stated_rate(self, track: "av.VideoStream") -> float:
        """The rate in a bare stream's own parameters. FFmpeg's `average_rate` is a mere default."""
        rate = float(track.codec_context.framerate or 0)
        if 0 < rate <= _HIGHEST_FPS:
            how = f"states {rate:g} frames a second"
        else:
            rate = _ASSUMED_FPS
            how = f"states no rate, so it is taken to have {rate:g} frames a second"
        if not self._fps:
            self.note(f"{self.path.name} {how} (--fps sets that).")
        return rate


def likeness_to_a_cover(track: "av.VideoStream") -> tuple[bool, ...]:
    """A cover or a thumbnail may come before the video, and is not always marked as such."""
    marked = bool(track.disposition & av.stream.Disposition.attached_pic)
    return marked, track.frames == 1, track.codec_context.name in ("mjpeg", "png")


def recorded_at(container: "av.container.InputContainer", track: "av.VideoStream") -> float:
    """When the video began in seconds since 1970, or 0 if it does not say."""
    tags = track.metadata | container.metadata
    found = (dates.parse_moment(tags.get(name, "")) or 0.0 for name in _DATE_TAGS)
    return next((date for date in found if date > dates.DATE_S), 0.0)


def _duration(container: "av.container.InputContainer", track: "av.VideoStream") -> float:
    """The length that the file declares, or 0. The container's may be that of its sound."""
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
