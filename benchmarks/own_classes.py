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


def train(data, folder):
    """Write `own.onnx` into the folder, and give the command's seconds and MB."""
    listed = [row for row in read_csv(data / "stills/labels.csv") if row["split"] == "train"]
    for name in OWN:
        (folder / name).mkdir(parents=True)
        for row in [row for row in listed if row["source_label"] == name][:30]:
            shutil.copy(data / "stills" / row["file"], folder / name)
    return common.timed("scene-categorizer", "train", folder, "--out", folder / "own.onnx")


def main():
    stills = (data := common.arguments(__doc__).data) / "stills"
    with tempfile.TemporaryDirectory() as folder:
        train(data, Path(folder))
        model = Categorizer(Path(folder) / "own.onnx")
    rows = []
    for split in ("val", "test"):
        listed = [row for row in read_csv(stills / "labels.csv") if row["split"] == split]
        own = [(row, row["source_label"]) for row in listed if row["source_label"] in OWN]
        streets = [(row, "unknown") for row in listed if row["category"] == "urban"]
        right = (
            [
                model(read_picture(stills / row["file"], model.transform)).category == name
                for row, name in cases
            ]
            for cases in (own, streets)
        )
        rows.append((split, *(f"{np.mean(flags):.1%} of {len(flags)}" for flags in right)))
    common.publish(
        "own-classes.md", "own", ("split", "right", "city streets flagged unknown"), rows
    )


if __name__ == "__main__":
    main()
