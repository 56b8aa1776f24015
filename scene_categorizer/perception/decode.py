"""Any camera encoding to small RGB. Each plane is shrunk first; colour is converted last."""

import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from scene_categorizer.base.errors import FrameError
from scene_categorizer.base.types import Plane
from scene_categorizer.perception.frame import Frame, VideoFrame, check_size
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.perception.still import decode_still

_CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_TO_RGB = {
    "mono": cv2.COLOR_GRAY2RGB,
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
}
_BAYER = ("bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg")
_PACKED_YUV = ("yuyv", "uyvy")
_SEMI_PLANAR = ("nv12", "nv21", "nv24")

# Each encoding's layout, and the bytes in one sample.
ENCODINGS = {f"{name}{8 * size}": (name, size) for name in (*_CHANNELS, *_BAYER) for size in (1, 2)}
ENCODINGS |= {name: (name, 1) for name in (*_PACKED_YUV, *_SEMI_PLANAR)}
ENCODINGS |= {"yuv422": ("uyvy", 1), "yuv422_yuy2": ("yuyv", 1), "yuy2": ("yuyv", 1)}
ENCODINGS |= {"8uc1": ("mono", 1), "8uc3": ("bgr", 1), "8uc4": ("bgra", 1)}
ENCODINGS |= {"16uc3": ("bgr", 2), "16uc4": ("bgra", 2)}


def decode(frame: Frame | VideoFrame, transform: ResizeTransform) -> Plane:
    """RGB at the view's size, in the 8 or 16 bits that the camera used."""
    if isinstance(frame, VideoFrame):
        transform = replace(transform, rotation=transform.rotation + frame.rotation)
        planes = [transform.shrink(plane) for plane in (frame.y, frame.u, frame.v)]
        return cv2.transform(cv2.merge(planes), _yuv_matrix(frame.bt709, frame.full_range))
    if frame.is_depth:
        raise FrameError(
            f"{frame.encoding!r} is a depth picture; choose the colour or grey camera's topic, "
            "or set the parameter encoding to mono16 if it does hold brightness."
        )
    if frame.compressed:
        return _compressed(frame, transform)
    layout, rows = _rows(frame)
    if layout in _CHANNELS:
        small = transform.shrink(rows.reshape(frame.height, frame.width, _CHANNELS[layout]))
        return small if layout == "rgb" else cv2.cvtColor(small, _TO_RGB[layout])
    if layout in _BAYER:
        return _bayer(rows, layout, transform)
    yuv = (
        _packed(rows, layout, transform)
        if layout in _PACKED_YUV
        else _semi_planar(rows, layout, transform)
    )
    return cv2.transform(yuv, _yuv_matrix(bt709=False, full_range=False))


def surplus_bytes(frame: Frame) -> int:
    """How much longer a raw frame's data is than its size and step call for."""
    if frame.compressed or frame.encoding.lower() not in ENCODINGS or not frame.step:
        return 0
    layout, _ = ENCODINGS[frame.encoding.lower()]
    return max(0, len(frame.data) - frame.step * _row_count(layout, frame.height))


def _row_count(layout: str, height: int) -> int:
    return {"nv12": height * 3 // 2, "nv21": height * 3 // 2, "nv24": height * 3}.get(
        layout, height
    )


