"""GPS tracks in files: finding one beside a recording, and reading it."""

from functools import lru_cache
from pathlib import Path

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.perception.messages import plausible_fix
from scene_categorizer.sources import dates
from scene_categorizer.sources.opening import beside, is_bag
from scene_categorizer.sources.recording import Track
from scene_categorizer.sources.table import LIMIT_MB
from scene_categorizer.sources.track_csv import read_csv_track
from scene_categorizer.sources.track_nmea import SENTENCE, read_nmea

_TRACK_ENDINGS = (".gpx", ".gps.csv", ".nmea", ".nma")
_LOG_ENDINGS = (".gps", ".log", ".txt", ".csv")
"""Cameras and loggers use these for their tracks, but so does much else."""
_FOREIGN_ENDINGS = (".kml", ".kmz", ".fit", ".tcx", ".igc", ".srt")
_COLUMBUS_HEADER = b"INDEX,TAG,"
"""Columbus loggers pad their cells with zero bytes."""


def track_beside(recording: Path) -> Path | None:
    """The track that is named like a recording. A mere log never displaces a bag's own GPS."""
    if (track := beside(recording, *_TRACK_ENDINGS)) or is_bag(recording):
        return track
    logs = filter(None, (beside(recording, ending) for ending in _LOG_ENDINGS))
    return next((log for log in logs if not _problem(log, files.signature(log))), None)


def unread_tracks(recording: Path) -> list[str]:
    """For a recording with no track, a sentence on each file beside it that may hold one."""
    others = (beside(recording, ending) for ending in (*_LOG_ENDINGS, *_FOREIGN_ENDINGS))
    return [
        f"{path.name} may hold GPS, but is not used. "
        + (_problem(path, files.signature(path)) or "Name it with --gps.")
        for path in filter(None, others)
    ]


@lru_cache(maxsize=16)
def _problem(path: Path, _version: object) -> str:
    try:
        read_track(path)
    except (SceneError, OSError) as error:
        return str(error)
    return ""


def read_track(path: Path) -> Track:
    """The points of a GPX, NMEA or CSV file, oldest first."""
    ending = path.suffix.lower()
    data = files.read(path, "GPS track", LIMIT_MB)
    if ending == ".gpx":
        track = _read_gpx(path)
    elif ending in (".nmea", ".nma") or SENTENCE.search(data):
        track = read_nmea(data)
    elif ending in _FOREIGN_ENDINGS:
        raise SceneError(f"{path} is not GPX, NMEA or CSV; convert it to GPX, as GPSBabel can.")
    elif data.startswith(_COLUMBUS_HEADER):
        track = read_csv_track(path, data.replace(b"\0", b"").decode(errors="replace"))
    else:
        track = read_csv_track(path, files.read_text(path, "GPS track", LIMIT_MB))
    if not any(fix for _, fix in track):
        raise SceneError(f"The GPS track {path} has no position with a time; export it with times.")
    return sorted(track, key=lambda point: point[0])


def _read_gpx(path: Path) -> Track:
    import gpxpy.gpx

    try:
        document = gpxpy.parse(files.read_text(path, "GPS track", LIMIT_MB).lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise SceneError(f"{path} is not GPX ({first_line(error)}); export it again.") from error
    return [
        (
            dates.seconds_of(point.time),
            None
            if point.type_of_gpx_fix == "none"
            else plausible_fix(point.latitude, point.longitude),
        )
        for point in document.walk(only_points=True)
        if point.time
    ]
