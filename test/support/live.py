"""The built nodes as child processes, and a node of our own that talks to them over real DDS."""

import array
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, NavSatFix

from scene_categorizer import msg
from scene_categorizer.base.messages import header_fields
from scene_categorizer.ros.base import fill
from support.bags import town
from support.cameras import encode

EXECUTABLES = Path(msg.__file__).parents[4] / "scene_categorizer"
CAMERA = "/camera/image_raw"
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A categorizer node whose engine does what a file tells it to.
FAULTY = """
import pathlib, sys, time
from scene_categorizer.inference.cpu import CpuEngine
from scene_categorizer.ros.main import main
orders, real = pathlib.Path(sys.argv[1]), CpuEngine.run
CpuEngine.run = lambda *arguments: (exec(orders.read_text()), real(*arguments))[1]
main("categorizer_node")
"""


def picture_message(frame, stamp=None):
    if frame.compressed:
        message = CompressedImage(format=frame.encoding)
    else:
        message = Image(
            width=frame.width, height=frame.height, step=frame.step, encoding=frame.encoding
        )
    message.data = array.array("B", bytes(frame.data))
    return fill(message, {"header": header_fields(time.time() if stamp is None else stamp, "lens")})


def fix_message(fix, stamp):
    message = NavSatFix(latitude=fix.latitude, longitude=fix.longitude)
    return fill(message, {"header": header_fields(stamp), "status": {"status": 0}})


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


class Rig:
    def __init__(self, folder):
        self.folder, self.processes, self.count = folder, [], 0
        self.states, self.observations, self.health = [], [], defaultdict(list)
        rclpy.init()
        self.node, self.executor = rclpy.create_node("rig"), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.node.create_subscription(msg.Scene, "/scene/state", self.states.append, LATCHED)
        self.node.create_subscription(msg.Observation, "/scene/observation", self.observed, 1000)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._diagnosed, 100)

    def observed(self, message):
        self.observations.append(message)

    def _diagnosed(self, report):
        for status in report.status:
            self.health[status.name.rpartition(" ")[2]].append(status)

    def spawn(self, command, **options):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                command, stdout=stream, stderr=stream, cwd=self.folder, **options
            )
        process.said = log.read_text
        self.processes.append(process)
        return process

    def start(self, name, *arguments, orders=None, **parameters):
        program = [sys.executable, "-c", FAULTY, orders] if orders else [EXECUTABLES / name]
        settings = [part for key, value in parameters.items() for part in ("-p", f"{key}:={value}")]
        return self.spawn([*program, "--ros-args", *arguments, *settings])

    def start_both(self, **parameters):
        both = self.start("categorizer_node", **parameters), self.start("fusion_node")
        self.until(lambda: self.states and self.health["categorizer_node"])
        return both

    def publisher(self, kind=Image, topic=CAMERA, reliable=True):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        publisher = self.node.create_publisher(
            kind, topic, QoSProfile(depth=10, reliability=policy)
        )
        self.until(publisher.get_subscription_count)
        return publisher

    def spin(self, duration):
        end = time.monotonic() + duration
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def until(self, condition, each=None, timeout=40):
        """Spin until it holds, calling `each` ten times a second."""
        end = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < end, "\n".join(process.said() for process in self.processes)
            if each:
                each()
            self.spin(0.1 if each else 0.005)

    def camera(self, publisher, scene=town, encoding="rgb8", size=slice(None)):
        """A function that sends the next frame."""

        def send():
            self.count += 1
            publisher.publish(picture_message(encode(scene(self.count % 5)[size], encoding)))

        return send

    def shows(self, category, each=None):
        """Wait for a new state with this category; an empty one is stale."""
        seen = len(self.states)
        self.until(lambda: len(self.states) > seen and self.states[-1].category == category, each)
        return self.states[-1]

    def reports(self, node, words, each=None):
        seen = len(self.health[node])
        self.until(
            lambda: any(words in status.message for status in self.health[node][seen:]), each
        )
        return {pair.key: pair.value for pair in self.health[node][-1].values}

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.spin(0.2)  # The reply's way back is discovered separately.
        future = client.call_async(fill(kind.Request(), fields))
        self.until(future.done)
        return future.result()

    def transition(self, node, label):
        return self.call(ChangeState, f"/{node}/change_state", transition={"label": label}).success

    def set(self, node, **values):
        listed = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(
            SetParametersAtomically, f"/{node}/set_parameters_atomically", parameters=listed
        ).result

    def get(self, node, name):
        return parameter_value_to_python(
            self.call(GetParameters, f"/{node}/get_parameters", names=[name]).values[0]
        )

    def interrupt(self, process):
        os.kill(process.pid, signal.SIGINT)
        self.until(lambda: process.poll() is not None)
        assert process.returncode == 0, process.said()
        assert "Traceback" not in process.said()

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown()
