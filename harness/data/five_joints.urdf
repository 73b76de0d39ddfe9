<?xml version="1.0"?>
<!-- A desktop arm that cannot turn its tool sideways, for tests and benchmarks. The tool is off the last axis. -->
<robot name="five_joints">
  <link name="base_link"/>
  <link name="link1"/>
  <joint name="pan" type="revolute">
    <parent link="base_link"/><child link="link1"/>
    <origin xyz="0 0 0.06"/><axis xyz="0 0 1"/><limit lower="-2.0" upper="2.0" velocity="4" effort="5"/>
  </joint>
  <link name="link2"/>
  <joint name="shoulder" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0.03 0 0.07"/><axis xyz="0 1 0"/><limit lower="-1.6" upper="1.6" velocity="4" effort="5"/>
  </joint>
  <link name="link3"/>
  <joint name="elbow" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0 0 0.16"/><axis xyz="0 1 0"/><limit lower="-1.9" upper="1.2" velocity="4" effort="5"/>
  </joint>
  <link name="link4"/>
  <joint name="pitch" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="0.15 0 0"/><axis xyz="0 1 0"/><limit lower="-1.7" upper="1.7" velocity="4" effort="5"/>
  </joint>
  <link name="link5"/>
  <joint name="roll" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0.05 0 0"/><axis xyz="1 0 0"/><limit lower="-2.7" upper="2.7" velocity="4" effort="5"/>
  </joint>
  <link name="tool0"/>
  <joint name="tool" type="fixed">
    <parent link="link5"/><child link="tool0"/><origin xyz="0.08 0 -0.01" rpy="0 1.5707963267948966 0"/>
  </joint>
</robot>
