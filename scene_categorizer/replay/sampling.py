"""Frames of a recording that differ enough to be worth labelling or learning from."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.clock import elapsed_times
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.types import Fix, MessageTime
from scene_categorizer.fusion.motion import offset
from scene_categorizer.perception.drawing import to_jpeg
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.replay.drive import TOGETHER_S, track_fixes
from scene_categorizer.replay.frames import Frames
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.store import extent_of
from scene_categorizer.sources.dataset import Example
from scene_categorizer.sources.labels import ENDING, Length, condition_at, labels_at, read_labels
from scene_categorizer.sources.opening import recording_name

DISTANCE_M = 5.0
TURN = math.radians(15)
WITHOUT_GPS_S = 1.0
_BLOCK, _GAP = 8, 2
"""Samples come in groups, with some dropped between, so neighbours never straddle a split."""
_KEPT_SIZE = ResizeTransform(384, 216)
_KEPT_S = 0.19


class Sample(NamedTuple):
    """A frame as JPEG, with its seconds from the first frame and its position."""

    time: float
    jpeg: bytes
    position: Fix | None


def read_samples(job: Job, period: float) -> tuple[list[Sample], float]:
    """A frame every `period` seconds, and the time of the recording's last frame."""
    return _read(job, period)[:2]


def _read(job: Job, period: float) -> tuple[list[Sample], float, Length]:
    recording, kept = job.open(), []
    frames = Frames(recording, _KEPT_SIZE, job.parameters)
    whens: list[MessageTime] = []
    last = MessageTime(-math.inf, -math.inf)
    for when, picture, _ in frames:
        if max(abs(when.stamp - last.stamp), when.arrival - last.arrival) >= 0.99 * period:
            kept.append((len(whens), to_jpeg(picture, 92)))
            last = when
        whens.append(when)
    times, gps = elapsed_times(whens), job.gps_path()
    fixes = track_fixes(gps, whens, np.array(times), job.gps_offset)[0] if gps else recording.fixes
    fixes = sorted(fixes, key=lambda fix: fix[0].arrival)
    arrivals = [when.arrival for when, _ in fixes]

    def position(arrival: float) -> Fix | None:
        index = bisect_right(arrivals, arrival + TOGETHER_S) - 1
        return (
            fixes[index][1]
            if index >= 0 and arrival - arrivals[index] < job.parameters.gps_timeout_s
            else None
        )

    samples = [Sample(times[i], jpeg, position(whens[i].arrival)) for i, jpeg in kept]
    _, end = extent_of(np.array(whens)[:, 1], np.array(times), recording.extent)
    return samples, times[-1], Length.of(end, recording.damage, frames.skipped)


def spaced(samples: list[Sample]) -> list[Sample]:
    """One for each 5 m or 15 degrees of turn, as in the VAE paper; without GPS, one a second."""
    chosen, heading = samples[:1], None
    for sample in samples[1:]:
        last = chosen[-1]
        if sample.position and last.position:
            east, north = offset(last.position, sample.position)
            moved, course = math.hypot(east, north), math.atan2(east, north)
            turned = heading is not None and abs(math.remainder(course - heading, math.tau)) >= TURN
            if moved >= DISTANCE_M or (turned and moved >= 1):
                chosen.append(sample)
                heading = course
        elif sample.time - last.time >= WITHOUT_GPS_S - 1e-3:
            chosen.append(sample)
    return chosen


def labelled_examples(job: Job, folder: Path, conditions: Sequence[str] = ()) -> list[Example]:
    """A labelled recording as a data set, with its pictures written into `folder`."""
    labels, name = job.labels_path(), recording_name(job.path)
    if labels is None:
        raise SceneError(f"{job.path} has no labels; put {name}{ENDING} beside it.")
    read_labels(labels)  # A mistake in a small file should not wait for the decoding.
    samples, _, length = _read(job, _KEPT_S)
    samples, stretches = (
        spaced(samples),
        read_labels(labels, None, length, dict.fromkeys(conditions)),
    )
    times = np.array([sample.time for sample in samples])
    categories, landmarks = labels_at(stretches, times)
    columns = {condition: condition_at(stretches, times, condition) for condition in conditions}
    folder.mkdir(parents=True)
    examples = []
    for index, (sample, category, landmark) in enumerate(
        zip(samples, categories, landmarks, strict=True)
    ):
        block, place = divmod(index, _BLOCK + _GAP)
        told = {condition: values[index] for condition, values in columns.items() if values[index]}
        if place < _BLOCK and (category or landmark or told):
            path = folder / f"{name}_{index}.jpg"
            path.write_bytes(sample.jpeg)
            examples.append(
                Example(
                    path,
                    category,
                    landmark,
                    group=f"{job.path} {block}",
                    source=name,
                    conditions=told,
                )
            )
    return examples
