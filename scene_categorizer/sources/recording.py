"""What every kind of recording gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scene_categorizer.base.errors import FrameError
from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.perception.frame import Frame, VideoFrame

Track = list[tuple[float, Fix | None]]
"""Times in seconds and positions. None is a moment with no fix."""


class Picture(NamedTuple):
    """A camera's message, or why it can't be read."""

    when: MessageTime
    frame: Frame | VideoFrame | FrameError


class Topics(NamedTuple):
    """Which topics to read from a bag. An empty one is chosen for the user, except the speed."""

    image: str = ""
    gps: str = ""
    speed: str = ""
    preferred: tuple[str, str, str] = ("", "", "")
    """The camera, GPS and speed topics to choose first, if the bag has them."""


class Recording(ABC):
    """The lists fill up as `pictures` is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.length: int | None = None
        """How many pictures to expect."""
        self.notes: list[str] = []
        self.damage: list[str] = []
        """Why the pictures are only part of what was recorded."""
        self.fixes: list[tuple[MessageTime, Fix | None]] = []
        self.speeds: list[tuple[MessageTime, float]] = []
        self.extent: tuple[float, float] | None = None
        """When the first and the last message arrived, where the camera is not the only source."""
        self.clock_steps: list[tuple[float, float]] = []
        """From each arrival on, the seconds to add to arrivals to get the recorder's own clock."""

    @abstractmethod
    def pictures(self) -> Iterator[Picture]:
        """The camera's messages as they were written. Raises SceneError if there is no camera."""

    def note(self, text: str) -> None:
        """Tell the user something, once."""
        if text not in self.notes:
            self.notes.append(text)
