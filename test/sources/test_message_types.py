"""Cameras, receivers and vehicles that publish other types than ROS's standard ones."""

import math
from fractions import Fraction

import av
import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2
from mcap_protobuf.writer import Writer

from scene_categorizer.base.parameters import Parameters, Perception
from scene_categorizer.base.types import Fix
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.messages import DEAD_RECKONED, MESSAGE_TYPES
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.frames import Frames
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.observe import observe
from scene_categorizer.sources.layouts import LAYOUTS
from scene_categorizer.sources.recording import Topics
from support.bags import CAMERA, GPS, START, drive, fix, write_bag
from support.cameras import compress, packets
from support.foreign import write_foreign_bag
from support.needs import ROOT

STORAGES = ["mcap", "sqlite3", "humble", "ros1"]
GREYS = range(20, 220, 20)
PICTURES = [np.full((64, 64, 3), grey, np.uint8) for grey in GREYS]
STILL = ("/camera", START, "sensor_msgs/msg/CompressedImage", {"data": compress(PICTURES[5])})
GPS_FIX, NAV_PVT = "gps_msgs/msg/GPSFix", "ublox_msgs/msg/NavPVT"
VIDEO = "foxglove_msgs/msg/CompressedVideo"


def read(path, **topics):
    """The recording once it is read, and each frame's seconds after START and its brightness."""
    recording = Job(path, topics=Topics(**topics)).open()
    frames = list(Frames(recording, ResizeTransform(32, 32), Perception(), threads=1))
    assert not recording.damage
    return recording, [f.when.stamp - START for f in frames], [f.picture.mean() for f in frames]


def fixes(recording):
    return [position for _, position in recording.fixes]


def test_every_type_is_documented_and_readable_without_its_definition():
    page = (ROOT / "docs/topics.md").read_text()
    for kind in MESSAGE_TYPES:
        package, _, name = kind.split("/")
        assert f"`{package}/{name}`" in page
        assert kind in LAYOUTS or package in ("sensor_msgs", "nav_msgs", "geometry_msgs")


@pytest.mark.parametrize("storage", STORAGES)
def test_every_camera_type_gives_its_pictures_and_stamps(tmp_path, storage):
    raw = {"width": 64, "height": 64, "step": 192, "encoding": "rgb8"}
    cameras = {
        "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": [
            {"encoding": "h264;yuv420p;bgr8;rgb8", "data": data} for data in packets(PICTURES)
        ],
        VIDEO: [{"format": "h265", "data": data} for data in packets(PICTURES, "libx265")],
        "foxglove_msgs/msg/CompressedImage": [{"data": compress(p)} for p in PICTURES],
        "foxglove_msgs/msg/RawImage": [raw | {"data": p.tobytes()} for p in PICTURES],
    }
    rows = [
        (f"/{kind}", START + index / 10, kind, fields)
        for kind, messages in cameras.items()
        for index, fields in enumerate(messages)
    ]
    path = write_foreign_bag(tmp_path / "trip.bag", rows, storage)
    for kind in cameras:
        _, times, greys = read(path, image=kind)
        assert times == pytest.approx(np.arange(10) / 10, abs=1e-5)
        assert greys == pytest.approx(GREYS, abs=5)


@pytest.mark.parametrize(("label", "codec"), [("vp9", "libvpx-vp9"), ("av1", "libsvtav1")])
def test_codecs_with_no_start_code_begin_at_a_keyframe(tmp_path, label, codec):
    if codec not in av.codecs_available:
        pytest.skip(f"This build of PyAV has no {codec}.")
    encoder = av.CodecContext.create(codec, "w")
    encoder.width = encoder.height = 64
    encoder.pix_fmt, encoder.time_base, encoder.gop_size = "yuv420p", Fraction(1, 10), 5
    stream = []
    for index, picture in enumerate(PICTURES):
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(format="yuv420p")
        frame.pts = index
        stream += encoder.encode(frame)
    rows = [
        ("/video", START + index / 10, VIDEO, {"format": label, "data": bytes(packet)})
        for index, packet in enumerate(stream + encoder.encode(None))
    ]
    _, times, greys = read(write_foreign_bag(tmp_path / "trip", rows[1:]))
    assert times == pytest.approx(np.arange(5, 10) / 10, abs=1e-5)
    assert greys == pytest.approx(GREYS[5:], abs=8)


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_packets_written_out_of_turn_are_decoded_in_order(tmp_path, kind):
    rows = [
        (CAMERA, START + index / 10, START + index / 10, Frame(data, "h264", compressed=True))
        for index, data in enumerate(packets(PICTURES))
    ]
    shuffled = [rows[index] for index in (1, 0, 3, 2, 4, 7, 5, 6, 9, 8)]
    _, times, greys = read(write_bag(tmp_path / "trip", shuffled, kind, "MESSAGE"))
    assert times == pytest.approx(np.arange(10) / 10, abs=1e-5)
    assert greys == pytest.approx(GREYS, abs=5)


