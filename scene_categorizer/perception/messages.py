"""The camera, GPS and speed messages that the nodes and `replay` take, and their conversion.

A message may come from rclpy, from rosbags or from protobuf. All three give fields as attributes,
so no message package is imported here.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from scene_categorizer.base.types import Fix
from scene_categorizer.perception.frame import Frame

DEAD_RECKONED = math.inf
"""The accuracy of a position that no satellite confirms, which makes it count as a lost fix."""
UNKNOWN_STATUS_NOTE = "The receiver leaves its status unknown (-2); plausible positions are used."
UNSTAMPED_NOTE = "Pictures have no stamp, so their time of arrival is used; fix the driver."
_STATUS_UNKNOWN, _STATUS_NO_FIX = -2, -1
_SOURCE_GPS, _SOURCES_INERTIAL = 1, 32 | 64
"""The bits of a GPSStatus's `position_source` for satellites, and for gyros and accelerometers."""
_UBLOX_DEAD_RECKONING, _UBLOX_FIXES = 1, (2, 3, 4)
"""u-blox's fix types. The last three are 2D, 3D, and satellites combined with dead reckoning."""
_SIGMAS_IN_95_PERCENT = 2.45
"""The radius that holds 95% of a two-dimensional normal distribution, in standard deviations."""


def plausible_fix(latitude: float, longitude: float, accuracy: float | None = None) -> Fix | None:
    """None for NaN, for impossible degrees, and for the (0, 0) of an unfilled message."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return Fix(latitude, longitude, accuracy)
    return None


def _raw_image(message: Any) -> Frame:
    """Foxglove's has no flag for the byte order, as it is always little-endian."""
    return Frame(
        memoryview(message.data),
        message.encoding.strip(),
        message.width,
        message.height,
        message.step,
        bool(getattr(message, "is_bigendian", False)),
    )


def _compressed_image(message: Any) -> Frame:
    return Frame(memoryview(message.data), message.format, compressed=True)


def _ffmpeg_packet(message: Any) -> Frame:
    return Frame(memoryview(message.data), message.encoding, compressed=True)


def _accuracy(message: Any) -> float | None:
    """A covariance that is absent, zero or not a number means that the accuracy is not known."""
    covariance: Any = getattr(message, "position_covariance", ())
    if len(covariance) != 9 or not message.position_covariance_type:
        return None
    variance = (float(covariance[0]) + float(covariance[4])) / 2
    return math.sqrt(variance) if 0 < variance < math.inf else None


def _location_fix(message: Any) -> Fix | None:
    return plausible_fix(message.latitude, message.longitude, _accuracy(message))


def _nav_sat_fix(message: Any) -> Fix | None:
    return None if message.status.status == _STATUS_NO_FIX else _location_fix(message)


def _gps_fix(message: Any) -> Fix | None:
    sources = message.status.position_source
    if sources & _SOURCES_INERTIAL and not sources & _SOURCE_GPS:
        return plausible_fix(message.latitude, message.longitude, DEAD_RECKONED)
    fix = _nav_sat_fix(message)
    if fix and fix.accuracy is None and 0 < message.err_horz < math.inf:
        return fix._replace(accuracy=message.err_horz / _SIGMAS_IN_95_PERCENT)
    return fix


def _gps_fix_speed(message: Any) -> float:
    return float(message.speed) if _gps_fix(message) else math.nan


def _ublox_fix(message: Any, fix_type: int, fix_ok: bool) -> Fix | None:
    """Degrees come in units of 1e-7, and the accuracy in millimetres."""
    position = message.lat / 1e7, message.lon / 1e7
    if fix_type == _UBLOX_DEAD_RECKONING:
        return plausible_fix(*position, DEAD_RECKONED)
    if fix_type in _UBLOX_FIXES and fix_ok:
        return plausible_fix(*position, _field(message, "h_acc", "hAcc") / 1e3 or None)
    return None


def _nav_pvt(message: Any) -> Fix | None:
    """The lowest bit of `flags` says that the fix is within the receiver's limits."""
    return _ublox_fix(message, _field(message, "fix_type", "fixType"), bool(message.flags & 1))


def _ubx_nav_pvt(message: Any) -> Fix | None:
    return _ublox_fix(message, message.gps_fix.fix_type, message.gnss_fix_ok)


def _ublox_speed(message: Any) -> float:
    return float(_field(message, "g_speed", "gSpeed")) / 1e3 if to_fix(message) else math.nan


def _twist_speed(message: Any) -> float:
    while hasattr(message, "twist"):
        message = message.twist
    return math.hypot(message.linear.x, message.linear.y)


def _reported_speed(message: Any) -> float:
    return math.hypot(message.longitudinal_velocity, message.lateral_velocity)


