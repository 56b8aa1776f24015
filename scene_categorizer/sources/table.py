"""CSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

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

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def where(self) -> str:
        """The start of a sentence about this row."""
        return f"Line {self.line} of {self.path}"

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        try:
            value = float(self[column].replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise SceneError(f"{self.where} has {self[column]!r} as {column}; give a plain number.")
        return value


def read_table(path: Path, what: str, required: Columns, optional: Columns) -> Iterator[Row]:
    """The rows below the first line that names the required columns."""
    text = files.read_text(path, what, LIMIT_MB)
    headings = {
        _heading(spelling): name
        for name, others in {**required, **optional}.items()
        for spelling in (name, *others)
    }
    try:
        for delimiter in ",;\t|":
            stream = io.StringIO(text, newline="")
            reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
            for header in islice(reader, _TITLE_LINES):
                names = [headings.get(_heading(cell), "") for cell in header]
                if set(required) <= set(names):
                    _refuse_doubles(path, names)
                    for cells in reader:
                        if cells != header and (row := _row(path, reader.line_num, names, cells)):
                            yield row
                    return
    except csv.Error as error:
        raise SceneError(f"{path} is not CSV ({first_line(error)}); save it as CSV.") from error
    raise SceneError(
        f"The {what} {path} has no header with the columns {', '.join(required)}; add that line."
    )


def _heading(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _refuse_doubles(path: Path, names: list[str]) -> None:
    for name in filter(None, names):
        if names.count(name) > 1:
            raise SceneError(f"{path} has two columns that mean {name}; remove one.")


def _row(path: Path, line: int, names: list[str], cells: list[str]) -> Row | None:
    cells = [cell.strip() for cell in cells]
    if not any(cells) or cells[0].startswith("#"):
        return None
    row = Row(path, line, dict(zip(names, cells, strict=False)))
    if any(cells[len(names) :]):
        raise SceneError(
            f"{row.where} has more cells than the header; quote cells that hold the separator."
        )
    return row
