"""The labelled drives that `tune` learns from: recordings, or the results of replaying them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.replay import store
from scene_categorizer.replay.drive import Drive
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.observe import observe
from scene_categorizer.replay.results import SCENES, SCENES_BAG, earlier_result
from scene_categorizer.sources.labels import ENDING, Stretch, read_labels
from scene_categorizer.sources.opening import Source, is_bag_file, recording_name
from scene_categorizer.sources.table import read_table

_TRACK_NOTE = "; its "
"""What tells a note about a GPS file from one about a GPS topic, in results of release 0.1.0."""


class LabelledDrive(NamedTuple):
    """One drive, ready for the filter."""

    observed: store.Observed
    drive: Drive
    stretches: list[Stretch]


def labelled_jobs(jobs: Sequence[Job], warn: Callable[[str], None]) -> list[Job]:
    """The jobs, with a fleet's folder as one job for each labelled result in it.

    Raises SceneError if a job has no labels.
    """
    found = []
    for job in jobs:
        members = [replace(job, path=path) for path in _fleet_members(job.path)] or [job]
        if len(members) > 1 and (job.labels or job.gps):
            raise SceneError(
                f"{job.path} holds several results, and --labels or --gps fits one; "
                f"put NAME{ENDING} or NAME.gpx beside each folder NAME."
            )
        labelled = [m for m in members if m.labels_path() or earlier_result(m.path).get("labels")]
        if not labelled:
            raise SceneError(
                f"{members[0].path} has no labels; put NAME{ENDING} beside it, or give --labels."
            )
        for member in members:
            if member not in labelled:
                warn(f"{member.path} is left out, as it has no labels.")
        found += labelled
    return found


def load(job: Job) -> LabelledDrive:
    """Only a recording runs the network."""
    labels, gps = job.labels_path(), job.gps_path()
    if labels:  # A mistake in a small file should not wait for the network.
        read_labels(labels)
    observed = observe(job, job.path) if labels and _holds_recording(job.path) else _stored(job)
    about = observed.about
    if labels:
        stretches = read_labels(labels, about.categories, observed.length(), about.conditions)
    else:
        stretches = [Stretch(**fields) for fields in earlier_result(job.path)["labels"]]
    return LabelledDrive(observed, Drive.of(observed, gps, gps_offset=job.gps_offset), stretches)


def _holds_recording(path: Path) -> bool:
    """Results may lie in their recording's own folder, and a stray picture among results."""
    result = earlier_result(path)
    if not result:
        return True
    try:
        parts = [part for part in Source.at(path).parts if part.name != SCENES_BAG]
    except SceneError:
        return False
    own = result["name"] == recording_name(path)
    return any(own or is_bag_file(part) for part in parts)


def _fleet_members(folder: Path) -> list[Path]:
    """A recording may hold results in a sub-folder too, and is no fleet for that."""
    if earlier_result(folder):
        return []
    try:
        Source.at(folder)
    except SceneError:
        if folder.is_dir() and (members := sorted(filter(earlier_result, folder.iterdir()))):
            return members
        raise
    return []


def _stored(job: Job) -> store.Observed:
    """A results folder's observations, with the fixes that its replay used."""
    path, model = job.path / store.FILE_NAME, job.parameters.model
    observed, result = store.load(path), earlier_result(job.path)
    if model and ModelFile(model).id != observed.about.model_id:
        raise SceneError(f"{job.path} is from another model than {model}; replay it with that one.")
    if (track := store.load_track(path)) is not None:
        return replace(observed, fixes=track)
    if not job.gps_path() and any(
        n.startswith("GPS: ") and _TRACK_NOTE in n for n in result["notes"]
    ):
        return _with_motion_from_table(observed, job.path / SCENES)
    return observed


def _with_motion_from_table(observed: store.Observed, table: Path) -> store.Observed:
    """Release 0.1.0 did not store a GPS file, but its table has what the filter made of it."""
    fixes: list[tuple[MessageTime, Fix | None]] = []
    speeds = []
    columns = dict.fromkeys(("latitude", "longitude", "speed_mps", "time_s"), ())
    rows = read_table(table, "table of scenes", columns, {})
    for arrival, row in zip(observed.frames["arrival"].tolist(), rows, strict=False):
        when = MessageTime(0, arrival)
        if row["speed_mps"]:
            speeds.append((*when, row.number("speed_mps")))
        if row["latitude"]:
            fix = Fix(row.number("latitude"), row.number("longitude"))
            # The table repeats a position until the next one comes, or while the vehicle stands.
            if not fixes or fix != fixes[-1][1] or arrival - fixes[-1][0].arrival > 1.5:
                fixes.append((when, fix))
    return replace(observed, fixes=store.fix_table(fixes), speeds=store.by_arrival(speeds, 3))
