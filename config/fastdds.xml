<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is far smaller than one raw picture, so best-effort
     frames are lost. Set FASTRTPS_DEFAULT_PROFILES_FILE to this file for the camera driver too. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>pictures</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_pictures" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>pictures</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
