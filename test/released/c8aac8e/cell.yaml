# Every parameter but those that replace or rename the model, away from its default where the program allows.
rate: 100
base_link: base_link
tip_link: tool0
mount: [0, 0, 0.1, 0, 0, 0]
tcp_offset: [0, 0, 0.12, 0, 0, 0]
initial_joints: [0.1, -1.6, 1.6, -1.6, -1.6, 0.1]

max_joint_step: 0.1
max_joint_speed: [2, 2, 2, 3, 3, 3]
max_joint_acceleration: 12
max_joint_jerk: 400
max_tcp_speed: 0.8

keep_out_planes:
  floor: false
  bench: [0, 0, -1, 0.08]
  window: [0, 1, 0, -0.7]
whole_body_planes: [window]
keep_out_boxes:
  crate: [0.45, -0.35, 0.2, 0.3, 0.1, 0.1, 0, 0, 1.5708]
  sponge: [0.65, 0.1, 0.2, 0.04, 0.04, 0.04]
keep_out_spheres:
  camera: [0.1, -0.55, 0.4, 0.05]
keep_out_capsules:
  rail: [0.3, 0.4, 0.25, 0.6, 0.4, 0.25, 0.02]
keep_out_margin: 0.008
keep_out_margins:
  rail: 0.04
link_capsules:
  tcp: [0, 0, -0.1, 0, 0, -0.03, 0.03]
held_objects:
  peg: [0, 0, 0, 0, 0, 0.04, 0.01]
allowed_contacts:
  peg: [sponge]
self_collision: false

speed_override: 95
feed_forward: false
twist_timeout: 0.2
tracker: dls
classic_gain: 0.02
classic_epsilon: 0.001
classic_deadband: 0.005

output: joint_states
command_topic: arm/commands
joint_states_topic: arm/joint_states
speed_scaling_topic: arm/speed_scaling
program_topic: arm/program_running
feedback_timeout: 0.25
max_following_error: 0.05
goal_tolerance: 0.002
gripper_action: hand/command
gripper_joint: finger_joint
gripper_closed_position: 0.7
gripper_stroke: 0.14
