import pickle
import struct
import subprocess
import zlib
from contextlib import suppress
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_categorizer.base.errors import FrameError
from scene_categorizer.perception.decode import ENCODINGS, decode
from scene_categorizer.perception.depth import BitDepth
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.resize import ResizeTransform
from support.bags import town
from support.cameras import COLOUR, compress, encode
from support.needs import require

TRANSFORM = ResizeTransform(224, 128)
RED = np.full((16, 16, 3), (255, 0, 0), np.uint8)


def rgb(frame, transform=TRANSFORM):
    return BitDepth().to_bytes(decode(frame, transform))


def distance(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("encoding", COLOUR)
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"padding": 6},
        {"padding": 3, "big_endian": True, "bits": 12},
        {"bits": 10},
        {"bits": 12},
    ],
    ids=str,
)
def test_every_encoding_shows_the_same_picture(encoding, layout):
    assert distance(rgb(encode(town(), encoding, **layout)), TRANSFORM.shrink(town())) < 3


@pytest.mark.parametrize("encoding", ["mono8", "mono16"])
def test_grey_encodings(encoding):
    grey = cv2.cvtColor(TRANSFORM.shrink(town()), cv2.COLOR_RGB2GRAY)
    assert distance(rgb(encode(town(), encoding, big_endian=True)), grey[..., None]) < 1


@pytest.mark.parametrize(
    "frame",
    [
        *(Frame(bytes([81, 90, 81, 240]), name, 2, 1, 4) for name in ("yuyv", "yuv422_yuy2")),
        *(Frame(bytes([90, 81, 240, 81]), name, 2, 1, 4) for name in ("uyvy", "yuv422")),
        Frame(bytes([81, 81, 81, 81, 90, 240]), "nv12", 2, 2, 2),
        Frame(bytes([81, 81, 81, 81, 90, 240]), "nv12", 2, 2, 3),
        Frame(bytes([81, 81, 81, 81, 240, 90]), "nv21", 2, 2, 2),
        Frame(bytes(([255, 0] * 4 + [0] * 8) * 4), "bayer_rggb8", 8, 8, 8),
        Frame(bytes([255, 0, 0, 255, 0, 0, 255, 255] * 2), "rgb8", 2, 2, 8, big_endian=True),
        Frame(bytes([255, 0, 0] * 4), "rgb8", 2, 2, 0),
        *(
            Frame(compress(RED), name, compressed=True)
            for name in ("jpeg", "jpg", "", "rgb8; jpeg compressed bgr8", "png", "h264")
        ),
        Frame(compress(RED, ".png"), "jpeg", compressed=True),
        Frame(compress(RED[..., ::-1]), "rgb8; jpeg compressed rgb8", compressed=True),
        Frame(compress(RED[..., ::-1], ".png"), "bgr8; png compressed rgb8", compressed=True),
        Frame(
            compress(np.tile(np.uint8([[255, 0], [0, 0]]), (8, 8)), ".png"),
            "bayer_rggb8; png compressed ",
            compressed=True,
        ),
    ],
    ids=lambda frame: frame.encoding,
)
def test_red_stays_red(frame):
    assert np.abs(rgb(frame).astype(int) - (255, 0, 0)).max() <= 2


def test_yuv_compressed_as_one_channel_is_grey():
    frame = Frame(
        compress(np.full((8, 8), 90, np.uint8)),
        "yuv422_yuy2; jpeg compressed mono8",
        compressed=True,
    )
    assert (rgb(frame) == 90).all()


def test_the_byte_order_flag_swaps_sixteen_bit_samples():
    assert (rgb(Frame(b"\x80\x00", "mono16", 1, 1, 2, big_endian=True)) == 128).all()