@pytest.mark.parametrize("storage", STORAGES)
def test_every_receiver_type_gives_its_fix_and_speed(tmp_path, storage):
    here, ublox = {"latitude": 48.5, "longitude": -11.25}, {"lat": 485000000, "lon": -112500000}
    ublox |= {"h_acc": 2000, "g_speed": 12500}
    known = {"position_covariance": np.eye(3).ravel() * 4, "position_covariance_type": 2}
    good, estimated = (Fix(48.5, -11.25, accuracy) for accuracy in (2.0, DEAD_RECKONED))
    cases = {
        GPS_FIX: [
            (here | known | {"speed": 12.5, "status": {"status": 18, "position_source": 97}}, good),
            (here | {"speed": 12.5, "err_horz": 4.9}, good),
            (here | {"speed": 12.5, "status": {"status": -1, "position_source": 96}}, estimated),
            (here | {"status": {"status": -1}}, None),
        ],
        NAV_PVT: [
            (ublox | {"fix_type": 3, "flags": 1}, good),
            (ublox | {"fix_type": 4, "flags": 131}, good),
            (ublox | {"fix_type": 1}, estimated),
            (ublox | {"fix_type": 3, "flags": 2}, None),
            (ublox | {"fix_type": 5, "flags": 1}, None),
        ],
        "ublox_ubx_msgs/msg/UBXNavPVT": [
            (ublox | {"gps_fix": {"fix_type": 3}, "gnss_fix_ok": True}, good),
            (ublox | {"gps_fix": {"fix_type": 1}}, estimated),
            (ublox | {"gps_fix": {"fix_type": 3}}, None),
        ],
        "foxglove_msgs/msg/LocationFix": [(here | known, good), ({}, None)],
    }
    reports = [f"autoware{old}_vehicle_msgs/msg/VelocityReport" for old in ("", "_auto")]
    rows = [(f"/{kind}", START, kind, fields) for kind in cases for fields, _ in cases[kind]]
    rows += [(f"/{kind}", START, kind, {"longitudinal_velocity": -7.5}) for kind in reports]
    path = write_foreign_bag(tmp_path / "trip.bag", [STILL, *rows], storage)
    for kind, messages in cases.items():
        has_speed = "Location" not in kind
        recording, *_ = read(path, gps=kind, speed=kind * has_speed)
        assert fixes(recording) == [expected for _, expected in messages]
        speeds = [12.5 if expected else math.nan for _, expected in messages] * has_speed
        assert [speed for _, speed in recording.speeds] == pytest.approx(speeds, nan_ok=True)
    for kind in reports:
        assert read(path, speed=kind)[0].speeds == [((START, START), 7.5)]


def test_dead_reckoning_is_a_lost_fix_with_a_position(tmp_path):
    rows = [STILL]
    for second in range(12):
        fields = {"lat": 480000000 + 2000 * second, "lon": 110000000, "flags": 1}
        rows.append(("/pvt", START + second, NAV_PVT, fields | {"fix_type": 1 + 2 * (second < 4)}))
    observed = observe(Job(write_foreign_bag(tmp_path / "trip", rows)))
    scene_filter, situations = SceneFilter(Parameters()), []
    for when, value in Drive.of(observed, None).events:
        if isinstance(value, Fix):
            scene_filter.add_fix(when, value)
            situations.append(scene_filter.situation(when.arrival))
    assert (situations[3].lost_fix, situations[-1].lost_fix) == (False, True)
    assert situations[-1].position[:2] == (48.0022, 11.0)


@pytest.mark.parametrize("base", ["/a/fix", GPS])
def test_of_several_receivers_the_one_that_moves_is_taken(tmp_path, base):
    rows = [("/rover" if topic == GPS else topic, *rest) for topic, *rest in drive(10)]
    rows += [(base, START, START, fix(49.06 + index % 2 * 1e-6, 8.4)) for index in range(30)]
    rows += [("/dead", START, START, fix(49.0 + index, 8.4, -1)) for index in range(30)]
    recording, *_ = read(write_bag(tmp_path / "trip", rows))
    assert fixes(recording)[0] == Fix(49.0, 8.4)
    assert any(note.startswith("GPS: /rover (--gps-topic can") for note in recording.notes)


def test_of_two_receivers_that_move_the_vehicles_own_is_taken(tmp_path):
    rows = drive(10) + [("/a", *rest) for topic, *rest in drive(12) if topic == GPS]
    assert len(read(write_bag(tmp_path / "trip", rows))[0].fixes) == 10


def test_a_receiver_that_we_cannot_read_is_named(tmp_path):
    rows = [STILL, ("/novatel/position", START, "novatel_oem7_msgs/msg/BESTPOS", {})]
    notes = " ".join(read(write_foreign_bag(tmp_path / "trip", rows))[0].notes)
    assert "GPS on /novatel/position (novatel_oem7_msgs/msg/BESTPOS)" in notes


def protobuf_class(name, **fields):
    """A message of the package foxglove, with a `timestamp` and fields of these types."""
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name=name, package="foxglove", syntax="proto3")
    file.dependency.append(timestamp_pb2.DESCRIPTOR.name)
    add = file.message_type.add(name=name).field.add
    add(name="timestamp", number=1, type_name=".google.protobuf.Timestamp")
    for number, (field, kind) in enumerate(fields.items(), 2):
        label = kinds.LABEL_REPEATED if kind.endswith("[]") else kinds.LABEL_OPTIONAL
        add(name=field, number=number, type=f"TYPE_{kind.strip('[]').upper()}", label=label)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"foxglove.{name}"))


def test_foxgloves_protobuf_files(tmp_path):
    video = protobuf_class("CompressedVideo", data="bytes", format="string")
    location = protobuf_class(
        "LocationFix",
        latitude="double",
        longitude="double",
        position_covariance="double[]",
        position_covariance_type="int32",
    )
    with Writer(str(tmp_path / "trip.mcap")) as writer:
        for index, data in enumerate(packets(PICTURES)):
            stamp = {"seconds": int(START), "nanos": index * 10**8}
            logged = int(START) * 10**9 + stamp["nanos"]
            writer.write_message("/gps", location(latitude=48 + index, longitude=11), logged)
            writer.write_message("/video", video(timestamp=stamp, data=data, format="h264"), logged)
    recording, times, greys = read(tmp_path / "trip.mcap")
    assert times == pytest.approx(np.arange(10) / 10, abs=1e-5)
    assert greys == pytest.approx(GREYS, abs=5)
    assert fixes(recording) == [Fix(48 + index, 11) for index in range(10)]
