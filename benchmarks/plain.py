"""The paper's stack as a plain loop over a bag, or with no argument as a plain rclpy node."""

import sys
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from benchmarks.baselines import paper_stack


def loop(bag):
    from rosbags.highlevel import AnyReader

    judge = paper_stack()
    with AnyReader([Path(bag)]) as reader:
        cameras = [link for link in reader.connections if link.msgtype.endswith("Image")]
        for link, _, data in reader.messages(cameras):
            bgr = cv2.imdecode(reader.deserialize(data, link.msgtype).data, cv2.IMREAD_COLOR)
            judge(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def node():
    import rclpy
    from sensor_msgs.msg import Image

    from scene_categorizer.msg import Observation

    rclpy.init()
    plain, judge = rclpy.create_node("plain"), paper_stack()
    publisher = plain.create_publisher(Observation, "scene/observation", 100)

    def take(picture):
        rgb = np.frombuffer(picture.data, np.uint8).reshape(picture.height, picture.width, 3)
        publisher.publish(Observation(header=picture.header, category=str(judge(rgb))))

    plain.create_subscription(Image, "/camera/image_raw", take, rclpy.qos.qos_profile_sensor_data)
    with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(plain)


if __name__ == "__main__":
    loop(sys.argv[1]) if sys.argv[1:] else node()
