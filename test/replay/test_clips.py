"""Clips, read back by the bag and video libraries. The rules ask for times, not for categories."""

import shutil
import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import LATCH
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scene_categorizer.perception.frame import Frame
from support.bags import CAMERA, GPS, START, column, drive, jpeg, read_csv, town, write_bag
from support.cameras import packets

HUMBLE = get_typestore(Stores.ROS2_HUMBLE)
RATE = 4


@pytest.fixture
def cut(cli, tmp_path):
    """Replays a recording, and gives its clip from 2.5 s to 4.5 s."""

    def run(recording, *options):
        if recording:
            cli("replay", recording, "--out", tmp_path / "results", *options)
        rule, out = "time_s>=3, time_s<4", tmp_path / "hits"
        cli("find", tmp_path / "results", "--where", rule, "--out", out, "--clips", "--margin", 0.5)
        (clip,) = column(out / "hits.csv", "clip")
        return out / clip

    return run


def read(clip):
    with AnyReader([clip], default_typestore=HUMBLE) as reader:
        links = {link.topic: link for link in reader.connections}
        return links, [
            (link.topic, round(logged / 1e9 - START, 3), link, bytes(data))
            for link, logged, data in reader.messages()
        ]


def with_latched_topics(path, kind):
    """A drive, two static transforms from before it, and a latched text of the user's own type."""
    ros1 = kind == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("string text", "own/msg/Mode"))
    store.register(get_types_from_msg("string frame", "tf/msg/tfMessage"))
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    plain = write_bag(path.with_name(f"plain{path.suffix}"), drive(6 * RATE, rate=RATE), kind)
    if ros1:
        writer, latch = rosbag1.Writer(path), {"latching": 1}
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        latch = {"offered_qos_profiles": LATCH}
    with writer, AnyReader([plain]) as reader:
        for topic, name, texts in (
            ("/tf_static", "tf/msg/tfMessage", ("camera", "antenna")),
            ("/mode", "own/msg/Mode", ("parked", "driving")),
        ):
            link = writer.add_connection(topic, name, typestore=store, **latch)
            for text in texts:
                writer.write(link, int(START) * 10**9, serialise(store.types[name](text), name))
        writer.add_connection("/silent", "std_msgs/msg/String", typestore=store)
        links = {
            link.id: writer.add_connection(link.topic, link.msgtype, typestore=store)
            for link in reader.connections
        }
        for link, logged, data in reader.messages():
            writer.write(links[link.id], logged, data)
    return path


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "humble", "ros1"])
def test_a_bags_clip_has_every_topic_and_what_was_latched(cut, tmp_path, kind):
    path = tmp_path / ("a.bag" if kind == "ros1" else "a")
    with_latched_topics(path, kind.replace("humble", "sqlite3"))
    if kind == "humble":
        with closing(sqlite3.connect(path / "a.db3")) as database:
            database.execute("DROP TABLE message_definitions")
    links, messages = read(cut(path))
    assert set(links) == {CAMERA, GPS, "/tf_static", "/mode", "/silent"}
    assert links["/mode"].ext.offered_qos_profiles == LATCH
    assert not links[GPS].ext.offered_qos_profiles
    assert [(topic, time, data[8:].strip(b"\0")) for topic, time, _, data in messages[:3]] == [
        ("/tf_static", 2.5, b"camera"),
        ("/tf_static", 2.5, b"antenna"),
        ("/mode", 2.5, b"driving"),
    ]
    for topic in (CAMERA, GPS):
        assert [m[1] for m in messages if m[0] == topic] == [n / RATE for n in range(10, 19)]
    _, _, link, data = next(m for m in messages if m[0] == CAMERA)
    assert HUMBLE.deserialize_cdr(data, link.msgtype).data.tobytes() == jpeg(town(10)).data


