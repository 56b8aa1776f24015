"""MCAP files, whole or cut off."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from scene_categorizer.sources.storage import MAX_RECORD_BYTES, Stored, Topic


class McapStorage:
    """See `Storage`. The summary is used where there is one; otherwise the file is scanned."""

    def __init__(self, path: Path) -> None:
        self.damage = ""
        self._path = path
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Channel] = {}
        counts = self._summarised() or Counter(message.channel_id for message in self._messages())
        self.topics: dict[str, Topic] = {}
        for number, channel in self._channels.items():
            schema = self._schemas.get(channel.schema_id)
            kind = Topic(
                schema.name if schema else channel.message_encoding, channel.message_encoding
            )
            self.topics.setdefault(channel.topic, kind).count += counts.get(number, 0)

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """See `Storage`."""
        for message in self._messages():
            channel = self._channels.get(message.channel_id)
            if channel and channel.topic in topics:
                yield Stored(channel.topic, message.log_time, message.data)

    def _summarised(self) -> dict[int, int]:
        # Damaged bytes raise whatever the parser or the decompressor happens to meet.
        with self._path.open("rb") as stream, suppress(Exception):
            summary = SeekingReader(stream, record_size_limit=MAX_RECORD_BYTES).get_summary()
            if summary and summary.statistics and summary.channels and summary.schemas:
                self._schemas, self._channels = dict(summary.schemas), dict(summary.channels)
                return summary.statistics.channel_message_counts
        return {}

    def _messages(self) -> Iterator[Message]:
        for record in self._records():
            if isinstance(record, Message):
                yield record
            elif isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel):
                self._channels[record.id] = record

    def _records(self) -> Iterator[McapRecord]:
        with self._path.open("rb") as stream:
            try:
                for record in StreamReader(
                    stream, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES
                ).records:
                    yield from self._unpacked(record) if isinstance(record, Chunk) else [record]
            except Exception:
                self.damage = "is cut off or damaged"

    def _unpacked(self, chunk: Chunk) -> list[McapRecord]:
        with suppress(Exception):
            if chunk.uncompressed_size < MAX_RECORD_BYTES:
                return breakup_chunk(chunk)
        self.damage = "has a damaged chunk"
        return []
