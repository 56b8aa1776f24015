"""Publishes `speed_limit` in metres a second, from the category and the weather."""

import rclpy
from rclpy.node import Node
from std_msgs.msg import Float32

from scene_categorizer.msg import Condition, Scene

CAUTIOUS = 5.0
LIMITS = {
    Scene.CATEGORY_CAR_PARK: 3.0,
    Scene.CATEGORY_URBAN: 10.0,
    Scene.CATEGORY_SUBURBAN: 12.0,
    Scene.CATEGORY_TUNNEL: 20.0,
    Scene.CATEGORY_RURAL: 22.0,
    Scene.CATEGORY_MOTORWAY: 30.0,
}
FACTORS = {Condition.WEATHER_CLEAR: 1.0, Condition.WEATHER_RAIN: 0.8}
OTHER_WEATHER = 0.5


class SpeedLimit(Node):
    def __init__(self):
        super().__init__("speed_limit")
        self.limits = self.create_publisher(Float32, "speed_limit", 1)
        self.create_subscription(Scene, "scene/state", self.on_scene, 10)
        # A fusion node that was killed can't say so, so a second of silence counts as not valid.
        self.watchdog = self.create_timer(1.0, lambda: self.on_scene(Scene()))

    def on_scene(self, scene):
        self.watchdog.reset()
        limit = CAUTIOUS
        if scene.valid:
            weather = {each.name: each.value for each in scene.conditions}.get(Condition.WEATHER)
            limit = LIMITS.get(scene.category, CAUTIOUS) * FACTORS.get(weather, OTHER_WEATHER)
        self.limits.publish(Float32(data=limit))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(SpeedLimit())
