"""Observations, GPS and speed to `scene/state` and the other outputs."""

from collections.abc import Callable
from typing import Any

from scene_categorizer.base import messages
from scene_categorizer.base.errors import SceneError
from scene_categorizer.base.parameters import FusionParameters
from scene_categorizer.base.types import MessageTime, Observation, Step
from scene_categorizer.fusion.evidence import foreign_classes
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.fusion.gnss import Map, foreign_zones, open_map
from scene_categorizer.msg import Observation as ObservationMessage
from scene_categorizer.perception import messages as incoming
from scene_categorizer.ros.base import ERROR, WARN, ManagedNode, Problem
from scene_categorizer.ros.outputs import StackOutputs
from scene_categorizer.ros.parameters import NodeParameters
from scene_categorizer.ros.subscription import AdaptiveSubscription


class FusionNode(ManagedNode):
    """Converts, calls the core, and publishes."""

    def __init__(self) -> None:
        super().__init__("fusion_node")
        self._zones: Map | None = None
        self._inputs: list[AdaptiveSubscription] = []
        self.parameters = NodeParameters(self, FusionParameters, self._prepare)
        self._outputs = StackOutputs(self)
        self.every(0.5, self._follow)

    def load(self) -> None:
        """See `ManagedNode`."""
        self._check_topics(self.parameters.values)
        self._outputs.rules.prepare(self.parameters.values.rules)()
        self._zones = open_map(self.parameters.values.map_file)

    def unload(self) -> None:
        """See `ManagedNode`."""
        self._zones = None

    def start(self) -> None:
        """See `ManagedNode`."""
        self._filter = SceneFilter(self.parameters.values, self._zones)
        self._frame: tuple[MessageTime, Observation | None] = MessageTime(0, 0), None
        self._first_arrival: float | None = None
        self._connect(self.parameters.values)
        self._observations = self.create_subscription(
            ObservationMessage, messages.OBSERVATION_TOPIC, self._take_observation, 100
        )
        self._send(always=True)

    def stop(self) -> None:
        """See `ManagedNode`. The last word is a stale one."""
        self._disconnect()
        self.destroy_subscription(self._observations)
        self._outputs.close()

    def _prepare(self, new: FusionParameters) -> Callable[[], None]:
        old = self.parameters.values
        zones = self._zones if new.map_file == old.map_file else open_map(new.map_file)
        self._check_topics(new)
        apply_rules = self._outputs.rules.prepare(new.rules)

        def apply() -> None:
            apply_rules()
            self._zones = zones
            if self.active:
                self._filter.configure(new, zones)
                self._disconnect()
                self._connect(new)

        return apply

    def _check_topics(self, settings: FusionParameters) -> None:
        names = (settings.gps_topic, settings.speed_topic)
        gps, speed = (name and self.checked_topic(name) for name in names)
        if speed and speed == gps:
            raise SceneError(
                f"speed_topic and gps_topic are both {gps}; "
                "leave speed_topic empty to take the speed from GPS."
            )

    def _connect(self, settings: FusionParameters) -> None:
        sources = (
            (settings.gps_topic, incoming.FIX_TYPES, self._take_fix),
            (settings.speed_topic, incoming.SPEED_TYPES, self._take_speed),
        )
        self._inputs = [
            AdaptiveSubscription(self, self.checked_topic(topic), types, take, "best_effort")
            for topic, types, take in sources
            if topic
        ]
        self._follow()
        self._heartbeat = self.every(1 / settings.publish_rate_hz, lambda: self._send(always=True))

    def _disconnect(self) -> None:
        self.destroy_timer(self._heartbeat)
        while self._inputs:
            self._inputs.pop().close()

    def _follow(self) -> None:
        for subscription in self._inputs:
            subscription.follow()

    def _when(self, message: Any) -> MessageTime:
        return MessageTime(incoming.stamp_of(message), self.arrival())

    def _take_observation(self, message: Any) -> None:
        when, observation = self._when(message), messages.to_observation(message)
        self._filter.add_observation(message.camera, when, observation, self.epoch())
        if message.camera != self._filter.ignored_camera:
            self._frame, self._first_arrival = (
                (when, observation),
                self._first_arrival or when.arrival,
            )
            self._outputs.rules.note_model(observation)
        if observation.camera_number == 1:
            self._outputs.frame_id = message.header.frame_id
        self._send(always=False)

    def _take_fix(self, message: Any) -> None:
        if incoming.has_unknown_status(message):
            self.get_logger().warning(incoming.UNKNOWN_STATUS_NOTE, once=True)
        self._filter.add_fix(self._when(message), incoming.to_fix(message))

    def _take_speed(self, message: Any) -> None:
        self._filter.add_speed(self._when(message), incoming.to_speed(message))

    def _send(self, always: bool) -> None:
        arrival = self.arrival()
        step = Step(
            *self._frame, self._filter.scene(arrival), self._filter.situation(arrival).position
        )
        self._outputs.send(step, arrival - (self._first_arrival or arrival), always)

    def health(self) -> tuple[list[Problem], dict[str, object]]:
        """See `ManagedNode`. Having no GPS is no fault."""
        arrival = self.arrival()
        scene, cameras = self._filter.scene(arrival), self._filter.cameras
        problems = [(ERROR, "Stale: no usable picture of late.")] if scene.stale else []
        faults = self._filter.camera_faults(arrival)
        problems += [(WARN, f"{name or 'The camera'} {fault}") for name, fault in faults.items()]
        problems += [(WARN, text) for text in foreign_zones(self._zones, scene.class_names)]
        problems += [(ERROR, text) for text in self._outputs.rules.problems]
        if (frame := self._frame[1]) and not scene.stale:
            slips = foreign_classes(
                self.parameters.values, frame.class_names, list(scene.conditions)
            )
            problems += [(WARN, text) for text in slips]
        if ignored := self._filter.ignored_camera:
            problems.append((WARN, f"{ignored} is left out, as its model has other classes."))
        clocks = (self._filter.gnss.clock, *(camera.clock for camera in cameras.values()))
        offsets = [
            clock.last.stamp - clock.last.arrival
            for clock in clocks
            if clock.last and clock.last.stamp
        ]
        return problems, {
            "category": scene.category,
            "confidence": round(scene.confidence, 2),
            "cameras": ", ".join(cameras),
            "speed": scene.speed,
            "has_position": self._filter.situation(arrival).position is not None,
            "clock_offset_s": round(max(offsets, default=0) - min(offsets, default=0), 2),
            "latency_s": round(max((c.clock.delay for c in cameras.values()), default=0.0), 2),
            "inputs": " ".join(subscription.problem for subscription in self._inputs).strip()
            or "connected",
        }
