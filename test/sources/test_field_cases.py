"""Recordings made after public reports of what vehicles and dash cameras write."""

import json

import pytest


@pytest.mark.parametrize(
    ("name", "options", "frames", "last_s", "first", "last"),
    [
        ("ffmpeg_packet/drive.mcap", (), 30, 2.9, None, None),
        ("foxglove_protobuf/drive.mcap", (), 25, 4.8, 48.0, 48.00108),
        ("gpsfix_only/drive.mcap", (), 25, 4.8, 48.0, 48.00108),
        ("base_station_topic/drive.mcap", (), 25, 4.8, 48.0, 48.0009),
        ("gpx_starts_earlier/clip.mp4", (), 50, 4.9, 48.02698, 48.02788),
        ("timestamp_names/image_raw", (), 20, 9.5, 48.01349, 48.01551),
        ("raw_hevc_20fps/fcamera.hevc", ("--fps", "20"), 100, 4.95, 48.0, 48.0009),
        ("gopro_embedded_gps/GH010001.MP4", (), 50, 4.9, 48.0, 48.0011),
        ("thumbnail_first/clip.mp4", (), 50, 4.9, None, None),
        ("logger_csv/clip.mp4", ("--gps", "letters.CSV"), 50, 4.9, 48.0, 48.0009),
        ("logger_csv/clip.mp4", ("--gps", "columns.csv"), 50, 4.9, None, 48.0009),
    ],
)
def test_times_and_positions(
    replayed, data, tmp_path, monkeypatch, name, options, frames, last_s, first, last
):
    monkeypatch.chdir((data / "field_cases" / name).parent)
    rows = replayed(data / "field_cases" / name, *options)
    assert (len(rows), float(rows[-1]["time_s"])) == (frames, last_s)
    ends = (rows[0]["latitude"], rows[-1]["latitude"])
    assert [round(float(text), 5) if text else None for text in ends] == [first, last]
    assert not json.loads((tmp_path / "out/result.json").read_text())["partial"]
