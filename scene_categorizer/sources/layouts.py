"""Where the fields that we read lie in messages that rosbags does not know.

Humble's sqlite3 bags hold no message definitions, so these stand in. Fields that we do not read
appear only as runs of the right type and length.
"""

_HEADER = "std_msgs/Header header"
_FOXGLOVE = "builtin_interfaces/Time timestamp, string frame_id"
_COVARIANCE = "float64[9] position_covariance, uint8 position_covariance_type"
_FOXGLOVE_COMPRESSED = f"{_FOXGLOVE}, uint8[] data, string format"
_VELOCITY = f"{_HEADER}, float32 longitudinal_velocity, float32 lateral_velocity, float32 yaw_rate"
_UBLOX_CLOCK = "uint32 time_of_week, uint16 year, uint8[5] date"
_UBLOX_SOLUTION = (
    "int32 lon, int32 lat, int32[2] heights, uint32 h_acc, int32[4] before_speed, int32 g_speed, "
    "int32[3] after_speed, uint16 dilution"
)

LAYOUTS = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        f"{_HEADER}, int32[2] size, string encoding, uint64 pts, uint8[2] flags, uint8[] data"
    ),
    "foxglove_msgs/msg/RawImage": (
        f"{_FOXGLOVE}, uint32 width, uint32 height, string encoding, uint32 step, uint8[] data"
    ),
    "foxglove_msgs/msg/CompressedImage": _FOXGLOVE_COMPRESSED,
    "foxglove_msgs/msg/CompressedVideo": _FOXGLOVE_COMPRESSED,
    "foxglove_msgs/msg/LocationFix": (
        f"{_FOXGLOVE}, float64 latitude, float64 longitude, float64 altitude, {_COVARIANCE}"
    ),
    "gps_msgs/msg/GPSStatus": (
        f"{_HEADER}, uint16 used, int32[] used_ids, uint16 visible, int32[] visible_ids, "
        "int32[] elevations, int32[] azimuths, int32[] strengths, int16 status, "
        "uint16[2] other_sources, uint16 position_source"
    ),
    "gps_msgs/msg/GPSFix": (
        f"{_HEADER}, gps_msgs/GPSStatus status, float64 latitude, float64 longitude, "
        "float64[2] before_speed, float64 speed, float64[11] after_speed, float64 err_horz, "
        f"float64[8] other_errors, {_COVARIANCE}"
    ),
    "ublox_msgs/msg/NavPVT": (
        f"{_UBLOX_CLOCK}, uint8 validity, int32[2] fine_time, uint8 fix_type, uint8 flags, "
        f"uint8[2] after_flags, {_UBLOX_SOLUTION}, uint8[6] reserved, int32[2] headings"
    ),
    "ublox_ubx_msgs/msg/GpsFix": "uint8 fix_type",
    "ublox_ubx_msgs/msg/UBXNavPVT": (
        f"{_HEADER}, {_UBLOX_CLOCK}, uint8[4] validity, int32[2] fine_time, "
        "ublox_ubx_msgs/GpsFix gps_fix, bool gnss_fix_ok, uint8[8] after_flags, "
        f"{_UBLOX_SOLUTION}, bool invalid_llh, int32[2] headings"
    ),
    "autoware_vehicle_msgs/msg/VelocityReport": _VELOCITY,
    "autoware_auto_vehicle_msgs/msg/VelocityReport": _VELOCITY,
}
"""Each type's fields in order, with commas between them."""
