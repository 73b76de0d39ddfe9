"""Carry the can upright around a wall. Start the cell first: `make run ARGS="--config lab"`."""

import ur5e_ik

# Each is x, y and z in m, and a quaternion.
ABOVE_THE_BELT = [0.244, -0.794, 0.85, 0.5, 0.5, 0.5, 0.5]
BEHIND_THE_WALL = [0.55, -0.1, 0.85, 0.5, 0.5, 0.5, 0.5]

with ur5e_ik.connect() as arm:
    arm.move_j(pose=ABOVE_THE_BELT)
    arm.configure(
        {
            "keep_out_planes.ceiling": [0, 0, 1, -1.55],  # safe where z <= 1.55
            "whole_body_planes": ["ceiling"],
            "keep_out_boxes.wall": [0.65, -0.52, 0.8, 0.7, 0.02, 0.4],  # its centre and its size
            "held_objects.can": [0, -0.06, 0.15, 0, 0.06, 0.15, 0.032],  # a capsule's two ends and its radius
        }
    )
    try:
        arm.move_j(pose=BEHIND_THE_WALL)
    except ur5e_ik.MoveError as error:
        print("straight there:", error)
    print("upright:", arm.move_j(pose=BEHIND_THE_WALL, max_tilt=0.05).message)
    arm.configure({"held_objects.can": False})
    print("and back, any way up:", arm.move_j(pose=ABOVE_THE_BELT, plan_around=True).message)
