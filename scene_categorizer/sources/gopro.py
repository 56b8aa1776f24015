"""The positions in GoPro's metadata track, whose format is called GPMF."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from scene_categorizer.base.types import Fix
from scene_categorizer.perception.messages import plausible_fix

MAGIC = b"DEVC"
_HEAD = struct.Struct(">4scBH")  # An entry's key, type, size of a sample and number of samples.
_NUMBERS = {b"b": "b", b"B": "B", b"s": "h", b"S": "H", b"l": "i", b"L": "I", b"f": "f", b"d": "d"}
"""GPMF's letters for the types of numbers, and Python's."""
_GPS5 = struct.Struct(">2i12x")  # Latitude and longitude; the height and two speeds follow.
_GPS9 = struct.Struct(">2i20x2H")  # The same, then day and time, the dilution and the fix.
_FIX_2D = 2
_METRES_PER_DILUTION = 5.0 / 100
"""Dilution of precision comes in hundredths. GoPro calls it good up to 5, which so becomes 25 m."""


class _Entry(NamedTuple):
    type: bytes
    content: bytes


def read_gpmf(payload: bytes) -> list[Fix | None]:
    """One packet's positions, which are spread evenly over its duration.

    Raises struct.error, LookupError or ArithmeticError if it is damaged.
    """
    streams = [
        dict(_entries(stream.content))
        for key, device in _entries(payload)
        if key == MAGIC
        for name, stream in _entries(device.content)
        if name == b"STRM"
    ]
    for stream in streams:
        if b"GPS9" in stream:  # HERO11 writes both kinds, and this one has a fix for each sample.
            return [_fix(stream, *sample) for sample in _GPS9.iter_unpack(stream[b"GPS9"].content)]
    for stream in streams:
        if b"GPS5" in stream:
            dilution = _numbers(stream[b"GPSP"])[0] if b"GPSP" in stream else 0
            lock = _numbers(stream[b"GPSF"])[0] if b"GPSF" in stream else _FIX_2D
            samples = _GPS5.iter_unpack(stream[b"GPS5"].content)
            return [_fix(stream, north, east, dilution, lock) for north, east in samples]
    return []


def _fix(
    stream: dict[bytes, _Entry], north: int, east: int, dilution: float, lock: float
) -> Fix | None:
    """The stream's divisors are one for each field, or one for all."""
    if lock < _FIX_2D:
        return None
    divisors = _numbers(stream[b"SCAL"])[:2]
    accuracy = dilution * _METRES_PER_DILUTION or None
    return plausible_fix(north / divisors[0], east / divisors[-1], accuracy)


def _entries(data: bytes) -> Iterator[tuple[bytes, _Entry]]:
    """Each entry is padded to a multiple of four bytes."""
    start = 0
    while start + _HEAD.size <= len(data):
        key, kind, size, count = _HEAD.unpack_from(data, start)
        start += _HEAD.size
        yield key, _Entry(kind, data[start : start + size * count])
        start += (size * count + 3) // 4 * 4


def _numbers(entry: _Entry) -> list[float]:
    return [number for (number,) in struct.iter_unpack(f">{_NUMBERS[entry.type]}", entry.content)]
