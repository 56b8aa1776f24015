"""Dates and times as loggers, data sets and cameras write them, as seconds since 1970."""

import math
import re
from datetime import datetime, timezone

DATE_S = 1e8
"""A time above this is a date, in seconds since 1970; below it, it counts from the first frame."""
DAY_S = 86_400
UNDATED_DAY_S = 315_964_800
"""Times of day that come without a date are put on 6 January 1980, the first day of GPS time."""

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4}|\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_MOMENT = re.compile(
    r"(?:(?P<date>[-/.\d]+)(?:T|,? +))?(?P<hour>\d\d?):(?P<minute>[0-5]\d):"
    r"(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?) ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)


def parse_moment(text: str) -> float | None:
    """A time of day with or without a date, in UTC unless it names its offset.

    None if the text is anything else, or if its day can't be told from its month.
    """
    parts = _MOMENT.fullmatch(text.strip())
    if not parts or (hour := int(parts["hour"])) > 23:
        return None
    day = _parse_day(parts["date"]) if parts["date"] else UNDATED_DAY_S
    if day is None:
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    zone = 3600 * int(parts["zone_hours"] or 0) + 60 * int(parts["zone_minutes"] or 0)
    clock = 3600 * hour + 60 * int(parts["minute"]) + float(parts["second"].replace(",", "."))
    return day + clock + (zone if parts["sign"] == "-" else -zone)


def _parse_day(text: str) -> float | None:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, filter(None, parts.groups()))
    elif parts := _YEAR_LAST.fullmatch(text):
        day, month, year = int(parts[1]), int(parts[3]), int(parts[4])
        if parts[2] != ".":  # Nobody puts the month first where points part the numbers.
            if day != month and max(day, month) <= 12:
                return None
            month, day = sorted((day, month))
    else:
        return None
    try:
        return seconds_of(datetime(year + 2000 * (year < 100), month, day))
    except ValueError:
        return None


def in_seconds(time: float) -> float:
    """A date in seconds, milliseconds, microseconds or nanoseconds. Smaller numbers stay."""
    return time / 1000.0 ** ((math.log10(time) - 8) // 3) if time > DATE_S else time


def seconds_of(date: datetime) -> float:
    """A date with no time zone is taken to be in UTC."""
    return (date if date.tzinfo else date.replace(tzinfo=timezone.utc)).timestamp()


def on_nearest_day(time: float, near: float) -> float:
    """The moment with the same time of day as `time` that is closest to `near`."""
    return time + DAY_S * round((near - time) / DAY_S)


def is_undated(time: float) -> bool:
    """Whether this is a mere time of day. A time zone may have moved it by up to a day."""
    return -DAY_S < time - UNDATED_DAY_S < 2 * DAY_S


def describe(time: float) -> str:
    """A date for a sentence."""
    form = "%H:%M:%S" if is_undated(time) else "%Y-%m-%d %H:%M:%S"
    return f"{datetime.fromtimestamp(time, timezone.utc):{form}} UTC"
