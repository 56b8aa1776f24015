"""How long and how far a fleet has driven in each category and condition."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.fusion.motion import METRES_PER_DEGREE
from scene_categorizer.replay.archive import Replayed
from scene_categorizer.replay.store import About
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.reporting.track_map import Track

CSV_FIELDS = ("category", "light", "weather")
"""`coverage.csv` has these columns with any model. The page shows the model's own conditions."""
_FASTEST_MPS = 100.0
"""A step between two positions that needs more speed than this is the receiver's error."""
_STANDING_MPS = 0.5
"""Below this speed, a change of position is the receiver's noise."""
Key = tuple[str, ...]


@dataclass
class Coverage:
    """Sums for each combination of the fields' values. An empty value is no answer."""

    values: dict[str, list[str]]
    """The category and each condition, with the values that the models can give."""
    seconds: Counter[Key] = field(default_factory=Counter)
    metres: Counter[Key] = field(default_factory=Counter)
    """Only the combinations that were driven with GPS are here."""
    tracks: list[Track] = field(default_factory=list)

    @classmethod
    def for_models(cls, models: Sequence[About]) -> "Coverage":
        """An empty one that knows what could be driven, and so can tell what is missing."""
        values: dict[str, list[str]] = {"category": []}
        for model in models:
            for name, known in {"category": model.categories, **model.conditions}.items():
                values[name] = list(dict.fromkeys([*values.get(name, []), *known]))
        return cls(values)

    def add(self, replayed: Replayed, link: str) -> None:
        """Each row holds until the next one. Stale rows and the camera's gaps have no answer."""
        table = replayed.table()
        times, stale, speeds, *degrees = (
            table.numbers(name, table.rows)
            for name in ("time_s", "stale", "speed_mps", "latitude", "longitude")
        )
        held = np.diff(times, append=max(times[-1], replayed.result["duration_s"]))
        answered = stale == 0
        answered[replayed.rows_before_gaps(table)] = False
        places = np.column_stack(degrees)
        sampled = _each_second(times, places)
        metres = _metres(times, places, sampled) * ~(speeds < _STANDING_MPS)

        columns = [table.names(name, table.rows) for name in self.values]
        codes = np.array([np.where(answered, places, -1) for _, places in columns])
        names = [[*distinct.tolist(), ""] for distinct, _ in columns]
        starts = np.r_[0, np.flatnonzero(np.diff(codes).any(axis=0)) + 1]
        sums = (np.add.reduceat(v, starts) for v in (held, np.nan_to_num(metres), metres >= 0))
        for start, seconds, driven, placed in zip(starts, *sums, strict=True):
            key = tuple(each[code] for each, code in zip(names, codes[:, start], strict=True))
            self.seconds[key] += seconds.item()
            if placed:
                self.metres[key] += driven.item()
        if len(sampled):
            categories = np.array(names[0], object)[codes[0, sampled]]
            self.tracks.append(
                Track(replayed.name, link, times[sampled], places[sampled], categories)
            )

    def by(self, *fields: str) -> dict[Key, tuple[float, float | None]]:
        """The seconds and kilometres for each combination of these fields that was driven."""
        seconds: Counter[Key] = Counter()
        metres: Counter[Key] = Counter()
        for whole in self.seconds:
            named = dict(zip(self.values, whole, strict=True))
            key = tuple(named.get(name, "") for name in fields)
            seconds[key] += self.seconds[whole]
            if whole in self.metres:
                metres[key] += self.metres[whole]
        return {
            key: (time, metres[key] / 1000 if key in metres else None)
            for key, time in seconds.most_common()
            if time
        }

    def csv(self) -> bytes:
        """`coverage.csv`, longest first."""
        rows = (
            (*key, round(seconds, 3), None if km is None else round(km, 4))
            for key, (seconds, km) in self.by(*CSV_FIELDS).items()
        )
        return csv_bytes((*CSV_FIELDS, "seconds", "km"), rows)


def _each_second(times: Array, places: Array) -> Array:
    """The rows that bring the first new position of each second, and the last with a position."""
    placed = np.flatnonzero(~np.isnan(places[:, 0]))
    new = placed[np.diff(places[placed], axis=0, prepend=np.nan).any(axis=1)]
    return np.union1d(new[np.unique(times[new].astype(int), return_index=True)[1]], placed[-1:])


def _metres(times: Array, places: Array, sampled: Array) -> Array:
    """The distance from each row to the next; NaN before the first position and after the last.

    Between two positions, as through a tunnel, the vehicle goes straight at a steady speed.
    """
    if not len(sampled):
        return np.full(len(times), np.nan)
    north, east = np.diff(places[sampled], axis=0).T
    east = ((east + 180) % 360 - 180) * np.cos(np.radians(places[sampled[1:], 0]))
    steps = np.hypot(north, east) * METRES_PER_DEGREE
    steps[steps > _FASTEST_MPS * np.maximum(np.diff(times[sampled]), 1)] = 0
    odometer = np.interp(times, times[sampled], np.r_[0, steps.cumsum()], np.nan, np.nan)
    return np.diff(odometer, append=np.nan)
