# A UR5e on the floor. These are the defaults: copy this file, and keep the lines that you change.
/**:
  ros__parameters:
    rate: 50.0  # Hz
    mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]  # the robot in `world`: x, y, z in m, and roll, pitch, yaw in rad
    tcp_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]  # the tool point in `tool0`, likewise
    max_joint_step: 0.125  # rad in a tick
    max_joint_acceleration: 5.0  # rad/s^2
    max_joint_jerk: 100.0  # rad/s^3
    max_tcp_speed: 1.0  # m/s
    keep_out_planes:
      floor: [0.0, 0.0, -1.0, 0.0]  # a, b, c, d: safe where ax + by + cz + d <= 0
