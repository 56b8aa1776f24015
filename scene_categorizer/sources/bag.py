"""Bags of any kind, read from their storage files: metadata.yaml is often missing or wrong."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_typestore

from scene_categorizer.base import files
from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.base.types import MessageTime
from scene_categorizer.perception import messages
from scene_categorizer.perception.frame import Frame
from scene_categorizer.sources import topics as choosing
from scene_categorizer.sources.recording import Picture, Recording, Topics
from scene_categorizer.sources.storage import MAX_RECORD_BYTES, Storage, Stored, Topic
from scene_categorizer.sources.storage_mcap import McapStorage
from scene_categorizer.sources.storage_ros1 import MAGIC, Ros1Storage
from scene_categorizer.sources.storage_sqlite import SqliteStorage
from scene_categorizer.sources.timeline import Timeline

_ZSTD = b"\x28\xb5\x2f\xfd"


class Bag(Recording):
    """One storage file, or the parts of a split bag in order."""

    def __init__(self, path: Path, parts: list[Path], wanted: Topics) -> None:
        super().__init__(path)
        self._parts, self._wanted = parts, wanted
        self._storages: dict[Path, Storage] = {}
        self._topics: dict[str, Topic] = {}
        self._timeline = Timeline()

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        with scratch_folder() as scratch:
            self._open(scratch)
            camera, gps, speed = self._choose()
            self.length = self._topics[camera].count
            waiting: list[Stored] = []  # Only the next picture tells whether the clock was set.
            for stored in self._read({camera, gps, speed}):
                if stored.topic == camera:
                    yield self._picture(stored)
                    self._keep(waiting, gps)
                    waiting = []
                else:
                    waiting.append(stored)
            self._keep(waiting, gps)
        self.extent = self._extent()
        self.notes += self._timeline.notes()
        self.damage += self._damaged()

    def _picture(self, stored: Stored) -> Picture:
        message = self._deserialise(stored)
        when = MessageTime(messages.stamp_of(message), self._timeline.picture(stored.logged * 1e-9))
        if message and not when.stamp:
            self.note(messages.UNSTAMPED_NOTE)
        return Picture(when, messages.to_frame(message) if message else _unreadable())

    def _keep(self, fixes_and_speeds: list[Stored], gps: str) -> None:
        for stored in fixes_and_speeds:
            message = self._deserialise(stored)
            when = MessageTime(
                messages.stamp_of(message), self._timeline.other(stored.logged * 1e-9)
            )
            if message is None:
                self.note(f"Damaged messages on {stored.topic} were skipped.")
            elif stored.topic == gps:
                self.fixes.append((when, messages.to_fix(message)))
                if message.status.status == messages.STATUS_UNKNOWN:
                    self.note(messages.UNKNOWN_STATUS_NOTE)
            else:
                self.speeds.append((when, messages.to_speed(message)))

    def _extent(self) -> tuple[float, float] | None:
        times = [when.arrival for when, _ in (*self.fixes, *self.speeds)]
        ends = [storage.last_logged for storage in self._storages.values() if storage.last_logged]
        times += [self._timeline.other(logged * 1e-9) for logged in ends[-1:]]
        times = list(filter(self._timeline.has_room_for, times))
        return (min(times), max(times)) if times else None

    def _open(self, scratch: Path) -> None:
        for part in self._parts:
            storage = _storage(part, scratch, self.damage)
            if storage is not None:
                self._storages[part] = storage
                for name, topic in storage.topics.items():
                    self._topics.setdefault(name, replace(topic, count=0)).count += topic.count
        self.damage += [
            f"{name} is listed in metadata.yaml but missing" for name in self._missing()
        ]
        if not self._topics and (damage := self.damage + self._damaged()):
            raise SceneError(f"Nothing in {self.path} can be read ({damage[0]}); copy it again.")

    def _damaged(self) -> list[str]:
        return [
            f"{part.name} {kept.damage}" for part, kept in self._storages.items() if kept.damage
        ]

    def _missing(self) -> list[str]:
        with suppress(SceneError):
            listing = files.read_text(self.path / "metadata.yaml", "metadata", 50)
            listed = re.findall(
                r"^\s*- (?:path: )?['\"]?(?:.*/)?(.+\.(?:mcap|db3))", listing, re.MULTILINE
            )
            present = {part.name.removesuffix(".zstd") for part in self._parts}
            if present.intersection(listed):  # Otherwise the files were renamed.
                return sorted(set(listed) - present)
        return []

    def _choose(self) -> tuple[str, str, str]:
        chooser = choosing.Chooser(self.path, self._topics, self._wanted.preferred, self.note)
        camera = chooser.camera(self._wanted.image, self._first_frames)
        gps = chooser.other(self._wanted.gps, "GPS", (messages.FIX_TYPE,), guess=True)
        return (
            camera,
            gps,
            chooser.other(self._wanted.speed, "speed", messages.SPEED_TYPES, guess=False),
        )

    def _first_frames(self, names: Collection[str]) -> dict[str, Frame]:
        firsts: dict[str, Frame] = {}
        for stored in self._read(names):
            if stored.topic not in firsts and (message := self._deserialise(stored)):
                firsts[stored.topic] = messages.to_frame(message)
                if len(firsts) == len(names):
                    break
        return firsts

    def _read(self, names: Collection[str]) -> Iterator[Stored]:
        for storage in self._storages.values():
            yield from storage.read(names)

    def _deserialise(self, stored: Stored) -> Any:
        topic, data = self._topics[stored.topic], stored.data
        # Damaged bytes raise whatever the generated parser happens to meet.
        with suppress(Exception):
            if topic.serialisation == "ros1":
                return _types(Stores.ROS1_NOETIC).deserialize_ros1(memoryview(data), topic.type)
            if data[:4] == _ZSTD:
                data = zstandard.decompress(bytes(data), MAX_RECORD_BYTES // 4)
            return _types(Stores.ROS2_HUMBLE).deserialize_cdr(memoryview(data), topic.type)
        return None


@cache
def _types(store: Stores) -> Any:
    return get_typestore(store)


def _unreadable() -> FrameError:
    return FrameError("A camera message can't be deserialised; the bag is damaged there.")


def _storage(part: Path, scratch: Path, damage: list[str]) -> Storage | None:
    with part.open("rb") as stream:
        start = stream.read(16)
        if start.startswith(_ZSTD) and part.parent != scratch:
            stream.seek(0)
            with (scratch / part.name).open("wb") as unpacked, suppress(zstandard.ZstdError):
                zstandard.ZstdDecompressor().copy_stream(stream, unpacked)
            return _storage(scratch / part.name, scratch, damage)
    if start.startswith(b"\x89MCAP"):
        return McapStorage(part)
    if start.startswith(b"SQLite format 3"):
        return SqliteStorage(part, scratch)
    if start.startswith(MAGIC):
        return Ros1Storage(part)
    damage.append(f"{part.name} is {'no bag file' if start else 'empty'}")
    return None