def _rows(frame: Frame) -> tuple[str, Plane]:
    """The layout, and a view of the samples in each row without the padding."""
    if frame.encoding.lower() not in ENCODINGS:
        raise FrameError(
            f"The encoding {frame.encoding!r} is not a camera encoding that we know; "
            "publish rgb8, or name the real one in the parameter encoding."
        )
    check_size(frame.width, frame.height)
    layout, size = ENCODINGS[frame.encoding.lower()]
    samples = frame.width * (2 if layout in _PACKED_YUV else _CHANNELS.get(layout, 1))
    count = _row_count(layout, frame.height)
    what = f"A {frame.width}x{frame.height} {frame.encoding} picture"
    if layout not in (*_CHANNELS, "nv24") and (
        frame.width < 2 or (frame.height < 2 and layout not in _PACKED_YUV)
    ):
        raise FrameError(f"{what} is too small to hold a colour; check the camera.")
    step = frame.step
    if step == 0 and len(frame.data) == count * samples * size:
        step = samples * size
    elif layout in _SEMI_PLANAR and step * frame.height == len(frame.data) == count * samples:
        step = samples  # Some drivers give the buffer's length over the height as the step.
    if step < samples * size:
        raise FrameError(
            f"{what} needs a step of {samples * size} bytes but has {step}; fix the driver."
        )
    if len(frame.data) < step * count:
        raise FrameError(
            f"{what} needs {step * count} bytes but has {len(frame.data)}; fix the driver."
        )
    kind = np.dtype(f"{'>' if frame.big_endian else '<'}u{size}")
    if layout == "nv24" and step > samples:
        # Its chroma rows are twice as long, with all their padding at the end.
        padded = np.ndarray((count, step), kind, frame.data)
        chroma = padded[frame.height :].reshape(frame.height, -1)[:, : 2 * samples]
        return layout, np.vstack([padded[: frame.height, :samples], chroma.reshape(-1, samples)])
    rows: Plane = np.ndarray((count, samples), kind, frame.data, strides=(step, size))
    # OpenCV can't address 16-bit rows that start at odd bytes.
    return layout, rows.copy() if step % size else rows


def _groups(rows: Plane, size: int) -> Plane:
    """Each run of `size` samples in a row as one pixel of that many channels."""
    return rows[:, : rows.shape[1] // size * size].reshape(len(rows), -1, size)


def _bayer(mosaic: Plane, layout: str, transform: ResizeTransform) -> Plane:
    cells = cv2.merge([transform.shrink(_groups(mosaic[row::2], 2)) for row in (0, 1)])
    pattern = layout.removeprefix("bayer_")
    mix = [[(site == colour) / pattern.count(colour) for site in pattern] for colour in "rgb"]
    return cv2.transform(cells, np.array(mix, np.float32))


def _packed(rows: Plane, layout: str, transform: ResizeTransform) -> Plane:
    channels = cv2.split(transform.shrink(_groups(rows, 4)))
    luma = cv2.addWeighted(channels[layout.index("y")], 0.5, channels[layout.rindex("y")], 0.5, 0)
    return cv2.merge([luma, channels[layout.index("u")], channels[layout.index("v")]])


def _semi_planar(rows: Plane, layout: str, transform: ResizeTransform) -> Plane:
    height = len(rows) // 3 if layout == "nv24" else (2 * len(rows) + 1) // 3
    chroma = rows[height:].reshape(height, -1) if layout == "nv24" else rows[height:]
    first, second = cv2.split(transform.shrink(_groups(chroma, 2)))
    u, v = (second, first) if layout == "nv21" else (first, second)
    return cv2.merge([transform.shrink(rows[:height]), u, v])


@cache
def _yuv_matrix(bt709: bool, full_range: bool) -> Plane:
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    matrix = np.linalg.inv(to_yuv) * (1 if full_range else 255 / np.array([219, 224, 224]))
    offset = -matrix @ [0 if full_range else 16, 128, 128]
    return np.column_stack([matrix, offset]).astype(np.float32)


def _compressed(frame: Frame, transform: ResizeTransform) -> Plane:
    bayer = re.match("|".join(_BAYER), frame.encoding.lower().strip())
    pixels = decode_still(frame.data, None if bayer else transform)
    if bayer and pixels.ndim == 2 and min(pixels.shape) > 1:
        return _bayer(pixels, bayer[0], transform)
    small = transform.shrink(pixels)
    # In image_transport's format, "compressed rgb8" means that OpenCV's encoder was given RGB in
    # place of BGR, so its decoder gives RGB back. The encoding before the semicolon has no say.
    if pixels.ndim == 3 and re.search(r";.*compressed rgb", frame.encoding.lower()):
        return small
    return cv2.cvtColor(small, _TO_RGB["mono" if pixels.ndim == 2 else "bgr"])
