"""ROS 1 bags (format 2.0). The bag library refuses one with no index, as power loss leaves it."""

import bz2
import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame

from scene_categorizer.sources.storage import MAX_RECORD_BYTES, Stored, Topic

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _BAG_HEADER, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\3", b"\5", b"\6", b"\7"
_DECOMPRESSORS = {b"bz2": bz2.BZ2Decompressor, b"lz4": lz4.frame.LZ4FrameDecompressor}
Fields = dict[bytes, bytes]


class Ros1Storage:
    """See `Storage`."""

    def __init__(self, path: Path) -> None:
        self.damage = ""
        self.topics: dict[str, Topic] = {}
        self.last_logged = 0
        self._path = path
        self._names: dict[bytes, str] = {}
        header = next((f for f, _ in self._records(len(MAGIC)) if f[b"op"] == _BAG_HEADER), {})
        index = int.from_bytes(header.get(b"index_pos", b""), "little")
        counts = self._survey(index, _CHUNK_INFO) if index else Counter()
        if not counts or self.damage:
            counts = self._survey(len(MAGIC), _MESSAGE)
        if not 0 < index <= path.stat().st_size:
            self.damage = "is cut off (it has no index)"
        for connection, name in self._names.items():
            self.topics[name].count += counts[connection]

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """See `Storage`."""
        for fields, data in self._records(len(MAGIC)):
            name = self._names.get(fields.get(b"conn", b""), "")
            if fields[b"op"] == _MESSAGE and len(fields.get(b"time", b"")) == 8:
                seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
                self.last_logged = seconds * 10**9 + nanoseconds
                if name in topics:
                    yield Stored(name, self.last_logged, data)

    def _survey(self, start: int, counted: bytes) -> Counter[bytes]:
        counts: Counter[bytes] = Counter()
        for fields, data in self._records(start):
            connection = fields.get(b"conn", b"")
            if fields[b"op"] == _CONNECTION:
                name = self._names[connection] = fields.get(b"topic", b"").decode(errors="replace")
                about = _fields(data)
                kind = about.get(b"type", b"").decode(errors="replace")
                definition = about.get(b"message_definition", b"")
                topic = self.topics.setdefault(name, Topic(kind, "ros1", definition=definition))
                topic.latching |= about.get(b"latching") == b"1"
            elif fields[b"op"] == counted == _MESSAGE:
                counts[connection] += 1
            elif fields[b"op"] == counted:
                counts.update(dict(struct.iter_unpack("<4sI", data[: len(data) // 8 * 8])))
        return counts

    def _records(self, start: int) -> Iterator[tuple[Fields, bytes]]:
        with self._path.open("rb") as stream:
            stream.seek(start)
            yield from self._parse(stream, nested=False)

    def _parse(self, stream: BinaryIO, nested: bool) -> Iterator[tuple[Fields, bytes]]:
        try:
            while (header := _block(stream)) is not None:
                fields = _fields(header)
                if fields[b"op"] != _CHUNK or nested:
                    yield fields, _whole(_block(stream))
                elif fields[b"compression"] == b"none":
                    stream.read(4)  # Its records follow, even if its length was never filled in.
                else:
                    packed = _whole(_block(stream))
                    content = _DECOMPRESSORS[fields[b"compression"]]().decompress(
                        packed, MAX_RECORD_BYTES // 2
                    )
                    yield from self._parse(io.BytesIO(content), nested=True)
        except (EOFError, KeyError, OSError, RuntimeError):
            self.damage = "is cut off or damaged"


def _block(stream: BinaryIO) -> bytes | None:
    """A length and that many bytes, or None at the end."""
    if not (prefix := stream.read(4)):
        return None
    size = int.from_bytes(prefix, "little")
    if size > MAX_RECORD_BYTES or len(block := stream.read(size)) < size:
        raise EOFError
    return block


def _whole(block: bytes | None) -> bytes:
    if block is None:
        raise EOFError
    return block


def _fields(header: bytes) -> Fields:
    fields, start = {}, 0
    while start < len(header):
        end = start + 4 + int.from_bytes(header[start : start + 4], "little")
        name, _, value = header[start + 4 : end].partition(b"=")
        fields[name], start = value, end
    return fields
