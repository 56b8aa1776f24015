"""CSV that a spreadsheet shows as it was written."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from scene_categorizer.base import files

_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def to_cell(text: str) -> str:
    """A user's text, with an apostrophe in front where it would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA) else text


def from_cell(cell: str) -> str:
    """Undo `to_cell`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def print_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. Text is kept from running, so pass numbers as numbers."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([to_cell(c) if isinstance(c, str) else c for c in row] for row in rows)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A table as the content of a file."""
    stream = io.StringIO(newline="")
    print_csv(stream, header, rows)
    return stream.getvalue().encode(errors="surrogateescape")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Replace a file with a table in one step."""
    files.write(path, csv_bytes(header, rows))
