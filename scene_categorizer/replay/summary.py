"""The summary of everything in a results folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from scene_categorizer.base import kinds
from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.outputs import Outputs
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay.archive import models_of, results_below
from scene_categorizer.replay.coverage import Coverage
from scene_categorizer.replay.results import REPORT, SUMMARY
from scene_categorizer.replay.summary_page import summary_page
from scene_categorizer.reporting.metrics import Metrics
from scene_categorizer.reporting.wording import link

PAGE = "summary.html"
KINDS = {SUMMARY: kinds.SUMMARY, "coverage.csv": kinds.COVERAGE, PAGE: kinds.SUMMARY_PAGE}
_COLUMNS = (
    "recording",
    "status",
    "error_rate",
    "unknown_s",
    "false_switches",
    "frames",
    "duration_s",
    "message",
    "accuracy",
)


class Summary:
    """The claim on the summary's files."""

    def __init__(self, out: Path, outputs: Outputs) -> None:
        self._out = out
        self._claims = [outputs.claim(out / name, kind) for name, kind in KINDS.items()]

    def write(self, failures: Mapping[str, str]) -> list[Metrics]:
        """Gives the rows, worst first. `failures` has a sentence for each replay that failed."""
        results, failures = results_below([self._out]), dict(failures)
        coverage, rows = Coverage.for_models(models_of(results)), []
        for replayed in (each for each in results if each.name not in failures):
            report = link(replayed.folder / REPORT, self._out)
            try:
                coverage.add(replayed, report)
                rows.append(
                    _figures(replayed.result) | {"recording": replayed.name, "link": report}
                )
            except (SceneError, OSError) as error:
                failures[replayed.name] = sentence(error)
        rows += [
            dict.fromkeys(_COLUMNS) | {"recording": name, "status": "failed", "message": why}
            for name, why in failures.items()
        ]
        rows.sort(key=_worst_first)
        table = csv_bytes(_COLUMNS, ([row[name] for name in _COLUMNS] for row in rows))
        contents = table, coverage.csv(), summary_page(rows, coverage).encode()
        with ExitStack() as drafts:
            for claim, content in zip(self._claims, contents, strict=True):
                drafts.enter_context(claim.replacing()).write_bytes(content)
        return rows


def _figures(result: Metrics) -> Metrics:
    accuracy = result.get("accuracy")
    remarks = result["damage"] + result.get("warnings", [])
    return {
        "status": "partial" if result["partial"] else "done",
        "error_rate": None if accuracy is None else round(1 - accuracy, 4),
        "accuracy": None if accuracy is None else round(accuracy, 6),
        "message": "; ".join(why.rstrip(".") for why in remarks),
        **{name: result.get(name) for name in ("false_switches", "valid_share", "unknown_share")},
        **{name: round(result[name], 1) for name in ("unknown_s", "frames", "duration_s")},
    }


def _worst_first(row: Metrics) -> tuple[object, ...]:
    failed = row["status"] == "failed"
    return not failed, -(row["error_rate"] or 0), -(row["unknown_s"] or 0), row["recording"]
