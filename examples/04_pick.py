"""Pick the can. Start the cell first: `make run ARGS="--config lab"`."""

import ur5e_ik

with ur5e_ik.connect() as arm:
    arm.move_j([0.244, -0.794, 0.941, 0.5, 0.5, 0.5, 0.5])
    arm.move_l([0.244, -0.794, 0.821])
    arm.move_l([0.244, -0.794, 0.661])
    print(arm.gripper("close").message)
    arm.move_l([0, 0, 0.22], relative=True)
