"""`label`: a model's first labels, and a page on which to correct them."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.outputs import Output, Outputs
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.spreadsheet import csv_bytes, to_cell
from scene_categorizer.base.types import Pixels
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.drawing import to_jpeg
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.replay.job import Job
from scene_categorizer.replay.sampling import read_samples
from scene_categorizer.reporting import page
from scene_categorizer.reporting.metrics import Array, runs
from scene_categorizer.reporting.page import tag
from scene_categorizer.sources.pictures import find_pictures, read_picture
from scene_categorizer.training.labelers import Labeler

MARK = "model-labelled"
_SHOWN = 2000
_BATCH = 16
_SAMPLE_S = 1.0
_LONGEST_STRETCH = 20


class _Row(NamedTuple):
    cells: tuple[object, ...]
    category: str
    confidence: float
    picture: Path | bytes


class Target(NamedTuple):
    """The two files that `label` writes."""

    table: Output
    page: Output


def claim(out: Path) -> Target:
    """Neither file may exist yet, since labels that exist may have been corrected."""
    page_path = out.with_name(f"{out.name.removesuffix('.csv')}.html")
    return Target(*(Outputs(()).claim(path, None) for path in (out, page_path)))


def label_pictures(folder: Path, out: Target, labeler: Labeler, warn: Callable[[str], None]) -> int:
    """Write a `labels.csv` for `train`, without unreadable pictures, and count its rows."""
    paths, readable = find_pictures(folder), []

    def read(path: Path) -> Pixels | str:
        try:
            return read_picture(path, labeler.transform)
        except (SceneError, OSError) as error:
            return sentence(error)

    def pictures() -> Iterator[Pixels]:
        for path, picture in zip(paths, in_order(read, paths), strict=True):
            if isinstance(picture, str):
                warn(f"Left out: {picture}")
            else:
                readable.append(path)
                yield picture
        if not readable:
            raise SceneError(f"No picture in {folder} can be read; give JPEG or PNG files.")

    probabilities = _probabilities(pictures(), len(paths), labeler)
    beside = out.table.path.resolve().parent
    rows = [
        _Row((os.path.relpath(path.resolve(), beside),), *_best(shares, labeler), path)
        for path, shares in zip(readable, probabilities, strict=True)
    ]
    return _write(out, ("file",), rows, labeler)


def label_recording(job: Job, out: Target, labeler: Labeler) -> int:
    """Write a recording's labels file, and give its number of stretches."""
    samples, end = read_samples(job, _SAMPLE_S)
    pictures = (
        decode(Frame(sample.jpeg, compressed=True), labeler.transform) for sample in samples
    )
    shares = _probabilities(pictures, len(samples), labeler)
    padded = np.vstack([shares[:1], shares, shares[-1:]])
    smooth = (padded[:-2] + padded[1:-1] + padded[2:]) / 3
    edges = [round(sample.time, 3) for sample in samples] + [round(end + 1e-3, 3)]
    rows = []
    for first, last in runs(np.where(smooth.any(1), smooth.argmax(1), -1)):
        for start in range(first, last, _LONGEST_STRETCH):
            stop = min(start + _LONGEST_STRETCH, last)
            jpeg = samples[(start + stop) // 2].jpeg
            rows.append(
                _Row((edges[start], edges[stop]), *_best(smooth[start:stop].mean(0), labeler), jpeg)
            )
    return _write(out, ("start_s", "end_s"), rows, labeler)


def _probabilities(pictures: Iterable[Pixels], count: int, labeler: Labeler) -> Array:
    taken = iter(tracked(pictures, "Labelling", count))
    return np.vstack([labeler(batch) for batch in iter(lambda: list(islice(taken, _BATCH)), [])])


def _best(shares: Array, labeler: Labeler) -> tuple[str, float]:
    return labeler.names[int(shares.argmax())] if shares.any() else "", round(
        float(shares.max()), 3
    )


def _thumbnail(picture: Path | bytes, transform: ResizeTransform) -> bytes:
    return picture if isinstance(picture, bytes) else to_jpeg(read_picture(picture, transform))


def _write(out: Target, keys: tuple[str, ...], rows: list[_Row], labeler: Labeler) -> int:
    header = (*keys, "category", "confidence", "labelled_by")
    table = [(*row.cells, row.category, row.confidence, MARK) for row in rows]
    figures = [
        page.figure(
            _thumbnail(rows[index].picture, labeler.transform),
            tag("select", data_row=index),
            f" {rows[index].confidence:.2f}  {' to '.join(map(str, rows[index].cells))}",
        )
        for index in sorted(range(len(rows)), key=lambda index: rows[index].confidence)[:_SHOWN]
    ]
    cells = [[to_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in table]
    name = out.table.path.name
    data = {
        "name": name,
        "header": header,
        "rows": cells,
        "classes": ["", *map(to_cell, labeler.names)],
    }
    advice = f"{len(rows)} {MARK} rows; {len(figures)} are shown, the most doubtful first. "
    body = tag("p", advice, tag("button", f"Save {name}", id="save")), page.gallery(figures)
    correcting = page.page(
        "Correct the labels", *body, data=data, script=Path(__file__).with_name("prelabel.js")
    )
    out.table.write(csv_bytes(header, table))
    out.page.write(correcting)
    return len(rows)
