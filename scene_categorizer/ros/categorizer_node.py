"""One camera's pictures to `scene/observation`."""

import array
import math
import re
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from scene_categorizer.base import messages
from scene_categorizer.base.errors import FrameError, sentence
from scene_categorizer.base.parameters import CategorizerParameters, Perception
from scene_categorizer.base.types import MessageTime, Observation, Pixels
from scene_categorizer.inference.backend import Building
from scene_categorizer.msg import Observation as ObservationMessage
from scene_categorizer.perception import messages as incoming
from scene_categorizer.perception.categorizer import Categorizer
from scene_categorizer.perception.drawing import captioned
from scene_categorizer.perception.frame import Frame, VideoFrame
from scene_categorizer.perception.stream import CameraStream
from scene_categorizer.ros import shared_memory
from scene_categorizer.ros.base import ERROR, WARN, ManagedNode, Problem, fill
from scene_categorizer.ros.parameters import NodeParameters
from scene_categorizer.ros.subscription import AdaptiveSubscription
from scene_categorizer.ros.worker import Worker, in_background

_ENGINE = {"model", "backend", "threads", "build_engine"}
_RECENT_S = 3.0
_STUTTER_S = 0.25
"""A wait this long for a large picture suggests that some are lost."""
_REOPEN_S = 1.0
_OPEN_LIMIT_S, _REOPEN_LIMIT_S = 120.0, 20.0
"""Opening counts as hung after this. The first time includes importing TensorRT."""
_MAX_HUNG = 3
_DEPTH, _VIDEO_DEPTH = 3, 30
"""Room for a burst. The callback only hands frames over, so no backlog forms here."""


class _Task(NamedTuple):
    header: Any
    frame: Frame | VideoFrame
    stream: CameraStream
    categorizer: Categorizer


