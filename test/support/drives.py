"""The labelled real drives, judged once by each model."""

import re
from functools import cache

import numpy as np

from scene_categorizer.base.parameters import Parameters
from scene_categorizer.replay import labelled
from scene_categorizer.replay.cases import Answers, Case
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.scoring import condition_accuracy
from scene_categorizer.reporting.metrics import runs
from scene_categorizer.sources.labels import condition_at
from support.roads import load_map


@cache
def judged(data, model):
    """Each drive by name, as a `LabelledDrive`."""
    paths = sorted(p for p in data.glob("drives*/*") if p.suffix not in (".csv", ".md"))
    parameters = Parameters(model=model, backend="onnxruntime")
    return {path.stem: labelled.load(Job(path, parameters)) for path in paths}


def cases(data, model):
    return {name: Case.of(drive, []) for name, drive in judged(data, model).items()}


def camera_of(data, name):
    """Drives that may share a camera get the same name."""
    listed = re.search(rf"\| {name} \| (\w+)", (data / "drives_world/SOURCES.md").read_text())
    first = name.partition("_")[0]
    return (
        listed[1] if listed else name.replace("freeway", "lanes") if first == "udacity" else first
    )


def raw(drive):
    frames = drive.observed.frames
    known = (frames["category"] >= 0) & (frames["category"] < len(drive.observed.about.categories))
    return Answers(frames["category"], np.where(known, frames["confidence"], -1))


def landmark_events(drive):
    shown = np.array([step.scene.landmark for step in drive.drive.fuse(Parameters(), None)])
    return sum(shown[start] != "none" for start, _ in runs(shown))


def condition_right(drives, name):
    """The mean over the drives that have a label for it."""
    shares = [
        condition_accuracy(
            drive.fuse(Parameters(), None),
            condition_at(stretches, drive.times, name),
            drive.times,
            name,
        )
        for _, drive, stretches in drives.values()
    ]
    return np.mean([share for share in shares if share is not None])


EXTRACTS = {
    "kitti_city": "karlsruhe_centre",
    "kitti_residential": "karlsruhe_roads_00",
    "kitti_slip_road": "karlsruhe_roads_01",
}


def map_files(data, folder):
    """A map for each drive that has an extract."""
    paths = {
        name: next((data / "maps").glob(f"{extract}.osm*")) for name, extract in EXTRACTS.items()
    }
    for extract in paths.values():
        load_map(extract, folder)
    return {name: str(folder / f"{extract.name}.geojson") for name, extract in paths.items()}


def worsened(raw_scores, scores):
    """How many drives are more than 15 points worse than their raw frames."""
    return sum(
        after.error > before.error + 0.15 for before, after in zip(raw_scores, scores, strict=True)
    )
