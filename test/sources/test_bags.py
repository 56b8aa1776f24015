"""Recordings as real vehicles leave them, through `replay`."""

import json
import shutil
import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from scene_categorizer.perception.frame import Frame
from support.bags import CAMERA, GPS, START, country, drive, fix, jpeg, town, write_bag
from support.cameras import encode, packets, write_video

FORMATS = [
    *(("mcap", mode) for mode in (None, "FILE", "MESSAGE", "STORAGE")),
    *(("sqlite3", mode) for mode in (None, "FILE", "MESSAGE")),
    *(("ros1", mode) for mode in (None, "BZ2", "LZ4")),
]


def result(tmp_path):
    return json.loads((tmp_path / "out/result.json").read_text())


def bag(tmp_path, rows, kind="mcap", compression=None):
    return write_bag(
        tmp_path / ("a ?#%.bag" if kind == "ros1" else "drive"), rows, kind, compression
    )


@pytest.mark.parametrize(("kind", "compression"), FORMATS)
def test_every_format_gives_every_frame_and_stays_untouched(replayed, tmp_path, kind, compression):
    path = bag(tmp_path, drive(), kind, compression)
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    rows = replayed(path)
    assert [float(row["time_s"]) for row in rows] == pytest.approx(np.arange(20) / 10)
    assert {row["category"] for row in rows} == {"urban"}
    assert (rows[0]["latitude"], float(rows[-1]["speed_mps"])) == ("49.0", 10)
    assert not result(tmp_path)["partial"]
    after = (file for file in tmp_path.rglob("*") if file.is_file() and file.parent.name != "out")
    assert {file: file.read_bytes() for file in after} == before


@pytest.mark.parametrize(("kind", "compression"), [f for f in FORMATS if f[1] != "MESSAGE"])
def test_a_cut_off_bag_gives_what_it_holds_and_says_so(cli, tmp_path, kind, compression):
    path = bag(tmp_path, drive(100), kind, compression)
    file = max(path.iterdir(), key=lambda file: file.stat().st_size) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    assert "Partial result" in cli("replay", path, "--out", tmp_path / "out").err
    assert result(tmp_path)["partial"]
    assert 10 <= result(tmp_path)["frames"] < 100
    assert "Partial result" in (tmp_path / "out/report.html").read_text()


def test_split_files_are_read_in_numeric_order_and_a_lost_one_is_named(replayed, tmp_path):
    rows, folder = drive(10) + drive(20, country)[20:], tmp_path / "split"
    folder.mkdir()
    for number, part in ((2, rows[:20]), (10, rows[20:])):
        shutil.move(
            next(write_bag(tmp_path / str(number), part, "sqlite3").glob("*.db3")),
            folder / f"x_{number}.db3",
        )
    assert [row["raw_category"] == "urban" for row in replayed(folder)] == [True] * 10 + [
        False
    ] * 10
    (folder / "metadata.yaml").write_text(
        "relative_file_paths:\n- old/x_2.db3\n- old/x_3.db3\n- old/x_10.db3\n"
    )
    replayed(folder)
    assert result(tmp_path)["damage"] == ["x_3.db3 is listed in metadata.yaml but missing"]


def test_messages_left_in_the_write_ahead_log_are_read(replayed, tmp_path):
    file = next(bag(tmp_path, drive(5), "sqlite3").glob("*.db3"))
    recorder = sqlite3.connect(file)
    recorder.execute("PRAGMA journal_mode = WAL")
    recorder.execute(
        "INSERT INTO messages(topic_id, timestamp, data) "
        "SELECT topic_id, timestamp + 1e9, data FROM messages"
    )
    recorder.commit()
    killed = shutil.copytree(file.parent, tmp_path / "killed")
    recorder.close()
    assert len(replayed(killed)) == 10


def test_the_forward_colour_camera_is_chosen_and_named(cli, tmp_path):
    depth = Frame(bytes(8), "16UC1", 2, 2, 4)
    cameras = {
        "/a/depth": depth,
        "/rear/image": jpeg(country()),
        "/front/mono": encode(town(), "mono8"),
        "/front/colour": encode(town(), "nv12"),
    }
    path = bag(tmp_path, [(topic, START, START, frame) for topic, frame in cameras.items()])
    options = ("replay", path, "--out", tmp_path / "out")
    assert (
        "Camera: /front/colour (--image-topic can choose /front/mono, /rear/image)"
        in cli(*options).out
    )
    cli(*options, "--image-topic", "/a/depth", fails="depth picture")
    cli(*options, "--image-topic", "/front", fails="use one of .*/front/colour")
    cli(*options, "--gps-topic", "/fix", fails="no GPS messages on /fix")


def test_a_rejected_fix_leaves_the_position_empty(replayed, tmp_path):
    here = (51.48, 0.0)
    cases = [
        (fix(np.nan, np.nan, -1), False),
        (fix(*here), True),
        (fix(*here, -1), False),
        (fix(*here, -2), True),
        (fix(0.0, 0.0), False),
        (fix(*here, variance=np.nan, covariance_type=2), True),
        (fix(0.0, 0.0, -2), False),
        (fix(np.nan, 0.0), False),
        (fix(95.0, 0.0), False),
    ]
    rows = []
    for index, (message, _) in enumerate(cases):
        time = START + index / 10
        rows += [(CAMERA, time, time, jpeg(town(index))), (GPS, time, time, message)]
    assert [(r["latitude"], r["longitude"]) for r in replayed(bag(tmp_path, rows))] == [
        ("51.48", "0.0") if kept else ("", "") for _, kept in cases
    ]
    assert sum("status unknown" in note for note in result(tmp_path)["notes"]) == 1
    assert not any("NaN" in file.read_text() for file in (tmp_path / "out").glob("*json"))


