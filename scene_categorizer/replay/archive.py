"""The results of earlier replays, as the summary and `find` read them."""

import os
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.replay import store
from scene_categorizer.replay.results import SCENES, earlier_result
from scene_categorizer.replay.scene_table import SceneTable
from scene_categorizer.reporting.metrics import Array, Metrics

_ROUNDING_S = 1e-3
"""`result.json` gives the times of gaps to the millisecond."""
_ZIP_HEADER = struct.Struct("<26xHH")
"""What precedes a member of a ZIP file. It ends with the lengths of two more fields."""


class Replayed(NamedTuple):
    """One recording's results folder, with the content of its `result.json`."""

    name: str
    folder: Path
    result: Metrics

    def table(self) -> SceneTable:
        """Its `scenes.csv`."""
        return SceneTable(self.folder / SCENES)

    def rows_before_gaps(self, table: SceneTable) -> Array:
        """The rows after which the camera gave no picture for so long that the answer was stale."""
        if self.result.get("gaps") == []:
            return table.rows[:0]
        times = table.numbers("time_s", table.rows)
        if "gaps" in self.result:
            starts = [gap["start_s"] for gap in self.result["gaps"]]
        else:  # Release 0.1.0 did not list them.
            from scene_categorizer.base.parameters import Fusion
            from scene_categorizer.replay.gaps import find_gaps

            starts = [gap.start for gap in find_gaps(times, (0, times[-1]), Fusion())]
        rows = np.searchsorted(times, np.add(starts, _ROUNDING_S)) - 1
        return np.asarray(rows[rows >= 0])

    def thumbnails(self, moments: Sequence[float]) -> list[tuple[float, bytes]]:
        """The time and the JPEG of the thumbnail nearest to each moment."""
        path, found = self.folder / store.FILE_NAME, []
        _, (times, thumbnails) = store.read_parts(path, "times", "thumbnails")
        shown = times[thumbnails[:, 0]]
        # An hour has tens of megabytes of thumbnails, and NumPy would read them all. They are
        # stored uncompressed, so each one's place follows from where the array ends.
        with path.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            member = archive.getinfo("jpegs.npy")
            stream.seek(member.header_offset)
            skipped = sum(_ZIP_HEADER.unpack(stream.read(_ZIP_HEADER.size)))
            first = stream.tell() + skipped + member.file_size - int(thumbnails[:, 2].max())
            for moment in moments:
                number = np.abs(shown - moment).argmin()
                _, start, end = thumbnails[number].tolist()
                stream.seek(first + start)
                found.append((float(shown[number]), stream.read(end - start)))
        return found


def results_below(folders: Sequence[Path]) -> list[Replayed]:
    """Every result in or below these folders, once, and each under a name of its own."""
    found: dict[str, Replayed] = {}
    for top in folders:
        for folder in _folders_below(top, ()):
            if result := earlier_result(folder):
                name = result["name"] if folder == top else str(folder.relative_to(top))
                found.setdefault(os.path.abspath(folder), Replayed(name, folder, result))
    counts = Counter(each.name for each in found.values())
    return [
        each._replace(name=str(each.folder)) if counts[each.name] > 1 else each
        for each in found.values()
    ]


def models_of(results: Sequence[Replayed]) -> list[store.About]:
    """The classes and conditions of each model behind these results, as far as they are stored."""
    models: dict[str, store.About] = {}
    for each in results:
        if each.result["model_id"] not in models:
            with suppress(SceneError):
                models[each.result["model_id"]] = store.read_parts(each.folder / store.FILE_NAME)[0]
    return list(models.values())


def sub_folders(folder: Path, above: Sequence[Path]) -> list[Path]:
    """The folders inside, apart from hidden ones and links back to one of those `above`."""
    with suppress(PermissionError), os.scandir(folder) as entries:  # Such as a disk's lost+found.
        return sorted(
            Path(entry.path)
            for entry in entries
            if entry.is_dir()
            and not entry.name.startswith(".")
            and not (entry.is_symlink() and _leads_back(Path(entry.path), [*above, folder]))
        )
    return []


def _leads_back(link: Path, above: Sequence[Path]) -> bool:
    return any(folder.resolve().is_relative_to(link.resolve()) for folder in above)


def _folders_below(folder: Path, above: Sequence[Path]) -> Iterator[Path]:
    if folder.is_dir():
        yield folder
        for inner in sub_folders(folder, above):
            yield from _folders_below(inner, [*above, folder])
