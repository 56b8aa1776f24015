"""The ROS-format YAML file that the nodes, `replay` and `tune` share."""

import logging
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from scene_categorizer.base.defaults import SHIPPED_MODELS
from scene_categorizer.base.errors import SceneError, nearest
from scene_categorizer.base.names import near_miss
from scene_categorizer.base.parameters import (
    NODES,
    RULE_PREFIX,
    Parameters,
    checked,
    field_of,
    misspelt,
)
from scene_categorizer.base.yaml_file import dump_tree, load_tree

_KEY = "ros__parameters"
ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")
_FORMER_CLASS_WEIGHTS = "urban=0.5, rural=2.5, car_park=3"
"""The default of release 0.1.0, which every file copied from it holds. It overrules the camera."""


def check_name(name: str, where: str, shared: bool) -> None:
    """Refuse a name that is not ours. Among other nodes' names, refuse only a near miss."""
    if field_of(name) in Parameters.model_fields or name.startswith(ROS_OWN):
        return
    if not shared or near_miss(name, Parameters.model_fields):
        raise misspelt(name, where)


def read_values(path: Path, node: str | None = None, required: bool = True) -> dict[str, object]:
    """The values that a file sets for the node of this full name, or else for both nodes.

    With `required`, a file that sets nothing for either node is refused.
    """
    shared: dict[str, object] = {}
    of_kind: dict[str, object] = {}
    own: dict[str, object] = {}
    sets_any = False
    for section, values in _sections(load_tree(path), "", path):
        name = section.rpartition("/")[2]
        kind = next((k for k in NODES if re.fullmatch(rf"{k}(_\d+)?", name)), None)
        if not (kind or "*" in name or (node and name == node.rpartition("/")[2])):
            if near := nearest(name, NODES, cutoff=0.88):
                raise SceneError(f"{path} has a section {name!r}; did you mean {near!r}?")
            continue
        for key, value in _with_rules_spelt_out(values).items():
            check_name(key, str(path), shared="*" in name)
            # Under a wildcard, a plain `rules` is some other node's.
            if field_of(key) not in Parameters.model_fields or (key == "rules" and "*" in name):
                continue
            if kind and field_of(key) not in NODES[kind].model_fields:
                raise SceneError(
                    f"{path} sets {key} for {kind}; move it to the other node's section."
                )
            sets_any = True
            if _applies(section, node):
                target = shared if "*" in name else of_kind if name in NODES else own
                if node is None and key in target and target[key] != value:
                    raise SceneError(
                        f"{path} sets {key} twice, differently; keep one vehicle's section."
                    )
                target[key] = value
    if required and not sets_any:
        raise SceneError(
            f"{path} sets nothing for our nodes; "
            f"put the values under `/**:` (or {' or '.join(NODES)}), then `{_KEY}:`."
        )
    found = shared | of_kind | own
    checked(Parameters, found, str(path))
    if found.get("class_weights") == _FORMER_CLASS_WEIGHTS:
        _log_migration(path.absolute())
    return found | _updated(found, path)


def read_parameters(path: Path | None, **overrides: object) -> Parameters:
    """The defaults, then the file, then each override that is not None."""
    given = {
        name: str(value.absolute()) if isinstance(value, Path) else value
        for name, value in overrides.items()
        if value is not None
    }
    if given.get("model") not in (None, "", *SHIPPED_MODELS):
        given["model"] = str(Path(str(given["model"])).expanduser().absolute())
    return checked(Parameters, (read_values(path) if path else {}) | given)


def with_changes(path: Path, changes: dict[str, object]) -> str:
    """The file's content with these values set. Other nodes' and cameras' sections stay."""
    tree, left = load_tree(path), dict(changes)
    for section, values in _sections(tree, "", path):
        if _is_ours(section):
            values.update(_updated(values, path))
            if _applies(section, None):
                values.update({key: changes[key] for key in values if key in changes})
                left = {key: value for key, value in left.items() if key not in values}
    for node, group in NODES.items():
        if own := {key: value for key, value in left.items() if key in group.model_fields}:
            tree.setdefault(f"/**/{node}", {}).setdefault(_KEY, {}).update(own)
    return dump_tree(tree)


def _with_rules_spelt_out(values: dict[Any, Any]) -> dict[str, Any]:
    """ROS reads a nested `rules: {a: ...}` as `rules.a`."""
    spelt = {str(key): value for key, value in values.items()}
    if isinstance(spelt.get("rules"), dict):
        rules = spelt.pop("rules")
        return spelt | {f"{RULE_PREFIX}{name}": text for name, text in rules.items()}
    return spelt


def _updated(values: dict[str, object], path: Path) -> dict[str, object]:
    """Paths as they count from the file's folder, and an outdated default as today's."""
    paths = ["map_file", *["model"] * (values.get("model") not in SHIPPED_MODELS)]
    updated: dict[str, object] = {
        key: str(path.absolute().parent / Path(str(values[key])).expanduser())
        for key in paths
        if values.get(key)
    }
    if values.get("class_weights") == _FORMER_CLASS_WEIGHTS:
        updated["class_weights"] = ""
    return updated


@cache
def _log_migration(path: Path) -> None:
    logging.getLogger("scene_categorizer").warning(
        f"{path} has the former default of class_weights, which now counts as empty; remove it."
    )


def _is_ours(section: str) -> bool:
    return bool(re.search(rf"(\*|/({'|'.join(NODES)})(_\d+)?)$", section))


def _applies(section: str, node: str | None) -> bool:
    """A name without a namespace applies in any; `categorizer_node` covers every camera."""
    if node is None:
        return not re.search(r"_\d+$", section)
    pattern = section if section.count("/") > 1 else f"*{section}"
    names = (node, re.sub(r"_\d+$", "", node))
    return any(fnmatchcase(name, pattern.replace("/**/", "*/")) for name in names)


def _sections(tree: Any, prefix: str, path: Path) -> Iterator[tuple[str, dict[Any, Any]]]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == _KEY and isinstance(value, dict):
            yield prefix, value
        elif key != _KEY and nearest(str(key), [_KEY], cutoff=0.9):
            raise SceneError(f"{path} has {key!r}; write {_KEY}, with two underscores.")
        elif key in Parameters.model_fields and not isinstance(value, dict):
            raise SceneError(
                f"{path} sets {key} outside a section; indent it under `/**:`, then `{_KEY}:`."
            )
        else:
            yield from _sections(value, f"{prefix}/{str(key).strip('/')}", path)
