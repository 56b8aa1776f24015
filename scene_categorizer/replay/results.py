"""A results folder, changed only once every new file is written."""

import json
import shutil
from pathlib import Path
from typing import Any

from scene_categorizer.base import files

RESULT = "result.json"
_OPTIONAL = ("metrics.json", "scenes.mcap")


def earlier_result(out: Path) -> dict[str, Any]:
    """The folder's `result.json`, or nothing."""
    try:
        return dict(json.loads((out / RESULT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


class Results:
    """Drafts are written to a hidden folder, which the next run clears if this one is killed."""

    def __init__(self, out: Path) -> None:
        self._out, self._drafts = out, out / ".drafts"

    def __enter__(self) -> "Results":
        shutil.rmtree(self._drafts, ignore_errors=True)
        self._drafts.mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._drafts, ignore_errors=True)

    def draft(self, name: str) -> Path:
        """Where to write the file of this name."""
        return self._drafts / name

    def commit(self, result: dict[str, Any]) -> None:
        """Move the drafts in, `result.json` last, and remove what only the earlier run wrote."""
        names = sorted(path.name for path in self._drafts.iterdir())
        self.draft(RESULT).write_text(
            json.dumps(result | {"files": names}, indent=1, allow_nan=False)
        )
        for name in (*names, RESULT):
            files.flush(self.draft(name))
        outdated = set(_OPTIONAL).intersection(earlier_result(self._out).get("files", ())) - set(
            names
        )
        (self._out / RESULT).unlink(missing_ok=True)
        for name in outdated:
            (self._out / name).unlink(missing_ok=True)
        for name in (*names, RESULT):
            self.draft(name).replace(self._out / name)
