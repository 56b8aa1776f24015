"""GPS tracks as phones, loggers and dash cameras write them, and how they meet a recording."""

from functools import reduce
from operator import xor

import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.perception.messages import DEAD_RECKONED
from scene_categorizer.sources.alignment import aligned
from scene_categorizer.sources.track import read_track, track_beside, unread_tracks

NOON = 1_715_688_000
"""2024-05-14 at 12:00 UTC."""
HERE = "4830.000,S,01115.000,W"
FIX, ESTIMATE = Fix(-48.5, -11.25), Fix(-48.5, -11.25, DEAD_RECKONED)


@pytest.fixture
def file(tmp_path):
    def write(content, name="trip.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def nmea(*bodies, prefix=b""):
    return b"".join(
        b"%s$%s*%02X\r\n" % (prefix, body.encode(), reduce(xor, body.encode())) for body in bodies
    )


@pytest.mark.parametrize(
    "text",
    [
        "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W\n1,T,240514,120000,48.5S,011.25W",
        "INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W\n1\0\0,T,240514,120000,48.5S,011.25W\0",
        "DATE,TIME,VALID,LATITUDE,N/S,LONGITUDE,E/W,\n2024/05/14,12:00:00.000,SPS,48.5,S,11.25,W,",
        "UTC DATE,UTC TIME,LATITUDE,N/S,LONGITUDE,E/W\n14/05/2024,12:00:00,-48.5,S,-11.25,W",
        "Date;Time;Lat;Lon\n14.05.2024;12:00:00;S 48,5°;W 11,25°",
        "date time,lat,lon\n5/14/2024 12:00:00 PM,-48.5,-11.25",
        "date,lat,lon\n2024-05-14 05:00:00-07,-48.5,-11.25",
        "time,lat,lon,timestamp_ms\n2024-05-14T12:00:00.000Z,-48.5,-11.25,1715688000000",
        "time,timestamp,lat,lon\n14:00:00,1715688000,-48.5,-11.25",
        "loggingTime(txt),locationLatitude(WGS84),locationLongitude(WGS84)\n"
        "2024-05-14 14:00:00.000 +0200,-48.5,-11.25",
        "time,seconds_elapsed,horizontalAccuracy,longitude,latitude\n"
        "1715688000000000000,0.2,-1,-11.25,-48.5",
    ],
)
def test_each_loggers_layout_gives_the_same_point(file, text):
    assert read_track(file(text)) == [(NOON, FIX)]


@pytest.mark.parametrize(
    ("columns", "state", "expected"),
    [
        ("valid", "No fix", None),
        ("valid", "Estimated mode", ESTIMATE),
        ("status", "V", None),
        ("status", "0", FIX),
        ("fix", "0", None),
        ("fix,satellites", "1,9", FIX),
        ("fix,satellites", "1,0", ESTIMATE),
        ("fixType", "1", ESTIMATE),
        ("fix quality", "1", FIX),
        ("fix quality", "6", ESTIMATE),
    ],
)
def test_the_state_of_the_fix_is_heeded(file, columns, state, expected):
    path = file(f"time,lat,lon,{columns}\n0,-48.5,-11.25,{state}\n1,1,2")
    assert read_track(path)[0] == (0, expected)


def test_a_date_column_does_not_turn_seconds_into_a_time_of_day(file):
    assert read_track(file("date,time,lat,lon\n2024-05-14,75,1,2"))[0][0] == 75


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,time,lat,lon\n05/04/2024,12:00:00,1,2", "Line 2 .* two ways"),
        ("time,lat,lon\n2024-05-14 12:00,1,2", "Line 2 .* incomplete"),
        ("when,lat,lon\n0,1,2", "Line 2 .* no time"),
        ("time,lat,lon\n0,1E,2N", "'1E' as latitude"),
    ],
)
def test_what_is_ambiguous_is_refused(file, text, message):
    with pytest.raises(SceneError, match=message):
        read_track(file(text))


@pytest.mark.parametrize("prefix", [b"", b"[1715688000123]", b"\xb5b\x01\x07\0\xff"])
def test_nmea_across_midnight_with_a_cold_start_a_tunnel_and_damage(file, prefix):
    log = nmea(
        "GPRMC,000012.00,V,,,,,,,060180,,,N",
        f"GNGGA,235958.50,{HERE},1,08,0.9,5.0,M,,M,,",
        f"GNRMC,235959.00,A,{HERE},20.0,0.0,140524,,,A",
        f"GNGGA,000000.00,{HERE},6,00,9.9,5.0,M,,M,,",
        f"GNRMC,000000.00,V,{HERE},20.0,0.0,150524,,",
        f"GNRMC,000001.00,V,{HERE},20.0,0.0,150524,,,E",
        f"GNRMC,000002.00,V,{HERE},,,150524,,,N",
        "GPGSV,1,1,00",
        f"GPGLL,{HERE},000003.00,A,A",
        f"GNGNS,000004.00,{HERE},AN,08,0.9,5.0,,,",
        prefix=prefix,
    )
    log += nmea(f"GNGGA,000005.00,{HERE},1,08,,,,,,,").replace(b"4830", b"4930") + b"$GPRMC,0000"
    times, fixes = zip(*read_track(file(log, "trip.log")), strict=True)
    assert [time - NOON - 12 * 3600 for time in times] == [-1.5, -1, 0, 1, 2, 3, 4]
    assert fixes == (FIX, FIX, ESTIMATE, ESTIMATE, None, FIX, FIX)


def test_times_of_day_are_matched_on_the_recordings_day(file):
    clocks = ("235950", "000000", "000010")
    log = file(nmea(*(f"GPGGA,{clock},{HERE},1,08,,,,,,," for clock in clocks)), "trip.nmea")
    table = file("time,lat,lon\n23:59:50,1,2\n00:00:00,1,2\n00:00:10,1,2")
    for path in (log, table):
        track, _ = aligned(path, read_track(path), NOON + 12 * 3600 + 5, NOON + 12 * 3600 + 9)
        assert [time for time, _ in track] == [-15, -5, 5]


def test_a_long_track_is_never_pinned_to_a_short_recording():
    trip = [(NOON, FIX), (NOON + 180, FIX)]
    with pytest.raises(SceneError, match=r"nothing dates the recording; .* --gps-offset"):
        aligned("t.gpx", trip, 0, 5)
    with pytest.raises(SceneError, match=r"recording at 2024-05-14 14:02:00 UTC; .* --gps-offset"):
        aligned("t.gpx", trip, NOON + 7320, NOON + 7325)
    assert aligned("t.gpx", trip, NOON + 10, NOON + 15, lead=120)[0][0][0] == -120
    with pytest.raises(SceneError, match="miss the recording"):
        aligned("t.gpx", trip, 0, 5, lead=200)


def test_a_clip_that_is_dated_at_its_end_still_gets_its_own_track():
    assert aligned("t.gpx", [(NOON, FIX), (NOON + 60, FIX)], NOON + 60, NOON + 120)[0][0][0] == 0


def test_a_log_beside_a_video_is_taken_only_if_it_is_a_track(file, tmp_path):
    video = tmp_path / "trip.mp4"
    file("Sunny, two laps.", "trip.txt"), file("<kml/>", "trip.kml")
    assert track_beside(video) is None
    assert "trip.kml is not GPX, NMEA or CSV; convert it" in unread_tracks(video)[1]
    log = file("time,lat,lon\n0,1,2", "trip.CSV")
    assert (track_beside(video), track_beside(tmp_path / "trip.mcap")) == (log, None)
    assert "trip.CSV may hold GPS, but is not used. Name it" in unread_tracks(video)[1]
