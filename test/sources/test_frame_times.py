"""The times of videos and folders, and the positions that come with them."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.replay.job import Job
from scene_categorizer.sources.gopro import read_gpmf
from scene_categorizer.sources.name_times import times_in_names
from support.bags import START
from support.cameras import compress

GREY = np.full((64, 64, 3), 128, np.uint8)


def read(path, **options):
    recording = Job(path, **options).open()
    return recording, [picture.when.arrival for picture in recording.pictures()]


def write_clip(path, codec="libx264", rate=10, date=None, cover=False, data=()):
    """Twenty frames. `data` has a packet of a data track for each second."""
    with av.open(str(path), "w") as container:
        if date:
            container.metadata["creation_time"] = date
        tracks = [(container.add_stream("mjpeg", 1), 1)] if cover else []
        tracks.append((container.add_stream(codec, rate), 20))
        for track, _ in tracks:
            context = track.codec_context
            context.width = context.height = 64
            context.pix_fmt = "yuvj420p" if context.name == "mjpeg" else "yuv420p"
        if data:
            telemetry = container.add_data_stream("bin_data")
            telemetry.time_base = Fraction(1, 1000)
        for track, count in tracks:
            for _ in range(count):
                container.mux(track.encode(av.VideoFrame.from_ndarray(GREY, format="rgb24")))
            container.mux(track.encode(None))
        for second, payload in enumerate(data):
            packet = av.Packet(payload)
            packet.stream, packet.time_base = telemetry, Fraction(1, 1000)
            packet.pts, packet.dts, packet.duration = 1000 * second, 1000 * second, 1000
            container.mux(packet)
    return path


def entry(key, kind, size, content):
    head = struct.pack(">4scBH", key, kind, size, len(content) // size)
    return head + content + bytes(-len(content) % 4)


def gpmf(*streams):
    motion = entry(b"STNM", b"c", 1, b"Accel") + entry(b"SCAL", b"s", 2, b"\1\0")
    nested = b"".join(entry(b"STRM", b"\0", 1, stream) for stream in (motion, *streams))
    return entry(b"DEVC", b"\0", 1, nested)


def gps5(latitudes, lock=3):
    samples = b"".join(struct.pack(">5i", round(n * 1e7), -(10**8), 0, 0, 0) for n in latitudes)
    return (
        entry(b"GPSF", b"L", 4, struct.pack(">I", lock))
        + entry(b"GPSP", b"S", 2, struct.pack(">H", 200))
        + entry(b"SCAL", b"l", 4, struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100))
        + entry(b"GPS5", b"l", 20, samples)
    )


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265")])
def test_a_bare_stream_is_read_at_the_rate_that_it_states(tmp_path, name, codec):
    assert read(write_clip(tmp_path / name, codec, 20))[1] == pytest.approx(np.arange(20) / 20)


def test_an_assumed_rate_is_named(tmp_path):
    recording, times = read(write_clip(tmp_path / "a.mjpeg", "mjpeg"))
    assert times[-1] == pytest.approx(19 / 25)
    assert "states no rate, so it is taken to have 25" in recording.notes[0]


@pytest.mark.parametrize("name", ["a.h264", "a.mp4"])
def test_the_users_rate_wins_over_a_videos(tmp_path, name):
    recording, times = read(write_clip(tmp_path / name), fps=50)
    assert (times, recording.damage) == (pytest.approx(np.arange(20) / 50), [])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cover_picture_is_not_the_video(tmp_path, name):
    recording, times = read(write_clip(tmp_path / name, cover=True))
    assert (len(times), recording.damage) == (20, [])


def test_a_trips_track_is_matched_by_the_clips_date_or_by_an_offset(cli, replayed, tmp_path):
    points = "".join(f"{START + second},{48 + second / 1e4},11\n" for second in range(180))
    (tmp_path / "a.gps.csv").write_text(f"time,lat,lon\n{points}")
    rows = replayed(write_clip(tmp_path / "a.mp4", date="2023-11-14T22:15:20Z"))
    assert (rows[0]["latitude"], rows[-1]["time_s"]) == ("48.012", "1.9")
    undated = write_clip(tmp_path / "a.mkv")
    cli("replay", undated, "--out", tmp_path / "out", fails="--gps-offset")
    assert replayed(undated, "--gps-offset", "30")[0]["latitude"] == "48.003"
    (tmp_path / "a.gps.csv").rename(tmp_path / "a.kml")
    assert "a.kml may hold GPS" in cli("replay", undated, "--out", tmp_path / "out").out
    cli("replay", undated, "--gps-offset", "3", "--out", tmp_path / "out", fails="has none")


@pytest.mark.parametrize(("fps", "period"), [(None, 0.5), (5, 1.0)])
def test_gopros_positions_stay_with_their_frames(tmp_path, fps, period):
    data = [gpmf(gps5([40, 41], lock=0)), gpmf(gps5([48, 48.5]))]
    path = write_clip(tmp_path / "a.mp4", date="2023-11-14T22:13:20Z", data=data)
    recording, _ = read(path, fps=fps)
    whens, fixes = zip(*recording.fixes, strict=True)
    assert [when.arrival - START for when in whens] == pytest.approx(np.arange(4) * period)
    assert fixes == (None, None, Fix(48, -10, 10), Fix(48.5, -10, 10))


def test_gopros_newer_samples_are_preferred():
    samples = b"".join(struct.pack(">7i2H", 4800, 1100, *[0] * 5, 100, lock) for lock in (0, 3))
    gps9 = entry(b"SCAL", b"l", 4, struct.pack(">i", 100)) + entry(b"GPS9", b"?", 32, samples)
    assert read_gpmf(gpmf(gps5([40]), gps9)) == [None, Fix(48, 11, 5)]


def test_nmea_inside_a_video(tmp_path):
    data = [b"gsensor,0,0,1;$GPRMC,120000,A,4830.0,N,01115.0,E,0,0,140524,,\n"]
    assert read(write_clip(tmp_path / "a.mp4", data=data))[0].fixes == [((0, 0), Fix(48.5, 11.25))]


def test_gps_inside_a_video_that_we_cannot_read_is_named(tmp_path):
    plain = write_clip(tmp_path / "a.mp4")
    assert read(plain)[0].notes == []
    plain.write_bytes(plain.read_bytes() + b"\0\0\0\x10freeGPS \0\0\0\0")
    tracked = write_clip(tmp_path / "b.mp4", data=[b"a maker's own format"])
    damaged = write_clip(tmp_path / "c.mp4", data=[gpmf(gps5([48]))[:-3]])
    for path in (plain, tracked, damaged):
        assert "may hold GPS that we can't read" in read(path)[0].notes[0]


@pytest.mark.parametrize(
    "stems",
    [
        ["1700000000.05", "1700000000.5"],
        ["1700000000050", "1700000000500"],
        ["n008-2018-08-01-15-16-36-0400__CAM_FRONT__1700000000050000", "1700000000500000"],
        ["1700000000050000000", "1700000000500000000"],
        ["frame0001_1700000000_050000000", "frame0002_1700000000_500000000"],
        ["1700000000.50000000", "1700000000.500000000"],
        ["2023-11-14-22-13-20-050", "2023-11-14-22-13-20-500"],
        ["IMG_20231114_221320050", "IMG_20231114_221320500"],
    ],
)
def test_times_in_names(stems):
    assert [time - START for time in times_in_names(stems)] == pytest.approx([0.05, 0.5], abs=1e-5)


@pytest.mark.parametrize(
    "stems",
    [
        ["0000000000", "0000000001"],
        ["1000000001", "1000000002"],
        ["1700000000_0001", "1700000000_0002"],
        ["20231114_221320_1", "20231114_221320_2"],
        ["1700000000", "cover"],
    ],
)
def test_counters_are_not_times(stems):
    assert times_in_names(stems) is None


def test_a_folder_plays_at_its_names_times_unless_a_rate_is_given(tmp_path):
    for stem in ("1700000000.25", "1700000001", "1700000003.5"):
        (tmp_path / f"{stem}.jpg").touch()
    assert read(tmp_path)[1] == [START + 0.25, START + 1, START + 3.5]
    assert read(tmp_path, fps=4)[1] == [START + 0.25, START + 0.5, START + 0.75]


@pytest.fixture
def kitti(tmp_path):
    for sensor, lag in (("image_02", 0), ("oxts", 4)):
        (tmp_path / "drive" / sensor / "data").mkdir(parents=True)
        lines = (f"2023-11-14 22:13:2{n}.50{lag}000000\n" for n in (0, 1, 3))
        (tmp_path / "drive" / sensor / "timestamps.txt").write_text("".join(lines))
    for n in range(3):
        (tmp_path / f"drive/image_02/data/{n:010}.png").write_bytes(compress(GREY, ".png"))
        fields = [49 + n, 8, *[0] * 21, 0.5, 0.1, 4, 9, 5, 5, 6]
        (tmp_path / f"drive/oxts/data/{n:010}.txt").write_text(" ".join(map(str, fields)))
    return tmp_path / "drive"


@pytest.mark.parametrize("folder", [".", "image_02", "image_02/data"])
def test_a_kitti_drive_has_its_times_and_positions(kitti, folder):
    recording, times = read(kitti / folder)
    assert times == [START + 0.5, START + 1.5, START + 3.5]
    assert recording.fixes == [((0, time), Fix(49 + n, 8, 0.5)) for n, time in enumerate(times)]
    assert kitti / "oxts/timestamps.txt" in Job(kitti / folder).inputs()


def test_a_kitti_drive_that_is_thinned_out_or_damaged(kitti):
    (kitti / "image_02/data/0000000001.png").unlink()
    recording, times = read(kitti)
    assert times == [START + 0.5, START + 3.5]
    assert recording.fixes[1][0].arrival - START == pytest.approx(1.504)
    (kitti / "oxts/data/0000000001.txt").write_text("49")
    assert "0000000001.txt is not a line" in read(kitti)[0].notes[-1]
    (kitti / "image_02/timestamps.txt").write_text("0.0\n")
    with pytest.raises(SceneError, match="1 times for 2 files"):
        read(kitti)
    assert read(kitti, fps=2)[1] == [0, 0.5]
