"""Writing MCAP files that ROS 2 and Foxglove open."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scene_categorizer.base.messages import PACKAGE, time_fields

_DEFINITIONS = Path(__file__).parents[1] / "base" / "definitions"


class BagWriter:
    """Takes messages as nested mappings of their fields."""

    def __init__(
        self, stream: BinaryIO, compression: CompressionType = CompressionType.ZSTD
    ) -> None:
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        for path in _DEFINITIONS.glob("*.msg"):
            self._types.register(get_types_from_msg(path.read_text(), f"{PACKAGE}/msg/{path.stem}"))
        self._writer = Writer(stream, compression=compression)
        self._writer.start(profile="ros2", library=PACKAGE)
        self._channels: dict[str, int] = {}

    def write(self, topic: str, kind: str, logged: float, fields: Mapping[str, Any]) -> None:
        """Add one message of the type `kind`."""
        if topic not in self._channels:
            definition, _ = self._types.generate_msgdef(kind, ros_version=2)
            schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema)
        data = self._types.serialize_cdr(self._built(kind, fields), kind)
        time = time_fields(logged)
        nanoseconds = time["sec"] * 10**9 + time["nanosec"]
        self._writer.add_message(self._channels[topic], nanoseconds, bytes(data), nanoseconds)

    def finish(self) -> None:
        """Write the index."""
        self._writer.finish()

    def _built(self, kind: str, fields: Mapping[str, Any]) -> Any:
        declared = dict(self._types.fielddefs[kind][1])

        def built(description: Any, value: Any) -> Any:
            if isinstance(value, dict):
                return self._built(str(description[1]), value)
            if isinstance(value, list):
                return [built(description[1][0], item) for item in value]
            return value

        return self._types.types[kind](**{n: built(declared[n], v) for n, v in fields.items()})