class CategorizerNode(ManagedNode):
    """Converts, calls the core, and publishes."""

    def __init__(self) -> None:
        super().__init__("categorizer_node")
        numbered = re.fullmatch(r"categorizer_node_(\d\d?)", self.get_name())
        self._number = int(numbered[1]) if numbered else 1
        self._categorizer: Categorizer | None = None
        self._counts: Counter[str] = Counter()
        self._trouble: dict[bytes, tuple[float, str]] = {}
        self._hung: list[Worker[_Task]] = []
        self._broken = False
        self._reopening: Future[Categorizer] | None = None
        self._stuttered = -math.inf
        self._opened = self._received = self._work_s = 0.0
        self._counted = (time.monotonic(), 0)
        self.parameters = NodeParameters(self, CategorizerParameters, self._prepare)
        self._observations = self.create_publisher(
            ObservationMessage, messages.OBSERVATION_TOPIC, 100
        )
        self._debug = self.create_publisher(Image, "scene/debug_image", 1)
        self.every(0.25, self._watch)

    def load(self) -> None:
        """See `ManagedNode`."""
        self.checked_topic(self.parameters.values.image_topic)
        self._categorizer = _open(self.parameters.values)

    def unload(self) -> None:
        """See `ManagedNode`."""
        self._categorizer = self._reopening = None

    def start(self) -> None:
        """See `ManagedNode`."""
        self._listen(self.parameters.values)
        self._new_stream(self.parameters.values)
        self._worker = Worker(self._judge)
        self._received = time.monotonic()

    def stop(self) -> None:
        """See `ManagedNode`."""
        self._input.close()
        self._worker.stop()
        self._worker.thread.join(1)

    def _prepare(self, new: CategorizerParameters) -> Callable[[], None]:
        changed = {name for name, value in new if value != getattr(self.parameters.values, name)}
        self.checked_topic(new.image_topic)
        categorizer = _open(new) if self._categorizer and changed & _ENGINE else self._categorizer

        def apply() -> None:
            if categorizer is not self._categorizer:
                self._categorizer, self._reopening = categorizer, None
            if self.active and changed & {"image_topic", "image_qos"}:
                self._input.close()
                self._listen(new)
            if self.active and changed & {"image_topic", *Perception.model_fields}:
                self._new_stream(new)

        return apply

    def _listen(self, settings: CategorizerParameters) -> None:
        topic = self.checked_topic(settings.image_topic)
        types = incoming.image_types(topic)
        self._input = AdaptiveSubscription(self, topic, types, self._take, settings.image_qos)
        self._input.depth = _DEPTH
        self._input.follow()

    def _new_stream(self, settings: CategorizerParameters) -> None:
        assert self._categorizer
        self._stream = CameraStream(
            self._categorizer.transform, settings, self.get_logger().warning
        )
        self._headers: dict[MessageTime, Any] = {}

    def _take(self, message: Any) -> None:
        assert self._categorizer
        self._counts["received"] += 1
        before, self._received = self._received, time.monotonic()
        if self._received - before > _STUTTER_S and len(message.data) > shared_memory.LARGE_BYTES:
            self._stuttered = self._received
        when = MessageTime(incoming.stamp_of(message), self.arrival())
        if not when.stamp:
            self.get_logger().warning(incoming.UNSTAMPED_NOTE, once=True)
        self._headers[when] = _header(message)  # A video frame may come out some packets later.
        if len(self._headers) > _VIDEO_DEPTH:
            del self._headers[next(iter(self._headers))]
        try:
            for taken, frame in self._stream.admit(when, incoming.to_frame(message)):
                if self._reopening:
                    self._counts["dropped"] += 1
                    continue
                header = self._headers.get(taken, self._headers[when])
                self._worker.offer(_Task(header, frame, self._stream, self._categorizer))
        except FrameError as error:
            self._note("skipped", WARN, f"Skipping frames: {error}")

    def _judge(self, task: _Task) -> None:
        began = time.monotonic()
        try:
            picture, repeated = task.stream.finish(task.stream.decode(task.frame))
            observation = task.categorizer(picture)
            observation.repeated, self._work_s = repeated, time.monotonic() - began
            # A late answer is about a place that the vehicle has left.
            if self.active and self._work_s < self.parameters.values.inference_timeout_s:
                self._publish(task.header, picture, observation)
        except FrameError as error:
            self._note("skipped", WARN, f"Skipping frames: {error}")
        except Exception as error:  # Whatever an engine raises, the node must go on.
            self._note("failed", ERROR, f"Inference failed: {sentence(error)}")
            self._broken = True

    def _publish(self, header: Any, picture: Pixels, observation: Observation) -> None:
        observation.camera_number = self._number
        message = ObservationMessage(header=header, camera=self._input.topic)
        self._observations.publish(fill(message, messages.observation_fields(observation)))
        self._counts["judged"] += 1
        if self._debug.get_subscription_count():
            drawn = captioned(picture, observation)
            height, width, _ = drawn.shape
            debug = Image(
                header=header, height=height, width=width, encoding="rgb8", step=3 * width
            )
            debug.data = array.array("B", drawn.tobytes())
            self._debug.publish(debug)

    def _note(self, counter: str, level: bytes, text: str) -> None:
        self._counts[counter] += 1
        self._trouble[level] = (time.monotonic(), text)

    def _watch(self) -> None:
        if not (self.active and self._categorizer):
            return
        self._input.depth = _VIDEO_DEPTH if self._stream.is_video else _DEPTH
        self._input.follow()
        if self._categorizer.backend.failure:
            raise self._categorizer.backend.failure
        if self._worker.busy_for() > self.parameters.values.inference_timeout_s:
            self._note("hung", ERROR, "Inference hung.")
            self._worker.stop()
            self._counts["dropped"] += self._worker.dropped
            self._hung = [
                worker for worker in (*self._hung, self._worker) if worker.thread.is_alive()
            ]
            if len(self._hung) >= _MAX_HUNG:
                raise TimeoutError("Inference keeps hanging, so the node ends; check the GPU.")
            self._worker, self._broken = Worker(self._judge), True
        self._reopen_if_broken(self._categorizer)

    def _reopen_if_broken(self, old: Categorizer) -> None:
        """Never waits, because the GPU that hung an inference may hang the opening too."""
        waited = time.monotonic() - self._opened
        if self._reopening is None:
            if self._broken and waited > _REOPEN_S:
                self._opened = time.monotonic()
                self._reopening = _start_opening(self.parameters.values, old)
        elif self._reopening.done():
            self._categorizer, self._reopening, self._broken = self._reopening.result(), None, False
        elif waited > _REOPEN_LIMIT_S:
            raise TimeoutError("Reopening the engine hangs, so the node ends; check the GPU.")

    def health(self) -> tuple[list[Problem], dict[str, object]]:
        """See `ManagedNode`."""
        assert self._categorizer
        now, backend = time.monotonic(), self._categorizer.backend
        problems = [
            (level, text)
            for level, (then, text) in list(self._trouble.items())
            if now - then < _RECENT_S
        ]
        if silent := now - self._received > _RECENT_S:
            usual = (
                f"No pictures arrive on {self._input.topic}; large ones need the Fast DDS profile."
            )
            problems.append((ERROR, self._input.problem or usual))
        if (silent or now - self._stuttered < _RECENT_S) and (shortage := shared_memory.shortage()):
            problems.append((WARN, shortage))
        if self._reopening:
            problems.append((ERROR, "The engine is being reopened."))
        if backend.degraded:
            problems.append((WARN, backend.note))
        (then, before), self._counted = self._counted, (now, self._counts["received"])
        return problems, {
            "camera": self._input.topic,
            "engine": backend.engine.description,
            "engine_note": backend.note,
            "model": self._categorizer.model.name,
            "model_id": self._categorizer.model.id,
            "received_hz": round((self._counts["received"] - before) / (now - then), 1),
            "work_ms": round(1e3 * self._work_s, 1),
            **{
                name: self._counts[name]
                for name in ("received", "judged", "skipped", "failed", "hung")
            },
            "dropped": self._counts["dropped"] + self._worker.dropped,
        }


def _header(message: Any) -> Any:
    """Foxglove's messages have a header's two fields, but no header."""
    if hasattr(message, "header"):
        return message.header
    return Header(stamp=message.timestamp, frame_id=message.frame_id)


def _start_opening(
    settings: CategorizerParameters, old: Categorizer | None = None
) -> Future[Categorizer]:
    building: Building = "background" if settings.build_engine else "never"
    model = old.model if old else settings.model
    return in_background(
        lambda: Categorizer(model, settings.backend, settings.threads, building=building)
    )


def _open(settings: CategorizerParameters) -> Categorizer:
    opening = _start_opening(settings)
    if not wait([opening], _OPEN_LIMIT_S).done:
        raise TimeoutError("Opening the engine hangs, so the node ends; check the GPU.")
    return opening.result()
