"""Names as people type them."""

from collections.abc import Iterable, Mapping

from scene_categorizer.base.errors import SceneError, nearest


def class_name(text: str) -> str:
    """`Car Park` as `car_park`."""
    return "_".join(text.lower().split())


def respell(name: str, known: Iterable[str]) -> str:
    """The known name that differs from `name` only in hyphens and underscores, else `name`."""
    joiners = str.maketrans("", "", "-_")
    return next((k for k in known if k.translate(joiners) == name.translate(joiners)), name)


def known_class(name: str, known: Iterable[str], where: str) -> str:
    """`name` as the model spells it, or an error that offers the nearest class."""
    names = list(known)
    name = respell(name, names)
    if name not in names:
        raise SceneError(
            f"{where} names the class {name!r}, which the model does not have; "
            f"did you mean {nearest(name, names)!r} (it has {', '.join(names)})?"
        )
    return name


def value_pairs(conditions: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """Every value of these conditions, as `light=day`."""
    return tuple(f"{name}={value}" for name, values in conditions.items() for value in values)


def near_miss(name: str, known: Iterable[str]) -> bool:
    """Whether `name` is more likely a slip for a known name than a word of its own, like `mode`."""
    near = nearest(name, known, cutoff=0.8)
    allowed = 0 if len(name) < 5 else 1 if len(name) < 12 else 2
    return near is not None and _slips(name.lower(), near) <= allowed


def _slips(typed: str, meant: str) -> int:
    """Letters added, dropped, changed or swapped with a neighbour."""
    rows = [list(range(len(meant) + 1))]
    for i, letter in enumerate(typed, 1):
        rows.append([i])
        for j, other in enumerate(meant, 1):
            best = min(rows[i - 1][j], rows[i][j - 1], rows[i - 1][j - 1] - (letter == other))
            if min(i, j) > 1 and (typed[i - 2], letter) == (other, meant[j - 2]):
                best = min(best, rows[i - 2][j - 2])
            rows[i].append(best + 1)
    return rows[-1][-1]
