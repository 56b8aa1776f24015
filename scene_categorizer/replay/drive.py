"""Stored observations through the filter, in the order in which they reached the recorder."""

import heapq
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import Fix, MessageTime, Observation, Scene
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.fusion.gnss import Map
from scene_categorizer.replay.store import Observed
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.sources.track import DATE_S, aligned, read_track

TOGETHER_S = 1e-3
"""A fix logged this near a frame belongs to it, whichever was written first."""
Event = tuple[MessageTime, Observation | Fix | float | None]
"""A frame's answer, a fix (None for a message with no position) or a speed."""


class Step(NamedTuple):
    """What the filter said just after one frame."""

    when: MessageTime
    observation: Observation
    scene: Scene
    position: Fix | None


@dataclass
class Drive:
    """Everything that the filter is fed. `times` counts seconds from the first frame."""

    events: list[Event]
    times: Array
    notes: list[str]

    @classmethod
    def of(cls, observed: Observed, gps: Path | None, descriptors: bool = False) -> "Drive":
        """A GPS file takes the place of the recording's own fixes."""
        frames = list(observed.observations(descriptors))
        times, notes = observed.times, []
        fixes = observed.positions()
        if gps:
            fixes, how = track_fixes(gps, [when for when, _ in frames], times)
            notes.append(f"GPS: {gps.name}; {how}.")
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
        return cls(list(events), times, notes)

    def fuse(self, settings: Fusion, zones: Map | None) -> list[Step]:
        """One step for each frame."""
        scene_filter, steps = SceneFilter(settings, zones), []
        for when, value in self.events:
            if isinstance(value, Observation):
                scene_filter.add_observation("", when, value)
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


def track_fixes(
    path: Path, frames: list[MessageTime], times: Array
) -> tuple[list[tuple[MessageTime, Fix | None]], str]:
    """A GPS file's points as if recorded with these frames, and how they were aligned."""
    start = frames[0].stamp if frames[0].stamp > DATE_S else frames[0].arrival
    track, how = aligned(read_track(path), start, start + times[-1])
    moments = np.array([time for time, _ in track])
    lag = np.interp(moments, times, np.array([when.arrival for when in frames]) - times)
    return [
        (MessageTime(0, arrival), fix)
        for arrival, (_, fix) in zip((moments + lag).tolist(), track, strict=True)
    ], how
