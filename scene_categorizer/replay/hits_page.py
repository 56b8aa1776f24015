"""`hits.html`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from scene_categorizer.base.errors import SceneError
from scene_categorizer.replay.archive import Replayed
from scene_categorizer.replay.hits import Hit
from scene_categorizer.replay.results import HITS, REPORT
from scene_categorizer.reporting import page
from scene_categorizer.reporting.page import Html, tag
from scene_categorizer.reporting.wording import duration, link

_SHOWN = 200
"""With this many pictures, the page has a megabyte or two."""


def headline(hits: Sequence[Hit], results: Sequence[Replayed]) -> dict[str, str]:
    """The figures that the page and the terminal lead with."""
    return {
        "hits": str(len(hits)),
        "found": duration(sum(hit.end - hit.start for hit in hits)),
        "searched": duration(sum(each.result["duration_s"] for each in results)),
        "recordings with hits": f"{len({hit.replayed.name for hit in hits})} of {len(results)}",
    }


def hits_page(
    rule: str,
    hits: Sequence[Hit],
    results: Sequence[Replayed],
    clips: Mapping[int, str],
    remarks: Sequence[str],
    out: Path,
) -> str:
    """The longest hits, each with a picture. `clips` has paths in `out`, by place in `hits`."""
    longest = sorted(range(len(hits)), key=lambda n: hits[n].start - hits[n].end)[:_SHOWN]
    figures = []
    for _, group in groupby(sorted(longest), lambda n: hits[n].replayed.name):
        numbers = list(group)
        pictures: Sequence[tuple[float, bytes] | None] = [None] * len(numbers)
        with suppress(SceneError):  # The user may have deleted the drive's pictures.
            pictures = hits[numbers[0]].replayed.thumbnails([hits[n].typical for n in numbers])
        for number, picture in zip(numbers, pictures, strict=True):
            figures.append(_figure(number, hits[number], picture, clips.get(number), out))
    said = "Times are seconds from each recording's first frame." if hits else "Nothing matches."
    if len(hits) > _SHOWN:
        said += f" These are the {_SHOWN} longest hits, and {HITS} lists them all."
    return page.page(
        f"Where {rule}",
        *(tag("div", remark, class_="warning") for remark in remarks),
        page.tiles(headline(hits, results)),
        page.section("Hits", tag("p", said), tag("div", *figures, class_="gallery hits")),
    )


def _figure(
    number: int, hit: Hit, picture: tuple[float, bytes] | None, clip: str | None, out: Path
) -> Html:
    lines: list[object] = [
        tag("b", f"{number + 1}. {hit.replayed.name}"),
        f"{hit.start:.1f} s to {hit.end:.1f} s ({duration(hit.end - hit.start)}), {hit.category}",
    ]
    if hit.latitude is not None:
        lines.append(f"Starts at {hit.latitude:.5f}, {hit.longitude:.5f}")
    if picture:
        lines.append(f"Picture at {picture[0]:.1f} s")
    caption = [tag("div", line) for line in lines]
    caption.append(tag("a", "Report", href=link(hit.replayed.folder / REPORT, out)))
    if clip:
        caption.append(tag("a", "Clip", href=link(out / clip, out)))
    return (
        page.figure(picture[1], *caption) if picture else tag("figure", tag("figcaption", *caption))
    )
