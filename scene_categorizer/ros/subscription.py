"""A subscription that follows its publishers' type and reliability."""

import importlib
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy

from scene_categorizer.base.errors import first_line


class _Shape(NamedTuple):
    type: str
    reliable: bool
    depth: int


class AdaptiveSubscription:
    """Starts as best effort, which matches anyone, and turns reliable if every publisher is.

    Large pictures need that: one lost datagram loses a best-effort frame. A keep-last publisher
    never waits for a reliable subscriber.
    """

    def __init__(
        self,
        node: Any,
        topic: str,
        types: Sequence[str],
        take: Callable[[Any], None],
        qos: str = "auto",
    ) -> None:
        """`types` are those accepted; the first is assumed until a publisher is seen.

        Any other type's package is imported only once a publisher has that type.
        """
        self.topic = topic
        self.problem = self._logged = ""
        self.depth = 10
        self._node, self._types, self._take, self._qos = node, types, take, qos
        self._shape: _Shape | None = None
        self._subscriptions: list[Any] = []
        self._newest_works = False
        self._delivered: deque[Any] = deque()
        """What the old subscription has delivered while there are two."""

    def follow(self) -> None:
        """Look at the graph, and subscribe anew if the publishers call for it."""
        offers = self._node.get_publishers_info_by_topic(self.topic)
        usable = [offer for offer in offers if offer.topic_type in self._types]
        reliable = all(o.qos_profile.reliability == ReliabilityPolicy.RELIABLE for o in usable)
        self.problem = ""
        if not offers:
            self.problem = f"Nobody publishes {self.topic}{self._alternatives()}."
        elif not usable:
            self.problem = (
                f"{self.topic} is {offers[0].topic_type}; give one of {', '.join(self._types)}."
            )
        elif self._qos == "reliable" and not reliable:
            self.problem = f"{self.topic} is best effort; set image_qos to auto."
        if usable or self._shape is None:
            kind = usable[0].topic_type if usable else self._types[0]
            wanted = bool(usable) and reliable if self._qos == "auto" else self._qos == "reliable"
            try:
                self._subscribe(_Shape(kind, wanted, self.depth))
            except ImportError as error:
                self.problem = (
                    f"{self.topic} can't be read as {kind} ({first_line(error)}); install the "
                    f"package {kind.partition('/')[0]}, source it and start this node again."
                )
            except RuntimeError as error:
                self.problem = f"{self.topic} can't be read as {kind} ({first_line(error)})."
        if offers and self.problem not in ("", self._logged):
            self._logged = self.problem
            self._node.get_logger().warning(self.problem)
        if self._newest_works:
            self._drop(keep=1)

    def close(self) -> None:
        """Unsubscribe."""
        self._drop(keep=0)

    def _subscribe(self, shape: _Shape) -> None:
        if shape == self._shape:
            return
        # The old subscription stays until the new one has delivered, so that no frame is lost.
        self._drop(keep=int(self._shape is not None and self._shape.type == shape.type))
        self._shape, self._newest_works = None, False
        self._delivered = deque(maxlen=shape.depth)
        package, _, name = shape.type.split("/")
        policy = ReliabilityPolicy.RELIABLE if shape.reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscriptions.append(
            self._node.create_subscription(
                getattr(importlib.import_module(f"{package}.msg"), name),
                self.topic,
                lambda message: self._receive(message, shape),
                QoSProfile(depth=shape.depth, reliability=policy),
            )
        )
        self._shape = shape

    def _receive(self, message: Any, shape: _Shape) -> None:
        """Hand on each message once, though both subscriptions may get it."""
        if shape is not self._shape:
            if not self._newest_works:
                self._delivered.append(message)
                self._take(message)
            return
        self._newest_works = True
        if message in self._delivered:
            self._delivered.remove(message)
        else:
            self._delivered.clear()
            self._take(message)

    def _drop(self, keep: int) -> None:
        while len(self._subscriptions) > keep:
            self._node.destroy_subscription(self._subscriptions.pop(0))

    def _alternatives(self) -> str:
        names = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if name != self.topic
            and not name.endswith("debug_image")
            and set(types) & set(self._types)
        ]
        return f"; there is {', '.join(sorted(names)[:8])}" if names else "; check the topic's name"