@pytest.mark.parametrize(
    "stamp",
    [lambda t: 0, lambda t: 653 + t, lambda t: START + round(t, 3) % 1],
    ids=["zero", "other clock", "loop"],
)
def test_bad_camera_stamps_still_give_times_and_positions(replayed, tmp_path, stamp):
    rows = [
        (topic, logged, stamp(logged - START) if topic == CAMERA else own, content)
        for topic, logged, own, content in drive()
    ]
    replay = replayed(bag(tmp_path, rows))
    assert [float(row["time_s"]) for row in replay] == pytest.approx(np.arange(20) / 10, abs=1e-3)
    assert all(row["latitude"] and row["category"] == "urban" for row in replay)


def test_odometry_is_preferred_to_gps(replayed, tmp_path):
    rows = drive() + [("/twist", START + t, START + t, -3.0) for t in (0, 1)]
    assert replayed(bag(tmp_path, rows), "--speed-topic", "/twist")[-1]["speed_mps"] == "3.0"


def test_a_corrupt_frame_is_counted_and_only_corrupt_frames_are_an_error(cli, replayed, tmp_path):
    rows = drive(5)
    broken = (*rows[3][:3], replace(rows[3][3], data=b"junk"))
    assert len(replayed(bag(tmp_path, [*rows[:3], broken, *rows[4:]]))) == 4
    assert result(tmp_path)["skipped_frames"] == 1
    cli(
        "replay",
        write_bag(tmp_path / "junk", [broken]),
        "--out",
        tmp_path / "out",
        fails="No picture in",
    )
    assert result(tmp_path)["frames"] == 4


def test_a_video_stream_in_a_bag(replayed, tmp_path):
    stream = packets([town(index) for index in range(12)], "libx265", reordered=True)
    rows = [
        (CAMERA, START + i / 10, START + i / 10, Frame(data, "h265", compressed=True))
        for i, data in enumerate(stream)
    ]
    assert [row["category"] for row in replayed(bag(tmp_path, rows))] == ["urban"] * 12


def test_a_video_takes_the_track_beside_it_and_a_cut_one_is_partial(replayed, tmp_path):
    video = write_video(tmp_path / "trip.mkv", [town(index % 20) for index in range(60)])
    points = (
        f'<trkpt lat="{49 + t * 1e-4}" lon="8.4"><time>2024-05-01T10:00:0{t}Z</time></trkpt>'
        for t in range(7)
    )
    (tmp_path / "trip.gpx").write_text(
        f'<gpx version="1.1"><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'
    )
    rows = replayed(video)
    assert (len(rows), rows[20]["latitude"], rows[-1]["speed_mps"], rows[-1]["category"]) == (
        60,
        "49.0002",
        "11.12",
        "urban",
    )
    assert not result(tmp_path)["partial"]
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert 10 < len(replayed(video)) < 60
    assert result(tmp_path)["partial"]


def test_a_playlist_cannot_make_us_open_other_files(cli, tmp_path):
    write_video(tmp_path / "private.mp4", [town()] * 3)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    cli("replay", tmp_path / "list.mp4", "--out", tmp_path / "out", fails="no readable video")


def test_a_folder_of_pictures_plays_in_numeric_order(replayed, tmp_path):
    for name, picture in (("f10.JPG", country()), ("f2.jpg", town()), ("._f1.jpg", town())):
        (tmp_path / name).write_bytes(jpeg(picture).data)
    assert [
        (r["time_s"], r["raw_category"] == "urban") for r in replayed(tmp_path, "--fps", "2")
    ] == [("0.0", True), ("0.5", False)]


def test_other_peoples_bags_replay_or_say_why_not(cli, replayed, data, tmp_path):
    holds = {
        "spot_compressedDepth.bag": "depth pictures",
        "rerun_protobuf.mcap": "not ROS",
        "talker_db3": "String, 10 messages",
        "split_db3_no_metadata": "52 messages",
        "split_db3_zstd": "383 messages",
    }
    paths = [path for path in (data / "bags").iterdir() if path.suffix != ".md"]
    assert len(paths) >= 14
    for path in paths:
        if path.name in ("spot_raw.bag", "spot_compressed.bag"):
            assert len(replayed(path)) == 1
            assert "Camera: /spot/camera/hand_color/image" in result(tmp_path)["notes"][0]
        else:
            cli(
                "replay",
                path,
                "--out",
                tmp_path / "out",
                fails=f"no camera topic; it has .*{holds.get(path.name, '')}",
            )


def test_damaged_columns_are_skipped_and_not_fatal(replayed, tmp_path):
    file = next(bag(tmp_path, drive(5), "sqlite3").glob("*.db3"))
    with sqlite3.connect(file) as database:
        database.execute("UPDATE topics SET type = x'00' WHERE name = ?", (GPS,))
        database.execute("UPDATE messages SET timestamp = 'junk', data = 7 WHERE id = 4")
    database.close()
    assert (len(replayed(file)), result(tmp_path)["skipped_frames"]) == (4, 1)
