"""What a user could run instead. The weights are random, which costs the same time."""

import cv2
import numpy as np
import torch
from PIL import Image

from benchmarks.objectives import PaperEncoder

torch.set_num_threads(1)


class PaperNetwork(torch.nn.Module):
    """The encoder's mean and the linear classifier; the variance is not needed to classify."""

    def __init__(self):
        super().__init__()
        encoder = PaperEncoder(128, 128)
        self.layers = torch.nn.Sequential(encoder.shrink, encoder.mean, torch.nn.Linear(128, 6))

    def forward(self, pictures):
        return self.layers(pictures.permute(0, 3, 1, 2) / 255)


def paper_stack():
    """Pillow's resize, then the VAE paper's encoder in eager torch."""
    network = PaperNetwork().eval()

    @torch.inference_mode()
    def judge(rgb):
        small = np.array(Image.fromarray(rgb).resize((128, 128), Image.Resampling.BILINEAR))
        return int(network(torch.from_numpy(small)[None]).argmax())

    return judge


def in_onnxruntime(network, side, channels_first=False):
    """OpenCV's default resize, then the network on one thread."""
    from scene_categorizer.inference.cpu import open_session
    from scene_categorizer.training.export import traced

    def prepared(rgb):
        small = cv2.resize(rgb, (side, side))
        return cv2.dnn.blobFromImage(small, 1 / 255) if channels_first else small[None].astype("f")

    example = torch.from_numpy(prepared(np.zeros((8, 8, 3), np.uint8)))
    session = open_session(traced(network, example, "x", ["y"]).SerializeToString(), "baseline")
    return lambda rgb: session.run(None, {"x": prepared(rgb)})[0].argmax()


_CONVERSIONS = {
    "bgr8": (cv2.COLOR_BGR2RGB, 3),
    "bgra8": (cv2.COLOR_BGRA2RGB, 4),
    "mono8": (cv2.COLOR_GRAY2RGB, 1),
    "mono16": (cv2.COLOR_GRAY2RGB, 1),
    "bayer_rggb8": (cv2.COLOR_BayerBG2RGB, 1),
    "bayer_rggb16": (cv2.COLOR_BayerBG2RGB, 1),
    "yuyv": (cv2.COLOR_YUV2RGB_YUY2, 2),
    "uyvy": (cv2.COLOR_YUV2RGB_UYVY, 2),
    "nv12": (cv2.COLOR_YUV2RGB_NV12, 1),
    "rgb8": (None, 3),
}
ENCODINGS = sorted(_CONVERSIONS)


def convert_then_resize(frame):
    """Full-size conversion as cv_bridge does it, without its copies, then an area resize."""
    if frame.compressed:
        code, pixels = (
            cv2.COLOR_BGR2RGB,
            cv2.imdecode(np.frombuffer(frame.data, np.uint8), cv2.IMREAD_COLOR),
        )
    else:
        code, channels = _CONVERSIONS[frame.encoding]
        wide = frame.encoding.endswith("16")
        pixels = np.frombuffer(frame.data, "u2" if wide else "u1").reshape(
            -1, frame.width, channels
        )
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257) if wide else pixels
    return cv2.resize(
        pixels if code is None else cv2.cvtColor(pixels, code),
        (224, 128),
        interpolation=cv2.INTER_AREA,
    )
