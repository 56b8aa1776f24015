"""`report.html`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scene_categorizer.base.types import UNKNOWN, Step
from scene_categorizer.fusion.motion import offset
from scene_categorizer.replay.scoring import switches
from scene_categorizer.replay.store import Observed, thumbnail_near
from scene_categorizer.reporting import page
from scene_categorizer.reporting.metrics import Array, Metrics, indices, runs
from scene_categorizer.reporting.page import Html, decimal, percent, section, tag

_POINTS = 8000
_THUMBNAILS = 900
_EVENTS = 400
"""Limits on the curves' points, the timeline's pictures and each gallery, for long drives."""


def report(
    result: Metrics,
    steps: Sequence[Step],
    times: Array,
    truth: Array | None,
    observed: Observed,
    notice: str,
) -> str:
    """The page, given one step for each span."""
    names = [*observed.about.categories, UNKNOWN]
    fused = np.array([step.scene.category_id for step in steps])
    moments = {"Switches": [(int(f), f"to {names[fused[f]]}") for f in switches(fused)]}
    if truth is not None:
        moments["Mistakes"] = _mistakes(fused, truth, names)
    warnings = [notice] * bool(notice) + [f"Partial result: {why}." for why in result["damage"]]
    warnings += result["warnings"]
    notes = [note for note in result["notes"] if note not in warnings]
    body = [
        *(tag("div", warning, class_="warning") for warning in warnings),
        tag("p", " ".join([*notes, f"Model {result['model']} ({result['model_id']})."])),
        page.tiles(headline(result)),
        tag("canvas", id="timeline"),
        tag("p", id="legend"),
        tag(
            "p",
            "Point at the timeline to see the frame. Drag to zoom in; double-click to zoom out.",
        ),
        tag(
            "div",
            tag("figure", tag("img", id="frame", alt=""), tag("figcaption", id="caption")),
            tag("canvas", id="track"),
            class_="side",
        ),
    ]
    if truth is not None:
        body += _scores(result)
    body += [_gallery(title, listed, times, observed) for title, listed in moments.items()]
    bands = {"raw": indices((step.raw_category for step in steps), names), "fused": fused}
    if truth is not None:
        bands["label"] = truth
    shown = [times[span] for listed in moments.values() for span, _ in _spread(listed, _EVENTS)]
    data = _curves(steps, times) | {
        "names": names,
        "bands": {title: _band(values, times) for title, values in bands.items()},
        "landmarks": _band(np.array([step.scene.landmark for step in steps], object), times),
        "pictures": _pictures(observed, shown),
    }
    return page.page(result["name"], *body, data=data, script=Path(__file__).with_name("report.js"))


def headline(result: Metrics) -> dict[str, str]:
    """The figures that the page and the terminal lead with."""
    figures = {"frames": str(result["frames"]), "seconds": f"{result['duration_s']:.1f}"}
    if "accuracy" in result:
        figures["accuracy"] = percent(result["accuracy"])
        figures["raw accuracy"] = percent(result["raw"]["accuracy"])
        figures["wrong when valid"] = percent(result["wrong_when_valid"])
        figures["false switches"] = str(result["false_switches"])
    figures["switches"] = str(result["switches"])
    return figures | {
        flag: percent(result[f"{flag}_share"])
        for flag in ("valid", "uncertain", "unknown", "unusable", "stale")
    }


def _mistakes(fused: Array, truth: Array, names: list[str]) -> list[tuple[int, str]]:
    pairs = np.where((truth >= 0) & (fused != truth), truth * (len(names) + 1) + fused + 1, -1)
    middles = [(start + end - 1) // 2 for start, end in runs(pairs) if pairs[start] >= 0]
    return [(f, f"{[*names, 'stale'][fused[f]]}, labelled {names[truth[f]]}") for f in middles]


def _scores(result: Metrics) -> list[Html]:
    raw, marks = result["raw"], result["landmarks"]
    f1 = [(name, decimal(raw["f1"][name]), decimal(value)) for name, value in result["f1"].items()]
    f1.append(("mean", decimal(raw["macro_f1"]), decimal(result["macro_f1"])))
    delays = [
        (
            decimal(c["time_s"], 1),
            c["to"],
            "missed" if c["delay_s"] is None else decimal(c["delay_s"], 1),
        )
        for c in result["changes"]
    ]
    events = [
        (decimal(e["time_s"], 1), e["landmark"], "found" if e["found"] else "missed")
        for e in marks["events"]
    ]
    parts = [
        section(
            "Confusion, fused",
            page.confusion_table(np.array(result["confusion"]), result["class_names"], "stale"),
        ),
        section("F1", page.table(("class", "raw", "fused"), f1)),
    ]
    parts.append(section("Reliability", page.reliability_diagram(result["reliability"])))
    if told := [
        (name, percent(right)) for name, right in result["conditions"].items() if right is not None
    ]:
        parts.append(section("Conditions", page.table(("condition", "right"), told)))
    if delays:
        parts.append(section("Changes", page.table(("at (s)", "to", "delay (s)"), delays)))
    if events:
        parts.append(
            section(
                f"Landmarks ({marks['false']} false)",
                page.table(("at (s)", "landmark", ""), events),
            )
        )
    return [tag("div", *parts, class_="side")]


def _spread(items: list[tuple[int, str]], most: int) -> list[tuple[int, str]]:
    return items[:: -(-len(items) // most) or 1]


def _gallery(title: str, moments: list[tuple[int, str]], times: Array, observed: Observed) -> Html:
    shown = _spread(moments, _EVENTS)
    figures = (
        tag(
            "figure",
            tag("img", data_time=round(times[frame], 3), alt=""),
            tag("figcaption", f"{times[frame]:.1f} s: {what}"),
        )
        for frame, what in shown
    )
    count = f"{len(shown)} of {len(moments)}" if len(shown) < len(moments) else len(moments)
    return section(f"{title} ({count})", page.gallery(figures))


def _band(values: Array, times: Array) -> list[list[object]]:
    starts = [start for start, _ in runs(values)]
    return [times[starts].round(3).tolist(), values[starts].tolist()]


def _curves(steps: Sequence[Step], times: Array) -> Metrics:
    stride = -(-len(steps) // _POINTS)
    some = steps[::stride]
    origin = next((step.position for step in steps if step.position), None)
    return {
        "times": times[::stride].round(3).tolist(),
        "end": float(times[-1]),
        "confidence": [round(step.scene.confidence, 2) for step in some],
        "speed": [
            None if step.scene.speed is None else round(step.scene.speed, 1) for step in some
        ],
        "track": [
            [round(m, 1) for m in offset(origin, s.position)] if origin and s.position else None
            for s in some
        ],
    }


def _pictures(observed: Observed, wanted: list[float]) -> list[list[object]]:
    count, times = len(observed.thumbnails), observed.times
    frames = np.searchsorted(times, wanted).tolist()
    needed = (thumbnail_near(observed.thumbnails, frame) for frame in frames)
    chosen = sorted({*range(0, count, -(-count // _THUMBNAILS)), *needed})
    moments = times[observed.thumbnails[chosen, 0]].round(3).tolist()
    return [moments, [page.data_url(observed.jpeg(number)) for number in chosen]]
