"""YAML as ROS reads it, within limits."""

import re
from pathlib import Path
from typing import Any

import yaml

from scene_categorizer.base import files
from scene_categorizer.base.errors import SceneError, first_line

LIMIT_MB = 1
MAX_NESTING = 32
MAX_ALIASES = 200
MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Reads `1e3` as a number, as ROS does, and lets no repeated key hide an earlier one."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value!r} is there twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]*\d[eE][-+]?\d+$"), list("-+0123456789.")
)


class _Dumper(yaml.SafeDumper):
    """Writes no aliases, which ROS can't read."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def dump_tree(tree: Any) -> str:
    """The text of a file, in the order given."""
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def load_tree(path: Path) -> Any:
    """The whole file, if it is within the limits."""
    text = files.read_text(path, "parameter file", LIMIT_MB)
    try:
        _check_size(text, path)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {error.problem}" if mark else first_line(error)  # type: ignore[union-attr]
        raise SceneError(
            f"{path} is not valid YAML ({cause}); correct that line, indenting with spaces."
        ) from None


def _check_size(text: str, path: Path) -> None:
    """Count values as they would be with aliases expanded, without building anything."""
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    values = aliases = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        values += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = values - start
        elif isinstance(event, yaml.AliasEvent):
            values, aliases = values + sizes.get(event.anchor, 0), aliases + 1
        if len(opened) > MAX_NESTING or aliases > MAX_ALIASES or values > MAX_VALUES:
            raise SceneError(
                f"{path} is over the limit of {MAX_NESTING} levels, {MAX_ALIASES} aliases or "
                f"{MAX_VALUES} values; keep our parameters in a file of their own."
            )
