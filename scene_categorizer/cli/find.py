"""The command that searches results by a rule."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scene_categorizer.base.errors import SceneError
from scene_categorizer.cli.output import print_table, warn

_PRINTED = 20


def find(
    results: Annotated[list[Path], Argument(help="Folders with results of `replay` below them.")],
    where: Annotated[str, Option(help='A rule, such as "landmark=junction, light=night".')],
    out: Annotated[Path, Option(help="The folder for hits.csv, hits.html and the clips.")],
    clips: Annotated[bool, Option("--clips", help="Cut each hit out of its recording.")] = False,
    margin: Annotated[
        float,
        Option(min=0, max=3600, help="Seconds around a hit in its clip. Nearer hits are joined."),
    ] = 5.0,
    recordings: Annotated[
        list[Path] | None, Option(help="Where the recordings are now, if they have moved.")
    ] = None,
) -> None:
    """List the stretches of replayed drives in which a rule holds, and cut them out."""
    from scene_categorizer.replay import find as finding
    from scene_categorizer.replay.hits_page import headline

    found = finding.find(results, where, out, margin, clips, recordings or ())
    figures = ", ".join(f"{n} {value}" for n, value in headline(found.hits, found.results).items())
    if found.hits:
        rows = [(h.replayed.name, f"{h.start:.1f}", f"{h.end:.1f}") for h in found.hits[:_PRINTED]]
        rows += [("...", "", "")] * (len(found.hits) > _PRINTED)
        print_table(figures, ("recording", "start_s", "end_s"), rows)
    else:
        print(figures)
    print(f"Page: {out / finding.PAGE}")
    for remark in found.remarks():
        warn(remark)
    if found.failures:
        raise SceneError(f"{', '.join(found.failures)} failed; mend that and run again.")
