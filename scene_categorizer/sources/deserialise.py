"""A bag's bytes as messages, in ROS 1's, ROS 2's or protobuf's serialisation."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scene_categorizer.perception.frame import Bytes
from scene_categorizer.sources.layouts import LAYOUTS
from scene_categorizer.sources.storage import MAX_RECORD_BYTES, ZSTD_MAGIC, Topic


def deserialise(topic: Topic, data: Bytes) -> Any:
    """One message. Damaged bytes raise whatever the parser happens to meet."""
    if topic.serialisation == "cdr" and data[:4] == ZSTD_MAGIC:
        data = zstandard.decompress(bytes(data), MAX_RECORD_BYTES // 4)
    return _parser(topic.type, topic.serialisation, topic.definition)(data)


@lru_cache(maxsize=64)
def _parser(kind: str, serialisation: str, definition: bytes) -> Callable[[Bytes], Any]:
    if serialisation == "protobuf":
        return _protobuf_parser(kind, definition)
    ros1 = serialisation == "ros1"
    release = Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE
    store = _standard_types(release)
    if kind not in store.types:
        store = get_typestore(release)
        defined = get_types_from_msg(definition.decode(), kind) if definition else _known_types()
        store.register({name: each for name, each in defined.items() if name not in store.types})
    parse = store.deserialize_ros1 if ros1 else store.deserialize_cdr
    return lambda data: parse(memoryview(data), kind)


@cache
def _standard_types(release: Stores) -> Any:
    return get_typestore(release)


@cache
def _known_types() -> dict[str, Any]:
    return {
        name: get_types_from_msg(fields.replace(", ", "\n"), name)[name]
        for name, fields in LAYOUTS.items()
    }


def _protobuf_parser(kind: str, definition: bytes) -> Callable[[Bytes], Any]:
    from mcap.records import Schema
    from mcap_protobuf.decoder import DecoderFactory

    schema = Schema(id=1, name=kind, encoding="protobuf", data=definition)
    parse = DecoderFactory().decoder_for("protobuf", schema)
    assert parse
    return lambda data: parse(bytes(data))
