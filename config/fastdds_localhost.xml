<?xml version="1.0" encoding="UTF-8"?>
<!-- For ROS_LOCALHOST_ONLY=1, where ROS adds its own loopback transport. The UDP transport in
     fastdds.xml would open the nodes to the network again. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>pictures</transport_id><type>SHM</type><segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_pictures" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>pictures</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
