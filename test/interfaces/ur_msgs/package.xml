<?xml version="1.0"?>
<package format="3">
  <name>ur_msgs</name>
  <version>0.0.0</version>
  <description>Not the real package: only its types that the tests of ur5e_ik need</description>
  <maintainer email="maintainers@ur5e-ik.invalid">The ur5e_ik maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
