"""The one declaration as a node's ROS parameters."""

import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.parameter_file import ROS_OWN, check_name, read_values
from scene_categorizer.base.parameter_text import Declared
from scene_categorizer.base.parameters import G, Node, checked, field_of, flattened


class NodeParameters(Generic[G]):
    """Declares a group on a node. A change is checked and prepared whole before any of it applies.

    `prepare` gets the new values, raises SceneError to refuse them, and returns what applies them.
    """

    def __init__(
        self, node: Any, group: type[G], prepare: Callable[[G], Callable[[], None]]
    ) -> None:
        self._node, self._group, self._prepare = node, group, prepare
        self.values = checked(group, self._initial())
        for name, value in flattened(self.values).items():
            declared = Declared.of(group.model_fields[field_of(name)])
            descriptor = ParameterDescriptor(
                description=declared.says,
                additional_constraints=declared.limits,
                read_only=name in Node.model_fields,
                dynamic_typing=True,  # So that 5 is as good as 5.0; `checked` refuses other types.
            )
            node.declare_parameter(name, value, descriptor, ignore_override=True)
        # Humble has no post-set callback. This is our only callback, so nothing refuses after it.
        node.add_on_set_parameters_callback(self._change)
        changed = self.values.model_dump(exclude_defaults=True)
        node.get_logger().info(f"Settings that differ from the defaults: {changed or 'none'}")

    def _initial(self) -> dict[str, object]:
        overrides = {name: given.value for name, given in self._node._parameter_overrides.items()}
        name = self._node.get_fully_qualified_name()
        typed = [
            text.partition(":=")[0]
            for flag, text in pairwise(sys.argv)
            if flag in ("-p", "--param")
        ]
        for flag, path in pairwise(sys.argv):
            if flag == "--params-file":  # rcl has read it, but ignores mistakes without a word.
                listed = read_values(Path(path), name, required=not overrides)
                overrides |= {key: value for key, value in listed.items() if key not in typed}
        for key in overrides:
            check_name(key, "The command line", shared=key not in typed)
        start = overrides.get("params_file")
        return (read_values(Path(str(start)).expanduser(), name) if start else {}) | overrides

    def _change(self, parameters: list[Any]) -> Any:
        changes = {p.name: p.value for p in parameters if not p.name.startswith(ROS_OWN)}
        try:
            for name in changes:
                check_name(name, "The request", shared=False)
                if field_of(name) not in self._group.model_fields:
                    raise SceneError(f"{name} is the other node's parameter; set it there.")
            if changes:
                values = checked(self._group, flattened(self.values) | changes)
                self._prepare(values)()
                self.values = values
        except SceneError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
