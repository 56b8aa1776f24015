"""The parameters `rules.NAME` as the topics `scene/rules/NAME`."""

from collections.abc import Callable, Mapping
from typing import Any

from std_msgs.msg import Bool

from scene_categorizer.base.columns import Row
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.messages import RULES_TOPIC
from scene_categorizer.base.parameters import parsed_rules
from scene_categorizer.base.rules import Rule, Vocabulary, vocabulary, vocabulary_of
from scene_categorizer.base.types import Observation
from scene_categorizer.msg import Condition, Scene


def _shipped_vocabulary() -> Vocabulary:
    """From the messages' constants, such as `Scene.CATEGORY_URBAN` and `Condition.LIGHT_DAY`."""
    names: dict[str, list[str]] = {}
    for message in (Scene, Condition):
        for constant in filter(str.isupper, dir(message)):
            if isinstance(value := getattr(message, constant), str) and "_" in constant:
                names.setdefault(constant.lower().removesuffix(f"_{value}"), []).append(value)
    conditions = {
        name: values for name, values in names.items() if hasattr(Condition, name.upper())
    }
    return vocabulary(names["category"], names["landmark"], conditions)


class RulePublishers:
    """The model's names are known only from its first picture. A rule that they refute is false."""

    def __init__(self, node: Any, qos: Any) -> None:
        self.problems: list[str] = []
        self.values: dict[str, bool] = {}
        self._node, self._qos = node, qos
        self._publishers: dict[str, Any] = {}
        self._written: dict[str, Rule] = {}
        self._fitting: dict[str, Rule] = {}
        self._vocabulary: Vocabulary | None = None
        self._model: tuple[object, ...] = ()

    def prepare(self, texts: Mapping[str, str]) -> Callable[[], None]:
        """Raises SceneError for a new rule that can't be right, or returns what applies them."""
        rules = parsed_rules(texts)
        for name, rule in rules.items():
            if rule != self._written.get(name):
                known = self._vocabulary
                rule.for_model(known or _shipped_vocabulary(), complete=known is not None)

        def apply() -> None:
            for name in self._publishers.keys() - rules.keys():
                publisher = self._publishers.pop(name)
                publisher.publish(Bool(data=False))  # Its last word must not stay true.
                self._node.destroy_publisher(publisher)
            for name in rules.keys() - self._publishers.keys():
                topic = f"{RULES_TOPIC}/{name}"
                self._publishers[name] = self._node.create_publisher(Bool, topic, self._qos)
            self._written = rules
            self._fit()

        return apply

    def note_model(self, observation: Observation) -> None:
        """Check the rules again if this frame is from another model than the last."""
        model = observation.model_id, observation.class_names, *observation.conditions
        if observation.usable and model != self._model:
            # Another program's observations may not list their landmarks and values.
            shipped, listed = _shipped_vocabulary(), vocabulary_of(observation)
            self._vocabulary = {name: own or shipped.get(name, []) for name, own in listed.items()}
            self._model = model
            self._fit()

    def update(self, row: Callable[[], Row], always: bool) -> None:
        """Send each rule's value if it has changed, or `always`."""
        cells = row() if self._publishers else {}
        values = {n: n in self._fitting and self._fitting[n].holds(cells) for n in self._publishers}
        for name, value in values.items():
            if always or value != self.values.get(name):
                self._publishers[name].publish(Bool(data=value))
        self.values = values

    def _fit(self) -> None:
        self._fitting, self.problems = {}, []
        for name, rule in self._written.items():
            try:
                if self._vocabulary is not None:
                    self._fitting[name] = rule.for_model(self._vocabulary)
            except SceneError as error:
                self.problems.append(str(error))
