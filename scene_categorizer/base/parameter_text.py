"""The declaration written out: as a commented parameter file, and as the reference table."""

import json
from pathlib import Path
from typing import NamedTuple, get_args

from pydantic.fields import FieldInfo

from scene_categorizer.base.parameter_file import read_parameters, with_changes
from scene_categorizer.base.parameters import NODES, Parameters


class Declared(NamedTuple):
    """One parameter's declaration, in words."""

    says: str
    unit: str
    allowed: str

    @classmethod
    def of(cls, field: FieldInfo) -> "Declared":
        """From the field that declares it."""
        bounds = [getattr(rule, "ge", getattr(rule, "le", None)) for rule in field.metadata]
        allowed = " to ".join(f"{bound:g}" for bound in bounds if bound is not None)
        extra = field.json_schema_extra
        unit = str(extra["unit"]) if isinstance(extra, dict) else ""
        return cls(
            field.description or "",
            unit,
            allowed or ", ".join(map(str, get_args(field.annotation))),
        )

    @property
    def limits(self) -> str:
        """The allowed values with their unit."""
        return f"{self.allowed} {self.unit}".strip()


def as_yaml(parameters: Parameters) -> str:
    """A file with every parameter, which the nodes, `replay` and `tune` all take."""
    lines = []
    for node, group in NODES.items():
        lines += [f"/**/{node}:", "  ros__parameters:"]
        for name, field in group.model_fields.items():
            if name not in ("params_file", "rules"):
                declared = Declared.of(field)
                limits = f" [{declared.limits}]" if declared.limits else ""
                value = json.dumps(getattr(parameters, name), ensure_ascii=False)
                lines += [f"    # {declared.says}{limits}", f"    {name}: {value}"]
    lines += [f"    # {Parameters.model_fields['rules'].description}"]
    lines += ['    # rules.in_tunnel: "category=tunnel"']
    return "\n".join(lines) + "\n"


def tuned_yaml(parameters: Parameters, start: Path | None) -> str:
    """The starting file with whatever differs from it, or with no such file, a whole one."""
    if start is None:
        return as_yaml(parameters)
    before = read_parameters(start)
    return with_changes(
        start, {name: value for name, value in parameters if value != getattr(before, name)}
    )


def as_markdown() -> str:
    """One table for each node."""
    lines = []
    for node, group in NODES.items():
        lines += [
            f"### `{node}`",
            "",
            "| name | default | allowed | meaning |",
            "| --- | --- | --- | --- |",
        ]
        for name, field in group.model_fields.items():
            declared, default = Declared.of(field), json.dumps(field.default)
            if name == "rules":
                name, default = "rules.NAME", '""'
            lines.append(f"| `{name}` | `{default}` | {declared.limits} | {declared.says} |")
        lines.append("")
    return "\n".join(lines)
