"""The stretches of replayed drives in which a rule holds."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from scene_categorizer.base.errors import SceneError, nearest
from scene_categorizer.base.names import near_miss, respell
from scene_categorizer.base.rules import Rule, vocabulary
from scene_categorizer.replay.archive import Replayed, models_of
from scene_categorizer.replay.results import SCENES
from scene_categorizer.replay.scene_table import column_names


class Hit(NamedTuple):
    """Seconds from the first frame, and the category and the position at the start."""

    replayed: Replayed
    start: float
    end: float
    category: str
    latitude: float | None
    longitude: float | None
    typical: float
    """The time of a frame in the middle of the hit for which the rule holds."""


def fitted(rule: Rule, results: Sequence[Replayed], warn: Callable[[str], None]) -> Rule:
    """The rule with its names spelt as in these results. Raises SceneError if none can match it."""
    columns = {}
    for each in results:
        with suppress(OSError):  # Reading the table says what is wrong with it.
            columns[each.name] = column_names(each.folder / SCENES)
    present = list({name: None for names in columns.values() for name in names})
    for field in dict.fromkeys(respell(term.field, present) for term in rule.terms):
        lacking = [name for name, names in columns.items() if field not in names]
        if lacking and field in present:
            warn(
                f"{len(lacking)} result(s), such as {lacking[0]}, have no column {field} and so "
                "no hits; replay them again to search them."
            )
        elif lacking and not near_miss(field, [*present, "speed"]):
            raise SceneError(
                f"{rule.where} has {field!r}, which is no column of these results; replay them "
                f"again if they are older than it, or did you mean {nearest(field, present)!r}?"
            )
    known = {name: ["0", "1"] for name in present if name.startswith("rule_")}
    models = models_of(results)
    for model in models:
        for name, values in vocabulary(model.categories, model.landmarks, model.conditions).items():
            known[name] = [*known.get(name, []), *values]
    # A model's names are stored with its observations, which the user may have deleted.
    return rule.for_model(known, len(models) == len({r.result["model_id"] for r in results}))


def hits_in(replayed: Replayed, rule: Rule, margin: float) -> list[Hit]:
    """A row holds until the next one, or until a gap begins. Hits nearer than `margin` are one."""
    table = replayed.table()
    rows = table.matching(rule)
    if not len(rows):
        return []
    has_next = ~np.isin(rows, np.r_[replayed.rows_before_gaps(table), table.rows[-1]])
    breaks = (np.diff(rows) > 1) | ~has_next[:-1]
    firsts, lasts = np.flatnonzero(np.r_[True, breaks]), np.flatnonzero(np.r_[breaks, True])
    starts = table.numbers("time_s", rows[firsts])
    ends = table.numbers("time_s", rows[lasts] + has_next[lasts])
    apart = (starts[1:] - ends[:-1]).round(4) >= margin
    opening, closing = np.r_[True, apart], np.r_[apart, True]
    first_rows, middle_rows = rows[firsts[opening]], rows[(firsts[opening] + lasts[closing]) // 2]
    names, places = table.names("category", first_rows)
    position = (
        [None if math.isnan(d) else d for d in table.numbers(name, first_rows).tolist()]
        for name in ("latitude", "longitude")
    )
    columns = (
        *(starts[opening].tolist(), ends[closing].tolist(), names[places].tolist(), *position),
        table.numbers("time_s", middle_rows).tolist(),
    )
    return [Hit(replayed, *values) for values in zip(*columns, strict=True)]
