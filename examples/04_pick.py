"""Pick the can. Start the cell first: `make run ARGS="--config lab"`."""

import ur5e_ik

CAN = [0.244, -0.794]  # x and y, in m
GRASPING = [0.5, 0.5, 0.5, 0.5]  # the orientation of this cell's gripper as it grasps, as a quaternion xyzw

with ur5e_ik.connect() as arm:
    arm.move_j(pose=[*CAN, 0.941, *GRASPING])
    arm.move_l([*CAN, 0.821])  # a position alone keeps the orientation
    arm.move_l([*CAN, 0.661])
    print(arm.gripper("close").message)
    arm.move_l([0, 0, 0.22], relative=True)
