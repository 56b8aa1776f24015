"""A picture as a camera sent it."""

from dataclasses import dataclass

from scene_categorizer.base.errors import FrameError
from scene_categorizer.base.types import Plane

MAX_MEGAPIXELS = 128
Bytes = bytes | memoryview


@dataclass(frozen=True, slots=True)
class Frame:
    """An `Image`, or with `compressed` a `CompressedImage` whose format string is `encoding`."""

    data: Bytes
    encoding: str = ""
    width: int = 0
    height: int = 0
    step: int = 0
    big_endian: bool = False
    compressed: bool = False

    @property
    def is_depth(self) -> bool:
        """Whether the pixels are distances."""
        name = self.encoding.lower()
        return name.startswith(("16uc1", "32fc1", "64fc1")) or "compresseddepth" in name


@dataclass(frozen=True, slots=True)
class VideoFrame:
    """The planes that a video decoder gave."""

    y: Plane
    u: Plane
    v: Plane
    bt709: bool
    full_range: bool
    rotation: int


def check_size(width: int, height: int) -> None:
    """Refuse an empty or absurd picture before any memory is spent on it."""
    if width <= 0 or height <= 0:
        raise FrameError(f"The picture is {width}x{height}, so it is empty; check the camera.")
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise FrameError(
            f"The picture is {width}x{height}, over the limit of {MAX_MEGAPIXELS} megapixels; "
            "scale it down."
        )
