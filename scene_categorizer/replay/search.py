"""Finding the replayed frames that look like a picture."""

import csv
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.parallel import in_order
from scene_categorizer.base.types import Floats
from scene_categorizer.perception.categorizer import Categorizer
from scene_categorizer.perception.decode import decode
from scene_categorizer.perception.frame import Frame
from scene_categorizer.replay import store
from scene_categorizer.replay.results import RESULT
from scene_categorizer.reporting import page
from scene_categorizer.reporting.metrics import Array

PASSAGE_S = 5.0
"""A passage ends where nothing nearly as alike has been seen for this long."""
_NEARLY = 0.85
_BLOCK = 2048


class Hit(NamedTuple):
    """The best frame of one passage."""

    similarity: float
    results: Path
    frame: int


def find_stores(folders: Sequence[Path]) -> list[Path]:
    """The stored observations of every replay below these folders."""
    paths = sorted({path for folder in folders for path in folder.rglob(store.FILE_NAME)})
    paths = [path for path in paths if path.with_name(RESULT).exists()]
    if not paths:
        where = ", ".join(map(str, folders))
        raise SceneError(f"There are no replay results in {where}; run `replay --out` there first.")
    return paths


def search(
    descriptor: Floats, categorizer: Categorizer, paths: Sequence[Path], most: int
) -> list[Hit]:
    """The best passages in these stores. `descriptor` is `categorizer`'s, for the picture."""
    query = descriptor / np.linalg.norm(descriptor) / store.DESCRIPTOR_LENGTH

    def within(path: Path) -> list[Hit]:
        about, (times,) = store.read_parts(path, "times")
        frames: Array = np.arange(len(times))
        if about.model_id == categorizer.model.id:
            _, (descriptors,) = store.read_parts(path, "descriptors")
        else:
            frames, descriptors = _from_thumbnails(store.load(path), categorizer)
        blocks = (descriptors[start : start + _BLOCK] for start in range(0, len(frames), _BLOCK))
        similarity = np.concatenate([block.astype(np.float32) @ query for block in blocks])
        best = _passages(similarity, times[frames], most)
        return [Hit(value, path.parent, int(frames[place])) for value, place in best]

    return sorted(chain.from_iterable(in_order(within, paths)), reverse=True)[:most]


def _from_thumbnails(observed: store.Observed, categorizer: Categorizer) -> tuple[Array, Array]:
    """Another model's descriptors can't be compared, so its thumbnails are described afresh."""

    def described(number: int) -> Array:
        pixels = decode(Frame(observed.jpeg(number), compressed=True), categorizer.transform)
        return store.quantise(categorizer(pixels).descriptor)[0]

    numbers = range(len(observed.thumbnails))
    return observed.thumbnails[:, 0], np.array(list(in_order(described, numbers)))


def _passages(similarity: Array, times: Array, most: int) -> list[tuple[float, int]]:
    left = similarity.copy()
    best: list[tuple[float, int]] = []
    while len(best) < most and left[frame := int(left.argmax())] > 0:
        alike = times[similarity >= _NEARLY * left[frame]]
        breaks = np.flatnonzero(np.diff(alike) > PASSAGE_S)
        passage = np.searchsorted(alike[breaks], times[frame])
        start, end = alike[np.r_[0, breaks + 1][passage]], alike[np.r_[breaks, -1][passage]]
        if not any(start <= times[given] <= end for _, given in best):
            best.append((min(float(left[frame]), 1.0), frame))
        left[slice(*np.searchsorted(times, (start - PASSAGE_S, end + PASSAGE_S)))] = 0
    return best


def row_of(hit: Hit) -> dict[str, str]:
    """The frame's row in `scenes.csv`."""
    with (hit.results / "scenes.csv").open(encoding="utf-8") as table:
        header, line = table.readline(), next(islice(table, hit.frame, None), "")
    return next(csv.DictReader([header, line]), {})


def hits_page(title: str, query: bytes, hits: Sequence[Hit]) -> str:
    """The picture that was asked for, and a thumbnail of each hit."""
    figures = [page.figure(query, "The picture")]
    for hit in hits:
        _, (thumbnails, jpegs) = store.read_parts(
            hit.results / store.FILE_NAME, "thumbnails", "jpegs"
        )
        _, start, end = thumbnails[store.thumbnail_near(thumbnails, hit.frame)]
        figures.append(page.figure(jpegs[start:end].tobytes(), described(hit)))
    return page.page(title, page.gallery(figures))


def described(hit: Hit) -> str:
    """One line with similarity, place in the recording, category and position."""
    row = row_of(hit)
    position = f" at {row['latitude']}, {row['longitude']}" if row.get("latitude") else ""
    moment = f"{row.get('time_s')} s  {row.get('category')}{position}"
    return f"{hit.similarity:.3f}  {hit.results}  {moment}"
