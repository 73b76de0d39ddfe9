<?xml version="1.0"?>
<!-- A KUKA LBR iiwa 14 R820, for tests and benchmarks: its published lengths, ranges and speeds.
     The shapes and the masses are rough. -->
<robot name="iiwa">
  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.07"/><mass value="5"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.075"/><geometry><box size="0.22 0.22 0.15"/></geometry></collision>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="base_link"/><child link="link1"/>
    <origin xyz="0 0 0.1575"/><axis xyz="0 0 1"/><limit lower="-2.9671" upper="2.9671" velocity="1.484" effort="100"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 0.12"/><mass value="5.8"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.11125"/><geometry><cylinder radius="0.07" length="0.1825"/></geometry></collision>
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.07"/></geometry></collision>
    <collision><origin xyz="0 0 0.2025"/><geometry><sphere radius="0.07"/></geometry></collision>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin xyz="0 0 0.2025"/><axis xyz="0 1 0"/><limit lower="-2.0944" upper="2.0944" velocity="1.484" effort="100"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 0 0.06"/><mass value="6.3"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.09"/><geometry><cylinder radius="0.068" length="0.18"/></geometry></collision>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.068"/></geometry></collision>
    <collision><origin xyz="0 0 0.18"/><geometry><sphere radius="0.068"/></geometry></collision>
  </link>
  <joint name="joint3" type="revolute">
    <parent link="link2"/><child link="link3"/>
    <origin xyz="0 0 0.2045"/><axis xyz="0 0 1"/><limit lower="-2.9671" upper="2.9671" velocity="1.745" effort="100"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0 0.13"/><mass value="3.5"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.11775"/><geometry><cylinder radius="0.064" length="0.1955"/></geometry></collision>
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.064"/></geometry></collision>
    <collision><origin xyz="0 0 0.2155"/><geometry><sphere radius="0.064"/></geometry></collision>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link3"/><child link="link4"/>
    <origin xyz="0 0 0.2155"/><axis xyz="0 -1 0"/><limit lower="-2.0944" upper="2.0944" velocity="1.309" effort="100"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0 0 0.07"/><mass value="3.5"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.06" length="0.16"/></geometry></collision>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.06"/></geometry></collision>
    <collision><origin xyz="0 0 0.16"/><geometry><sphere radius="0.06"/></geometry></collision>
  </link>
  <joint name="joint5" type="revolute">
    <parent link="link4"/><child link="link5"/>
    <origin xyz="0 0 0.1845"/><axis xyz="0 0 1"/><limit lower="-2.9671" upper="2.9671" velocity="2.269" effort="100"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0 0 0.08"/><mass value="3.5"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.055" length="0.08"/></geometry></collision>
    <collision><origin xyz="0 0 0.02"/><geometry><sphere radius="0.055"/></geometry></collision>
    <collision><origin xyz="0 0 0.1"/><geometry><sphere radius="0.055"/></geometry></collision>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link5"/><child link="link6"/>
    <origin xyz="0 0 0.2155"/><axis xyz="0 1 0"/><limit lower="-2.0944" upper="2.0944" velocity="2.356" effort="100"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0 0 0.0"/><mass value="1.8"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.065"/></geometry></collision>
  </link>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/>
    <origin xyz="0 0 0.081"/><axis xyz="0 0 1"/><limit lower="-3.0543" upper="3.0543" velocity="2.356" effort="100"/>
  </joint>
  <link name="link7">
    <inertial>
      <origin xyz="0 0 0.02"/><mass value="1.2"/><inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
    </inertial>
    <collision><origin xyz="0 0 0.005"/><geometry><sphere radius="0.04"/></geometry></collision>
  </link>
  <joint name="flange" type="fixed">
    <parent link="link7"/><child link="tool0"/><origin xyz="0 0 0.045"/>
  </joint>
  <link name="tool0"/>
</robot>
