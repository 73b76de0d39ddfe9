<?xml version="1.0"?>
<!-- A new client often misses the one reply to its greeting, and would then wait up to 3 s for the next announcement. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="ur5e_ik" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>300000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
