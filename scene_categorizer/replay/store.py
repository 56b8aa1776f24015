"""A recording's observations on disk, for reruns, the report, `tune` and `search`."""

import json
import math
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import value_pairs
from scene_categorizer.base.types import UNKNOWN, Condition, Fix, MessageTime, Observation
from scene_categorizer.perception.messages import plausible_fix
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.labels import Length

FORMAT_VERSION = 2
"""Version 1 lacks the last three columns of the frames, and the later fields of `About`."""
FILE_NAME = "observations.npz"
DESCRIPTOR_LENGTH = 254
_NO_DESCRIPTOR = np.zeros(0, np.float32)


def frame_type(about: "About") -> np.dtype[Any]:
    """One row for each frame. Category N is `unknown`, and -1 is no answer, for a condition too."""
    times = [(name, "f8") for name in ("stamp", "arrival")]
    scores = [
        (name, "f4") for name in ("confidence", "landmark_confidence", "unknown_score", "scale")
    ]
    answers = [("category", "i2"), ("landmark", "i2"), ("repeated", "?")]
    lists = [
        ("probabilities", "f4", (len(about.categories),)),
        ("landmark_probabilities", "f4", (len(about.landmarks),)),
        ("conditions", "i2", (len(about.conditions),)),
        ("condition_confidences", "f4", (len(about.conditions),)),
    ]
    return np.dtype([*times, *scores, *answers, *lists])


def frame_row(
    when: MessageTime, observation: Observation, scale: float, about: "About"
) -> tuple[object, ...]:
    """A row of `frame_type`. `scale` restores the frame's quantised descriptor."""
    usable, told = observation.usable, observation.conditions
    return (
        *when,
        *(observation.confidence, observation.landmark_confidence, observation.unknown_score),
        scale,
        [*about.categories, UNKNOWN].index(observation.category) if usable else -1,
        about.landmarks.index(observation.landmark),
        observation.repeated,
        observation.probabilities,
        observation.landmark_probabilities or [0.0] * len(about.landmarks),
        [values.index(told[n].value) if usable else -1 for n, values in about.conditions.items()],
        [told[name].confidence if usable else 0.0 for name in about.conditions],
    )


def quantise(descriptor: Array) -> tuple[Array, float]:
    """A descriptor as bytes of one common length, and the scale that restores it."""
    scale = float(np.sqrt(descriptor @ descriptor)) / DESCRIPTOR_LENGTH
    return np.rint(descriptor / (scale or 1)).clip(-127, 127).astype(np.int8), scale


def by_arrival(rows: Sequence[tuple[float | None, ...]], width: int) -> Array:
    """Rows that start with a stamp and an arrival time, as a table in order of arrival."""
    table = np.array(rows, float).reshape(-1, width)
    return table[np.argsort(table[:, 1], kind="stable")]


def fix_table(fixes: Iterable[tuple[MessageTime, Fix | None]]) -> Array:
    """A receiver's messages as `Observed.fixes`."""
    return by_arrival([(*when, *(fix or (None,) * 3)) for when, fix in fixes], 5)


def extent_of(
    arrivals: Array, times: Array, recorded: Sequence[float] | None
) -> tuple[float, float]:
    """A recording's start and end in seconds from its first frame. See `Recording.extent`."""
    first, last = recorded or (arrivals[0], arrivals[-1])
    return min(0.0, float(first - arrivals[0])), float(times[-1] + max(0, last - arrivals[-1]))


@dataclass
class About:
    """What is known of the run as a whole."""

    key: str
    model_id: str
    categories: list[str]
    landmarks: list[str]
    notes: list[str] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    skipped: int = 0
    extent: Sequence[float] | None = None
    """See `Recording.extent`."""
    clock_steps: list[tuple[float, float]] = field(default_factory=list)
    """See `Recording.clock_steps`."""
    model: str = ""
    """The shipped model's name, or the path that the user gave."""
    conditions: dict[str, list[str]] = field(default_factory=dict)
    """Each condition's values."""


