"""The demo's synthetic drive, as a real bag with GPS and labels."""

from pathlib import Path

import numpy as np
from mcap.writer import CompressionType

from scene_categorizer.base import kinds
from scene_categorizer.base.messages import header_fields
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.fusion.motion import METRES_PER_DEGREE
from scene_categorizer.perception.drawing import to_jpeg
from scene_categorizer.perception.messages import FIX_TYPES, IMAGE_TYPES
from scene_categorizer.sources.bag_writer import BagWriter
from scene_categorizer.sources.demo_scenery import STRETCHES, render
from scene_categorizer.sources.labels import ENDING

NOTICE = (
    "This drive is synthetic: it shows the pipeline, and says nothing about accuracy on real roads."
)
_SPEED, _RATE, _START = 12.0, 5.0, 1_700_000_000.0


def fix_fields(
    time: float, latitude: float, longitude: float, status: int = 0
) -> dict[str, object]:
    """A NavSatFix of unknown accuracy."""
    return {
        "header": header_fields(time, "gps"),
        "status": {"status": status, "service": 1},
        "latitude": latitude,
        "longitude": longitude,
        "altitude": 0.0,
        "position_covariance": np.zeros(9),
        "position_covariance_type": 0,
    }


def write_demo(folder: Path, outputs: Outputs) -> Path:
    """Write the bag and its labels into a folder, and give the bag's path."""
    path = folder / "synthetic_drive.mcap"
    drive = outputs.claim(path, kinds.DEMO_BAG)
    labels = outputs.claim(folder / f"{path.stem}{ENDING}", kinds.DEMO_LABELS)
    _, entry, way_out = STRETCHES[1]
    with drive.replacing() as draft, draft.open("wb") as stream:
        bag = BagWriter(stream, CompressionType.NONE)
        for position in tracked(
            np.arange(0, STRETCHES[-1][2], _SPEED / _RATE).tolist(), "Rendering"
        ):
            time, latitude = _START + position / _SPEED, 49 + position / METRES_PER_DEGREE
            status = -1 if entry <= position < way_out else 0
            bag.write("/gps/fix", FIX_TYPES[0], time, fix_fields(time, latitude, 8.4, status))
            data = np.frombuffer(to_jpeg(render(position), 85), np.uint8)
            picture = {"header": header_fields(time, "camera"), "format": "jpeg", "data": data}
            bag.write("/camera/image_raw/compressed", IMAGE_TYPES[1], time, picture)
        bag.finish()
    rows = [(start / _SPEED, end / _SPEED, category) for category, start, end in STRETCHES]
    labels.write(csv_bytes(("start_s", "end_s", "category"), rows))
    return path
