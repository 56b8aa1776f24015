"""Bags written by the bag library, not by the code under test."""

import csv
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from scene_categorizer.perception.frame import Frame
from scene_categorizer.sources.demo_scenery import render
from support.cameras import compress

START = 1_700_000_000.0
CAMERA, GPS = "/camera/image_raw/compressed", "/gps/fix"
_store = cache(get_typestore)


@cache
def town(index=0):
    return render(10.0 + index)


@cache
def country(index=0):
    return render(270.0 + index)


def jpeg(picture):
    return Frame(compress(picture), "jpeg", compressed=True)


def fix(latitude, longitude, status=0, variance=0.0, covariance_type=0):
    return {
        "at": (latitude, longitude),
        "status": status,
        "variance": variance,
        "type": covariance_type,
    }


def drive(count=20, scene=town, rate=10, speed=10.0):
    """Rows of topic, log time, stamp and content."""
    rows = []
    for index in range(count):
        time = START + index / rate
        rows.append((GPS, time, time, fix(49 + speed * index / rate / 111_195, 8.4)))
        rows.append((CAMERA, time, time, jpeg(scene(index % 20))))
    return rows


def _message(types, ros1, stamp, content):
    def make(name, *fields):
        return types[name.replace("/", "/msg/")](*fields)

    time = make("builtin_interfaces/Time", *divmod(round(stamp * 1e6) * 1000, 10**9))
    header = make("std_msgs/Header", *[0] * ros1, time, "sensor")
    if isinstance(content, float):
        vectors = (make("geometry_msgs/Vector3", x, 0.0, 0.0) for x in (content, 0.0))
        return make("geometry_msgs/TwistStamped", header, make("geometry_msgs/Twist", *vectors))
    if isinstance(content, dict):
        status, spread = (
            make("sensor_msgs/NavSatStatus", content["status"], 1),
            np.diag([content["variance"]] * 3),
        )
        return make(
            "sensor_msgs/NavSatFix",
            header,
            status,
            *content["at"],
            np.nan,
            spread.ravel(),
            content["type"],
        )
    data = np.frombuffer(content.data, np.uint8)
    if content.compressed:
        return make("sensor_msgs/CompressedImage", header, content.encoding, data)
    layout = content.height, content.width, content.encoding, int(content.big_endian), content.step
    return make("sensor_msgs/Image", header, *layout, data)


def write_bag(path, rows, kind="mcap", compression=None):
    """`kind` is mcap, sqlite3 or ros1; `compression` is rosbag2's mode or ROS 1's format."""
    ros1 = kind == "ros1"
    store = _store(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 100_000
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    with writer:
        connections = {}
        for topic, logged, stamp, content in rows:
            message = _message(store.types, ros1, stamp, content)
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, name)
            writer.write(connections[topic], round(logged * 1e6) * 1000, data)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def column(path, name):
    return [row[name] for row in read_csv(path)]
