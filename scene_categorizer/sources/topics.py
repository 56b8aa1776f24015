"""Finding the camera and the receiver among a bag's topics."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.messages import IMAGE_TYPES
from scene_categorizer.sources.storage import Topic

_NOT_THE_ROAD = re.compile(
    r"rear|back(?!.*front)|driver|cabin|interior|debug|mask|segment|semantic|overlay|annotat|detect|"
    r"disparity|confidence|thermal|infra|range_|signal_|reflec"
)
_FRONT = re.compile(r"(front|forward|fwd|cent(er|re))(?![_/]?(left|right))")
_SIDE = re.compile(r"side|right|left")
_LISTED = 12


@dataclass
class Chooser:
    """Takes the user's topic if one is named, and otherwise chooses and says which."""

    path: Path
    topics: dict[str, Topic]
    preferred: tuple[str, ...]
    note: Callable[[str], None]

    def camera(
        self, asked: str, first_frames: Callable[[Collection[str]], dict[str, Frame]]
    ) -> str:
        """The forward colour camera, as far as names and encodings tell. Never a depth camera."""
        names = self._of(IMAGE_TYPES)
        if asked and names:
            return self._named(asked, "camera", names)
        if preferred := self._preferred(names):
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
                "so give a recording with Image or CompressedImage messages."
            )
        best = max(usable, key=lambda name: self._rank(name, frames.get(name)))
        self._say("Camera", best, [name for name in others if name not in depth], "--image-topic")
        return best

    def other(self, asked: str, what: str, types: tuple[str, ...], guess: bool) -> str:
        """A topic of one of these types, or an empty string."""
        names = self._of(types)
        if asked:
            return self._named(asked, what, names)
        best = self._preferred(names)
        if guess and not best:
            best = max(names, key=lambda name: self.topics[name].count, default="")
        if best:
            self._say(what[0].upper() + what[1:], best, names, f"--{what.lower()}-topic")
        return best

    def _of(self, types: tuple[str, ...]) -> list[str]:
        return sorted(
            name
            for name, topic in self.topics.items()
            if topic.type in types and topic.count and topic.serialisation in ("cdr", "ros1")
        )

    def _preferred(self, names: list[str]) -> str:
        wanted = {name.strip("/") for name in self.preferred}
        return next((name for name in names if name.strip("/") in wanted), "")

    def _named(self, asked: str, what: str, names: list[str]) -> str:
        for name in names:
            if name.strip("/") == asked.strip("/"):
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


def _named_depth(name: str, first: Frame) -> bool:
    return "depth" in name.lower().split("/") and first.encoding.lower().startswith("mono16")