@dataclass
class Observed:
    """Frames, fixes and speeds, each in order of arrival."""

    about: About
    frames: Array
    times: Array
    """Seconds from the first frame, never falling."""
    descriptors: Array
    fixes: Array
    """Stamp, arrival, latitude, longitude and accuracy; NaN where a message had none."""
    speeds: Array
    """Stamp, arrival and speed."""
    thumbnails: Array
    """Frame number, and the start and end of its JPEG in `jpegs`."""
    jpegs: Array

    def observations(self, descriptors: bool = False) -> Iterator[tuple[MessageTime, Observation]]:
        """The frames as the categorizer node would have published them."""
        about, frames = self.about, self.frames
        classes, landmarks = tuple(about.categories), tuple(about.landmarks)
        answers, names = [*classes, UNKNOWN, ""], frames.dtype.names or ()
        pairs = value_pairs(about.conditions)
        for index, values in enumerate(zip(*(frames[n].tolist() for n in names), strict=True)):
            row = dict(zip(names, values, strict=True))
            told = zip(
                about.conditions.items(),
                row["conditions"],
                row["condition_confidences"],
                strict=True,
            )
            observation = Observation(
                category=answers[row["category"]],
                confidence=row["confidence"],
                class_names=classes,
                probabilities=row["probabilities"],
                landmark=landmarks[row["landmark"]],
                landmark_confidence=row["landmark_confidence"],
                unknown=row["category"] == len(classes),
                unknown_score=row["unknown_score"],
                usable=row["category"] >= 0,
                descriptor=self.descriptors[index] * np.float32(row["scale"])
                if descriptors
                else _NO_DESCRIPTOR,
                model_id=about.model_id,
                repeated=row["repeated"],
                conditions={n: Condition(each[at], p) for (n, each), at, p in told if at >= 0},
                condition_values=pairs,
                landmark_names=landmarks,
                landmark_probabilities=row["landmark_probabilities"],
            )
            yield MessageTime(row["stamp"], row["arrival"]), observation

    def positions(self) -> list[tuple[MessageTime, Fix | None]]:
        """The receiver's messages."""
        return [
            (MessageTime(*times), plausible_fix(north, east, None if math.isnan(error) else error))
            for *times, north, east, error in self.fixes.tolist()
        ]

    def extent(self) -> tuple[float, float]:
        """The recording's start and end, in seconds from the first frame."""
        return extent_of(self.frames["arrival"], self.times, self.about.extent)

    def length(self) -> Length:
        """How far its labels may reach."""
        return Length.of(self.extent()[1], self.about.damage, self.about.skipped)

    def jpeg(self, thumbnail: int) -> bytes:
        """A thumbnail by its number."""
        _, start, end = self.thumbnails[thumbnail]
        return self.jpegs[start:end].tobytes()

    def save(self, path: Path, track: Array | None) -> None:
        """Write the file. `track` is a GPS file's points, which took the place of `fixes`."""
        about = json.dumps({"format_version": FORMAT_VERSION, **asdict(self.about)})
        with path.open("wb") as stream:
            arrays: dict[str, Any] = vars(self) | {"about": np.array(about)}
            if track is not None:
                arrays["track"] = track
            np.savez(stream, **arrays)


def thumbnail_near(thumbnails: Array, frame: int) -> int:
    """The number of the thumbnail closest to a frame."""
    return int(np.abs(thumbnails[:, 0] - frame).argmin())


def read_parts(path: Path, *names: str) -> tuple[About, list[Array]]:
    """Only these arrays of a stored file."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            about = json.loads(str(stored["about"]))
            if about.pop("format_version") > FORMAT_VERSION:
                raise SceneError(f"{path} is from a newer release; upgrade this package.")
            return About(**about), [stored[name] for name in names]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise SceneError(
            f"The observations {path} can't be read; replay the recording again."
        ) from error


def load(path: Path) -> Observed:
    """A whole stored file."""
    about, (stored, *arrays) = read_parts(path, *list(Observed.__dataclass_fields__)[1:])
    frames = np.zeros(len(stored), frame_type(about))
    for name in stored.dtype.names or ():
        frames[name] = stored[name]
    return Observed(about, frames, *arrays)


def load_track(path: Path) -> Array | None:
    """The GPS file's points that `save` was given, from a file that `load` has read."""
    with np.load(path, allow_pickle=False) as stored:
        track: Array | None = stored.get("track")
    return track
