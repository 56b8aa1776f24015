"""What both nodes do alike: lifecycle, time, diagnostics and messages."""

import array
import re
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from scene_categorizer.base.errors import SceneError, sentence
from scene_categorizer.base.messages import EVENTS_TOPIC, OBSERVATION_TOPIC, STATE_TOPIC
from scene_categorizer.base.process import release_memory
from scene_categorizer.msg import Condition

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Problem = tuple[bytes, str]
_TAKEN = (OBSERVATION_TOPIC, STATE_TOPIC, EVENTS_TOPIC, "/clock", "/rosout")


def fill(message: Any, fields: Mapping[str, Any]) -> Any:
    """Set a message's fields from nested mappings."""
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(message, name), value)
        elif name == "conditions":
            message.conditions = [Condition(**each) for each in value]
        else:
            setattr(
                message,
                name,
                array.array("f", value.tobytes()) if hasattr(value, "tobytes") else value,
            )
    return message


def _change_state(change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """rclpy raises, and never replies, when asked by number for a transition that it can't make."""
    try:
        return change(request, response)
    except RuntimeError:
        response.success = False
        return response


class ManagedNode(LifecycleNode):  # type: ignore[misc]
    """A lifecycle node whose failed transitions say why, which rclpy's do not."""

    def __init__(self, name: str) -> None:
        # A new rule is a new parameter. `NodeParameters` refuses any other that is not declared.
        super().__init__(name, allow_undeclared_parameters=True)
        self.active = False
        self.failure = ""
        """Why the last transition failed."""
        self.mistaken = False
        """Whether that was a mistake in the set-up, which no restart mends."""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._said: set[str] = set()
        self.every(0.5, self._diagnose)
        service = self._service_change_state
        service.callback = partial(_change_state, service.callback)

    def load(self) -> None:
        """Configure: read what is slow to read."""

    def unload(self) -> None:
        """Clean up."""

    def start(self) -> None:
        """Activate."""

    def stop(self) -> None:
        """Deactivate."""

    def health(self) -> tuple[list[Problem], dict[str, object]]:
        """While active: what is wrong, and the values to report."""
        raise NotImplementedError

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        """A timer that runs on while simulated time is paused."""
        return self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def now(self) -> float:
        """ROS time in seconds, for stamps."""
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def arrival(self) -> float:
        """For ages: simulated time once it runs, else a clock that nobody can set."""
        return (self.get_clock().ros_time_is_active and self.now()) or time.monotonic()

    def epoch(self) -> float:
        """The ROS time at the zero of `arrival`."""
        return self.now() - self.arrival()

    def checked_topic(self, name: str) -> str:
        """An input topic's full name, or SceneError."""
        try:
            expand_topic_name(name, self.get_name(), self.get_namespace())
            topic = str(self.resolve_topic_name(name))
        except (NameValidationException, ValueError, RuntimeError):
            raise SceneError(
                f"{name!r} is not one topic's name; use letters, digits, _ and /."
            ) from None
        published = (publisher.topic_name for publisher in self.publishers)
        if topic in (*published, *map(self.resolve_topic_name, _TAKEN)):
            raise SceneError(f"{topic} is used by the nodes themselves; name a sensor's topic.")
        return topic

    def halt(self) -> None:
        """Deactivate, if active."""
        if self.active:
            self.active = False
            self.stop()

    def on_configure(self, _state: Any) -> Any:
        """rclpy's hook."""
        return self._attempt(self.load)

    def on_activate(self, _state: Any) -> Any:
        """rclpy's hook."""
        result = self._attempt(self.start)
        self.active = not self.failure
        return result

    def on_deactivate(self, _state: Any) -> Any:
        """rclpy's hook."""
        return self._attempt(self.halt)

    def on_cleanup(self, _state: Any) -> Any:
        """rclpy's hook."""
        return self._attempt(self.unload)

    on_shutdown = on_error = on_deactivate

    def _attempt(self, step: Callable[[], None]) -> Any:
        try:
            step()
        except Exception as error:
            self.failure, self.mistaken = sentence(error), isinstance(error, SceneError)
            self.get_logger().error(self.failure)
            return TransitionCallbackReturn.FAILURE
        self.failure = ""
        release_memory()
        return TransitionCallbackReturn.SUCCESS

    def _log_new(self, problems: list[Problem]) -> None:
        """Log a problem once for as long as it lasts, even if a figure in it changes."""
        texts = {re.sub(r"\d+\.\d+", "", text): text for _, text in problems}
        for key in texts.keys() - self._said:
            self.get_logger().warning(texts[key])
        self._said = set(texts)

    def _diagnose(self) -> None:
        idle = [(ERROR, self.failure) if self.failure else (WARN, "Not active.")]
        problems, values = self.health() if self.active else (idle, {})
        if self.get_clock().ros_time_is_active and not self.now():
            problems.append((WARN, "use_sim_time is set but nothing is on /clock."))
        self._log_new(problems if self.active else [])
        status = DiagnosticStatus(
            name=f"scene_categorizer: {self.get_fully_qualified_name().lstrip('/')}",
            hardware_id=str(values.get("camera", "none")),
            level=max((level for level, _ in problems), default=OK),
            message=" ".join(text for _, text in sorted(problems, reverse=True)) or "OK",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
