"""Publishes `localisation_mode`, which leaves GNSS shortly before a tunnel.

It needs none of our messages, only the two rules of `localisation_mode.yaml` and a map.
"""

import rclpy
from rclpy.node import Node
from std_msgs.msg import Bool, String

RULES = ("tunnel_ahead", "in_tunnel")
HOLD_S = 3.0
"""The mode stays this long after the last true rule, which bridges the tunnel's mouth."""


class LocalisationMode(Node):
    def __init__(self):
        super().__init__("localisation_mode")
        self.modes = self.create_publisher(String, "localisation_mode", 1)
        self.until = 0.0
        for name in RULES:
            self.create_subscription(Bool, f"scene/rules/{name}", self.on_rule, 10)
        self.create_timer(0.1, self.publish)

    def now(self):
        return self.get_clock().now().nanoseconds * 1e-9

    def on_rule(self, rule):
        if rule.data:
            self.until = self.now() + HOLD_S

    def publish(self):
        self.modes.publish(String(data="odometry" if self.now() < self.until else "gnss"))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(LocalisationMode())
