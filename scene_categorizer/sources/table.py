"""CSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line

LIMIT_MB = 200
_TITLE_LINES = 50
Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it goes by."""


@dataclass(slots=True)
class Row:
    """One line's cells by column name. An absent cell is empty."""

    path: Path
    line: int
    cells: dict[str, str]
    delimiter: str

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def where(self) -> str:
        """The start of a sentence about this row."""
        return f"Line {self.line} of {self.path}"

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        if self.delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", self[column]):
            raise SceneError(
                f"{self.where} has {self[column]!r} as {column}, which may or may not mean "
                "thousands; write it with a decimal point or with no separator."
            )
        try:
            value = float(self[column].replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise SceneError(f"{self.where} has {self[column]!r} as {column}; give a plain number.")
        return value


def read_table(path: Path, what: str, required: Columns, optional: Columns) -> Iterator[Row]:
    """The rows below the first line that names the required columns."""
    yield from parse_table(path, files.read_text(path, what, LIMIT_MB), what, required, optional)


def parse_table(
    path: Path, text: str, what: str, required: Columns, optional: Columns
) -> Iterator[Row]:
    """As `read_table`, for a file whose text has been read."""
    headings = {
        _heading(spelling): name
        for name, others in {**required, **optional}.items()
        for spelling in (name, *others)
    }
    for delimiter in ",;\t|":
        records = _records(path, text, delimiter)
        for header in islice(records, _TITLE_LINES):
            names = [headings.get(_heading(cell), "") for cell in header.cells]
            if set(required) <= set(names):
                _refuse_open_quote(path, header, [], delimiter)
                _refuse_doubles(path, names)
                for record in records:
                    _refuse_open_quote(path, record, names, delimiter)
                    named = dict(zip(names, map(str.strip, record.cells), strict=False))
                    row = Row(path, record.line, named, delimiter)
                    if record.cells != header.cells and _holds_data(row, record.cells, len(names)):
                        yield row
                return
    raise SceneError(
        f"The {what} {path} has no header with the columns {', '.join(required)}; add that line."
    )


class _Record(NamedTuple):
    """A row's first line number, its cells and its lines. A quoted cell may hold line breaks."""

    line: int
    cells: list[str]
    lines: list[str]


def _records(path: Path, text: str, delimiter: str) -> Iterator[_Record]:
    parsed, kept = tee(io.StringIO(text, newline=""))
    reader, done = csv.reader(parsed, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield _Record(done + 1, cells, list(islice(kept, reader.line_num - done)))
            done = reader.line_num
    except csv.Error as error:
        if reader.line_num > done + 1:
            raise _open_quote(path, done + 1) from error
        raise SceneError(f"{path} is not CSV ({first_line(error)}); save it as CSV.") from error


def _refuse_open_quote(path: Path, record: _Record, names: list[str], delimiter: str) -> None:
    """Only a properly quoted cell in a column that we ignore, such as a remark, may span lines."""
    if len(record.lines) == 1:
        return
    try:
        next(csv.reader(record.lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise _open_quote(path, record.line) from None
    for name, cell in zip(names, record.cells, strict=False):
        if name and re.search(r"[\r\n]", cell.strip()):
            raise _open_quote(path, record.line)


def _open_quote(path: Path, line: int) -> SceneError:
    return SceneError(
        f"Line {line} of {path} opens a quote that swallows the lines after it; close or remove it."
    )


def _heading(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _refuse_doubles(path: Path, names: list[str]) -> None:
    for name in filter(None, names):
        if names.count(name) > 1:
            raise SceneError(f"{path} has two columns that mean {name}; remove one.")


def _holds_data(row: Row, cells: list[str], columns: int) -> bool:
    """False for an empty row or a comment. A spreadsheet's `#N/A` is no comment."""
    if not any(map(str.strip, cells)) or re.match(r"#+(\s|$)", cells[0]):
        return False
    if any(map(str.strip, cells[columns:])):
        raise SceneError(
            f"{row.where} has more cells than the header; quote cells that hold the separator."
        )
    return True
