"""One offline HTML file. Every string is text unless this module made it markup."""

import base64
import html
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from scene_categorizer.reporting.metrics import Array

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Html(str):
    """Markup that is safe to write as it is."""

    __slots__ = ()


def _markup(child: object) -> str:
    return child if isinstance(child, Html) else html.escape(str(child))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. Write `class_` for `class`, and `data_x` for `data-x`."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    end = "" if name in ("img", "meta", "br") else f"{''.join(map(_markup, children))}</{name}>"
    return Html(f"<{name}{listed}>{end}")


def page(title: str, *body: Html, data: object = None, script: Path | None = None) -> str:
    """The whole file. `script` is one of ours; it finds `data` in the element of that id."""
    style = Html(Path(__file__).with_name("page.css").read_text())
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    scripts = []
    if script:
        payload = json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
        scripts = [
            tag("script", Html(payload), type="application/json", id="data"),
            tag("script", Html(script.read_text())),
        ]
    document = tag("html", head, tag("body", tag("h1", title), *body, *scripts), lang="en")
    # A file's name may hold bytes that are no text.
    return f"<!doctype html>\n{document}\n".encode(errors="replace").decode()


def section(heading: str, *children: object) -> Html:
    """A heading and what belongs to it."""
    return tag("section", tag("h2", heading), *children)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    """A plain table."""
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", cell) for cell in header)), *body)


def tiles(figures: Mapping[str, str]) -> Html:
    """A row of headline figures."""
    return tag(
        "div", *(tag("div", tag("b", v), name) for name, v in figures.items()), class_="tiles"
    )


def data_url(jpeg: bytes) -> str:
    """A picture that needs no other file."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def figure(jpeg: bytes, *caption: object) -> Html:
    """A picture with its caption."""
    return tag("figure", tag("img", src=data_url(jpeg), alt=""), tag("figcaption", *caption))


def gallery(figures: Iterable[Html]) -> Html:
    """Figures in a grid."""
    return tag("div", *figures, class_="gallery")


def confusion_table(counts: Array, names: Sequence[str], no_answer: str) -> Html:
    """A row for each labelled class, shaded by the share of that row."""
    rows = [tag("tr", *(tag("th", cell) for cell in ("label \\ answer", *names, no_answer)))]
    for index, row in enumerate(counts):
        if total := row.sum():
            shades = [
                f"rgb({'40 160 90' if i == index else '220 70 60'} / {0.7 * n / total:.2f})"
                for i, n in enumerate(row)
            ]
            cells = (
                tag("td", n or "", style=f"background:{s}")
                for n, s in zip(row, shades, strict=True)
            )
            rows.append(tag("tr", tag("th", names[index]), *cells))
    return tag("table", *rows, class_="confusion")


def reliability_diagram(bins: Sequence[Mapping[str, float]]) -> Html:
    """How often answers are right against their confidence. Honest ones lie on the diagonal."""
    most = max((each["count"] for each in bins), default=1)
    dots = (
        tag(
            "circle",
            tag(
                "title",
                f"{percent(each['accuracy'])} of {each['count']} frames are right",
            ),
            cx=round(100 * each["confidence"], 1),
            cy=round(100 - 100 * each["accuracy"], 1),
            r=round(1 + 3 * (each["count"] / most) ** 0.5, 1),
        )
        for each in bins
    )
    ticks = [tag("text", f"{at}%", x=at, y=111) for at in (0, 50, 100)]
    ticks += [tag("text", f"{at}%", x=-12, y=102 - at) for at in (0, 50, 100)]
    return tag(
        "svg",
        tag("path", d="M0 0H100V100H0ZM0 100L100 0"),
        *ticks,
        tag("text", "confidence", x=50, y=120),
        tag("text", "share right", transform="translate(-22 50) rotate(-90)"),
        *dots,
        viewBox="-30 -6 140 130",
        class_="reliability",
    )


def percent(value: float | None) -> str:
    """A share for people to read."""
    return "-" if value is None else f"{value:.1%}"


def decimal(value: float | None, digits: int = 2) -> str:
    """A number for people to read."""
    return "-" if value is None else f"{value:.{digits}f}"
