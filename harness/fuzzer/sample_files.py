"""A valid file of each text format, for the fuzzer to damage."""

from support import ROOT

CONFIGURATION = (ROOT / "config" / "lab.yaml").read_text()
CONFIGURATION += """    whole_body_planes: [table]
    keep_out_margins: {belt: 0.01}
    keep_out_spheres: {lamp: [0.9, 0, 1.5, 0.1]}
    held_objects: {can: [[0, 0, 0.1, 0, 0, 0.2, 0.03]]}
    held_boxes: {tray: [0, 0, 0.3, 0.1, 0.1, 0.01]}
    allowed_contacts: {can: [belt]}
    tools: {cup: {point: [0, 0, 0.12], payload: [0.6, 0, 0, 0.05]}}
    frames: {pallet: [0.3, 0.1, 0.04]}
    max_joint_speed: [1, 1, 1, 2, 2, 2]
    tip_link: tool0
    rate: 50
"""
PARAMETER_FILE = """/**:
  ros__parameters: {max_tcp_speed: 0.5, config: lab, urdf: '', use_sim_time: false}
left:
  ur5e_ik:
    ros__parameters:
      mount: [0, 0.6, 0, 0, 0, 0]  # on the bench
      kinematics_file: left.yaml
      xacro_args: [name:=left, xyz:=0 0 1]
      keep_out_meshes.fixture: fixture.stl
      keep_out_planes: {table: false}
      wrench_topic: left/wrench
/*/other:
  ros__parameters: {gains: [1, 2.5]}
"""
PROGRAM = """version: 2
degrees: true
points:
  home: {joints: [0, -90, 90, -90, -90, 0]}
  pick: {position: [0.4, 0, 0.3], rpy: [180, 0, -90], frame: world}
  side: [0.45, 0.05, 0.3]
steps:
  - move_j: home  # first
  - grid:
      point: pick
      as: hole
      counts: [2, 1]
      spacing: [0.05, 0.04]
      steps:
        - move_l: {point: hole, offset: [0, 0, 0.03], blend_radius: 0.01, name: drill}
  - repeat: {times: 2, steps: [gripper: close, wait: 0.5]}
  - move_j: {position: [0.4, 0, 0.4], quaternion: [1, 0, 0, 0], plan_around: true, seed: 1}
  - move_c: {via: side, position: [0.5, 0, 0.3], speed: 0.1}
  - move_path: {file: path.csv, tolerance: 0.001}
  - move_path: {positions: [[0, 0, 0], [0.1, 0, 0]], rotvec: [0, 180, 0], frame: tcp}
  - move_carry: {joints: [0, 0, 0, 0, 0, 0], duration: 1}
  - set_output: {pin: 0, value: true}
  - wait_input: {pin: 1, timeout: 3}
  - attach: {object: carton, box: [0.1, 0.1, 0.1], mass: 0.4}
  - detach: carton
"""
PATH = """Bead 4
x [mm];y [mm];z [mm];roll (deg);pitch (deg);yaw (deg)
400;0;300,5;180;0;-90
410;10;300,5;180;0;-80
420;30;300,5;180;5;-70
"""
CALIBRATION = """kinematics:
  shoulder: {x: 0, y: 0, z: 0.1625, roll: 0, pitch: 0, yaw: 0}
  upper_arm: {x: 0, y: 0, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  forearm: {x: -0.425, y: 0, z: 0, roll: 0, pitch: 0, yaw: 0}
  wrist_1: {x: -0.3922, y: 0, z: 0.1333, roll: 0, pitch: 0, yaw: 0}
  wrist_2: {x: 0, y: -0.0997, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  wrist_3: {x: 0, y: 0.0996, z: 0, roll: -1.5708, pitch: 0, yaw: 0}
"""
XACRO = """<robot name="slide" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.5"/>
  <xacro:macro name="slide" params="length">
    <joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/>
      <origin xyz="${2 * length} 0 0"/></joint>
  </xacro:macro>
  <link name="base_link"/><link name="tool0"/><xacro:slide length="$(arg length)"/>
</robot>
"""
SRDF = """<robot name="ur5e">
  <disable_collisions link1="base_link" link2="upper_arm_link" reason="Never"/>
  <disable_default_collisions link="wrist_3_link"/>
  <enable_collisions link1="wrist_3_link" link2="base_link"/>
</robot>
"""
OBJ = "v 0 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 0\nv 0 0 3\nvn 0 0 1\no part\nf 1//1 2//1 3//1 4//1\nf 1//1 2//1 5//1\n"
STL = """solid wedge
facet normal 0 0 1
 outer loop
  vertex 0 0 0.5
  vertex 1.25 0 0.5
  vertex 0 2 0.5
 endloop
endfacet
endsolid wedge
"""
# A square of 100 mm, moved 50 mm up by its node. Its material does not exist.
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="mm" meter="0.001"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="12">0 0 0 100 0 0 100 100 0 0 100 0</float_array>
<technique_common><accessor source="#a" count="4" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p>
</polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><translate>0 0 50</translate><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="m" target="#gone"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>
"""
RECORDING = "time,x,y,z,a/velocity,position_error,orientation_error\n" + "0.5,1,2,3,4,5,6\n" * 3
