"""MCAP files, whole or cut off. The library's reader would drop all of a chunk that is cut."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Schema

from scene_categorizer.sources.storage import MAX_RECORD_BYTES, Stored, Topic

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # Opcode and length.
_MESSAGE = struct.Struct("<H4xQ8x")  # Channel and log time.
_CHUNK = struct.Struct("<28xI")  # The length of the compression's name.
_Message = tuple[int, int, memoryview]


class McapStorage:
    """See `Storage`. The summary is used where there is one; otherwise the file is scanned."""

    def __init__(self, path: Path) -> None:
        self.damage = ""
        self.last_logged = 0
        self._path = path
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Channel] = {}
        counts = self._summarised() or Counter(number for number, _, _ in self._messages())
        self.topics: dict[str, Topic] = {}
        for number, channel in self._channels.items():
            schema, encoding = self._schemas.get(channel.schema_id), channel.message_encoding
            topic = Topic(schema.name if schema else encoding, encoding)
            if schema and schema.encoding in ("ros1msg", "ros2msg", "protobuf"):
                topic.definition = schema.data
            if schema:
                topic.schema = schema.encoding, schema.data
            topic.qos = channel.metadata.get("offered_qos_profiles", "")
            self.topics.setdefault(channel.topic, topic).count += counts.get(number, 0)

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """See `Storage`."""
        for number, logged, data in self._messages():
            self.last_logged = logged
            channel = self._channels.get(number)
            if channel and channel.topic in topics:
                yield Stored(channel.topic, logged, data)

    def _summarised(self) -> dict[int, int]:
        # Damaged bytes raise whatever the parser happens to meet.
        with self._path.open("rb") as stream, suppress(Exception):
            summary = SeekingReader(stream, record_size_limit=MAX_RECORD_BYTES).get_summary()
            if summary and summary.statistics and summary.channels and summary.schemas:
                self._schemas, self._channels = dict(summary.schemas), dict(summary.channels)
                return summary.statistics.channel_message_counts
        return {}

    def _messages(self) -> Iterator[_Message]:
        with self._path.open("rb") as stream:
            stream.seek(len(_MAGIC))
            yield from self._parse(stream, in_chunk=False)

    def _parse(self, stream: BinaryIO, in_chunk: bool) -> Iterator[_Message]:
        try:
            while (start := stream.read(_RECORD.size)) or not in_chunk:
                opcode, length = _RECORD.unpack(start)
                if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                    return
                if not opcode or length > MAX_RECORD_BYTES:
                    raise EOFError
                if opcode == Opcode.CHUNK and not in_chunk:
                    yield from self._chunk(stream, length)
                elif len(body := stream.read(length)) < length:
                    raise EOFError
                elif opcode == Opcode.MESSAGE:
                    number, logged = _MESSAGE.unpack_from(body)
                    yield number, logged, memoryview(body)[_MESSAGE.size :]
                else:
                    self._note(opcode, ReadDataStream(io.BytesIO(body)))
        except Exception:  # As above, or the decompressors.
            self.damage = "is cut off or damaged"

    def _chunk(self, stream: BinaryIO, length: int) -> Iterator[_Message]:
        (named,) = _CHUNK.unpack(stream.read(_CHUNK.size))
        compression, size = stream.read(min(named, 16)), int.from_bytes(stream.read(8), "little")
        if not compression:
            return  # Its records follow as they are.
        packed = io.BytesIO(stream.read(min(size, length)))
        unpacking = {b"zstd": zstandard.open, b"lz4": lz4.frame.open}[compression]
        yield from self._parse(unpacking(packed, "rb"), in_chunk=True)

    def _note(self, opcode: int, body: ReadDataStream) -> None:
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(body)
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(body)
            self._channels[channel.id] = channel
