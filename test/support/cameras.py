"""Pictures in every encoding, written from the encodings' definitions."""

from fractions import Fraction

import av
import cv2
import numpy as np

from scene_categorizer.perception.frame import Frame

BAYER = [f"bayer_{order}{bits}" for order in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
YUV = ["yuyv", "yuv422_yuy2", "uyvy", "yuv422", "nv12", "nv21", "nv24"]
PLAIN = [f"{order}{bits}" for order in ("rgb", "bgr", "rgba", "bgra") for bits in (8, 16)]
COLOUR = [*PLAIN, *BAYER, *YUV, "8UC3", "8UC4", "16UC3"]
_ALIASES = {
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "16UC3": "bgr16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}
_BT601 = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]


def encode(rgb, encoding, bits=16, big_endian=False, padding=0):
    height, width, _ = rgb.shape
    name = _ALIASES.get(encoding, encoding)
    if name in YUV:
        planes = _yuv(rgb, name)
    else:
        samples = _samples(rgb, name.removesuffix("8").removesuffix("16"))
        if name.endswith("16"):
            samples = np.rint(samples * ((2**bits - 1) / 255)).astype(
                ">u2" if big_endian else "<u2"
            )
        planes = [np.ascontiguousarray(samples).view(np.uint8).reshape(height, -1)]
    step = planes[0].shape[1] + padding
    pads = [padding * plane.shape[1] // planes[0].shape[1] for plane in planes]
    padded = (
        np.pad(p, ((0, 0), (0, n)), constant_values=255) for p, n in zip(planes, pads, strict=True)
    )
    return Frame(b"".join(p.tobytes() for p in padded), encoding, width, height, step, big_endian)


def _samples(rgb, layout):
    if layout == "mono":
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if not layout.startswith("bayer"):
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)[..., ["rgba".index(c) for c in layout]]
    mosaic = np.empty(rgb.shape[:2], np.uint8)
    for site, colour in enumerate(layout[-4:]):
        cells = np.s_[site // 2 :: 2, site % 2 :: 2]
        mosaic[cells] = rgb[..., "rgb".index(colour)][cells]
    return mosaic


def _yuv(rgb, name):
    y, u, v = cv2.split(
        cv2.transform(rgb, np.column_stack([np.divide(_BT601, 255), [16, 128, 128]]))
    )
    if name in ("yuyv", "uyvy"):
        luma = iter((y[:, ::2], y[:, 1::2]))
        parts = [next(luma) if c == "y" else {"u": u, "v": v}[c][:, ::2] for c in name]
        return [np.dstack(parts).reshape(len(y), -1)]
    chroma = np.dstack([v, u] if name == "nv21" else [u, v])
    chroma = chroma if name == "nv24" else chroma[::2, ::2]
    return [y, chroma.reshape(len(chroma), -1)]


def compress(pixels, ending=".jpg"):
    return cv2.imencode(ending, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def packets(pictures, codec="libx264", reordered=False, refresh=False):
    """Annex B packets with a keyframe, or an intra refresh, every five frames."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, _ = pictures[0].shape
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 10)
    settings = f"keyint=5:min-keyint=5:scenecut=0:bframes={2 * reordered}:repeat-headers=1"
    settings += ":intra-refresh=1" * refresh
    quiet = ":log-level=none:open-gop=0" * (codec == "libx265")
    encoder.options = {f"{codec[3:]}-params": settings + quiet, "preset": "ultrafast"}
    written = []
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(format="yuv420p")
        frame.pts = index
        written += encoder.encode(frame)
    return [bytes(packet) for packet in written + encoder.encode(None)]


def write_video(path, pictures, rate=10):
    with av.open(str(path), "w") as container:
        track = container.add_stream("libx264", rate, options={"preset": "ultrafast", "g": "5"})
        track.height, track.width, _ = pictures[0].shape
        for picture in pictures:
            container.mux(track.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(track.encode(None))
    return path
