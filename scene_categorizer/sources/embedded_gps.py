"""GPS inside a video file: read where we can, and named where we can't."""

import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scene_categorizer.sources import gopro
from scene_categorizer.sources.recording import Track
from scene_categorizer.sources.track_nmea import SENTENCE, read_nmea

if TYPE_CHECKING:
    import av

_TIMECODE_BYTES = 4
"""A timecode track's sample has this size, and no position fits into so little."""
_GOPRO_RECOVERY = "GoPro SOS"
"""The track from which a GoPro repairs a file that it could not close."""
_GOPRO_DRONE = b"GPRI"
"""The key under which GoPro's drone writes its own receiver's data."""
_NOVATEK_MARK = b"freeGPS "
"""Many dash cameras write blocks that start like this between the frames, outside any track."""
_SEARCHED_BYTES = 8_000_000
"""A few seconds of video, so that at least one such block lies within it."""


class EmbeddedGps:
    """Give it the packets of a video's data and subtitle tracks."""

    def __init__(self, path: Path) -> None:
        self.track: Track = []
        """Its times are on the video's own clock."""
        self._path = path
        self._unread: dict[str, None] = {}

    def add(self, packet: "av.Packet[Any]") -> None:
        """Take the positions in one packet."""
        stream = packet.stream
        if stream is None or packet.pts is None or not packet.time_base:
            return
        payload = bytes(packet)
        name = stream.metadata.get("handler_name", stream.type).strip()
        start = float(packet.pts * packet.time_base)
        duration = float((packet.duration or 0) * packet.time_base)
        if payload.startswith(gopro.MAGIC):
            try:
                fixes = gopro.read_gpmf(payload)
            except (struct.error, LookupError, ArithmeticError):
                self._unread[f"damaged packets in its track {name!r}"] = None
                return
            if _GOPRO_DRONE in payload:
                self._unread[f"a drone's records in its track {name!r}"] = None
        elif SENTENCE.search(payload):
            fixes = [fix for _, fix in read_nmea(payload)] or [None]
        else:
            if len(payload) > _TIMECODE_BYTES and _GOPRO_RECOVERY not in name:
                self._unread[f"the {stream.type} track {name!r}"] = None
            return
        self.track += [(start + duration * n / len(fixes), fix) for n, fix in enumerate(fixes)]

    def notes(self) -> list[str]:
        """Sentences on what was found, once every packet is in."""
        name = self._path.name
        if any(fix for _, fix in self.track):
            return [f"GPS: the track inside {name}."]
        if self.track:
            return [f"The GPS receiver of {name} never had a fix."]
        unread = list(self._unread) or ["a dash camera's own blocks"] * self._has_blocks()
        if not unread:
            return []
        return [
            f"{name} has {' and '.join(unread)}, which may hold GPS that we can't read; "
            "export the track as GPX, as ExifTool can, and give it with --gps."
        ]

    def _has_blocks(self) -> bool:
        with self._path.open("rb") as stream:
            start = stream.read(_SEARCHED_BYTES)
            stream.seek(max(len(start), self._path.stat().st_size - _SEARCHED_BYTES))
            ends = start + stream.read()
        return _NOVATEK_MARK in ends or bool(SENTENCE.search(ends))
