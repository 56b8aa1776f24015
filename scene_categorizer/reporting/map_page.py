"""A page that draws a map's roads in the colours of their categories."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import shapely

from scene_categorizer.fusion.map_file import CREDIT, Feature
from scene_categorizer.fusion.motion import metres_per_degree
from scene_categorizer.reporting.metrics import Array
from scene_categorizer.reporting.page import Html, page, section, table, tag

HEADER = ("category", "km", "share", "clear")
_NO_CATEGORY = "(none)"
_COLOURS = {
    _NO_CATEGORY: "#9aa1ab",
    "rural": "#009e73",
    "suburban": "#e6b422",
    "urban": "#d55e00",
    "car_park": "#cc79a7",
    "motorway": "#0072b2",
    "tunnel": "#3b3355",
}
"""As in a drive's report. The later ones are drawn on top."""


class MapSketch:
    """Keeps only the lengths, and the outlines as SVG paths in whole metres."""

    def __init__(self) -> None:
        self._metres: Counter[str] = Counter()
        self._clear_metres: Counter[str] = Counter()
        self._paths: defaultdict[tuple[str, str], bytearray] = defaultdict(bytearray)
        self._origin = self._scale = np.empty(0)

    def recording(self, features: Iterable[Feature]) -> Iterator[Feature]:
        """The same features, each added to the sketch as it passes."""
        for feature in features:
            geometry, category, road, length = feature
            category, lines = category or _NO_CATEGORY, [geometry]
            if road:
                self._metres[category] += round(length)
                self._clear_metres[category] += round(length) * road.clear
                style = "clear" if road.clear else "unclear"
            else:
                style, lines = "zone", shapely.get_rings(shapely.get_parts(geometry)).tolist()
            for line in lines:
                self._paths[category, style] += self._path(shapely.get_coordinates(line))
            yield feature

    def rows(self) -> list[tuple[str, ...]]:
        """How much road each category got, and on how much of that the map is sure."""
        total = self._metres.total()
        return [
            (name, f"{m / 1000:.1f}", f"{m / total:.0%}", f"{self._clear_metres[name] / m:.0%}")
            for name, m in (+self._metres).most_common()
        ]

    def page(self, name: str) -> str:
        """The whole HTML file."""
        paths = (
            _drawn(self._paths[category, style].decode(), colour, style)
            for style in ("zone", "unclear", "clear")
            for category, colour in _COLOURS.items()
        )
        legend = (
            tag("span", f"{category} ", style=f"border-color:{colour}")
            for category, colour in _COLOURS.items()
        )
        return page(
            f"Map of {name}",
            tag(
                "p",
                "Strong lines are clear enough to contradict a sure camera; pale ones only settle "
                "a doubtful one. Scroll to zoom, drag to move, and double-click to see it all.",
            ),
            tag("p", *legend, id="legend"),
            tag(
                "svg",
                tag("g", *paths),
                id="roads",
                style="width:100%;height:68vh;background:#f8f9fa;cursor:grab;touch-action:none",
            ),
            tag("p", f"{CREDIT} (openstreetmap.org/copyright). ", tag("span", id="place")),
            section("Road by category", table(HEADER, self.rows())),
            data={"origin": self._origin.tolist(), "scale": self._scale.tolist()},
            script=Path(__file__).with_suffix(".js"),
        )

    def _path(self, points: Array) -> bytes:
        if not self._origin.size:
            east, north = metres_per_degree(points[0, 1])
            self._origin, self._scale = points[0], np.array([east, -north])
        x, y, *rest = np.rint((points - self._origin) * self._scale).astype(int).ravel().tolist()
        return f"M{x} {y} {' '.join(map(str, rest))}".encode()


def _drawn(path: str, colour: str, style: str) -> Html:
    if style == "zone":
        return tag("path", d=path, fill=colour, opacity=0.3, fill_rule="evenodd")
    return tag(
        "path",
        d=path,
        fill="none",
        stroke=colour,
        stroke_width=2.4 if style == "clear" else 1.6,
        stroke_linecap="round",
        opacity=1 if style == "clear" else 0.55,
        vector_effect="non-scaling-stroke",
    )