@pytest.mark.parametrize("damage", ["compressed", "cut off", "clock set back", "late recorder"])
def test_the_clip_shows_the_hit_whatever_the_recorder_did(cut, tmp_path, damage):
    rows = drive(8 * RATE, rate=RATE)
    if damage == "clock set back":
        rows[12:] = [(topic, t - 3, stamp - 3, content) for topic, t, stamp, content in rows[12:]]
    if damage == "late recorder":
        rows = [(topic, logged + 1000, *rest) for topic, logged, *rest in rows]
    path = write_bag(tmp_path / "a", rows, compression="MESSAGE" * (damage == "compressed"))
    if damage == "cut off":
        (path / "metadata.yaml").unlink()
        whole = (path / "a.mcap").read_bytes()
        (path / "a.mcap").write_bytes(whole[: len(whole) * 4 // 5])
    _, messages = read(cut(path))
    pictures = [HUMBLE.deserialize_cdr(m[3], m[2].msgtype) for m in messages if m[0] == CAMERA]
    assert [p.data.tobytes() for p in pictures] == [jpeg(town(n)).data for n in range(10, 19)]


@pytest.mark.parametrize(("refresh", "first"), [(False, 10), (True, 0)])
def test_a_video_topic_starts_where_it_can_be_decoded(cli, cut, tmp_path, refresh, first):
    """The clip starts at frame 13. Without intra refresh, every fifth frame is a keyframe."""
    stream = packets([town(n % 20) for n in range(30)], refresh=refresh)
    rows = [
        (CAMERA, START + n / 5, START + n / 5, Frame(data, "h264", compressed=True))
        for n, data in enumerate(stream)
    ]
    clip = cut(write_bag(tmp_path / "a", rows))
    cli("replay", clip, "--out", tmp_path / "again")
    stamps = [float(stamp) - START for stamp in column(tmp_path / "again/scenes.csv", "stamp_s")]
    assert stamps == pytest.approx(np.arange(first, first + len(stamps)) / 5, abs=1e-3)
    assert stamps[-1] > 4.3


def numbered_video(path, codec="libx264"):
    """A corner's brightness is eight times the frame's number. It has B-frames."""
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, RATE, options={"g": "8", "bf": "2"})
        track.height, track.width, _ = town().shape
        for number in range(7 * RATE):
            picture = town(number % 20).copy()
            picture[:32, :32] = 8 * number
            container.mux(track.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(track.encode(None))
    return path


def numbers_shown(path):
    with av.open(str(path)) as container:
        return [
            round(f.to_ndarray(format="rgb24")[4:24, 4:24].mean() / 8)
            for f in container.decode(video=0)
        ]


@pytest.mark.parametrize(
    ("name", "codec", "options", "first", "last"),
    [
        ("a.mp4", "libx264", (), 10, 18),
        ("a.mkv", "libx264", (), 10, 18),
        ("a.ts", "libx264", (), 10, 18),
        ("a.mp4", "libx264", ("--fps", 2), 5, 9),
        ("a.h264", "libx264", (), 8, 18),
        ("a.avi", "mpeg4", (), 10, 18),
        ("a.webm", "libvpx", (), 8, 18),
    ],
)
def test_a_videos_clip_is_a_video(cut, tmp_path, name, codec, options, first, last):
    shown = numbers_shown(cut(numbered_video(tmp_path / name, codec), *options))
    # Frames that the last ones are predicted from may follow them.
    assert shown[: last - first + 1] == numbers_shown(tmp_path / name)[first : last + 1]
    assert shown[-1] <= last + 7


def test_a_joined_video_is_cut_in_the_time_of_its_results(cli, tmp_path):
    (tmp_path / "joined.ts").write_bytes(numbered_video(tmp_path / "a.ts").read_bytes() * 2)
    cli("replay", tmp_path / "joined.ts", "--out", tmp_path / "results")
    rule = "time_s>=6.5, time_s<8"
    cli("find", tmp_path / "results", "--where", rule, "--out", tmp_path, "--clips", "--margin", 0)
    (clip,) = (tmp_path / "clips").iterdir()
    assert numbers_shown(clip)[:7] == [26, 27, 0, 1, 2, 3, 4]


def test_a_folders_clip_is_a_folder_with_its_times(cli, cut, tmp_path):
    (tmp_path / "a").mkdir()
    for number in range(12):
        (tmp_path / f"a/{number}.jpg").write_bytes(jpeg(town(number)).data)
    cut(tmp_path / "a", "--fps", 2)
    clip = cut(None)
    assert (clip / "000000.jpg").read_bytes() == jpeg(town(5)).data
    cli("replay", clip, "--out", tmp_path / "again")
    assert column(tmp_path / "again/scenes.csv", "time_s") == ["0.0", "0.5", "1.0", "1.5", "2.0"]


def test_a_new_search_replaces_its_clips_and_nothing_else(cli, cut, tmp_path):
    clip = cut(write_bag(tmp_path / "a", drive(6 * RATE, rate=RATE)))
    assert cut(None) == clip
    kept = shutil.copytree(clip, clip.with_name("kept"))
    (clip / "notes.txt").write_text("mine")
    command = ("find", tmp_path / "results", "--out", tmp_path / "hits", "--clips", "--where")
    cli(*command, "time_s>=3", fails="notes.txt exists and is not a clip")
    cli(*command, "time_s>=0")
    assert [path.name for path in clip.iterdir()] == ["notes.txt"]
    assert len(list(kept.iterdir())) == 2
    (whole,) = (tmp_path / "hits" / name for name in column(tmp_path / "hits/hits.csv", "clip"))
    assert len(read(whole)[1]) == 12 * RATE

    cli("replay", whole, "--out", tmp_path / "results/of_clip")
    cli(*command, "time_s>=0", fails="is one of the inputs")
    cli(*command, "time_s>99")
    assert len(read(whole)[1]) == 12 * RATE


def test_clips_outlive_their_recording_and_a_search_without_clips(cli, cut, tmp_path):
    clip = cut(write_bag(tmp_path / "a", drive(5 * RATE, rate=RATE)))
    shutil.rmtree(tmp_path / "a")
    command = ("find", tmp_path / "results", "--out", tmp_path / "hits", "--where", "time_s>1")
    assert "still has the clips of an earlier search" in cli(*command).err
    cli(*command, "--clips", fails="a failed")
    assert len(read(clip)[1]) == 18


def test_overlapping_clips_are_cut_from_a_recording_that_moved(cli, tmp_path):
    cli("replay", numbered_video(tmp_path / "a.mp4"), "--out", tmp_path / "results")
    (tmp_path / "moved").mkdir()
    (tmp_path / "a.mp4").rename(tmp_path / "moved/a.mp4")
    (tmp_path / "a.mp4").write_bytes(b"another drive")
    command = ("find", tmp_path / "results", "--where", "time_s=2|3.5", "--out", tmp_path)
    command += ("--clips", "--margin", 1)
    assert "has moved or changed" in cli(*command, fails="a failed").err
    cli(*command, "--recordings", tmp_path / "moved")
    clips = [numbers_shown(tmp_path / row["clip"]) for row in read_csv(tmp_path / "hits.csv")]
    assert [shown[:10] for shown in clips] == [list(range(4, 14)), list(range(10, 20))]
