"""JPEG, PNG and the other still formats, decoded no larger than needed."""

import io
import warnings

import cv2
import numpy as np
from PIL import Image, WebPImagePlugin

from scene_categorizer.base.errors import FrameError
from scene_categorizer.base.types import Plane
from scene_categorizer.perception.frame import Bytes, check_size
from scene_categorizer.perception.resize import ResizeTransform

# Meeting a format that is not loaded, Pillow loads all its plug-ins, which is slow.
_FORMATS = ("JPEG", "PNG", WebPImagePlugin.WebPImageFile.format, "BMP", "PPM", "TIFF")
_JPEG = b"\xff\xd8\xff"
_START_OF_SCAN, _END_OF_JPEG = b"\xff\xda", b"\xff\xd9"
_REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode_still(data: Bytes, transform: ResizeTransform | None) -> Plane:
    """Grey or BGR pixels of 8 or 16 bits. With a view, a JPEG may come at a reduced scale."""
    content = bytes(data)
    width, height = _declared_size(content)
    check_size(width, height)
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    if content.startswith(_JPEG):
        # Some OpenCV builds fill a cut-off picture with grey instead of failing.
        if content.rfind(_END_OF_JPEG) < content.find(_START_OF_SCAN):
            raise FrameError("The JPEG is cut off; check the camera's link and buffer sizes.")
        spare = transform.spare(width, height) if transform else 1
        flags = next((flag for scale, flag in _REDUCED.items() if scale <= spare), flags)
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise FrameError("The picture is damaged, or not of 8 or 16 bits; check its source.")
    return pixels


def _declared_size(content: bytes) -> tuple[int, int]:
    try:
        return Image.open(io.BytesIO(content), formats=_FORMATS).size
    except Image.DecompressionBombError:
        raise FrameError("The picture declares a size far over the limit; scale it down.") from None
    except (OSError, ValueError, SyntaxError):
        raise FrameError(
            f"The data is no readable picture; use one of {', '.join(_FORMATS)}, H.264 or H.265."
        ) from None