def huge_png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    small = compress(RED, ".png")
    return Frame(
        small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:], compressed=True
    )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (Frame(bytes(4), "mono16", 2, 2, 2), "step of 4 bytes but has 2"),
        (Frame(bytes(11), "rgb8", 2, 2, 6), "needs 12 bytes but has 11"),
        (Frame(bytes(13), "rgb8", 2, 2, 0), "has 0"),
        (Frame(bytes(8), "16UC1", 2, 2, 4), "depth picture"),
        (Frame(bytes(16), "32FC1", 2, 2, 8), "depth picture"),
        (Frame(bytes(30), "16UC1; compressedDepth", compressed=True), "depth picture"),
        (Frame(bytes(8), "purple8", 2, 2, 4), "not a camera encoding"),
        (Frame(b"", "rgb8", 60_000, 60_000, 180_000), "over the limit"),
        (Frame(b"not a picture", "vp9", compressed=True), "no readable picture"),
        (Frame(compress(np.tile(RED, (9, 9, 1)))[:-60], compressed=True), "cut off"),
        (huge_png(12_000), "over the limit"),
        (huge_png(60_000), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frames_are_named(frame, message):
    with pytest.raises(FrameError, match=message):
        decode(frame, TRANSFORM)


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("encoding", ["rgb8", "nv12", "bayer_grbg8", "yuyv"])
def test_the_crop_applies_to_the_upright_picture(rotation, encoding):
    turned = np.ascontiguousarray(np.rot90(town(), rotation // 90))
    transform = ResizeTransform(224, 128, rotation, crop=(0.1, 0, 0.25, 0.05))
    assert (
        distance(rgb(encode(turned, encoding), transform), TRANSFORM.shrink(town()[36:270, 32:]))
        < 4
    )


def test_a_large_jpeg_decoded_small_is_the_same_picture():
    large = cv2.resize(town(), (1920, 1080))
    assert distance(rgb(Frame(compress(large), compressed=True)), TRANSFORM.shrink(large)) < 4


@given(
    st.sampled_from(sorted(ENCODINGS)),
    st.integers(0, 7),
    st.integers(0, 7),
    st.integers(0, 60),
    st.integers(0, 900),
    st.booleans(),
)
def test_any_raw_frame_decodes_or_is_refused(encoding, width, height, step, size, big_endian):
    with suppress(FrameError):
        assert rgb(Frame(bytes(size), encoding, width, height, step, big_endian)).shape == (
            128,
            224,
            3,
        )


@given(
    st.sampled_from([".jpg", ".png", ".bmp", ".webp", ".tiff"]),
    st.integers(0, 700),
    st.binary(min_size=1, max_size=6),
)
def test_any_damaged_picture_decodes_or_is_refused(ending, place, damage):
    whole = compress(town()[:24, :24], ending)
    frame = Frame(whole[:place] + damage + whole[place + len(damage) :], compressed=True)
    with suppress(FrameError):
        assert rgb(frame).shape == (128, 224, 3)


ORACLE = """
import pickle, sys, cv_bridge
from sensor_msgs.msg import Image
names = "data encoding width height step is_bigendian".split()
frames = (Image(**dict(zip(names, fields))) for fields in pickle.load(sys.stdin.buffer))
for frame in frames:
    sys.stdout.buffer.write(cv_bridge.CvBridge().imgmsg_to_cv2(frame, "rgb8").tobytes())
"""


@pytest.mark.full_install
def test_cv_bridge_agrees_on_the_encodings_that_it_knows():
    system = ["/usr/bin/python3", "-I", "-c"]
    require(
        not subprocess.run([*system, "import cv_bridge"], env={}).returncode,
        "Debian's python3-cv-bridge",
    )
    known = ["bgr8", "rgba8", "bgra8", "mono8", "rgb16", "bgr16", "yuv422"]
    frames = [
        encode(town(), name)
        for name in known + [n for n in COLOUR if n.startswith("bayer") and n.endswith("8")]
    ]
    fields = pickle.dumps([astuple(frame)[:6] for frame in frames])
    converted = subprocess.run(
        [*system, ORACLE], input=fields, stdout=subprocess.PIPE, check=True, env={}
    ).stdout
    for frame, theirs in zip(
        frames, np.frombuffer(converted, np.uint8).reshape(-1, 360, 640, 3), strict=True
    ):
        assert distance(rgb(frame), TRANSFORM.shrink(theirs)) < 3, frame.encoding
