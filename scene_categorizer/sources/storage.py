"""What every bag file format gives."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from scene_categorizer.perception.frame import Bytes

MAX_RECORD_BYTES = 2**31


@dataclass
class Topic:
    """`serialisation` is cdr or ros1 where we can read it."""

    type: str
    serialisation: str
    count: int = 0

    def __post_init__(self) -> None:
        if self.type.count("/") == 1:
            self.type = self.type.replace("/", "/msg/")


class Stored(NamedTuple):
    """One message, still serialised, with the recorder's time in nanoseconds."""

    topic: str
    logged: int
    data: Bytes


class Storage(Protocol):
    """One file. It gives all that it can, and says in `damage` if that is not everything."""

    topics: dict[str, Topic]
    damage: str
    last_logged: int
    """After `read`, the recorder's time of the file's last message on any topic."""

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """The messages on these topics, in the order of the file."""
