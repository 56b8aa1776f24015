"""GPS tracks in GPX and CSV files."""

import math
import re
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path
from statistics import median

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.motion import offset
from scene_categorizer.perception.messages import plausible_fix
from scene_categorizer.sources.table import LIMIT_MB, Row, read_table

Track = list[tuple[float, Fix | None]]
_REQUIRED = {
    "time": ("time_s", "t", "t_s", "timestamp", "stamp", "seconds", "utc", "datetime", "time_utc"),
    "latitude": ("lat", "latitude_deg", "lat_deg"),
    "longitude": ("lon", "lng", "long", "longitude_deg", "lon_deg"),
}
_OPTIONAL = {"accuracy": ("accuracy_m", "pos_accuracy_m", "horizontal_accuracy")}
DATE_S = 1e8
"""A time above this is a date, in seconds since 1970; below it, it counts from the first frame."""
_YEAR_2000_S = 946_684_800
_FASTEST_MPS = 350.0
_SLOWEST_MPS = 0.1
"""Any road speed falls below this if milliseconds are read as seconds."""
_SPARSE_S = 4.0
_TIMES = "give seconds from the first frame, or dates such as 2024-05-31T12:00:00Z"


def read_track(path: Path) -> Track:
    """Times in seconds and positions, oldest first. None is a row with no fix."""
    track = _from_gpx(path) if path.suffix.lower() == ".gpx" else _from_csv(path)
    if not any(fix for _, fix in track):
        raise SceneError(f"The GPS track {path} has no position with a time; export it with times.")
    return sorted(track, key=lambda point: point[0])


def aligned(track: Track, first: float, last: float) -> tuple[Track, str]:
    """The track in seconds from the first frame, given the frames' dates, and how that was done."""
    start, end = track[0][0], track[-1][0]
    if start < DATE_S:
        shift, how = 0.0, "its times count from the first frame"
    elif start <= last and first <= end:
        shift, how = first, "its dates match the recording's"
    elif first > DATE_S:
        dates = f"it starts at {_date(start)} and the recording at {_date(first)}"
        shift, how = start, f"{dates}, so its first point is taken to be at the first frame"
    else:
        shift, how = start, "its first point is taken to be at the first frame"
    return [(time - shift, fix) for time, fix in track], how


def refuse_other_units(path: Path, track: Track, duration: float) -> None:
    """Refuse a track, as `read_track` gave it, whose times can't be seconds of this drive."""
    points = [(time, fix) for time, fix in track if fix]
    start, end = points[0][0], points[-1][0]
    steps = [
        (later - time, math.hypot(*offset(fix, next_fix)))
        for (time, fix), (later, next_fix) in pairwise(points)
    ]
    span, stride = end - start, median([metres for _, metres in steps] or [0])
    if track[0][0] < DATE_S and not (start <= duration and end >= 0):
        cause = (
            f"miss the recording's 0 to {duration:.1f} s, as seconds of the day or day numbers do"
        )
    elif len(steps) > 1 and stride * len(steps) > _FASTEST_MPS * span:
        cause = "are too close together for the distance driven, as days or rounded dates are"
    elif (
        track[0][0] < _YEAR_2000_S
        and span > 2 * duration
        and median([seconds for seconds, _ in steps] or [0]) > _SPARSE_S
        and median([metres / seconds for seconds, metres in steps if seconds]) < _SLOWEST_MPS
    ):
        cause = "are too far apart for the distance driven, as milliseconds are"
    else:
        return
    raise SceneError(f"The times in {path}, {start:.12g} to {end:.12g}, {cause}; {_TIMES}.")


def _date(time: float) -> str:
    return f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


def _from_gpx(path: Path) -> Track:
    import gpxpy.gpx

    try:
        document = gpxpy.parse(files.read_text(path, "GPS track", LIMIT_MB).lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise SceneError(f"{path} is not GPX ({first_line(error)}); export it again.") from error
    return [
        (_seconds(point.time), plausible_fix(point.latitude, point.longitude))
        for point in document.walk(only_points=True)
        if point.time
    ]


def _from_csv(path: Path) -> Track:
    track: Track = []
    seen: dict[float, Fix | None] = {}
    for row in read_table(path, "GPS track", _REQUIRED, _OPTIONAL):
        time, fix = _time(row), _fix(row)
        if len(track) > 2 and time == track[0][0] != track[-1][0] and seen[time] != fix:
            raise SceneError(f"{row.where} starts the time again; keep one drive in each file.")
        seen[time] = fix
        track.append((time, fix))
    return track


def _fix(row: Row) -> Fix | None:
    missing = ("", "nan", "na", "n/a", "null")
    if row["latitude"].lower() in missing or row["longitude"].lower() in missing:
        return None
    latitude, longitude = row.number("latitude"), row.number("longitude")
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise SceneError(f"{row.where} is not a position on Earth; give decimal degrees.")
    accuracy = None if row["accuracy"].lower() in missing else row.number("accuracy")
    return plausible_fix(latitude, longitude, accuracy or None)


def _time(row: Row) -> float:
    iso = re.fullmatch(
        r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)([.,]\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)?", row["time"]
    )
    if iso:
        zone = "" if iso[3] in (None, "Z", "UTC") else f"{iso[3][:3]}:{iso[3][-2:]}"
        try:
            return _seconds(datetime.fromisoformat(iso[1] + zone)) + float(
                f"0.{(iso[2] or '.')[1:]}"
            )
        except ValueError:
            pass
    if re.search(r"\d[-/:]\d", row["time"]):
        raise SceneError(
            f"{row.where} has the time {row['time']!r}; give seconds, or 2024-05-31T12:00:00Z."
        )
    time = row.number("time")
    # Dates also come in milliseconds, microseconds and nanoseconds.
    return time / 1000 ** int((math.log10(time) - 8) // 3) if time > DATE_S else time


def _seconds(date: datetime) -> float:
    return (date if date.tzinfo else date.replace(tzinfo=timezone.utc)).timestamp()
