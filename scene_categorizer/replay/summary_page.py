"""`summary.html`: what a fleet has driven, and how each recording went."""

from collections.abc import Sequence
from itertools import product

from scene_categorizer.base.types import UNKNOWN
from scene_categorizer.replay.coverage import Coverage
from scene_categorizer.reporting import page
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.reporting.page import Html, percent, section, tag
from scene_categorizer.reporting.track_map import category_colours, track_map
from scene_categorizer.reporting.wording import duration

_WORDS = {
    "accuracy": "The share of the labelled time in which the answer was the labelled category. "
    "Stale time counts as wrong. It needs a labels file.",
    "false switches": "The changes to a category other than the labelled one.",
    "valid": "The share of the time in which a driving stack may act on the category: it is not "
    "stale, not unknown and not a mere best guess. The coverage includes the best guesses.",
    "unknown": "The picture is good, and shows none of the model's categories.",
    "stale": "There was no recent usable picture, and so no answer.",
    "not known": "The condition had no value: it had not been seen yet, the answer was stale, or "
    "the model has no such condition.",
    "km": "The distance between GPS positions. Time without GPS adds none.",
}


def summary_page(rows: Sequence[Metrics], coverage: Coverage) -> str:
    """The page, given the rows of `summary.csv`, each with a `link` to its report."""
    failed = [row for row in rows if row["status"] == "failed"]
    done = [row for row in rows if row["status"] != "failed"]
    seconds, km = coverage.by().get((), (0.0, None))
    figures = {"recordings": str(len(done)), "driven": duration(seconds)}
    figures["with GPS"] = "-" if km is None else _distance(km)
    body = [
        *(tag("div", f"{r['recording']} failed: {r['message']}", class_="warning") for r in failed),
        page.tiles(figures),
    ]
    if seconds:
        body.append(section("Coverage", *_missing(coverage), _tables(coverage)))
    if coverage.tracks:
        colours = category_colours(coverage.values["category"])
        hint = tag("p", "North is up. Click a track to open its report.")
        body.append(section("Tracks", *track_map(coverage.tracks, colours), hint))
    order = tag("p", "The lowest accuracy comes first, and then the most time unknown.")
    words = (tag("div", tag("dt", word), tag("dd", text)) for word, text in _WORDS.items())
    body += [
        section("Recordings", order, _recordings(done)),
        section("Words on this page", tag("dl", *words)),
    ]
    return page.page("Fleet summary", *body)


def _distance(km: float) -> str:
    return f"{km:,.{2 if km < 10 else 0}f} km"


def _missing(coverage: Coverage) -> list[Html]:
    driven = {name: coverage.by(name) for name in coverage.values}
    lacking = [
        f"{name} {', '.join(absent)}"
        for name, values in coverage.values.items()
        if (absent := [value for value in values if (value,) not in driven[name]])
    ]
    said = [tag("div", tag("b", "Never driven: "), "; ".join(lacking), ".", class_="warning")]
    return said * bool(lacking) + [
        tag("p", "These are the model's answers, not labels. Shaded cells were never driven.")
    ]


def _tables(coverage: Coverage) -> Html:
    """The categories in all, and then against each condition. They wrap in a narrow window."""
    fields = [(), *((name,) for name in list(coverage.values)[1:])]
    return tag("div", *(_table(coverage, *condition) for condition in fields), class_="side")


def _table(coverage: Coverage, *condition: str) -> Html:
    """A row for each category, and a column for each value of the condition, if one is given."""
    colours = category_colours(coverage.values["category"])
    cells, sums = coverage.by("category", *condition), coverage.by(*condition)
    possible = list(product(*(coverage.values[name] for name in condition)))
    columns = list(dict.fromkeys([*possible, *sums]))
    headings = [tag("th", (key[0] or "not known") if key else "all") for key in columns]
    lines = [tag("tr", tag("th"), *headings)]
    for name in dict.fromkeys([*colours, *sorted((key[0] for key in cells), reverse=True)]):
        row = (
            _cell(cells.get((name, *key)), name in colours and key in possible) for key in columns
        )
        lines.append(tag("tr", tag("th", name or "stale", style=_swatch(colours.get(name))), *row))
    lines.append(tag("tr", tag("th", "all"), *(_cell(sums.get(key), True) for key in columns)))
    caption = tag("caption", f"By {condition[0] if condition else 'category'}")
    return tag("div", tag("table", caption, *lines, class_="coverage"), class_="scroll")


def _swatch(colour: str | None) -> str:
    return f"box-shadow:inset 5px 0 {colour}" if colour else ""


def _cell(driven: tuple[float, float | None] | None, expected: bool) -> Html:
    """Nobody misses unknown or stale time, so only what is `expected` is marked as missing."""
    if driven is None:
        return tag("td", "none", class_="missing") if expected else tag("td")
    seconds, km = driven
    return tag("td", duration(seconds), *([] if km is None else [tag("small", _distance(km))]))


def _recordings(rows: Sequence[Metrics]) -> Html:
    header = "recording", "length", "accuracy", "false switches", "valid", UNKNOWN, "warnings"
    cells = (
        (
            tag("a", row["recording"], href=row["link"]),
            duration(row["duration_s"]),
            percent(row["accuracy"]),
            page.decimal(row["false_switches"], 0),
            percent(row["valid_share"]),
            percent(row["unknown_share"]),
            row["message"],
        )
        for row in rows
    )
    return tag("div", page.table(header, cells), class_="scroll recordings")
