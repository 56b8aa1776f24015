"""`label`: a model's first labels, and a page on which to correct them."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.progress import tracked
from scene_categorizer.base.spreadsheet import to_cell, write_csv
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


def label_pictures(folder: Path, out: Path, labeler: Labeler) -> int:
    """Write a `labels.csv` for `train`, and give its number of rows."""
    paths = find_pictures(folder)
    pictures = in_order(lambda path: read_picture(path, labeler.transform), paths)
    rows = [
        _Row(
            (os.path.relpath(path.resolve(), out.resolve().parent),),
            *_best(shares, labeler),
            path,
        )
        for path, shares in zip(paths, _probabilities(pictures, len(paths), labeler), strict=True)
    ]
    return _write(out, ("file",), rows, labeler)


def label_recording(job: Job, out: Path, labeler: Labeler) -> int:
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


def refuse_to_overwrite(out: Path) -> None:
    """Labels that exist may have been corrected."""
    for path in (out, page_for(out)):
        if path.exists():
            raise SceneError(
                f"{path} exists and is never overwritten; move it, or give another --out."
            )


def page_for(out: Path) -> Path:
    """Where the page goes."""
    return out.with_name(f"{out.name.removesuffix('.csv')}.html")


def _probabilities(pictures: Iterable[Pixels], count: int, labeler: Labeler) -> Array:
    taken = iter(tracked(pictures, "Labelling", count))
    return np.vstack([labeler(batch) for batch in iter(lambda: list(islice(taken, _BATCH)), [])])


def _best(shares: Array, labeler: Labeler) -> tuple[str, float]:
    return labeler.names[int(shares.argmax())] if shares.any() else "", round(
        float(shares.max()), 3
    )


def _thumbnail(picture: Path | bytes, transform: ResizeTransform) -> bytes:
    return picture if isinstance(picture, bytes) else to_jpeg(read_picture(picture, transform))


def _write(out: Path, keys: tuple[str, ...], rows: list[_Row], labeler: Labeler) -> int:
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
    data = {
        "name": out.name,
        "header": header,
        "rows": cells,
        "classes": ["", *map(to_cell, labeler.names)],
    }
    advice = f"{len(rows)} {MARK} rows; {len(figures)} are shown, the most doubtful first. "
    body = tag("p", advice, tag("button", f"Save {out.name}", id="save")), page.gallery(figures)
    correcting = page.page(
        "Correct the labels", *body, data=data, script=Path(__file__).with_name("prelabel.js")
    )
    refuse_to_overwrite(out)
    write_csv(out, header, table)
    files.write(page_for(out), correcting)
    return len(rows)
