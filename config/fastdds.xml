<?xml version="1.0"?>
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="ur5e_ik" is_default_profile="true">
    <rtps>
      <!-- Listen by UDP only. A shared-memory port can stay deaf for good after its process was suspended,
           and opening one can hold up the sender for a third of a second. -->
      <defaultUnicastLocatorList>
        <locator><udpv4><address>0.0.0.0</address></udpv4></locator>
      </defaultUnicastLocatorList>
      <builtin>
        <discovery_config>
          <!-- A new client often misses the one reply to its greeting, and would wait 3 s for an announcement. -->
          <leaseAnnouncement><sec>0</sec><nanosec>300000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
