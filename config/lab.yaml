# The can-pick cell: the arm stands on a table beside a belt, and starts with all joints at zero.
/**:
  ros__parameters:
    mount: [0.0, -0.15, 0.61, 0.0, 0.0, -1.5707963267948966]
    initial_joints: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    keep_out_planes:
      floor: false
      table: [0.0, 0.0, -1.0, 0.55]