def _field(message: Any, name: str, other_name: str) -> Any:
    """A field that ROS 1 or protobuf knows by another name."""
    return getattr(message, name if hasattr(message, name) else other_name)


class Conversions(NamedTuple):
    """What one type of message can give."""

    frame: Callable[[Any], Frame] | None = None
    fix: Callable[[Any], Fix | None] | None = None
    speed: Callable[[Any], float] | None = None


MESSAGE_TYPES = {
    # A node assumes the first type of each kind until it sees a publisher, so every ROS has those.
    "sensor_msgs/msg/Image": Conversions(frame=_raw_image),
    "sensor_msgs/msg/CompressedImage": Conversions(frame=_compressed_image),
    "sensor_msgs/msg/NavSatFix": Conversions(fix=_nav_sat_fix),
    "nav_msgs/msg/Odometry": Conversions(speed=_twist_speed),
    "geometry_msgs/msg/TwistStamped": Conversions(speed=_twist_speed),
    "geometry_msgs/msg/TwistWithCovarianceStamped": Conversions(speed=_twist_speed),
    "geometry_msgs/msg/Twist": Conversions(speed=_twist_speed),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": Conversions(frame=_ffmpeg_packet),
    "foxglove_msgs/msg/RawImage": Conversions(frame=_raw_image),
    "foxglove_msgs/msg/CompressedImage": Conversions(frame=_compressed_image),
    "foxglove_msgs/msg/CompressedVideo": Conversions(frame=_compressed_image),
    "foxglove_msgs/msg/LocationFix": Conversions(fix=_location_fix),
    "gps_msgs/msg/GPSFix": Conversions(fix=_gps_fix, speed=_gps_fix_speed),
    "ublox_msgs/msg/NavPVT": Conversions(fix=_nav_pvt, speed=_ublox_speed),
    "ublox_ubx_msgs/msg/UBXNavPVT": Conversions(fix=_ubx_nav_pvt, speed=_ublox_speed),
    "autoware_vehicle_msgs/msg/VelocityReport": Conversions(speed=_reported_speed),
    "autoware_auto_vehicle_msgs/msg/VelocityReport": Conversions(speed=_reported_speed),
}
IMAGE_TYPES = tuple(name for name, gives in MESSAGE_TYPES.items() if gives.frame)
FIX_TYPES = tuple(name for name, gives in MESSAGE_TYPES.items() if gives.fix)
SPEED_TYPES = tuple(name for name, gives in MESSAGE_TYPES.items() if gives.speed)


def ros2_name(name: str) -> str:
    """The name that ROS 2 has for one of Foxglove's protobuf schemas or for a ROS 1 type."""
    return name.replace("foxglove.", "foxglove_msgs/msg/").replace("gps_common/", "gps_msgs/")


def image_types(topic: str) -> list[str]:
    """`IMAGE_TYPES`, led by the standard type that the topic's name suggests."""
    likely = IMAGE_TYPES[topic.endswith("/compressed")]
    return sorted(IMAGE_TYPES, key=lambda name: name != likely)


def _conversions(message: Any) -> Conversions:
    kind = type(message)
    if hasattr(kind, "__msgtype__"):  # From rosbags.
        name = kind.__msgtype__
    elif hasattr(kind, "DESCRIPTOR"):  # From protobuf.
        name = kind.DESCRIPTOR.full_name
    else:
        name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
    return MESSAGE_TYPES[ros2_name(name)]


def to_frame(message: Any) -> Frame:
    """Any of `IMAGE_TYPES` as a frame that shares its buffer."""
    convert = _conversions(message).frame
    assert convert
    return convert(message)


def to_fix(message: Any) -> Fix | None:
    """The position in any of `FIX_TYPES`, or None if the receiver has none."""
    convert = _conversions(message).fix
    assert convert
    return convert(message)


def to_speed(message: Any) -> float:
    """The speed over ground in any of `SPEED_TYPES`, or NaN if the sender does not know it."""
    convert = _conversions(message).speed
    assert convert
    return convert(message)


def stamp_of(message: Any) -> float:
    """The header's stamp or Foxglove's `timestamp` in seconds, or 0 if there is neither."""
    if hasattr(message, "header"):
        stamp = message.header.stamp
    elif hasattr(message, "timestamp"):
        stamp = message.timestamp
    else:
        return 0.0
    return float(_field(stamp, "sec", "seconds") + _field(stamp, "nanosec", "nanos") * 1e-9)


def has_unknown_status(message: Any) -> bool:
    """Whether a receiver's driver has left the status at its default."""
    return hasattr(message, "status") and bool(message.status.status == _STATUS_UNKNOWN)
