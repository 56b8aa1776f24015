"""The rule language: terms joined by commas, such as `category=motorway|rural, speed>20`."""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from scene_categorizer.base.columns import COLUMNS, Row
from scene_categorizer.base.errors import SceneError, nearest
from scene_categorizer.base.names import class_name, near_miss, respell
from scene_categorizer.base.types import UNKNOWN, Observation

MAX_LENGTH = 2000
Vocabulary = Mapping[str, Sequence[str]]
"""The values of each column that holds names. Where none are listed, any value is taken."""

_ALIASES = {"speed": "speed_mps"}
_FLAGS = ("unknown", "usable", "stale", "valid", "uncertain", "map_conflict")
_TRUTHS = {"1": 1, "true": 1, "0": 0, "false": 0}
_NAMED = ("category", "raw_category", "map_category", "next_category", "landmark", "raw_landmark")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Term(NamedTuple):
    """One comparison. `=` and `!=` take several values, of which the cell is one or none."""

    field: str
    relation: str
    values: tuple[str | float, ...]

    @property
    def numeric(self) -> bool:
        """Whether the field holds numbers or flags, and not names."""
        return self.field in COLUMNS and self.field not in _NAMED

    def accepts(self, cells: Any) -> Any:
        """The term's value for one cell, or for each of an array. False on an empty cell.

        An empty name is the empty string, and an empty number is NaN.
        """
        if self.relation in _ORDERS:
            return _ORDERS[self.relation](cells, self.values[0])
        filled = cells == cells if self.numeric else cells != ""
        among = reduce(operator.or_, (cells == value for value in self.values), False)
        return filled & (among == (self.relation == "="))

    def holds(self, row: Row) -> bool:
        """The term's value for its cell in this row."""
        cell = row.get(self.field)
        return cell is not None and bool(self.accepts(cell))


_FRESH, _VALID = Term("stale", "=", (0,)), Term("valid", "=", (1,))


class Rule(NamedTuple):
    """True when all its terms hold, and never while the state is stale."""

    where: str
    """How an error names the rule."""
    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str, where: str) -> "Rule":
        """Check all that does not depend on the model. `for_model` checks the rest."""
        parts = list(filter(str.strip, text.split(",")))
        if not parts or len(text) > MAX_LENGTH:
            raise SceneError(f"{where} is empty or over {MAX_LENGTH} characters; give a few terms.")
        return cls(where, tuple(_term(part, where) for part in parts))

    def required(self) -> tuple[Term, ...]:
        """The terms as written, and those that go without saying: a category must be valid."""
        on_category = any(term.field == "category" for term in self.terms)
        return *self.terms, _FRESH, *[_VALID] * on_category

    def holds(self, row: Row) -> bool:
        """The rule's value for one row of `scenes.csv`."""
        return all(term.holds(row) for term in self.required())

    def for_model(self, vocabulary: Vocabulary, complete: bool = True) -> "Rule":
        """The rule with its names spelt as the model's, or SceneError.

        Unless the vocabulary is `complete`, only a near miss of one of its names is refused.
        """

        def spelt(name: str, known: Sequence[str], what: str) -> str:
            name = respell(name, known)
            if name not in known and (complete or near_miss(name, known)):
                raise SceneError(
                    f"{self.where} has {name!r}, which is no {what}; "
                    f"did you mean {nearest(name, known)!r}?"
                )
            return name

        terms = []
        for field, relation, values in self.terms:
            field = spelt(field, [*COLUMNS, *_ALIASES, *vocabulary], "field")
            if vocabulary.get(field):
                values = tuple(spelt(str(v), vocabulary[field], f"{field} value") for v in values)
            terms.append(Term(field, relation, values))
        return self._replace(terms=tuple(terms))


def vocabulary(
    categories: Sequence[str], landmarks: Sequence[str], conditions: Vocabulary
) -> Vocabulary:
    """That of a model with these classes."""
    named = {name: landmarks if "landmark" in name else categories for name in _NAMED}
    return named | {"raw_category": [*categories, UNKNOWN]} | dict(conditions)


def vocabulary_of(observation: Observation) -> Vocabulary:
    """That of the model behind a usable frame."""
    conditions: dict[str, list[str]] = {name: [] for name in observation.conditions}
    for name, _, value in (pair.partition("=") for pair in observation.condition_values):
        conditions.setdefault(name, []).append(value)
    return vocabulary(observation.class_names, observation.landmark_names, conditions)


def _term(text: str, where: str) -> Term:
    parts = re.fullmatch(r"\s*(\w[\w -]*)(!=|<=|>=|==|[=<>])([^=<>!]+)", text)
    if not parts or not all(map(str.strip, parts[3].split("|"))):
        raise SceneError(
            f"{where} has the term {text.strip()!r}; write terms such as weather!=snow|fog or "
            "speed>20, joined by commas."
        )
    field, relation = respell(class_name(parts[1]), COLUMNS), parts[2].replace("==", "=")
    field, values = _ALIASES.get(field, field), [class_name(v) for v in parts[3].split("|")]
    if field in COLUMNS and field not in _NAMED:
        if relation in _ORDERS and len(values) > 1:
            raise SceneError(f"{where} compares {field} with several numbers; give one.")
        return Term(field, relation, tuple(_number(value, field, where) for value in values))
    if relation in _ORDERS:
        numeric = [name for name in (*COLUMNS, *_ALIASES) if name not in (*_NAMED, *_FLAGS)]
        raise SceneError(
            f"{where} uses {relation} on {field!r}, which is no number; "
            f"use = or !=, or did you mean {nearest(field, numeric)!r}?"
        )
    if field == "category" and relation == "=" and UNKNOWN in values:
        raise SceneError(
            f"{where} asks for the category unknown, which is never valid; use unknown=1."
        )
    if field == "category":  # A valid category is never `unknown`.
        values = [value for value in values if value != UNKNOWN]
    return Term(field, relation, tuple(values))


def _number(text: str, field: str, where: str) -> float:
    try:
        if math.isfinite(number := _TRUTHS[text] if field in _FLAGS else float(text)):
            return number
    except (KeyError, ValueError):
        pass
    allowed = "1 or 0" if field in _FLAGS else "a number"
    raise SceneError(f"{where} has {text!r} as {field}; give {allowed}.")
