"""Telling what kind of recording a path is, and what lies beside it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.sources import kitti
from scene_categorizer.sources.pictures import in_numeric_order, is_picture
from scene_categorizer.sources.recording import Recording, Topics

_BAG = re.compile(r"\.(mcap|db3|bag)(\.zstd|\.active)?$", re.IGNORECASE)


def is_bag_file(path: Path) -> bool:
    """Whether the name is that of a bag's storage file."""
    return bool(_BAG.search(path.name))


def is_bag(path: Path) -> bool:
    """Whether the path is a bag's folder or one of its files."""
    if path.is_dir():
        return any(map(is_bag_file, path.iterdir()))
    return is_bag_file(path) or path.name == "metadata.yaml"


def recording_name(path: Path) -> str:
    """The name without the format's ending."""
    path = Path(os.path.abspath(path.parent if path.name == "metadata.yaml" else path))
    if path.is_dir():
        return path.name
    return _BAG.sub("", path.name) if is_bag_file(path) else path.stem


def beside(path: Path, *endings: str) -> Path | None:
    """The file named like a recording or a folder, with one of these endings."""
    path = Path(os.path.abspath(path.parent if path.name == "metadata.yaml" else path))
    stems = (recording_name(path), path.name)
    named = (
        path.parent / (stem + spelt) for e in endings for spelt in (e, e.upper()) for stem in stems
    )
    return next((file for file in named if file.is_file()), None)


@dataclass(frozen=True)
class Source:
    """A recording that has been found but not opened."""

    path: Path
    parts: list[Path]

    @classmethod
    def at(cls, path: Path) -> "Source":
        """Raises SceneError if there is no recording at `path`."""
        if path.is_file():
            return cls.at(path.parent) if path.name == "metadata.yaml" else cls(path, [path])
        if not path.is_dir():
            raise SceneError(f"There is no recording at {path}; check the path.")
        inside = in_numeric_order(p for p in path.iterdir() if not p.name.startswith("."))
        bags = [part for part in inside if is_bag_file(part) and part.is_file()]
        # Playing a compressed bag leaves unpacked copies beside the originals.
        bags = [part for part in bags if part.with_name(f"{part.name}.zstd") not in bags]
        parts = bags or list(filter(is_picture, inside))
        if not parts and (folder := kitti.pictures_folder(path)):
            parts = in_numeric_order(filter(is_picture, folder.iterdir()))
        if not parts:
            raise SceneError(
                f"The folder {path} holds no bag files and no pictures; name the recording itself."
            )
        return cls(path, parts)

    def files(self) -> list[Path]:
        """Every file that reading may depend on, present or not."""
        logs = [part.with_name(f"{part.name}-wal") for part in self.parts if part.suffix == ".db3"]
        companions = kitti.companions(self.parts[0].parent) if is_picture(self.parts[0]) else []
        return [*self.parts, *logs, *companions, self.path / "metadata.yaml"]

    def size(self) -> int:
        """The bytes of its parts, which tell it from another recording of the same name."""
        return sum(part.stat().st_size for part in self.parts if part.exists())

    def open(self, topics: Topics, fps: float | None) -> Recording:
        """Each reader is imported only when needed, as their libraries are slow to load."""
        if is_bag_file(self.parts[0]):
            from scene_categorizer.sources.bag import Bag

            return Bag(self.path, self.parts, topics)
        if is_picture(self.parts[0]):
            from scene_categorizer.sources.folder import Folder

            return Folder(self.path, self.parts, fps)
        from scene_categorizer.sources.video import Video

        return Video(self.path, fps)
