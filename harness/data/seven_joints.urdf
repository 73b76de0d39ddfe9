<?xml version="1.0"?>
<!-- A redundant arm with tight, lopsided limits, for tests and benchmarks. -->
<robot name="seven_joints">
  <link name="base_link"/>
  <link name="link1"/>
  <joint name="joint1" type="revolute">
    <parent link="base_link"/><child link="link1"/>
    <origin xyz="0 0 0.33"/><axis xyz="0 0 1"/><limit lower="-2.8" upper="2.8" velocity="2.2" effort="50"/>
  </joint>
  <link name="link2"/>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0"/><axis xyz="0 1 0"/><limit lower="-1.7" upper="1.7" velocity="2.2" effort="50"/>
  </joint>
  <link name="link3"/>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0 0 0.32"/><axis xyz="0 0 1"/><limit lower="-2.8" upper="2.8" velocity="2.2" effort="50"/>
  </joint>
  <link name="link4"/>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="0.08 0 0"/><axis xyz="0 -1 0"/><limit lower="-3.0" upper="-0.1" velocity="2.2" effort="50"/>
  </joint>
  <link name="link5"/>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="-0.08 0 0.38"/><axis xyz="0 0 1"/><limit lower="-2.8" upper="2.8" velocity="2.2" effort="50"/>
  </joint>
  <link name="link6"/>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0 0 0"/><axis xyz="0 -1 0"/><limit lower="0.0" upper="3.7" velocity="2.2" effort="50"/>
  </joint>
  <link name="link7"/>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/>
    <origin xyz="0.09 0 0"/><axis xyz="0 0 -1"/><limit lower="-2.8" upper="2.8" velocity="2.2" effort="50"/>
  </joint>
  <link name="tool0"/>
  <joint name="tool" type="fixed">
    <parent link="link7"/><child link="tool0"/><origin xyz="0 0 -0.11" rpy="3.141592653589793 0 0"/>
  </joint>
</robot>
