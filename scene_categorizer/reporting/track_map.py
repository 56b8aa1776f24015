"""Many drives' tracks as one drawing, coloured by category."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scene_categorizer.fusion.motion import metres_per_degree
from scene_categorizer.reporting.metrics import Array, runs
from scene_categorizer.reporting.page import Html, tag

_PALETTE = ("#d55e00", "#e6b422", "#009e73", "#0072b2", "#3b3355", "#cc79a7", "#56b4e9", "#8c6d31")
"""The colours of the report's timeline, in the order of the model's categories."""
_GREY = "#9aa1ab"
_WIDTH, _HEIGHT, _BORDER = 1000, 560, 50
_SMALLEST_M = 200.0
_LONGEST_STEP_S = 10.0
"""The line is broken where there was no new position for longer than this."""
_REGION_DEGREES = 0.5
"""Drives that start within about 50 km of each other share a close-up."""
_CLOSE_UPS = 12


class Track(NamedTuple):
    """A time, a latitude and longitude, and a category for each point."""

    name: str
    link: str
    times: Array
    places: Array
    categories: Array


def category_colours(categories: Sequence[str]) -> dict[str, str]:
    """A colour for each category. Anything else is drawn in grey."""
    return {
        name: _PALETTE[index] if index < len(_PALETTE) else f"hsl({index * 47} 55% 50%)"
        for index, name in enumerate(categories)
    }


def track_map(tracks: Sequence[Track], colours: Mapping[str, str]) -> list[Html]:
    """The map and its legend. Regions that lie far apart are mere dots, so each gets a close-up."""
    shown = {name for track in tracks for name in track.categories.tolist()}
    legend = {name: colour for name, colour in colours.items() if name in shown}
    if shown - set(colours):
        legend["unknown or stale"] = _GREY
    keys = (tag("span", name, style=f"border-color:{colour}") for name, colour in legend.items())
    parts = [tag("p", *keys, class_="legend"), _drawing(tracks, colours)]
    if len(regions := _regions(tracks)) > 1:
        close_ups = (
            tag("figure", _drawing(region, colours), tag("figcaption", _caption(region)))
            for region in regions[:_CLOSE_UPS]
        )
        parts.append(tag("div", *close_ups, class_="close-ups"))
    return parts


def _regions(tracks: Sequence[Track]) -> list[list[Track]]:
    """The tracks in groups, the largest first."""
    regions: list[list[Track]] = []
    for track in tracks:
        for region in regions:
            if np.abs(region[0].places[0] - track.places[0]).max() < _REGION_DEGREES:
                region.append(track)
                break
        else:
            regions.append([track])
    return sorted(regions, key=len, reverse=True)


def _caption(region: Sequence[Track]) -> str:
    latitude, longitude = region[0].places[0]
    more = f" and {len(region) - 1} more" if len(region) > 1 else ""
    return f"{region[0].name}{more}, near {latitude:.2f}, {longitude:.2f}"


def _drawing(tracks: Sequence[Track], colours: Mapping[str, str]) -> Html:
    """North is up, and the scale is true at the middle latitude."""
    low = np.min([track.places.min(axis=0) for track in tracks], axis=0)
    high = np.max([track.places.max(axis=0) for track in tracks], axis=0)
    middle = (low + high) / 2
    per_east, per_north = metres_per_degree(middle[0])
    tall, wide = np.maximum((high - low) * (per_north, per_east), _SMALLEST_M)
    metres_per_unit = max(wide / (_WIDTH - 2 * _BORDER), tall / (_HEIGHT - 2 * _BORDER))
    scale, drawn = np.array([per_east, -per_north]) / metres_per_unit, []
    for track in tracks:
        points = np.rint((track.places - middle)[:, ::-1] * scale + (_WIDTH / 2, _HEIGHT / 2))
        paths = (
            tag("path", d=outline, stroke=colours.get(category, _GREY))
            for category, outline in _outlines(track, points.astype(int)).items()
        )
        drawn.append(tag("a", tag("title", track.name), *paths, href=track.link))
    bar_m = 10 ** math.floor(math.log10(metres_per_unit * _WIDTH / 3))
    bar = tag("path", d=f"M20 {_HEIGHT - 14}h{bar_m / metres_per_unit:.0f}", class_="scale")
    length = f"{bar_m // 1000:,} km" if bar_m >= 1000 else f"{bar_m} m"
    svg = tag("svg", *drawn, bar, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img")
    return tag("div", svg, tag("span", length), class_="tracks")


def _outlines(track: Track, points: Array) -> dict[str, str]:
    """An SVG path for each category. A point that falls on the one before it is left out."""
    pieces = np.r_[0, np.cumsum(np.diff(track.times) > _LONGEST_STEP_S)]
    outlines: dict[str, list[str]] = defaultdict(list)
    for first, last in runs(pieces):
        for start, end in runs(track.categories[first:last]):
            line = points[first:last][start : end + 1]
            line = line[np.r_[True, np.diff(line, axis=0).any(axis=1)]]
            # A line of no length is drawn as a dot.
            outline = f"M{' '.join(map(str, line.ravel().tolist()))}h0"
            outlines[track.categories[first + start]].append(outline)
    return {category: "".join(dict.fromkeys(each)) for category, each in outlines.items()}
