"""A node as a process: start, signals, and a sentence in place of a traceback."""

import importlib
import logging
import os
import signal
import sys
from typing import Any, NoReturn

from scene_categorizer.base.errors import SceneError, first_line, sentence
from scene_categorizer.base.process import tune_process

_CLASSES = {"categorizer_node": "CategorizerNode", "fusion_node": "FusionNode"}
_FAULT, _USER_MISTAKE = 1, 2
"""Exit statuses. The launch file restarts a node after any but a mistake."""
_GRACE_S = 4


def main(name: str) -> NoReturn:
    """Run the node of this name until SIGINT or SIGTERM."""
    stop: list[int] = []

    def ask_to_stop(number: int, _frame: object) -> None:
        stop.append(number)
        signal.alarm(_GRACE_S)  # This ends a node that is still waiting for a hung GPU.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, ask_to_stop)
    tune_process()
    status = _USER_MISTAKE
    try:
        status = _run(name, stop)
    except ImportError as error:
        print(
            f"{sys.executable} can't import {error.name or first_line(error)}; create the virtual "
            "environment and build again, as docs/vehicle.md says.",
            file=sys.stderr,
        )
    except SceneError as error:
        print(sentence(error), file=sys.stderr)
    except TimeoutError as error:
        print(error, file=sys.stderr)
        status = _FAULT
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # A hung inference or an engine build must not hold up the exit.


def _run(name: str, stop: list[int]) -> int:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(importlib.import_module(f"scene_categorizer.ros.{name}"), _CLASSES[name])
    try:
        # rclpy's own handler would end the context before the last, stale state is sent.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SceneError(f"ROS can't start ({first_line(error)}); check the arguments.") from error
    node = node_class()
    logging.getLogger("scene_categorizer").addHandler(_ToRos(node))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        if node.parameters.values.autostart:
            for transition in (node.trigger_configure, node.trigger_activate):
                transition()
                if node.failure:
                    return _USER_MISTAKE if node.mistaken else _FAULT
        while not stop:
            executor.spin_once()  # The nodes' timers end each wait within half a second.
    finally:
        node.halt()
        node.destroy_node()
        rclpy.shutdown()
    return 0


class _ToRos(logging.Handler):
    def __init__(self, node: Any) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())
