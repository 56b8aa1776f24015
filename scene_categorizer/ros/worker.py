"""A thread that works on the newest item and never builds a queue."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Worker(Generic[T]):
    """The node's own thread stays free to report a hang, and to leave a hung worker behind."""

    def __init__(self, work: Callable[[T], None]) -> None:
        self.dropped = 0
        self._work = work
        self._waiting: T | None = None
        self._began: float | None = None
        self._stopped = False
        self._changed = threading.Condition()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def offer(self, item: T) -> None:
        """Replace whatever is still waiting."""
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def busy_for(self) -> float:
        """Seconds spent on the current item."""
        began = self._began
        return 0.0 if began is None else time.monotonic() - began

    def stop(self) -> None:
        """End the thread after the current item, without waiting for that."""
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def _run(self) -> None:
        while (item := self._next()) is not None:
            self._began = time.monotonic()
            self._work(item)
            self._began = None

    def _next(self) -> T | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._waiting is not None)
            item, self._waiting = self._waiting, None
            return None if self._stopped else item
