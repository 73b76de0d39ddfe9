# A UR5e on the floor. These are the defaults: copy this file, and keep the lines that you change.
/**:
  ros__parameters:
    rate: 50.0
    mount: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    tcp_offset: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    max_joint_step: 0.125
    max_joint_acceleration: 5.0
    max_joint_jerk: 100.0
    max_tcp_speed: 1.0
    keep_out_planes:
      floor: [0.0, 0.0, -1.0, 0.0]
