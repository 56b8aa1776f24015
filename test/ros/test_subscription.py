"""Message packages that are no dependency of ours, with stand-ins for them and for the graph."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from scene_categorizer.perception import messages
from support.needs import require_module

pytestmark = pytest.mark.loopback


def test_a_package_is_loaded_for_its_publisher_and_named_while_it_is_missing(monkeypatch):
    subscription = require_module("scene_categorizer.ros.subscription")
    node, speeds = Mock(), []
    node.get_publishers_info_by_topic.return_value = []
    node.get_topic_names_and_types.return_value = []
    monkeypatch.setitem(sys.modules, "autoware_vehicle_msgs.msg", None)
    speed = subscription.AdaptiveSubscription(
        node, "/speed", messages.SPEED_TYPES, lambda m: speeds.append(messages.to_speed(m))
    )
    speed.follow()
    assert speed.problem.startswith("Nobody publishes")

    offer = Mock(topic_type="autoware_vehicle_msgs/msg/VelocityReport")
    node.get_publishers_info_by_topic.return_value = [offer]
    speed.follow()
    speed.follow()
    assert "install the package autoware_vehicle_msgs" in speed.problem
    node.get_logger().warning.assert_called_once_with(speed.problem)

    fields = {"longitudinal_velocity": 3.0, "lateral_velocity": 4.0}
    report = type("VelocityReport", (), fields | {"__module__": "autoware_vehicle_msgs.msg._x"})
    package = SimpleNamespace(VelocityReport=report)
    monkeypatch.setitem(sys.modules, "autoware_vehicle_msgs.msg", package)
    speed.follow()
    kind, _, receive, _ = node.create_subscription.call_args.args
    receive(kind())
    assert (speed.problem, speeds) == ("", [5.0])
