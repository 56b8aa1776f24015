"""A progress bar on the terminal, and silence anywhere else."""

import sys
import threading
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def tracked(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """The same items, with a bar on standard error while they are taken."""
    if not sys.stderr.isatty() or threading.current_thread() is not threading.main_thread():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(doing), total, console=Console(stderr=True), transient=True)
