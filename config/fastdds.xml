<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is far smaller than one raw picture, so best-effort
     frames are lost. Give this file to the camera driver too, as docs/vehicle.md says. The segment
     holds two 1080p rgb8 pictures, and three segments fit into a container's 64 MB of /dev/shm. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>pictures</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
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
