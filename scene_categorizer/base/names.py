"""Class names as people type them."""

from collections.abc import Iterable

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
