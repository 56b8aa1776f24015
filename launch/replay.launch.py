"""car.launch.py, with a bag played through it. Takes that file's arguments too."""

import os
import runpy
from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription

CAR = runpy.run_path(str(Path(__file__).with_name("car.launch.py")))


def player(context):
    bag = os.path.expanduser(LaunchConfiguration("bag").perform(context))
    if not os.path.exists(bag):
        raise FileNotFoundError(f"There is no bag at {bag}; check the path.")
    return [
        ExecuteProcess(
            # The delay lets the nodes start and find the player's topics.
            cmd=["ros2", "bag", "play", os.path.abspath(bag), "--delay", "3", "--clock", "40"],
            additional_env=CAR["transport_environment"](os.environ),
            output="screen",
        )
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A rosbag2 folder or file"),
            OpaqueFunction(function=player),
            *CAR["generate_launch_description"]().entities,
        ]
    )
