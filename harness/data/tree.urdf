<?xml version="1.0"?>
<!-- Every kind of joint, on two branches. -->
<robot name="tree">
  <link name="ground"/><link name="cart"/><link name="body"/><link name="upper"/><link name="lower"/>
  <link name="hand"/><link name="finger"/><link name="boom"/><link name="camera"/>
  <joint name="wheels" type="planar">
    <parent link="ground"/><child link="cart"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="free" type="floating">
    <parent link="cart"/><child link="body"/><origin xyz="0 0 0.5" rpy="0.1 0.2 0.3"/>
  </joint>
  <joint name="shoulder" type="spherical">
    <parent link="body"/><child link="upper"/><origin xyz="0 0.2 0.3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="lower"/><origin xyz="0.3 0 0"/><axis xyz="0 1 1"/>
    <limit lower="-2" upper="2" velocity="1" effort="1"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="lower"/><child link="hand"/><origin xyz="0.25 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-0.9" upper="3" velocity="1" effort="1"/><mimic joint="elbow" multiplier="-0.5" offset="-0.1"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="finger"/><origin xyz="0.1 0 0"/>
    <limit lower="0" upper="0.1" velocity="1" effort="1"/>
  </joint>
  <joint name="swivel" type="continuous">
    <parent link="body"/><child link="boom"/><origin xyz="0 -0.2 0.3"/><axis xyz="0 1 0"/>
  </joint>
  <joint name="lens" type="fixed">
    <parent link="boom"/><child link="camera"/><origin xyz="0.4 0 0" rpy="0 1 0"/>
  </joint>
</robot>
