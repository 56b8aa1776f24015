"""Running the network over a recording, unless its answers are stored."""

import math
from contextlib import suppress
from itertools import starmap
from pathlib import Path

import numpy as np

from scene_categorizer.base.clock import elapsed_times
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.types import MessageTime, Observation
from scene_categorizer.inference.model import ModelFile
from scene_categorizer.perception.drawing import to_jpeg
from scene_categorizer.replay import store
from scene_categorizer.replay.frames import Frames, Ready
from scene_categorizer.replay.job import Job

_THUMBNAIL_S = 0.5
_THUMBNAIL_ON_CHANGE_S = 0.2


def observe(job: Job, results: Path | None = None) -> store.Observed:
    """From the results folder if it has this job's, else afresh. Nothing is written."""
    model = job.model()
    key = job.observation_key(model.id)
    with suppress(SceneError):
        if results and store.read_parts(results / store.FILE_NAME)[0].key == key:
            return store.load(results / store.FILE_NAME)
    return _run(job, model, key)


def _run(job: Job, model: ModelFile, key: str) -> store.Observed:
    from scene_categorizer.perception.categorizer import Categorizer

    recording = job.open()
    categorizer = Categorizer(model, job.parameters.backend)
    metadata = categorizer.metadata
    conditions = {head.name: head.classes for head in metadata.conditions}
    about = store.About(key, model.id, metadata.categories, metadata.landmarks)
    about.model, about.conditions = model.name, conditions
    frames = Frames(recording, categorizer.transform, job.parameters, job.threads)

    def judge(ready: Ready) -> tuple[Ready, Observation]:
        return ready, categorizer(ready.picture)

    rows: list[tuple[object, ...]] = []
    thumbnails, descriptors, jpegs = [], bytearray(), bytearray()
    shown, shown_at = "", (-math.inf, -math.inf)
    for (when, picture, repeated), observation in in_order(judge, frames, job.threads):
        gap = max(abs(when.stamp - shown_at[0]), abs(when.arrival - shown_at[1])) + 1e-3
        if gap >= (_THUMBNAIL_S if observation.category == shown else _THUMBNAIL_ON_CHANGE_S):
            start, shown, shown_at = len(jpegs), observation.category, when
            jpegs += to_jpeg(picture)
            thumbnails.append((len(rows), start, len(jpegs)))
        descriptor, scale = store.quantise(observation.descriptor)
        descriptors += descriptor.tobytes()
        observation.repeated = repeated
        rows.append(store.frame_row(when, observation, scale, about))
    about.notes, about.damage, about.skipped = recording.notes, recording.damage, frames.skipped
    about.extent, about.clock_steps = recording.extent, recording.clock_steps
    table = np.array(rows, store.frame_type(about))
    order = np.argsort(table["arrival"], kind="stable")
    placed = np.array(thumbnails, np.int64)
    placed[:, 0] = np.argsort(order)[placed[:, 0]]
    return store.Observed(
        about,
        table[order],
        np.array(elapsed_times(starmap(MessageTime, table[["stamp", "arrival"]][order].tolist()))),
        np.frombuffer(descriptors, np.int8).reshape(len(rows), -1)[order],
        store.fix_table(recording.fixes),
        store.by_arrival([(*when, speed) for when, speed in recording.speeds], 3),
        placed[np.argsort(placed[:, 0])],
        np.frombuffer(jpegs, np.uint8),
    )
