"""Each kind of move. Start a controller first: `make run`."""

import math

import ur5e_ik

with ur5e_ik.connect() as arm:
    arm.move_j(joints=[0.4, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0])  # rad
    arm.move_l([0, 0, -0.1], relative=True)  # 0.1 m straight down
    arm.move_c([0.05, -0.05, 0], [0, -0.1, 0], relative=True)  # through the first point, to the second
    try:
        arm.move_l([2, 0, 0.4])
    except ur5e_ik.MoveError as error:
        print(f"refused with {error.code.name}: {error}")
    print("the tool is at", arm.tool_pose[:3, 3].round(3))
