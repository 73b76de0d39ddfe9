<?xml version="1.0"?>
<!-- A made-up robot: a light base, a torso that squats and bows, and two seven-joint arms. -->
<robot name="torso_robot" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- A joint, and after it a link that is a rod along z. -->
  <xacro:macro name="limb" params="name parent xyz rpy:='0 0 0' axis limit length radius mass">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/><child link="${name}_link"/>
      <origin xyz="${xyz}" rpy="${rpy}"/><axis xyz="${axis}"/>
      <limit lower="${-limit}" upper="${limit}" velocity="2" effort="200"/>
    </joint>
    <link name="${name}_link">
      <inertial>
        <origin xyz="0 0 ${length / 2}"/><mass value="${mass}"/>
        <inertia ixx="0.02" ixy="0" ixz="0" iyy="0.02" iyz="0" izz="0.01"/>
      </inertial>
      <collision>
        <origin xyz="0 0 ${length / 2}"/>
        <geometry><capsule radius="${radius}" length="${max(length - 2 * radius, 0.001)}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <xacro:macro name="arm" params="side sign">
    <xacro:limb name="${side}1" parent="hip_link" xyz="0 ${sign * 0.14} 0.35" rpy="${-sign * pi / 2} 0 0"
                axis="0 0 1" limit="3" length="0.1" radius="0.04" mass="1.5"/>
    <xacro:limb name="${side}2" parent="${side}1_link" xyz="0 0 0.1" axis="0 1 0" limit="2.2" length="0.16" radius="0.04" mass="1.5"/>
    <xacro:limb name="${side}3" parent="${side}2_link" xyz="0 0 0.16" axis="0 0 1" limit="3" length="0.16" radius="0.04" mass="1.2"/>
    <xacro:limb name="${side}4" parent="${side}3_link" xyz="0 0 0.16" axis="0 1 0" limit="2.4" length="0.15" radius="0.035" mass="1"/>
    <xacro:limb name="${side}5" parent="${side}4_link" xyz="0 0 0.15" axis="0 0 1" limit="3" length="0.15" radius="0.035" mass="0.8"/>
    <xacro:limb name="${side}6" parent="${side}5_link" xyz="0 0 0.15" axis="0 1 0" limit="2.2" length="0.04" radius="0.03" mass="0.5"/>
    <xacro:limb name="${side}7" parent="${side}6_link" xyz="0 0 0.04" axis="0 0 1" limit="3" length="0.06" radius="0.03" mass="0.5"/>
    <joint name="${side}_palm" type="fixed">
      <parent link="${side}7_link"/><child link="${side}_hand"/><origin xyz="0 0 0.06"/>
    </joint>
    <link name="${side}_hand"/>
  </xacro:macro>

  <link name="base">
    <inertial>
      <origin xyz="0 0 0.08"/><mass value="15"/><inertia ixx="0.3" ixy="0" ixz="0" iyy="0.3" iyz="0" izz="0.5"/>
    </inertial>
    <collision><origin xyz="0 0 0.08"/><geometry><box size="0.4 0.5 0.16"/></geometry></collision>
  </link>
  <xacro:limb name="ankle" parent="base" xyz="0 0 0.2" axis="0 1 0" limit="1.2" length="0.35" radius="0.06" mass="5"/>
  <xacro:limb name="knee" parent="ankle_link" xyz="0 0 0.35" axis="0 1 0" limit="2.2" length="0.35" radius="0.06" mass="5"/>
  <xacro:limb name="hip" parent="knee_link" xyz="0 0 0.35" axis="0 1 0" limit="1.8" length="0.4" radius="0.1" mass="10"/>
  <xacro:arm side="left" sign="1"/>
  <xacro:arm side="right" sign="-1"/>
</robot>
