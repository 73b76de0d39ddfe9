# Every kind of step, in its short and long forms, and every field. It runs in cell.yaml.
version: 1
degrees: true
steps:
  - move_j: {joints: [2, -90, 90, -90, -90, 0], speed: 90, acceleration: 400, blend_radius: 0.005}
  - move_j: [0, -90, 90, -90, -90, 0]
  - move_j: {position: [0.45, 0.1, 0.45], quaternion: [0.70710678, -0.70710678, 0, 0], acceleration: 400,
             plan_around: true, max_tilt: 10, planning_time: 20, seed: 3}
  - move_l: [0.45, 0.1, 0.43]
  - gripper: open
  - move_l: {position: [-0.45, -0.05, 0.32], rotvec: [127.27922, 127.27922, 0], frame: base, speed: 0.4, acceleration: 3}
  - move_c: {via: [0.02, 0.02, 0], position: [0, 0.04, 0], relative: true}
  - gripper: {command: close, force: 30}
  - move_l: {position: [0.01, 0, 0.03], relative: true, frame: tcp, duration: 0.5}
  - gripper: 0.05
  - move_l: {position: [0, 0, 0.02], rpy: [0, 0, 10], relative: true}
  - gripper: {width: 0.02}
