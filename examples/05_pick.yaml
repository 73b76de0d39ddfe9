# The same pick as one program. Start the `lab` cell, then: ur5e_ik run examples/05_pick.yaml
version: 1
steps:
  - gripper: open
  - move_j: {position: [0.244, -0.794, 0.941], quaternion: [0.5, 0.5, 0.5, 0.5], blend_radius: 0.05}
  - move_l: [0.244, -0.794, 0.661]
  - gripper: close
  - move_l: {position: [0, 0, 0.22], relative: true}
