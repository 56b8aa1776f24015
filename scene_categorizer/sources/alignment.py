"""Putting a GPS track on a recording's clock."""

import math
from itertools import pairwise
from pathlib import Path
from statistics import median

from scene_categorizer.base.errors import SceneError
from scene_categorizer.fusion.motion import offset
from scene_categorizer.sources.dates import DATE_S, describe, is_undated, on_nearest_day
from scene_categorizer.sources.recording import Track

_YEAR_2000_S = 946_684_800
_FASTEST_MPS = 350.0
_SLOWEST_MPS = 0.1
"""Any road speed falls below this if milliseconds are read as seconds."""
_SPARSE_S = 4.0
_TIMES = "give seconds from the first frame, or dates such as 2024-05-31T12:00:00Z"
_SURPLUS_SHARE, _SURPLUS_S = 0.25, 10.0
"""A track that outlasts its recording by this share plus these seconds did not start with it."""
_ROUNDING_S = 2.0
"""A video's date and a track's ends are each good to about a second."""


def aligned(
    path: Path, track: Track, first: float, last: float, lead: float | None = None
) -> tuple[Track, str]:
    """The track in seconds from the first frame, and how that was done.

    `first` and `last` are the frames' times, which may be dates. `lead` is the seconds of track
    that precede the first frame, if the user gave them.
    """
    if lead is None:
        shift, how = _match(path, track[0][0], track[-1][0], first, last)
    else:
        shift, how = track[0][0] + lead, f"its first {lead:g} s precede the first frame"
        span = track[-1][0] - track[0][0]
        if not first - last <= lead <= span:
            raise SceneError(
                f"With --gps-offset {lead:g}, the {span:.0f} s of {path} miss the recording; "
                "give the seconds of track that precede the first frame."
            )
    return [(time - shift, fix) for time, fix in track], how


def _match(path: Path, start: float, end: float, first: float, last: float) -> tuple[float, str]:
    """The track's time at the first frame, and how it was found."""
    if start < DATE_S:
        return 0.0, "its times count from the first frame"
    span, duration, dated = end - start, last - first, first > DATE_S
    began, what = first, "dates"
    if dated and is_undated(start):
        began, what = on_nearest_day(first, start + span / 2), "times of day"
    # Some cameras date a clip when they close it, which is when its own track ends.
    dated_at_end = max(abs(began - end), abs(span - duration)) <= _ROUNDING_S < duration / 2
    if start <= began + duration and began <= end and not dated_at_end:
        return began, f"its {what} match the recording's"
    starts = (
        f"it starts at {describe(start)} and the recording at {describe(first)}" if dated else ""
    )
    if span > (1 + _SURPLUS_SHARE) * duration + _SURPLUS_S:
        raise SceneError(
            f"The GPS track {path} lasts {span:.0f} s and the recording only {duration:.0f} s, and "
            f"{starts or 'nothing dates the recording'}; give the seconds of track that precede "
            "the first frame with --gps-offset, or cut the track to the recording."
        )
    return start, f"{starts and starts + ', so '}its first point is taken to be at the first frame"


def refuse_other_units(path: Path, track: Track, duration: float, has_lead: bool = False) -> None:
    """Refuse a track, as `read_track` gave it, whose times can't be seconds of this drive.

    With `has_lead`, the user has said where the first frame is, so the times may start anywhere.
    """
    points = [(time, fix) for time, fix in track if fix]
    start, end = points[0][0], points[-1][0]
    steps = [
        (later - time, math.hypot(*offset(fix, next_fix)))
        for (time, fix), (later, next_fix) in pairwise(points)
    ]
    span, stride = end - start, median([metres for _, metres in steps] or [0])
    if track[0][0] < DATE_S and not (has_lead or (start <= duration and end >= 0)):
        cause = (
            f"miss the recording's 0 to {duration:.1f} s, as seconds of the day or day numbers do"
        )
    elif len(steps) > 1 and stride * len(steps) > _FASTEST_MPS * span:
        cause = "are too close together for the distance driven, as days or rounded dates are"
    elif (
        track[0][0] < _YEAR_2000_S
        and span > 2 * duration
        and median([seconds for seconds, _ in steps] or [0]) > _SPARSE_S
        and median([metres / seconds for seconds, metres in steps if seconds]) < _SLOWEST_MPS
    ):
        cause = "are too far apart for the distance driven, as milliseconds are"
    else:
        return
    raise SceneError(f"The times in {path}, {start:.12g} to {end:.12g}, {cause}; {_TIMES}.")
