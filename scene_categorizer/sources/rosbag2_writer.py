"""Writing stored messages of any bag as a rosbag2 folder.

The bag library's writer needs each type's definition and hash, which Humble's bags lack.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
import zstandard
from mcap.writer import Writer
from rosbags.convert.converter import LATCH, STATIC_MSGTYPE_RENAMES
from rosbags.interfaces import Qos, QosDurability
from rosbags.rosbag2.metadata import dump_qos_v8, parse_qos
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scene_categorizer.base.kinds import CLIP_MARK
from scene_categorizer.sources.storage import MAX_RECORD_BYTES, ZSTD_MAGIC, Stored, Topic

_METADATA_VERSION = 5
"""Humble's, which every later release reads."""
_HEADER = "std_msgs/msg/Header"
_humble_types = cache(lambda: get_typestore(Stores.ROS2_HUMBLE))


def latching_publishers(name: str, topic: Topic) -> int:
    """How many of the topic's publishers keep their last message for late subscribers."""
    return sum(qos.durability == QosDurability.TRANSIENT_LOCAL for qos in _profiles(name, topic))


class Rosbag2Writer:
    """One MCAP file and its `metadata.yaml`. ROS 1's messages are converted."""

    def __init__(self, folder: Path, topics: Mapping[str, Topic]) -> None:
        folder.mkdir()
        self._path = folder / f"{folder.name}_0.mcap"
        self._stream = self._path.open("wb")
        self._writer = Writer(self._stream)
        self._writer.start(profile="ros2", library=CLIP_MARK)
        self._topics, self._listed = topics, {}
        self._channels: dict[str, int] = {}
        self._counts: Counter[str] = Counter()
        self._span: list[int] = []
        for name, topic in topics.items():
            self._listed[name] = self._register(name, topic)

    def __enter__(self) -> "Rosbag2Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, message: Stored) -> None:
        """Add a message. One that is too damaged to be unpacked or converted is left out."""
        name, logged, _ = message
        if (data := _content(self._topics[name], message)) is not None:
            self._writer.add_message(self._channels[name], logged, data, logged)
            self._counts[name] += 1
            self._span = [min([logged, *self._span]), max([logged, *self._span])]

    def close(self) -> None:
        """Write the index and the metadata, once."""
        if not self._stream.closed:
            with self._stream:
                self._writer.finish()
            text = yaml.safe_dump(
                {"rosbag2_bagfile_information": self._metadata()}, sort_keys=False
            )
            self._path.with_name("metadata.yaml").write_text(f"# {CLIP_MARK}\n{text}")

    def _register(self, name: str, topic: Topic) -> dict[str, str]:
        kind = STATIC_MSGTYPE_RENAMES.get(topic.type, topic.type)
        serialisation = "cdr" if topic.serialisation == "ros1" else topic.serialisation
        qos = {"offered_qos_profiles": dump_qos_v8(_profiles(name, topic))}
        schema = self._writer.register_schema(kind, *_schema(topic))
        self._channels[name] = self._writer.register_channel(name, serialisation, schema, qos)
        return {"name": name, "type": kind, "serialization_format": serialisation} | qos

    def _metadata(self) -> dict[str, Any]:
        first, last = self._span or (0, 0)

        def extent() -> dict[str, Any]:  # A shared mapping would become an alias in the YAML.
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": last - first},
                "message_count": self._counts.total(),
            }

        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": [
                {"topic_metadata": listed, "message_count": self._counts[name]}
                for name, listed in self._listed.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent()}],
        }


def _profiles(name: str, topic: Topic) -> list[Qos]:
    """Those that were recorded. Without any, /tf_static is latched as it always is."""
    with suppress(Exception):  # Damaged text raises whatever the parser happens to meet.
        if recorded := parse_qos(topic.qos):
            return recorded
    return LATCH if topic.latching or name.rpartition("/")[2] == "tf_static" else []


def _schema(topic: Topic) -> tuple[str, bytes]:
    """The stored definition, else the standard one, else none."""
    if topic.schema[1] and topic.serialisation != "ros1":
        return topic.schema
    with suppress(Exception):  # As above, or the type is not a standard one.
        types = _ros1_types(topic.type, topic.definition) if topic.definition else _humble_types()
        return "ros2msg", types.generate_msgdef(topic.type, ros_version=2)[0].encode()
    return "", b""


def _content(topic: Topic, message: Stored) -> bytes | None:
    with suppress(Exception):  # As above.
        data = bytes(memoryview(message.data))
        if topic.serialisation == "ros1":
            return bytes(_ros1_types(topic.type, topic.definition).ros1_to_cdr(data, topic.type))
        if topic.serialisation == "cdr" and data.startswith(ZSTD_MAGIC):
            return zstandard.decompress(data, MAX_RECORD_BYTES // 4)
        return data
    return None


@cache
def _ros1_types(kind: str, definition: bytes) -> Any:
    """A ROS 1 type as the bag defines it, with ROS 2's header, which has no sequence number."""
    types = get_typestore(Stores.EMPTY)
    header = {_HEADER: _humble_types().fielddefs[_HEADER]}
    types.register(get_types_from_msg(definition.decode(), kind) | header)
    return types
