"""`scenes.csv` as columns.

A hundred hours have 3.6 million rows, which the `csv` module takes many seconds to read. So NumPy
finds the cells' edges, and only the cells that are asked for are converted.
"""

from pathlib import Path

import numpy as np

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.rules import Rule, Term
from scene_categorizer.base.spreadsheet import from_cell
from scene_categorizer.reporting.metrics import Array

_COMMA, _NEWLINE, _QUOTE = b',\n"'
_ALWAYS = {"time_s", "category", "unknown", "stale", "latitude", "longitude", "speed_mps"}
"""Every release has written these columns."""


def column_names(path: Path) -> list[str]:
    """The columns that a rule may name in this table."""
    with path.open(encoding="utf-8", errors="replace") as table:
        return [*table.readline().strip().split(","), "valid"]


class SceneTable:
    """The methods take the numbers of the rows to read. A column that is missing is empty."""

    def __init__(self, path: Path) -> None:
        self._path = path
        content = path.read_bytes()
        self._bytes = np.frombuffer(content, np.uint8)
        self._header = content[: content.find(b"\n")].decode(errors="replace").split(",")
        is_edge = self._bytes == _COMMA
        is_edge |= self._bytes == _NEWLINE
        self._edges = np.flatnonzero(is_edge)
        if _QUOTE in content:  # A comma that follows an odd number of quotes is part of a name.
            quotes = np.flatnonzero(self._bytes == _QUOTE)
            self._edges = self._edges[np.searchsorted(quotes, self._edges) % 2 == 0]
        lines, rest = divmod(len(self._edges), len(self._header))
        line_ends = self._bytes[self._edges[len(self._header) - 1 :: len(self._header)]]
        whole = not rest and content.endswith(b"\n") and (line_ends == _NEWLINE).all()
        resaved = self._header[-1].endswith("\r") or not _ALWAYS.issubset(self._header)
        if not whole or resaved or lines < 2:
            raise self._damaged()
        self.rows: Array = np.arange(lines - 1)

    def numbers(self, name: str, rows: Array) -> Array:
        """NaN for an empty cell."""
        if name == "valid" and name not in self._header:  # Release 0.1.0 had no `uncertain`.
            return 1 - np.maximum(self.numbers("stale", rows), self.numbers("unknown", rows))
        cells, lengths = self._runs(name, rows)
        try:
            return np.where(cells == b"", b"nan", cells).astype(float).repeat(lengths)
        except ValueError:
            raise self._damaged() from None

    def names(self, name: str, rows: Array) -> tuple[Array, Array]:
        """The distinct names in a column, and each row's place among them."""
        cells, lengths = self._runs(name, rows)
        distinct, places = np.unique(cells, return_inverse=True)
        return np.array([_text(cell) for cell in distinct.tolist()], str), places.repeat(lengths)

    def matching(self, rule: Rule) -> Array:
        """The rows for which the rule holds. Each term reads only the rows that are left."""
        rows = self.rows
        for term in sorted(rule.required(), key=lambda term: term.numeric):  # Names are quicker.
            rows = rows[self._accepted(term, rows)]
        return rows

    def _accepted(self, term: Term, rows: Array) -> Array:
        if term.numeric:
            return np.asarray(term.accepts(self.numbers(term.field, rows)))
        distinct, places = self.names(term.field, rows)
        return np.array([term.accepts(name) for name in distinct.tolist()], bool)[places]

    def _runs(self, name: str, rows: Array) -> tuple[Array, Array]:
        """Each run of equal cells as its bytes, and the runs' lengths."""
        if name not in self._header or not len(rows):
            return np.array([b""]), np.array([len(rows)])
        places = (rows + 1) * len(self._header) + self._header.index(name)
        starts = self._edges[places - 1] + 1
        sizes = self._edges[places] - starts
        # One line of `letters` for each place in a cell, padded with zeros as NumPy's strings are.
        letters = np.zeros((max(1, sizes.max()), len(rows)), np.uint8)
        for place, line in enumerate(letters):
            np.multiply(self._bytes.take(starts + place, mode="clip"), sizes > place, out=line)
        changes = np.flatnonzero((letters[:, 1:] != letters[:, :-1]).any(axis=0)) + 1
        edges = np.concatenate([[0], changes, [len(rows)]])
        cells = np.ascontiguousarray(letters[:, edges[:-1]].T).view(f"S{len(letters)}")
        return cells[:, 0], np.diff(edges)

    def _damaged(self) -> SceneError:
        return SceneError(f"{self._path} is not as `replay` wrote it; delete it and replay again.")


def _text(cell: bytes) -> str:
    text = cell.decode(errors="replace")
    return from_cell(text[1:-1].replace('""', '"') if text.startswith('"') else text)
