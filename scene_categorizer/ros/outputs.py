"""What the fusion node tells the driving stack: the state, its events, the rules and a marker."""

from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker

from scene_categorizer.base import messages
from scene_categorizer.base.columns import row_of
from scene_categorizer.base.types import NO_LANDMARK, MessageTime, Scene, Step
from scene_categorizer.fusion.events import events_between
from scene_categorizer.msg import Scene as SceneMessage
from scene_categorizer.msg import SceneEvent
from scene_categorizer.ros.base import ManagedNode, fill
from scene_categorizer.ros.rules import RulePublishers

# If this node dies, a late subscriber must not be handed its last answer. A subscriber that asks
# for a deadline is connected only to a publisher that offers one at least as short.
_STATE_QOS = QoSProfile(
    depth=1,
    durability=DurabilityPolicy.TRANSIENT_LOCAL,
    lifespan=Duration(seconds=1),
    deadline=Duration(seconds=0.5),
)
_GREEN, _AMBER = (0.2, 0.9, 0.3), (1.0, 0.7, 0.1)


class StackOutputs:
    """The state is sent when a stack would react to the change, or when asked."""

    def __init__(self, node: ManagedNode) -> None:
        self.rules = RulePublishers(node, _STATE_QOS)
        self.frame_id = ""
        """The frame in which the marker is drawn."""
        self._node, self._sent = node, Scene()
        self._states = node.create_publisher(SceneMessage, messages.STATE_TOPIC, _STATE_QOS)
        self._events = node.create_publisher(SceneEvent, messages.EVENTS_TOPIC, 100)
        self._markers = node.create_publisher(Marker, messages.MARKER_TOPIC, 1)

    def send(self, step: Step, time: float, always: bool) -> None:
        """`time` is the seconds since the node's first frame."""
        scene, before = step.scene, self._sent
        events = events_between(before, scene)
        if always := always or bool(events) or _flags(scene) != _flags(before):
            self._sent, now = scene, self._node.now()
            self._states.publish(fill(SceneMessage(), messages.scene_fields(scene, now)))
            for event in events:
                fields = {"header": messages.header_fields(now), **event._asdict()}
                self._events.publish(fill(SceneEvent(), fields))
            if self._markers.get_subscription_count():
                self._markers.publish(fill(Marker(), _marker_fields(scene, now, self.frame_id)))
        self.rules.update(lambda: row_of(step, time), always)

    def close(self) -> None:
        """The last word is a stale one."""
        self.send(Step(MessageTime(0, 0), None, Scene(), None), 0, always=True)
        self._states.wait_for_all_acked(Duration(seconds=0.3))


def _flags(scene: Scene) -> tuple[bool, ...]:
    return scene.usable, scene.stale, scene.uncertain, scene.map_conflict


def _marker_fields(scene: Scene, now: float, frame_id: str) -> dict[str, Any]:
    """Text at the camera, which disappears a second after the node does."""
    doubt = " (uncertain)" * scene.uncertain
    lines = [
        "stale" if scene.stale else f"{scene.category} {scene.confidence:.0%}{doubt}",
        ", ".join(value for value, _ in scene.conditions.values() if value),
        f"{scene.landmark} ahead" if scene.landmark != NO_LANDMARK else "",
        f"{scene.next_category} in {scene.next_distance:.0f} m" if scene.next_category else "",
    ]
    return {
        "header": messages.header_fields(now, frame_id or "base_link"),
        "ns": messages.PACKAGE,
        "type": Marker.TEXT_VIEW_FACING,
        "scale": {"z": 0.5},
        "color": dict(zip("rgba", (*(_GREEN if scene.valid else _AMBER), 1.0), strict=True)),
        "lifetime": {"sec": 1},
        "frame_locked": True,
        "text": "\n".join(filter(None, lines)),
    }
