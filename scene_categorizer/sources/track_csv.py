"""GPS tracks in CSV files, as people, phones and loggers write them."""

import re
from dataclasses import replace
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.perception.messages import DEAD_RECKONED, plausible_fix
from scene_categorizer.sources import dates
from scene_categorizer.sources.recording import Track
from scene_categorizer.sources.table import Row, parse_table

_POSITION = {
    "latitude": (
        *("lat", "latitude_deg", "lat_deg", "latitude_degrees", "latitude N/S", "gps_latitude"),
        "locationLatitude(WGS84)",
    ),
    "longitude": (
        *("lon", "lng", "long", "longitude_deg", "lon_deg", "longitude_degrees", "longitude E/W"),
        *("gps_longitude", "locationLongitude(WGS84)"),
    ),
}
_TIMES = {
    "timestamp": ("stamp", "unix_time", "locationTimestamp_since1970(s)"),
    "datetime": ("utc", "time_utc", "utc_time", "datetime_utc"),
    "time": ("loggingTime(txt)",),
    "time_s": ("t", "t_s", "seconds"),
    "time_ms": ("timestamp_ms", "unix_time_millis"),
    "date": ("utc_date", "date_utc"),
}
"""Of several, the first is used: those that are likeliest to have a date and a time zone lead."""
_NO_FIX_CODES = {
    "valid": ("0",),
    "fix": ("0",),
    "fix_mode": ("0", "1"),  # As in NMEA's GSA sentence.
    "fix_type": ("0", "5"),  # As u-blox counts.
    "fix_quality": ("0",),  # As in NMEA's GGA sentence.
    "status": ("-1",),  # As in NavSatFix.
}
"""The columns that may tell the state of the fix, in words or in numbers of their own."""
_DEAD_RECKONING_CODES = {"fix_type": "1", "fix_quality": "6"}
_NO_FIX_WORDS = re.compile(r"no[\s_-]?fix|none|invalid|void|v|false|no")
_DEAD_RECKONING_WORDS = re.compile(r"estimated(\smode)?|dr|dead[\s_-]?reckoning")
_OTHERS = {
    "accuracy": (
        *("accuracy_m", "pos_accuracy_m", "accuracy_meters", "horizontal_accuracy"),
        *("horizontal_accuracy_m", "locationHorizontalAccuracy(m)"),
    ),
    "satellites": (),
    "N/S": (),
    "E/W": (),
}
_MISSING = ("", "nan", "na", "n/a", "null")


def read_csv_track(path: Path, text: str) -> Track:
    """The points in the order of the file."""
    track: Track = []
    seen: dict[float, Fix | None] = {}
    optional = _TIMES | _OTHERS | dict.fromkeys(_NO_FIX_CODES, ())
    column = ""
    for row in parse_table(path, text, "GPS track", _POSITION, optional):
        fix, column = _fix(row), column or next((name for name in _TIMES if row[name]), "")
        if not (column and row[column]):
            if fix:
                raise SceneError(f"{row.where} has no time; give one, in a column named time.")
            continue
        time = _time(row, column)
        if track and dates.is_undated(time):  # The drive may go on past midnight.
            time = dates.on_nearest_day(time, track[-1][0])
        if len(track) > 2 and time == track[0][0] != track[-1][0] and seen[time] != fix:
            raise SceneError(f"{row.where} starts the time again; keep one drive in each file.")
        seen[time] = fix
        track.append((time, fix))
    return track


def _fix(row: Row) -> Fix | None:
    states = {name: row[name].lower() for name in _NO_FIX_CODES if row[name]}
    # A `fix` of 1 is an ordinary fix to some loggers and dead reckoning to others.
    dead_reckoned = (row["fix"], row["satellites"]) == ("1", "0") or any(
        state == _DEAD_RECKONING_CODES.get(name) or _DEAD_RECKONING_WORDS.fullmatch(state)
        for name, state in states.items()
    )
    lost = not dead_reckoned and any(
        state in _NO_FIX_CODES[name] or _NO_FIX_WORDS.fullmatch(state)
        for name, state in states.items()
    )
    if lost or row["latitude"].lower() in _MISSING or row["longitude"].lower() in _MISSING:
        return None
    latitude, longitude = _degrees(row, "latitude", "N/S"), _degrees(row, "longitude", "E/W")
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise SceneError(f"{row.where} is not a position on Earth; give decimal degrees.")
    if dead_reckoned:
        return plausible_fix(latitude, longitude, DEAD_RECKONED)
    accuracy = 0.0 if row["accuracy"].lower() in _MISSING else row.number("accuracy")
    return plausible_fix(latitude, longitude, accuracy if accuracy > 0 else None)


def _degrees(row: Row, column: str, hemispheres: str) -> float:
    """The hemisphere is a sign, or a letter next to the number or in a column of its own."""
    positive, negative = hemispheres.split("/")
    text = row[column].upper()
    number = text.strip(f"{positive}{negative}\N{DEGREE SIGN} ")
    if number != text and re.fullmatch(r"[-+\d.,]+", number):
        row = replace(row, cells=row.cells | {column: number})
    degrees = row.number(column)
    return (
        -abs(degrees) if negative in (text[0], text[-1], row[hemispheres][:1].upper()) else degrees
    )


def _time(row: Row, column: str) -> float:
    text, date = row[column], row["date"] if column != "date" else ""
    # Beside a date, hhmmss is a time of day. A spreadsheet takes away its leading zeros.
    digits = "1,6" if re.fullmatch(r"\d{6}", date) else "6"
    if date and (packed := re.fullmatch(rf"(\d{{{digits}}})([.,]\d+)?", text)):
        clock = packed[1].zfill(6)
        text = f"{clock[:2]}:{clock[2:4]}:{clock[4:]}{packed[2] or ''}"
    if not re.search(r"\d[-/:]\d", text):
        number = row.number(column)
        return number / 1000 if column == "time_ms" else dates.in_seconds(number)
    if date and re.match(r"\d\d?:", text):
        text = f"{date} {text}"
    time = dates.parse_moment(text)
    if time is None:
        raise SceneError(
            f"{row.where} has the time {text!r}, which is incomplete or can be read in two ways; "
            "give seconds, or 2024-05-31T12:00:00Z."
        )
    return time
