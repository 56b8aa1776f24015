"""GPS tracks as NMEA 0183 sentences."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, NamedTuple

from scene_categorizer.base.types import Fix
from scene_categorizer.perception.messages import DEAD_RECKONED, plausible_fix
from scene_categorizer.sources import dates
from scene_categorizer.sources.recording import Track

SENTENCE = re.compile(rb"\$[A-OQ-Z][A-Z](?:RMC|GGA|GLL|GNS),[-+.,\w]{10,120}(?:\*\w\w|(?=\s|\Z))")
"""Dash cameras put their own clock before each sentence, and receivers binary messages between."""
_GGA_NO_FIX, _GGA_DEAD_RECKONING = 0, 6
_UNDATED_DAY = datetime.fromtimestamp(dates.UNDATED_DAY_S, timezone.utc)
_WARM_UP_S = 600.0
"""A receiver that has had no fix yet may not know the time, so only this much of that is kept."""


class _Report(NamedTuple):
    """One sentence. Only RMC has the date; the others' times are on `dates.UNDATED_DAY_S`."""

    time: float
    fix: Fix | None


def read_nmea(data: bytes) -> Track:
    """One point for each moment that the receiver reports on. Damaged sentences are left out."""
    reports = list(_reports(data))
    fixed = [report.time for report in reports if report.fix]
    if not fixed:
        return []
    latest = next((time for time in fixed if not dates.is_undated(time)), fixed[0])
    first_fix = latest = dates.on_nearest_day(fixed[0], latest)
    points: dict[float, Fix | None] = {}
    has_had_fix = False
    for time, fix in reports:
        if not fix or dates.is_undated(time):
            time = dates.on_nearest_day(time, latest)
        if fix:
            latest, has_had_fix = time, True
        if has_had_fix or 0 < first_fix - time < _WARM_UP_S:
            time = round(time, 3)
            points[time] = max(points.get(time, fix), fix, key=_precedence)
    return list(points.items())


def _precedence(fix: Fix | None) -> int:
    """Among one moment's sentences, dead reckoning outranks no fix, which outranks a fix."""
    return 1 if fix is None else 2 * (fix.accuracy == DEAD_RECKONED)


def _reports(data: bytes) -> Iterator[_Report]:
    import pynmea2

    for found in SENTENCE.finditer(data):
        # A wrong checksum is a ValueError, and a field that is empty or malformed may be either.
        with suppress(ValueError, TypeError):
            sentence = pynmea2.parse(found[0].decode())
            day = getattr(sentence, "datestamp", None) or _UNDATED_DAY
            yield _Report(datetime.combine(day, sentence.timestamp).timestamp(), _fix(sentence))


def _fix(sentence: Any) -> Fix | None:
    """The mode is E for an estimate and N for no fix. GNS has one letter for each constellation."""
    mode = getattr(sentence, "mode_indicator", "") or getattr(sentence, "faa_mode", "")
    quality = getattr(sentence, "gps_qual", None)
    if not (sentence.lat_dir and sentence.lon_dir):
        return None
    if set(mode) - {"N"} == {"E"} or quality == _GGA_DEAD_RECKONING:
        return plausible_fix(sentence.latitude, sentence.longitude, DEAD_RECKONED)
    if set(mode) == {"N"} or quality == _GGA_NO_FIX or getattr(sentence, "status", "") == "V":
        return None
    return plausible_fix(sentence.latitude, sentence.longitude)
