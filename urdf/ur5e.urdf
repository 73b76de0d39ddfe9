<?xml version="1.0"?>
<!-- A UR5e from its published dimensions, with the joint and frame names of Universal Robots' own description. -->
<robot name="ur5e">
  <material name="grey"><color rgba="0.58 0.6 0.63 1"/></material>
  <material name="metal"><color rgba="0.95 0.96 0.98 1"/></material>
  <material name="blue"><color rgba="0.5 0.78 1 1"/></material>
  <material name="dark"><color rgba="0.15 0.15 0.16 1"/></material>

  <link name="base_link"/>
  <link name="base_link_inertia">
    <visual>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.0755" length="0.012"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0555"/>
      <geometry><cylinder radius="0.062" length="0.087"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="shoulder_link">
    <visual>
      <origin xyz="0 0 -0.003"/>
      <geometry><cylinder radius="0.059" length="0.12"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.064"/>
      <geometry><cylinder radius="0.057" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 -0.037 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.058" length="0.074"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="upper_arm_link">
    <visual>
      <origin xyz="0 0 0.135"/>
      <geometry><cylinder radius="0.059" length="0.12"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.202"/>
      <geometry><cylinder radius="0.057" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="-0.2125 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.044" length="0.425"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="-0.425 0 0.128"/>
      <geometry><cylinder radius="0.059" length="0.134"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.425 0 0.202"/>
      <geometry><cylinder radius="0.057" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
  </link>
  <link name="forearm_link">
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.057" length="0.1"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.1961 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.037" length="0.3922"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="-0.3922 0 0.011"/>
      <geometry><cylinder radius="0.039" length="0.098"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3922 0 -0.0435"/>
      <geometry><cylinder radius="0.037" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
  </link>
  <link name="wrist_1_link">
    <visual>
      <origin xyz="0 0 -0.0365"/>
      <geometry><cylinder radius="0.038" length="0.073"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 -0.004 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.039" length="0.098"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0.0505 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.037" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
  </link>
  <link name="wrist_2_link">
    <visual>
      <origin xyz="0 0 -0.023"/>
      <geometry><cylinder radius="0.038" length="0.046"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0.004 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.039" length="0.098"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 -0.0505 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.037" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
  </link>
  <link name="wrist_3_link">
    <visual>
      <origin xyz="0 0 -0.027"/>
      <geometry><cylinder radius="0.0375" length="0.038"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.004"/>
      <geometry><cylinder radius="0.0315" length="0.008"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <link name="base"/>
  <link name="flange"/>
  <link name="tool0"/>
  <link name="ft_frame"/>

  <joint name="base_link-base_link_inertia" type="fixed">
    <parent link="base_link"/>
    <child link="base_link_inertia"/>
    <origin xyz="0 0 0" rpy="0 0 3.141592653589793"/>
  </joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link_inertia"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1625" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="3.141592653589793" effort="150"/>
  </joint>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 -0.0997 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="wrist_3_link"/>
    <origin xyz="0 0.0996 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>

  <!-- The teach pendant's frame. -->
  <joint name="base_link-base_fixed_joint" type="fixed">
    <parent link="base_link"/>
    <child link="base"/>
    <origin xyz="0 0 0" rpy="0 0 3.141592653589793"/>
  </joint>
  <!-- flange has x pointing out of the wrist, and tool0 has z. -->
  <joint name="wrist_3-flange" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="flange"/>
    <origin xyz="0 0 0" rpy="0 -1.5707963267948966 -1.5707963267948966"/>
  </joint>
  <joint name="flange-tool0" type="fixed">
    <parent link="flange"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 1.5707963267948966"/>
  </joint>
  <joint name="wrist_3_link-ft_frame" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="ft_frame"/>
    <origin xyz="0 0 0" rpy="3.141592653589793 0 0"/>
  </joint>
</robot>
