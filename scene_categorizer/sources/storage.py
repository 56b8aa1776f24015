"""What every bag file format gives."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from scene_categorizer.perception.frame import Bytes

MAX_RECORD_BYTES = 2**31
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class Topic:
    """`serialisation` is cdr, ros1 or protobuf where we can read it."""

    type: str
    serialisation: str
    count: int = 0
    definition: bytes = b""
    """The type as the text of a .msg file or as protobuf's descriptors, if the bag has either."""
    schema: tuple[str, bytes] = ("", b"")
    """The encoding and the content of the type's definition as stored, even if we can't read it."""
    qos: str = ""
    """The publishers' QoS profiles in rosbag2's YAML, if the file has them."""
    latching: bool = False
    """ROS 1's flag."""

    def __post_init__(self) -> None:
        if self.type.count("/") == 1:
            self.type = self.type.replace("/", "/msg/")


class Stored(NamedTuple):
    """One message, still serialised, with the recorder's time in nanoseconds."""

    topic: str
    logged: int
    data: Bytes

    @property
    def size(self) -> int:
        """The length in bytes. A damaged database may give a number or nothing as the data."""
        return len(self.data) if isinstance(self.data, Bytes) else 0


class Storage(Protocol):
    """One file. It gives all that it can, and says in `damage` if that is not everything."""

    topics: dict[str, Topic]
    damage: str
    last_logged: int
    """After `read`, the recorder's time of the file's last message on any topic."""

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """The messages on these topics, in the order of the file."""
