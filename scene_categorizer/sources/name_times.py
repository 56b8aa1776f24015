"""The times in pictures' names."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from scene_categorizer.sources import dates

_UNIX_TIME = re.compile(
    r"(?<!\d)(\d{10})(?:(?:\.|[-_](?=\d{3}|0\b))(\d{1,9})|((?:\d{3}){1,3}))?(?!\d)"
)
"""Seconds since 1970, then perhaps a fraction, with or without a mark before it."""
_CALENDAR = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_.T ]?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)"
    r"(?:(?:\.|[-_]?(?=\d{3}))(\d{1,9}))?(?!\d)"
)
_EARLIEST_S, _LATEST_S = 1.1e9, 4.1e9
"""The years 2004 and 2099. Ten digits outside of these are a frame's number."""
_SHORTEST_PERIOD_S = 0.004
"""Names that are closer than this have the time of the drive's start, followed by a counter."""


def times_in_names(stems: Sequence[str]) -> list[float] | None:
    """Each picture's date in seconds since 1970, or None unless every name has one of its own."""
    for times in (_unix_times(stems), _calendar_times(stems)):
        if times and min(times) > _EARLIEST_S and max(times) < _LATEST_S:
            steps = [later - time for time, later in pairwise(sorted(times))]
            if not steps or median(steps) >= _SHORTEST_PERIOD_S:
                return times
    return None


def _last_matches(pattern: re.Pattern[str], stems: Sequence[str]) -> list[tuple[str, ...]]:
    """The groups of each name's last match, or nothing if a name has none."""
    found = [pattern.findall(stem) for stem in stems]
    return [matches[-1] for matches in found] if all(found) else []


def _unix_times(stems: Sequence[str]) -> list[float]:
    found = [
        (whole, marked or joined) for whole, marked, joined in _last_matches(_UNIX_TIME, stems)
    ]
    # A script that prints a stamp's two fields leaves out the nanoseconds' leading zeros, where
    # one that prints a number leaves out the zeros at its end.
    fractions = [fraction for _, fraction in found]
    unpadded = (
        any(len(fraction) == 9 for fraction in fractions)
        and any(fraction.endswith("0") for fraction in fractions)
        and not any(re.match(r"0\d", fraction) for fraction in fractions)
    )
    return [float(f"{whole}.{fraction.zfill(9 * unpadded)}") for whole, fraction in found]


def _calendar_times(stems: Sequence[str]) -> list[float]:
    return [
        dates.parse_moment("{}-{}-{} {}:{}:{}.{}0".format(*fields)) or 0.0
        for fields in _last_matches(_CALENDAR, stems)
    ]
