"""Finding the camera and the receiver among a bag's topics."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import offset
from scene_categorizer.perception import messages
from scene_categorizer.perception.frame import Frame
from scene_categorizer.sources.storage import Topic

_NOT_THE_ROAD = re.compile(
    r"rear|back(?!.*front)|driver|cabin|interior|debug|mask|segment|semantic|overlay|annotat|detect|"
    r"disparity|confidence|thermal|infra|range_|signal_|reflec"
)
_FRONT = re.compile(r"(front|forward|fwd|cent(er|re))(?![_/]?(left|right))")
_SIDE = re.compile(r"side|right|left")
_BASE_STATION = re.compile(r"base(?!_?link)|reference")
_GPS = re.compile(r"gps|gnss|navsat|nmea|ublox|pvt|inspva|bestpos|location_?fix", re.IGNORECASE)
_STANDING_M = 25.0
"""The positions of a receiver that stands still scatter over less than this."""
_LISTED = 12


@dataclass
class Chooser:
    """Takes the user's topic if one is named, and otherwise chooses and says which."""

    path: Path
    topics: dict[str, Topic]
    preferred: tuple[str, str, str]
    """See `Topics.preferred`."""
    note: Callable[[str], None]

    def camera(
        self, asked: str, first_frames: Callable[[Collection[str]], dict[str, Frame]]
    ) -> str:
        """The forward colour camera, as far as names and encodings tell. Never a depth camera."""
        names = self._of(messages.IMAGE_TYPES)
        if asked and names:
            return self._named(asked, "camera", names)
        if preferred := _find(self.preferred[0], names):
            names, others = [preferred], names
        else:
            others = names
        frames = first_frames(names) if names else {}
        depth = [
            name for name, frame in frames.items() if frame.is_depth or _named_depth(name, frame)
        ]
        usable = [name for name in names if name not in depth]
        if not usable:
            raise SceneError(
                f"{self.path} has no camera topic; it has {self._listing(depth)}, "
                "so give a recording with pictures or video in a type that docs/topics.md lists."
            )
        best = max(usable, key=lambda name: self._rank(name, frames.get(name)))
        self._say("Camera", best, [name for name in others if name not in depth], "--image-topic")
        return best

    def speed(self, asked: str) -> str:
        """The speed topic, or an empty string. It is never guessed, as a twist may be a command."""
        names = self._of(messages.SPEED_TYPES)
        if asked:
            return self._named(asked, "speed", names)
        if best := _find(self.preferred[2], names):
            self._say("Speed", best, names, "--speed-topic")
        return best

    def receivers(self, asked: str) -> list[str]:
        """The GPS topics to read. Which is the vehicle's shows only in their positions."""
        names = self._of(messages.FIX_TYPES)
        return [self._named(asked, "GPS", names)] if asked else names

    def gps(self, asked: str, tracks: dict[str, list[Fix]]) -> str:
        """The receiver that moves, unlike an RTK base station, or an empty string."""
        extents = {name: _extent_m(fixes) for name, fixes in tracks.items()}
        moving_m = min(_STANDING_M, max(extents.values(), default=0) / 2)
        preferred = _find(self.preferred[1], tracks)

        def rank(name: str) -> tuple[int, ...]:
            return (
                bool(tracks[name]),
                extents[name] >= moving_m,
                name == preferred,
                not _BASE_STATION.search(name.lower()),
                any(fix.accuracy == messages.DEAD_RECKONED for fix in tracks[name]),
                len(tracks[name]),
            )

        best = max(tracks, key=rank, default="")
        if best and not asked:
            self._say("GPS", best, list(tracks), "--gps-topic")
        if not tracks.get(best):
            self._name_unread_gps(best)
        return best

    def _name_unread_gps(self, chosen: str) -> None:
        if chosen:
            self.note(f"No message on {chosen} has a position.")
        read = self._of((*messages.FIX_TYPES, *messages.SPEED_TYPES, *messages.IMAGE_TYPES))
        unread = [
            f"{name} ({topic.type})"
            for name, topic in sorted(self.topics.items())
            if topic.count and name not in read and _GPS.search(f"{name} {topic.type}")
        ]
        if unread:
            self.note(
                f"There may be GPS on {', '.join(unread[:_LISTED])}, which we can't read; "
                "record a NavSatFix too, or give a track with --gps."
            )

    def _of(self, types: tuple[str, ...]) -> list[str]:
        return sorted(
            name
            for name, topic in self.topics.items()
            if messages.ros2_name(topic.type) in types
            and topic.count
            and topic.serialisation in ("cdr", "ros1", "protobuf")
        )

    def _named(self, asked: str, what: str, names: list[str]) -> str:
        if name := _find(asked, names):
            return name
        fix = f"use one of {', '.join(names)}" if names else f"it has {self._listing([])}"
        raise SceneError(f"{self.path} has no {what} messages on {asked}; {fix}.")

    def _rank(self, name: str, first: Frame | None) -> tuple[int, ...]:
        words = name.lower()
        grey = first is None or first.encoding.lower().startswith(("mono", "8uc1"))
        ahead = not _NOT_THE_ROAD.search(words)
        return (
            ahead,
            bool(_FRONT.search(words)),
            not grey,
            not _SIDE.search(words),
            self.topics[name].count,
        )

    def _say(self, what: str, chosen: str, names: list[str], option: str) -> None:
        rest = ", ".join(name for name in names if name != chosen)
        self.note(f"{what}: {chosen}" + (f" ({option} can choose {rest})." if rest else "."))

    def _listing(self, depth: list[str]) -> str:
        items = [
            f"{name} ({'depth pictures' if name in depth else topic.type}, {topic.count} messages"
            + (
                ")"
                if topic.serialisation in ("cdr", "ros1")
                else f", {topic.serialisation}, not ROS)"
            )
            for name, topic in sorted(self.topics.items(), key=lambda item: item[0] not in depth)
        ]
        more = [f"{len(items) - _LISTED} more"] if len(items) > _LISTED else []
        return ", ".join(items[:_LISTED] + more) or "no topics and no messages"


def _find(wanted: str, names: Collection[str]) -> str:
    """The name as the bag spells it, with or without a leading slash, or an empty string."""
    return next((name for name in names if name.strip("/") == wanted.strip("/")), "")


def _extent_m(fixes: list[Fix]) -> float:
    """How far the positions reach. The outer twentieths are left out, as they may be outliers."""
    if not fixes:
        return 0.0
    cut = len(fixes) // 20
    axes = map(sorted, zip(*(offset(fixes[len(fixes) // 2], fix) for fix in fixes), strict=True))
    return math.hypot(*(metres[-1 - cut] - metres[cut] for metres in axes))


def _named_depth(name: str, first: Frame) -> bool:
    return "depth" in name.lower().split("/") and first.encoding.lower().startswith("mono16")
