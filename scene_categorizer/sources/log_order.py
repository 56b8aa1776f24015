"""Putting back in order the messages that a recorder's threads wrote out of turn."""

import heapq
from collections.abc import Iterable, Iterator

from scene_categorizer.sources.storage import Stored
from scene_categorizer.sources.timeline import JITTER_S

_WINDOW_NS = JITTER_S * 1e9
_MAX_HELD, _MAX_HELD_BYTES = 1000, 256_000_000
"""These limit the memory where log times stand still, so that the window never moves on."""


def in_log_order(messages: Iterable[Stored]) -> Iterator[Stored]:
    """Sorted by log time within a short window, as a video decoder needs its packets in order.

    A longer step back is a clock that was set, and there the order of the file stands.
    """
    held: list[tuple[int, int, Stored]] = []
    newest = size = 0
    for number, message in enumerate(messages):
        clock_was_set = message.logged < newest - _WINDOW_NS
        newest = message.logged if clock_was_set else max(newest, message.logged)
        while held and (
            clock_was_set
            or held[0][0] < newest - _WINDOW_NS
            or len(held) >= _MAX_HELD
            or size > _MAX_HELD_BYTES
        ):
            *_, oldest = heapq.heappop(held)
            size -= oldest.size
            yield oldest
        heapq.heappush(held, (message.logged, number, message))
        size += message.size
    for *_, message in sorted(held):
        yield message
