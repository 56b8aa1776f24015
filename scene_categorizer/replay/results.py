"""A results folder, changed only once every new file is written."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scene_categorizer.base import files, kinds
from scene_categorizer.base.outputs import Output, Outputs, sole_writer
from scene_categorizer.base.scratch import scratch_folder
from scene_categorizer.replay import store

RESULT = "result.json"
METRICS = "metrics.json"
SCENES = "scenes.csv"
EVENTS = "events.csv"
SCENES_BAG = "scenes.mcap"
REPORT = "report.html"
SUMMARY = "summary.csv"
HITS = "hits.csv"
CLIPS = "clips"
"""`find` writes these two into a folder of its own."""
KINDS = {
    SCENES: kinds.SCENES,
    EVENTS: kinds.EVENTS,
    "segments.geojson": kinds.SEGMENTS,
    REPORT: kinds.REPORT_PAGE,
    store.FILE_NAME: kinds.OBSERVATIONS,
    METRICS: kinds.FIGURES,
    SCENES_BAG: kinds.SCENES_BAG,
    RESULT: kinds.FIGURES,
}


def earlier_result(out: Path) -> dict[str, Any]:
    """The folder's `result.json`, or nothing if there is none of ours."""
    try:
        if KINDS[RESULT].recognises(out / RESULT):
            return dict(json.loads((out / RESULT).read_bytes()))
    except (OSError, ValueError):
        pass
    return {}


class Results:
    """The claim on each file that one replay will write."""

    def __init__(self, out: Path, outputs: Outputs, metrics: bool, mcap: bool) -> None:
        self.folder, self._outputs = out, outputs
        self._unwanted = [METRICS] * (not metrics) + [SCENES_BAG] * (not mcap)
        wanted = {name: kind for name, kind in KINDS.items() if name not in self._unwanted}
        if earlier_result(out):  # Its store is ours, even if it is damaged beyond recognition.
            wanted[store.FILE_NAME] = kinds.OBSERVATIONS._replace(recognises=Path.is_file)
        self._claims: Sequence[Output] = [
            outputs.claim(out / name, kind) for name, kind in wanted.items()
        ]

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """Keep other replays out, and yield the folder in which to write the files."""
        with sole_writer(self.folder), scratch_folder(self.folder) as drafts:
            yield drafts

    def commit(self, drafts: Path, result: dict[str, Any]) -> None:
        """Move the drafts in, `result.json` last, and remove what only the earlier run wrote."""
        names = sorted(path.name for path in drafts.iterdir())
        (drafts / RESULT).write_text(
            json.dumps(result | {"files": names}, indent=1, allow_nan=False)
        )
        for claim in self._claims:
            files.flush(drafts / claim.path.name)
            claim.check()
        for name in (RESULT, *filter(self._is_outdated, self._unwanted)):
            (self.folder / name).unlink(missing_ok=True)
        for name in (*names, RESULT):
            (drafts / name).replace(self.folder / name)

    def _is_outdated(self, name: str) -> bool:
        path = self.folder / name
        written = path.is_file() and path.stat().st_size > 0 and KINDS[name].recognises(path)
        return written and not self._outputs.is_input(path)
