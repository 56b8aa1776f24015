"""Messages of other packages, with every field spelt out, and bags that hold them."""

import dataclasses
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

_HEADER, _TIME = "std_msgs/Header header", "builtin_interfaces/Time timestamp; string frame_id"
_COVARIANCE = "float64[9] position_covariance; uint8 position_covariance_type"
_VELOCITY = f"{_HEADER}; float32 longitudinal_velocity lateral_velocity heading_rate"
FIELDS = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": f"""{_HEADER}; int32 width height;
        string encoding; uint64 pts; uint8 flags; bool is_bigendian; uint8[] data""",
    "foxglove_msgs/msg/CompressedVideo": f"{_TIME}; uint8[] data; string format",
    "foxglove_msgs/msg/CompressedImage": f"{_TIME}; uint8[] data; string format",
    "foxglove_msgs/msg/RawImage": f"""{_TIME}; uint32 width height; string encoding; uint32 step;
        uint8[] data""",
    "foxglove_msgs/msg/LocationFix": f"{_TIME}; float64 latitude longitude altitude; {_COVARIANCE}",
    "gps_msgs/msg/GPSStatus": f"""{_HEADER}; uint16 satellites_used; int32[] satellite_used_prn;
        uint16 satellites_visible; int32[] satellite_visible_prn satellite_visible_z
        satellite_visible_azimuth satellite_visible_snr; int16 status;
        uint16 motion_source orientation_source position_source""",
    "gps_msgs/msg/GPSFix": f"""{_HEADER}; gps_msgs/GPSStatus status; float64 latitude longitude
        altitude track speed climb pitch roll dip time gdop pdop hdop vdop tdop err err_horz
        err_vert err_track err_speed err_climb err_time err_pitch err_roll err_dip;
        {_COVARIANCE}""",
    "ublox_msgs/msg/NavPVT": """uint32 i_tow; uint16 year; uint8 month day hour min sec valid;
        uint32 t_acc; int32 nano; uint8 fix_type flags flags2 num_sv; int32 lon lat height h_msl;
        uint32 h_acc v_acc; int32 vel_n vel_e vel_d g_speed heading; uint32 s_acc head_acc;
        uint16 p_dop; uint8[6] reserved1; int32 head_veh; int16 mag_dec; uint16 mag_acc""",
    "ublox_ubx_msgs/msg/GpsFix": "uint8 fix_type",
    "ublox_ubx_msgs/msg/PSMPVT": "uint8 state",
    "ublox_ubx_msgs/msg/CarrSoln": "uint8 status",
    "ublox_ubx_msgs/msg/UBXNavPVT": f"""{_HEADER}; uint32 itow; uint16 year;
        uint8 month day hour min sec; bool valid_date valid_time fully_resolved valid_mag;
        uint32 t_acc; int32 nano; ublox_ubx_msgs/GpsFix gps_fix; bool gnss_fix_ok diff_soln;
        ublox_ubx_msgs/PSMPVT psm; bool head_veh_valid; ublox_ubx_msgs/CarrSoln carr_soln;
        bool confirmed_avail confirmed_date confirmed_time; uint8 num_sv;
        int32 lon lat height hmsl; uint32 h_acc v_acc; int32 vel_n vel_e vel_d g_speed head_mot;
        uint32 s_acc head_acc; uint16 p_dop; bool invalid_llh; int32 head_veh; int16 mag_dec;
        uint16 mag_acc""",
    "autoware_vehicle_msgs/msg/VelocityReport": _VELOCITY,
    "autoware_auto_vehicle_msgs/msg/VelocityReport": _VELOCITY,
    "novatel_oem7_msgs/msg/BESTPOS": f"{_HEADER}; float64 lat lon",
}
_ROS1_NAMES = {"fix_type": "fixType", "h_acc": "hAcc", "g_speed": "gSpeed"}


def definition(kind, renamed=None):
    """The text of a .msg file."""
    runs = (run.split() for run in FIELDS[kind].split(";"))
    return "".join(f"{of} {(renamed or {}).get(n, n)}\n" for of, *names in runs for n in names)


@cache
def _store(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    for kind in FIELDS:
        store.register(
            get_types_from_msg(
                definition(kind, _ROS1_NAMES if ros1 and kind.endswith("/NavPVT") else {}), kind
            )
        )
    return store


def _build(store, kind, given, time):
    """A message whose stamps are `time`, and whose other fields are zero unless given."""
    if kind == "builtin_interfaces/msg/Time":
        return store.types[kind](*divmod(round(time * 1e6) * 1000, 10**9))
    values = {}
    if "fixType" in dict(store.fielddefs[kind][1]):
        given = {_ROS1_NAMES.get(name, name): value for name, value in given.items()}
    for name, (node, detail) in store.fielddefs[kind][1]:
        if node.name == "NAME":
            values[name] = _build(store, detail, given.get(name, {}), time)
        elif node.name == "BASE":
            values[name] = given.get(name, "" if detail[0] == "string" else 0)
        else:
            (_, (element, _)), length = detail
            values[name] = np.array(list(given.get(name, [0] * length)), element)
    assert set(given) <= {field.name for field in dataclasses.fields(store.types[kind])}
    return store.types[kind](**values)


def write_foreign_bag(path, rows, storage="mcap"):
    """Rows of topic, time, type and fields. `humble` is sqlite3 with no message definitions."""
    ros1 = storage == "ros1"
    store, connections = _store(ros1), {}
    plugin = rosbag2.StoragePlugin["MCAP" if storage == "mcap" else "SQLITE3"]
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    with writer:
        for topic, time, kind, fields in rows:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            message = _build(store, kind, fields, time)
            data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, kind)
            writer.write(connections[topic], round(time * 1e6) * 1000, data)
    if storage == "humble":
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.execute("DROP TABLE message_definitions")
    return path
