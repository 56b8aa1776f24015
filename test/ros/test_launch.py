"""`launch` has no wheel, so these check what our files ask of it, through a stand-in."""

import runpy
import sys
from types import SimpleNamespace

import pytest

from support.needs import ROOT

PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


@pytest.fixture
def launch(monkeypatch):
    def configuration(name, default=None):
        return SimpleNamespace(perform=lambda context: context.get(name, default))

    api = SimpleNamespace(
        LaunchDescription=lambda entities: SimpleNamespace(entities=entities),
        DeclareLaunchArgument=lambda name, default_value=None, **_: (
            lambda context: context.setdefault(name, default_value) and None
        ),
        OpaqueFunction=lambda function: function,
        LaunchConfiguration=configuration,
        ParameterValue=lambda value, value_type: value_type(value),
        Node=SimpleNamespace,
        EmitEvent=SimpleNamespace,
        ShutdownProcess=SimpleNamespace,
        matches_action=lambda action: lambda other: other is action,
        ExecuteProcess=SimpleNamespace,
    )
    for module in (
        "launch",
        "launch.actions",
        "launch.events",
        "launch.events.process",
        "launch.substitutions",
        "launch_ros.actions",
        "launch_ros.parameter_descriptions",
    ):
        monkeypatch.setitem(sys.modules, module, api)
    for name in (*PROFILES, "ROS_LOCALHOST_ONLY"):
        monkeypatch.delenv(name, raising=False)

    def run(name, **given):
        description = runpy.run_path(str(ROOT / "launch" / name))["generate_launch_description"]()
        return [action for entity in description.entities for action in entity(given) or ()]

    return run


def test_defaults_do_not_override_the_parameter_file(launch):
    nodes = launch("car.launch.py", params_file="/p.yaml")
    assert [(node.executable, node.respawn) for node in nodes] == [
        ("categorizer_node", True),
        ("fusion_node", True),
    ]
    assert [node.parameters for node in nodes] == [
        [{"params_file": "/p.yaml", "use_sim_time": False}]
    ] * 2


def test_each_camera_gets_its_own_node_and_debug_picture(launch):
    front, rear, _ = launch(
        "car.launch.py", image_topic="/front, /rear/compressed", namespace="car"
    )
    assert (front.parameters[0]["image_topic"], rear.parameters[0]["image_topic"]) == (
        "/front",
        "/rear/compressed",
    )
    assert (rear.name, rear.namespace, rear.remappings[0][1]) == (
        "categorizer_node_2",
        "car",
        "scene/debug_image_2",
    )


@pytest.mark.parametrize("own", PROFILES)
def test_the_profile_respects_the_users_own_network_settings(launch, monkeypatch, own):
    def environment():
        return launch("car.launch.py")[0].additional_env

    assert environment() == dict.fromkeys(PROFILES, str(ROOT / "config/fastdds.xml"))
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    assert environment() == dict.fromkeys(PROFILES, str(ROOT / "config/fastdds_localhost.xml"))
    monkeypatch.setenv(own, "mine.xml")
    assert environment() == {}


def test_only_a_node_that_ended_over_a_mistake_is_shut_down_for_good(launch):
    node, other = launch("car.launch.py")

    def after(status):
        return node.on_exit(SimpleNamespace(returncode=status, action=node), None)

    assert after(1) == after(-9) == []
    (emitted,) = after(2)
    assert [emitted.event.process_matcher(each) for each in (node, other)] == [True, False]


def test_replay_plays_the_bag_through_the_same_nodes(launch, tmp_path):
    player, *nodes = launch("replay.launch.py", bag=str(tmp_path))
    assert (player.cmd[:4], len(nodes)) == (["ros2", "bag", "play", str(tmp_path)], 2)
    with pytest.raises(FileNotFoundError, match="no bag at"):
        launch("replay.launch.py", bag=str(tmp_path / "absent"))


@pytest.mark.parametrize(("given", "passed"), [("accurate", "accurate"), ("/a/../fast", "/fast")])
def test_a_model_is_a_shipped_name_or_a_path(launch, given, passed):
    assert launch("car.launch.py", model=given)[0].parameters[0]["model"] == passed


def test_the_map_reaches_the_fusion_node(launch):
    assert (
        launch("car.launch.py", map_file="/a/../m.json")[1].parameters[0]["map_file"] == "/m.json"
    )
