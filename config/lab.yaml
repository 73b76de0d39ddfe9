# The can-pick cell: the arm stands on a table beside a belt, and starts with all joints at zero.
/**:
  ros__parameters:
    # x, y, z in m, and roll, pitch, yaw in rad.
    mount: [0.0, -0.15, 0.61, 0.0, 0.0, -1.5707963267948966]
    initial_joints: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    # a, b, c, d: safe where ax + by + cz + d <= 0.
    keep_out_planes:
      floor: false  # removes the default plane
      table: [0.0, 0.0, -1.0, 0.55]  # z >= 0.55
    # The centre's x, y, z, and the size along each, in m.
    keep_out_boxes:
      bench: [0.0, -0.1, 0.305, 0.7, 0.6, 0.61]
      belt: [0.3, -0.82, 0.56, 1.6, 0.5, 0.08]
    # Each row is a capsule: x, y, z of each end, and the radius, in m.
    link_capsules:
      # A gripper of the size of a Robotiq 2F-85: palm, crossbar and open fingers.
      tcp: [0.0, 0.0, 0.0, 0.0, 0.0, 0.07, 0.038,
            -0.055, 0.0, 0.08, 0.055, 0.0, 0.08, 0.023,
            -0.046, 0.0, 0.09, -0.046, 0.0, 0.176, 0.014,
            0.046, 0.0, 0.09, 0.046, 0.0, 0.176, 0.014]
