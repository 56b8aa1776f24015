"""A recording's labels: stretches of time, with a category, a landmark or conditions."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.names import class_name, known_class
from scene_categorizer.base.spreadsheet import from_cell
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN
from scene_categorizer.sources.table import Row, read_table

ENDING = ".labels.csv"
_END_SLACK_S = 10.0
_REQUIRED = {"start_s": ("start",), "end_s": ("end",), "category": ("class", "label")}


class Stretch(NamedTuple):
    """Seconds from the first frame. An empty name is not labelled."""

    start: float
    end: float
    category: str
    landmark: str
    conditions: Mapping[str, str] = MappingProxyType({})


class Length(NamedTuple):
    """A recording's seconds from its first frame to its end, and whether some of it is lost."""

    seconds: float
    cut_off: bool = False

    @classmethod
    def of(cls, seconds: float, damage: Sequence[str], skipped_frames: int) -> "Length":
        """Skipped frames are one entry in a recording's damage, and do not shorten it."""
        return cls(seconds, len(damage) > bool(skipped_frames))


def read_labels(
    path: Path,
    categories: Sequence[str] | None = None,
    length: Length | None = None,
    conditions: Mapping[str, Sequence[str] | None] = MappingProxyType({}),
) -> list[Stretch]:
    """The stretches in order of time.

    With `categories`, any other category is refused, and with `length`, a time far past the end.
    `conditions` names further columns to read, each with its allowed values, or None for any.
    """
    stretches = []
    for row in read_table(
        path, "labels file", _REQUIRED, dict.fromkeys(("landmark", *conditions), ())
    ):
        category, landmark = (class_name(from_cell(row[name])) for name in ("category", "landmark"))
        if category and categories is not None:
            category = known_class(category, [*categories, UNKNOWN], row.where)
        start, end = _seconds(row, "start_s"), _seconds(row, "end_s")
        stretch = Stretch(start, end, category, landmark, _conditions(row, conditions))
        if stretch.end <= stretch.start:
            raise SceneError(f"{row.where} does not end after it starts; correct the times.")
        if length:
            _refuse_far_past_the_end(row, stretch, length)
        stretches.append((stretch, row))
    if not stretches:
        raise SceneError(f"The labels file {path} has no rows; add some, or remove the file.")
    stretches.sort(key=lambda pair: pair[0][:4])
    _refuse_overlaps([(s, s.category, row) for s, row in stretches])
    for name in conditions:
        _refuse_overlaps([(s, s.conditions.get(name, ""), row) for s, row in stretches])
    return [stretch for stretch, _ in stretches]


def _conditions(row: Row, allowed: Mapping[str, Sequence[str] | None]) -> dict[str, str]:
    given = {name: class_name(from_cell(row[name])) for name in allowed if row[name]}
    return {n: known_class(value, allowed[n] or [value], row.where) for n, value in given.items()}


def _refuse_overlaps(labelled: list[tuple[Stretch, str, Row]]) -> None:
    latest, end = "", -np.inf
    for stretch, label, row in labelled:
        if label and stretch.start < end and label != latest:
            raise SceneError(f"{row.where} overlaps a stretch of {latest}; correct the times.")
        if label and stretch.end > end:
            latest, end = label, stretch.end


def condition_at(stretches: Sequence[Stretch], times: NDArray[Any], name: str) -> NDArray[Any]:
    """One condition's label at each of these rising times."""
    values, rounded = np.full(len(times), "", object), np.round(times, 3)
    for stretch in filter(lambda s: name in s.conditions, stretches):
        values[_inside(stretch, rounded)] = stretch.conditions[name]
    return values


def labels_at(
    stretches: Sequence[Stretch], times: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The category and the landmark at each of these rising times.

    Where a file names any landmark, its other labelled stretches have none.
    """
    category, landmark = np.full(len(times), "", object), np.full(len(times), "", object)
    plain = NO_LANDMARK if any(stretch.landmark for stretch in stretches) else ""
    rounded = np.round(times, 3)
    for stretch in sorted(stretches, key=lambda s: (s.landmark not in ("", NO_LANDMARK), s.start)):
        landmark[_inside(stretch, rounded)] = stretch.landmark or plain
    for stretch in filter(lambda s: s.category, stretches):
        category[_inside(stretch, rounded)] = stretch.category
    return category, landmark


def _refuse_far_past_the_end(row: Row, stretch: Stretch, length: Length) -> None:
    """A generous last time is fine, and so are labels for the lost part of a cut-off recording."""
    if stretch.end <= 1.5 * length.seconds + _END_SLACK_S:
        return
    if widened := re.fullmatch(r"0?(\d+:\d\d):00", row["end_s"]):
        fix = f"a spreadsheet saves {widened[1]} that way, so give seconds"
    elif length.cut_off:
        return
    else:
        fix = "give seconds from the first frame"
    raise SceneError(
        f"{row.where} ends at {row['end_s']}, far past the recording's end at "
        f"{length.seconds:.1f} s; {fix}."
    )


def _inside(stretch: Stretch, times: NDArray[Any]) -> slice:
    return slice(
        np.searchsorted(times, stretch.start), np.searchsorted(times, stretch.end, "right")
    )


def _seconds(row: Row, column: str) -> float:
    """A number, or a player's minutes:seconds or hours:minutes:seconds."""
    clock = re.fullmatch(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)", row[column])
    if clock:
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    return row.number(column)
