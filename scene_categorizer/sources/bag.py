"""Bags of any kind, read from their storage files: metadata.yaml is often missing or wrong."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import zstandard

from scene_categorizer.base import files
from scene_categorizer.base.errors import FrameError, SceneError
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.perception import messages
from scene_categorizer.perception.frame import Frame
from scene_categorizer.sources import topics as choosing
from scene_categorizer.sources.deserialise import deserialise
from scene_categorizer.sources.log_order import in_log_order
from scene_categorizer.sources.recording import Picture, Recording, Topics
from scene_categorizer.sources.storage import ZSTD_MAGIC, Storage, Stored, Topic
from scene_categorizer.sources.storage_mcap import McapStorage
from scene_categorizer.sources.storage_ros1 import MAGIC, Ros1Storage
from scene_categorizer.sources.storage_sqlite import SqliteStorage
from scene_categorizer.sources.timeline import Timeline

_Value = TypeVar("_Value")


class Bag(Recording):
    """One storage file, or the parts of a split bag in order."""

    def __init__(self, path: Path, parts: list[Path], wanted: Topics) -> None:
        super().__init__(path)
        self._parts, self._wanted = parts, wanted
        self._storages: dict[Path, Storage] = {}
        self._topics: dict[str, Topic] = {}
        self._chooser = choosing.Chooser(path, self._topics, wanted.preferred, self.note)
        self._timeline = Timeline()
        self._receivers: dict[str, list[tuple[MessageTime, Fix | None]]] = defaultdict(list)
        self._unknown_status: set[str] = set()

    def pictures(self) -> Iterator[Picture]:
        """See `Recording`."""
        with scratch_folder() as scratch:
            self._open(scratch)
            camera, receivers, speed = self._choose()
            self.length = self._topics[camera].count
            waiting: list[Stored] = []  # Only the next picture tells whether the clock was set.
            for stored in in_log_order(self._read({camera, speed, *receivers})):
                if stored.topic == camera:
                    yield self._picture(stored)
                    self._keep(waiting, receivers, speed)
                    waiting = []
                else:
                    waiting.append(stored)
            self._keep(waiting, receivers, speed)
        self.fixes = self._vehicles_fixes(receivers)
        self.extent = self._extent()
        self.notes += self._timeline.notes()
        self.clock_steps = self._timeline.clock_steps
        self.damage += self._damaged()

    @contextmanager
    def everything(self) -> Iterator[tuple[dict[str, Topic], Iterator[Stored]]]:
        """Yield all the topics, and all their messages in order."""
        with scratch_folder() as scratch:
            self._open(scratch)
            yield self._topics, in_log_order(self._read(self._topics))

    def _picture(self, stored: Stored) -> Picture:
        arrival = self._timeline.picture(stored.logged * 1e-9)
        message, frame = self._convert(stored, messages.to_frame) or (None, _unreadable())
        when = MessageTime(messages.stamp_of(message), arrival)
        if message and not when.stamp:
            self.note(messages.UNSTAMPED_NOTE)
        return Picture(when, frame)

    def _keep(self, fixes_and_speeds: list[Stored], receivers: list[str], speed: str) -> None:
        for stored in fixes_and_speeds:
            if stored.topic in receivers:
                self._receivers[stored.topic] += self._timed(stored, messages.to_fix)
            if stored.topic == speed:
                self.speeds += self._timed(stored, messages.to_speed)

    def _timed(
        self, stored: Stored, convert: Callable[[Any], _Value]
    ) -> list[tuple[MessageTime, _Value]]:
        """The message's fix or speed with its time, or nothing if it is damaged."""
        converted = self._convert(stored, convert)
        if converted is None:
            self.note(f"Damaged messages on {stored.topic} were skipped.")
            return []
        message, value = converted
        if messages.has_unknown_status(message):
            self._unknown_status.add(stored.topic)
        arrival = self._timeline.other(stored.logged * 1e-9)
        return [(MessageTime(messages.stamp_of(message), arrival), value)]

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

    def _choose(self) -> tuple[str, list[str], str]:
        """The camera's topic, the topics of which one is the GPS, and the speed's topic."""
        chooser, wanted = self._chooser, self._wanted
        camera = chooser.camera(wanted.image, self._first_frames)
        return camera, chooser.receivers(wanted.gps), chooser.speed(wanted.speed)

    def _vehicles_fixes(self, receivers: list[str]) -> list[tuple[MessageTime, Fix | None]]:
        tracks = {name: [fix for _, fix in self._receivers[name] if fix] for name in receivers}
        gps = self._chooser.gps(self._wanted.gps, tracks)
        if gps in self._unknown_status:
            self.note(messages.UNKNOWN_STATUS_NOTE)
        return self._receivers[gps]

    def _first_frames(self, names: Collection[str]) -> dict[str, Frame]:
        firsts: dict[str, Frame] = {}
        for stored in self._read(names):
            if stored.topic not in firsts and (first := self._convert(stored, messages.to_frame)):
                _, firsts[stored.topic] = first
                if len(firsts) == len(names):
                    break
        return firsts

    def _read(self, names: Collection[str]) -> Iterator[Stored]:
        for storage in self._storages.values():
            yield from storage.read(names)

    def _convert(
        self, stored: Stored, convert: Callable[[Any], _Value]
    ) -> tuple[Any, _Value] | None:
        """The message and what it gives, or None if it is damaged."""
        # Damaged bytes raise whatever the generated parser happens to meet.
        with suppress(Exception):
            message = deserialise(self._topics[stored.topic], stored.data)
            return message, convert(message)
        return None


def _unreadable() -> FrameError:
    return FrameError("A camera message can't be deserialised; the bag is damaged there.")


def _storage(part: Path, scratch: Path, damage: list[str]) -> Storage | None:
    with part.open("rb") as stream:
        start = stream.read(16)
        if start.startswith(ZSTD_MAGIC) and part.parent != scratch:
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
