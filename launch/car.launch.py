"""One categorizer node for each camera, and the fusion node."""

import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

PROFILE = Path(__file__).parents[1] / "config" / "fastdds.xml"
ARGUMENTS = {
    "image_topic": ("/camera/image_raw", "Image or CompressedImage; several, comma-separated"),
    "gps_topic": ("/gps/fix", "NavSatFix"),
    "speed_topic": ("", "Odometry or a twist message"),
    "params_file": ("", "A parameter file; arguments given here override it"),
    "model": ("", "An ONNX model file in place of the shipped one"),
    "backend": ("auto", "auto, tensorrt or onnxruntime"),
    "namespace": ("", "The namespace of the nodes and of their scene/ topics"),
    "use_sim_time": ("false", "Follow /clock"),
}


def transport_environment(environment):
    """The profile for large pictures, unless it would undo the user's own set-up."""
    own = (
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "FASTDDS_DEFAULT_PROFILES_FILE",
        "FASTDDS_BUILTIN_TRANSPORTS",
    )
    if any(map(environment.get, own)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    if environment.get("ROS_LOCALHOST_ONLY") == "1":
        return {own[0]: str(PROFILE.with_name("fastdds_localhost.xml"))}
    return {own[0]: str(PROFILE)}


def nodes(context):
    """Runs before the defaults are declared, so only what the user gave overrides params_file."""
    given = {name: LaunchConfiguration(name, default="").perform(context) for name in ARGUMENTS}
    for name in ("params_file", "model"):
        given[name] = given[name] and os.path.abspath(os.path.expanduser(given[name]))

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
        "fusion_node", "fusion_node", gps_topic=given["gps_topic"], speed_topic=given["speed_topic"]
    )
    return [*cameras, fusion]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([OpaqueFunction(function=nodes), *declared])
