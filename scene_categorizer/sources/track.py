"""GPS tracks in GPX and CSV files."""

import math
import re
from datetime import datetime, timezone
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.types import Fix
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
    else:
        shift, how = start, "its first point is taken to be at the first frame"
    return [(time - shift, fix) for time, fix in track], how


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
        r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)([.,]\d+)? ?(Z|UTC|[+-]\d\d:\d\d)?", row["time"]
    )
    if iso:
        zone = "" if iso[3] in (None, "Z", "UTC") else iso[3]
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
