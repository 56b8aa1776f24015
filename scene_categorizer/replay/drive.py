"""Stored observations through the filter, in the order in which they reached the recorder."""

import heapq
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import Condition, Fix, MessageTime, Observation, Scene, Step
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.fusion.gnss import Map
from scene_categorizer.replay.gaps import Spans
from scene_categorizer.replay.store import Observed, fix_table
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.alignment import aligned, refuse_other_units
from scene_categorizer.sources.dates import DATE_S
from scene_categorizer.sources.track import read_track

TOGETHER_S = 1e-3
"""A fix logged this near a frame belongs to it, whichever was written first."""
_WELL_COVERED = 0.8
Event = tuple[MessageTime, Observation | Fix | float | None]
"""A frame's answer, a fix (None for a message with no position) or a speed."""


@dataclass
class Drive:
    """Everything that the filter is fed. `times` counts seconds from the first frame."""

    events: list[Event]
    times: Array
    notes: list[str]
    track: Array | None = None
    """The points of a GPS file, in the form of `Observed.fixes`."""
    clock_steps: Sequence[tuple[float, float]] = ()
    """See `Recording.clock_steps`."""

    @classmethod
    def of(
        cls,
        observed: Observed,
        gps: Path | None,
        descriptors: bool = False,
        gps_offset: float | None = None,
    ) -> "Drive":
        """A GPS file takes the place of the recording's own fixes."""
        frames = list(observed.observations(descriptors))
        times, notes, track = observed.times, [], None
        fixes = observed.positions()
        if gps:
            fixes, how = track_fixes(gps, [when for when, _ in frames], times, gps_offset)
            notes.append(f"GPS: {gps.name}; {how}.")
            track = fix_table(fixes)
        speeds = [
            (MessageTime(stamp, arrival), speed)
            for stamp, arrival, speed in observed.speeds.tolist()
        ]
        events = heapq.merge(
            fixes,
            speeds,
            frames,
            key=lambda e: e[0].arrival + TOGETHER_S * isinstance(e[1], Observation),
        )
        return cls(_never_falling(list(events)), times, notes, track, observed.about.clock_steps)

    def fuse(self, settings: Fusion, zones: Map | None) -> list[Step]:
        """One step for each frame."""
        scene_filter, steps = SceneFilter(settings, zones), []
        for when, value in self.events:
            if isinstance(value, Observation):
                passed = bisect_right(self.clock_steps, when.arrival, key=lambda step: step[0])
                epoch = self.clock_steps[passed - 1][1] if passed else 0.0
                scene_filter.add_observation("", when, value, epoch)
                steps.append(
                    Step(
                        when,
                        value,
                        scene_filter.scene(when.arrival),
                        scene_filter.situation(when.arrival).position,
                    )
                )
            elif isinstance(value, float):
                scene_filter.add_speed(when, value)
            else:
                scene_filter.add_fix(when, value)
        return steps


def through_gaps(judged: Sequence[Step], times: Array, spans: Spans) -> list[Step]:
    """One step for each span, given one for each frame at `times`."""
    steps, before = [], 0
    for time, frame in zip(spans.times.tolist(), spans.frames.tolist(), strict=True):
        if frame >= 0:
            steps.append(judged[before := frame])
            continue
        last = judged[before].scene
        stale = Scene(
            class_names=last.class_names,
            probabilities=tuple(1 / len(last.class_names) for _ in last.class_names),
            last_observation=last.last_observation if time > 0 else 0.0,
            model_id=last.model_id,
            conditions=dict.fromkeys(last.conditions, Condition("", 0.0)),
        )
        arrival = judged[before].when.arrival + time - float(times[before])
        steps.append(Step(MessageTime(0, arrival), None, stale, None))
    return steps


def mismatches(judged: Sequence[Step], gps: Path | None, map_file: str) -> list[str]:
    """A sentence for a track that misses much of the drive, and for a map that misses all of it."""
    placed, said = sum(step.position is not None for step in judged), []
    if gps and placed < _WELL_COVERED * len(judged):
        said.append(
            f"The GPS track {gps.name} gives a position for only {placed} of {len(judged)} frames; "
            "check that it is this drive's, and that its times are seconds or dates."
        )
    if map_file and not any(step.scene.map_category for step in judged):
        why = (
            "no good fix lies in a zone; check that it covers the drive, with longitude first"
            if placed
            else "the drive has no positions; give a GPS topic or track"
        )
        said.append(f"The map {Path(map_file).name} never matches, as {why}.")
    return said


def _never_falling(events: list[Event]) -> list[Event]:
    """A fix that was logged just after its frame is fed first, and so gets that frame's time."""
    arrivals = np.minimum.accumulate([when.arrival for when, _ in reversed(events)])[::-1]
    return [
        (MessageTime(when.stamp, arrival), value)
        for (when, value), arrival in zip(events, arrivals.tolist(), strict=True)
    ]


def track_fixes(
    path: Path, frames: list[MessageTime], times: Array, offset: float | None = None
) -> tuple[list[tuple[MessageTime, Fix | None]], str]:
    """A GPS file's points as if recorded with these frames, and how they were aligned."""
    start = frames[0].stamp if frames[0].stamp > DATE_S else frames[0].arrival
    points = read_track(path)
    refuse_other_units(path, points, float(times[-1]), offset is not None)
    track, how = aligned(path, points, start, start + times[-1], offset)
    moments = np.array([time for time, _ in track])
    lag = np.interp(moments, times, np.array([when.arrival for when in frames]) - times)
    return [
        (MessageTime(0, arrival), fix)
        for arrival, (_, fix) in zip((moments + lag).tolist(), track, strict=True)
    ], how
