"""Each kind of move. Start a controller first: `make run`."""

import math

import ur5e_ik

with ur5e_ik.connect() as arm:
    arm.move_j([0.4, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0])
    arm.move_l([0, 0, -0.1], relative=True)
    arm.move_c([0.05, -0.05, 0], [0, -0.1, 0], relative=True)
    try:
        arm.move_l([2, 0, 0.4])
    except ur5e_ik.MoveError as error:
        print(f"refused with {error.code.name}: {error}")
    print("the tool is at", arm.tool_pose[:3, 3].round(3))
