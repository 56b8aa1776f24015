"""ROS messages as frames, fixes and speeds. rclpy's and rosbags' classes look alike here."""

import math
from typing import Any

from scene_categorizer.base.types import Fix
from scene_categorizer.perception.frame import Frame

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
FIX_TYPE = "sensor_msgs/msg/NavSatFix"
SPEED_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/TwistStamped",
    "geometry_msgs/msg/TwistWithCovarianceStamped",
    "geometry_msgs/msg/Twist",
)
STATUS_UNKNOWN = -2
UNKNOWN_STATUS_NOTE = "The receiver leaves its status unknown (-2); plausible positions are used."
UNSTAMPED_NOTE = "Pictures have no stamp, so their time of arrival is used; fix the driver."
_STATUS_NO_FIX = -1


def stamp_of(message: Any) -> float:
    """The header's stamp in seconds, or 0."""
    if not hasattr(message, "header"):
        return 0.0
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def to_frame(message: Any) -> Frame:
    """An Image or CompressedImage, sharing its buffer."""
    data = memoryview(message.data)
    if hasattr(message, "format"):
        return Frame(data, message.format, compressed=True)
    return Frame(
        data,
        message.encoding.strip(),
        message.width,
        message.height,
        message.step,
        bool(message.is_bigendian),
    )


def plausible_fix(latitude: float, longitude: float, accuracy: float | None = None) -> Fix | None:
    """None for NaN, for impossible degrees, and for the (0, 0) of an unfilled message."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return Fix(latitude, longitude, accuracy)
    return None


def to_fix(message: Any) -> Fix | None:
    """A NavSatFix. A covariance that is zero or not a number means that it is not known."""
    if message.status.status == _STATUS_NO_FIX:
        return None
    variance = (float(message.position_covariance[0]) + float(message.position_covariance[4])) / 2
    known = message.position_covariance_type != 0 and 0 < variance < math.inf
    return plausible_fix(
        message.latitude, message.longitude, math.sqrt(variance) if known else None
    )


def to_speed(message: Any) -> float:
    """The speed over ground in any of `SPEED_TYPES`."""
    while hasattr(message, "twist"):
        message = message.twist
    return math.hypot(message.linear.x, message.linear.y)
