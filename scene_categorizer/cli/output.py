"""What commands print."""

import sys
from collections.abc import Iterable, Sequence


def warn(text: str) -> None:
    """A line that must not mix with a table on standard output."""
    print(text, file=sys.stderr)


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns under a title."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in cells
    )
    print(title, *(f"  {line}" for line in lines), sep="\n")
