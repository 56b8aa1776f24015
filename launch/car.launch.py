"""One categorizer node for each camera, and the fusion node."""

import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

PROFILE = Path(__file__).parents[1] / "config" / "fastdds.xml"
# Humble and Jazzy read the first variable, and Kilted the second.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
USER_MISTAKE = 2
SHIPPED_MODELS = ("fast", "accurate")
ARGUMENTS = {
    "image_topic": ("/camera/image_raw", "Raw, compressed or video; several, comma-separated"),
    "gps_topic": ("/gps/fix", "NavSatFix, GPSFix or NavPVT"),
    "speed_topic": ("", "Odometry, a twist message or VelocityReport"),
    "params_file": ("", "A parameter file; arguments given here override it"),
    "model": ("", "fast, accurate or a model file; by default accurate where TensorRT runs"),
    "map_file": ("", "A map from `scene-categorizer map`, or GeoJSON zones"),
    "backend": ("auto", "auto, tensorrt or onnxruntime"),
    "namespace": ("", "The namespace of the nodes and of their scene/ topics"),
    "use_sim_time": ("false", "Follow /clock"),
}


def transport_environment(environment):
    """The profile for large pictures, unless it would undo the user's own set-up."""
    own = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if any(map(environment.get, own)) or any(Path().glob("DEFAULT_FAST*_PROFILES.xml")):
        return {}
    local = environment.get("ROS_LOCALHOST_ONLY") == "1"
    profile = PROFILE.with_name("fastdds_localhost.xml") if local else PROFILE
    return dict.fromkeys(PROFILE_VARIABLES, str(profile))


def stop_respawning_after_a_mistake(event, _context):
    """The node has said what is wrong with its parameters, and would only say it again."""
    if event.returncode != USER_MISTAKE:
        return []
    return [EmitEvent(event=ShutdownProcess(process_matcher=matches_action(event.action)))]


def nodes(context):
    """Runs before the defaults are declared, so only what the user gave overrides params_file."""
    given = {name: LaunchConfiguration(name, default="").perform(context) for name in ARGUMENTS}
    for name in ("params_file", "model", "map_file"):
        if given[name] and not (name == "model" and given[name] in SHIPPED_MODELS):
            given[name] = os.path.abspath(os.path.expanduser(given[name]))

    def node(executable, name, remappings=(), **values):
        values["params_file"] = given["params_file"]
        parameters = {
            key: ParameterValue(text, value_type=str) for key, text in values.items() if text
        }
        parameters["use_sim_time"] = given["use_sim_time"].lower() in ("true", "1")
        return Node(
            package="scene_categorizer",
            executable=executable,
            name=name,
            namespace=given["namespace"] or None,
            parameters=[parameters],
            remappings=list(remappings),
            additional_env=transport_environment(os.environ),
            respawn=True,
            respawn_delay=1.0,
            on_exit=stop_respawning_after_a_mistake,
            output="screen",
        )

    cameras = []
    for number, topic in enumerate(given["image_topic"].strip(", ").split(","), 1):
        suffix = f"_{number}" if number > 1 else ""
        cameras.append(
            node(
                "categorizer_node",
                f"categorizer_node{suffix}",
                [("scene/debug_image", f"scene/debug_image{suffix}")],
                image_topic=topic.strip(),
                model=given["model"],
                backend=given["backend"],
            )
        )
    fusion = node(
        "fusion_node",
        "fusion_node",
        gps_topic=given["gps_topic"],
        speed_topic=given["speed_topic"],
        map_file=given["map_file"],
    )
    return [*cameras, fusion]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([OpaqueFunction(function=nodes), *declared])
