"""Video files."""

from collections.abc import Iterator

import av

from scene_categorizer.base.errors import FrameError, SceneError, first_line
from scene_categorizer.base.types import MessageTime
from scene_categorizer.perception.video import DECODER_OPTIONS, planes
from scene_categorizer.sources.recording import Picture, Recording
from scene_categorizer.sources.timeline import Timeline

# A playlist is a "video" that names other files and addresses; none of these formats can.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc,mjpeg,ogg,gif,yuv4mpegpipe",
    "protocol_whitelist": "file",
}
_SHORT_S = 1.0


class Video(Recording):
    """Frames at their presentation times."""

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        try:
            container = av.open(f"file:{self.path}", options=_OPTIONS | DECODER_OPTIONS)
        except av.FFmpegError as error:
            raise SceneError(
                f"{self.path} is no bag and no readable video ({error.strerror}); "
                "give a whole rosbag, video or folder of pictures."
            ) from error
        with container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise SceneError(f"{self.path} has no video track; give a file with pictures.")
            yield from self._frames(container, container.streams.video[0])

    def _frames(
        self, container: "av.container.InputContainer", track: "av.VideoStream"
    ) -> Iterator[Picture]:
        track.thread_type = "AUTO"
        track.codec_context.options = dict(DECODER_OPTIONS)
        self.length = track.frames or None
        period = 1 / float(track.average_rate or track.guessed_rate or 25)
        first, shown, time, timeline = None, -period, 0.0, Timeline()
        try:
            for packet in container.demux(track):
                try:
                    frames = packet.decode()
                except av.FFmpegError as error:
                    yield Picture(
                        MessageTime(0, time),
                        FrameError(f"A video frame is damaged ({first_line(error)})."),
                    )
                    continue
                for frame in frames:
                    shown = shown + period if frame.time is None else frame.time
                    time = timeline.picture(shown)
                    first = time if first is None else first
                    yield Picture(MessageTime(0, time), planes(frame))
        except av.FFmpegError as error:
            self.damage.append(f"{self.path.name} is damaged ({error.strerror})")
        self.notes += timeline.notes()
        declared = (
            float(track.duration * track.time_base) if track.duration and track.time_base else 0
        )
        declared = declared or (container.duration or 0) / av.time_base * (
            len(container.streams) == 1
        )
        if time - (first or 0) + period < declared - max(_SHORT_S, period):
            self.damage.append(f"{self.path.name} is cut off at {time:.1f} s of {declared:.1f} s")
