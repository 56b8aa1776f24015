"""Six classes that are nothing like roads, from 30 pictures each."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common
from scene_categorizer import Categorizer
from scene_categorizer.sources.pictures import read_picture
from support.bags import read_csv

OWN = ("coast", "forest", "mountain", "kitchen", "laundromat", "aquarium")


def train(data, folder, *options):
    """Write `own.onnx` into the folder, and give the command's seconds and MB."""
    listed = [row for row in read_csv(data / "stills/labels.csv") if row["split"] == "train"]
    for name in OWN:
        (folder / name).mkdir(parents=True)
        for row in [row for row in listed if row["source_label"] == name][:30]:
            shutil.copy(data / "stills" / row["file"], folder / name)
    return common.timed(
        "scene-categorizer", "train", folder, "--out", folder / "own.onnx", *options
    )


def figures(data, *options):
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = train(data, Path(folder), *options)
        model = Categorizer(Path(folder) / "own.onnx")
    cells = {"Time to train": f"{seconds:.0f} s"}
    for split in ("val", "test"):
        listed = [row for row in read_csv(data / "stills/labels.csv") if row["split"] == split]
        own = [(row, row["source_label"]) for row in listed if row["source_label"] in OWN]
        streets = [(row, "unknown") for row in listed if row["category"] == "urban"]
        for title, cases in (("Right", own), ("City streets flagged unknown", streets)):
            pictures = (
                read_picture(data / "stills" / row["file"], model.transform) for row, _ in cases
            )
            right = [
                model(p).category == name for p, (_, name) in zip(pictures, cases, strict=True)
            ]
            cells[f"{title}, {split}"] = f"{np.mean(right):.1%} of {len(right)}"
    return cells


def main():
    data = common.arguments(__doc__).data
    columns = {"from `fast`": figures(data), "`--clean`": figures(data, "--clean")}
    common.publish_columns("own-classes.md", "own", "", columns)


if __name__ == "__main__":
    main()
