"""The stack's side of the fusion node, fed with made-up observations."""

import subprocess
import sys
import time
from dataclasses import replace

import pytest

from scene_categorizer.base import messages
from scene_categorizer.base.types import Condition
from support.bags import town
from support.needs import ROOT, require_module

pytestmark = pytest.mark.loopback
FUSION = "fusion_node"


@pytest.fixture
def std():
    return require_module("std_msgs.msg")


def camera(rig, live, categorizer):
    """A function that gives a function that sends one sure observation."""
    publisher, usual = (
        rig.node.create_publisher(live.msg.Observation, "/scene/observation", 10),
        categorizer(town()),
    )

    def seeing(category, weather="clear"):
        shares = [float(name == category) for name in usual.class_names]
        told = usual.conditions | {"weather": Condition(weather, 1.0)}
        observation = replace(usual, category=category, probabilities=shares, conditions=told)

        def send():
            origin = {"header": messages.header_fields(time.time(), "lens"), "camera": "/front"}
            fields = messages.observation_fields(observation) | origin
            publisher.publish(live.fill(live.msg.Observation(), fields))

        return send

    return seeing


def listen(rig, kind, topic, qos=100):
    received = []
    rig.node.create_subscription(kind, topic, received.append, qos)
    return received


def becomes(rig, received, value, each=None):
    seen = len(received)
    rig.until(lambda: len(received) > seen and received[-1].data == value, each)


def test_rules_events_the_marker_and_a_deadline(rig, live, std, categorizer):
    node = rig.start(FUSION, "-p", "rules.town:=category=urban", "-p", "quick_classes:=tunel")
    seeing = camera(rig, live, categorizer)
    town_rule, wet = (listen(rig, std.Bool, f"/scene/rules/{name}") for name in ("town", "wet"))
    events = listen(rig, live.msg.SceneEvent, "/scene/events")
    markers = listen(rig, require_module("visualization_msgs.msg").Marker, "/scene/marker")
    second = live.QoSProfile(depth=1, deadline=require_module("rclpy.duration").Duration(seconds=1))
    watched = listen(rig, live.msg.Scene, "/scene/state", second)
    rig.until(lambda: town_rule and markers and watched)
    assert (town_rule[-1].data, markers[-1].text) == (False, "stale")
    becomes(rig, town_rule, True, seeing("urban"))
    rig.reports(FUSION, "quick_classes names 'tunel'", seeing("urban"))
    assert (markers[-1].header.frame_id, markers[-1].text[:10]) == ("lens", "urban 100%")
    assert rig.set(FUSION, stale_after_s=30).successful
    for name, text, words in (
        ("rules.wet", "weather=rian", "did you mean 'rain'"),
        ("rules.wet", "lens=wet", "no field"),
        ("rule.wet", "weather=rain", "no parameter"),
    ):
        assert words in rig.set(FUSION, **{name: text}).reason
    assert rig.set(FUSION, **{"rules.wet": "weather=rain|snow"}).successful
    becomes(rig, wet, True, seeing("rural", "rain"))
    rig.shows("rural", seeing("rural", "rain"))
    assert rig.get(FUSION, "rules.wet") == "weather=rain|snow"
    assert not town_rule[-1].data
    rig.interrupt(node)
    rig.until(lambda: not wet[-1].data and events[-1].current == "")
    changes = [(e.previous, e.current) for e in events if e.field == "category"]
    assert changes == [("", "urban"), ("urban", "rural"), ("rural", "")]
    assert ("weather", "clear", "rain") in [(e.field, e.previous, e.current) for e in events]


def test_a_rule_that_does_not_fit_the_model_ends_the_start_or_stays_false(
    rig, live, std, categorizer
):
    node = rig.start(FUSION, "-p", "rules.a:=category=tunel")
    assert node.wait(40) == 2
    assert "did you mean 'tunnel'" in node.said()
    rig.start(FUSION, "-p", "rules.a:=category!=quarry")
    rule = listen(rig, std.Bool, "/scene/rules/a")
    rig.reports(FUSION, "'quarry', which is no category", camera(rig, live, categorizer)("urban"))
    rig.until(lambda: rule)
    assert not any(message.data for message in rule)


def test_rules_work_on_observations_that_do_not_list_their_values(rig, live, std, categorizer):
    rig.start(FUSION, "-p", "rules.a:=weather!=snow, landmark=none")
    rule = listen(rig, std.Bool, "/scene/rules/a")
    bare = replace(categorizer(town()), condition_values=(), landmark_names=())
    becomes(rig, rule, True, camera(rig, live, lambda _: bare)("urban"))


def test_a_further_camera_says_which_it_is_and_names_its_model(rig):
    rig.start("categorizer_node", "-r", "__node:=categorizer_node_2", model="accurate")
    rig.until(lambda: rig.observations, send := rig.camera(rig.publisher()))
    assert rig.observations[0].camera_number == 2
    assert rig.reports("categorizer_node_2", "OK", send)["model"] == "accurate"


def test_the_examples(rig, live, std, categorizer):
    node = rig.start(FUSION, "--params-file", ROOT / "examples/localisation_mode.yaml")
    for name in ("speed_limit", "localisation_mode"):
        rig.spawn([sys.executable, ROOT / f"examples/{name}.py"])
    limits, modes = (
        listen(rig, std.Float32, "/speed_limit"),
        listen(rig, std.String, "/localisation_mode"),
    )
    seeing = camera(rig, live, categorizer)
    becomes(rig, limits, 24.0, seeing("motorway", "rain"))
    becomes(rig, modes, "gnss", seeing("motorway", "rain"))
    becomes(rig, modes, "odometry", seeing("tunnel"))
    becomes(rig, limits, 16.0, seeing("tunnel"))
    node.kill()
    becomes(rig, limits, 5.0)
    becomes(rig, modes, "gnss")
    ahead = rig.publisher(std.Bool, "/scene/rules/tunnel_ahead")
    becomes(rig, modes, "odometry", lambda: ahead.publish(std.Bool(data=True)))


@pytest.mark.parametrize("model", ["fast", "accurate"])
def test_the_messages_have_a_constant_for_each_shipped_name(live, model):
    for head in require_module("scene_categorizer").Categorizer(model).metadata.heads:
        message = live.msg.Condition if head.smoothing == "average" else live.msg.Scene
        named = [getattr(message, f"{head.name}_{name}".upper()) for name in head.classes]
        assert named == head.classes


def test_the_messages_can_be_built_alone(live, tmp_path):
    option = "--cmake-args", "-DMESSAGES_ONLY=ON"
    subprocess.run(["colcon", "build", "--paths", ROOT, *option], cwd=tmp_path, check=True)
    installed = tmp_path / "install/scene_categorizer"
    (package,) = installed.glob("lib/python*/*-packages/scene_categorizer")
    assert {path.name for path in package.iterdir() if path.is_dir()} <= {"msg", "__pycache__"}
    assert not [*installed.rglob("*.onnx"), *installed.rglob("*_node")]
    program = f"import sys; sys.path.insert(0, {str(package.parent)!r}); "
    program += "from scene_categorizer import msg; print(msg.__file__, msg.Scene.CATEGORY_TUNNEL)"
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert said.split() == [str(package / "msg/__init__.py"), "tunnel"]
