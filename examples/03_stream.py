"""Stream a circle at 50 Hz, as a teleoperator or a policy would.

Start a controller first: `make run`. With `--offline` it needs none, and no ROS.
"""

import sys

import numpy as np

import ur5e_ik

RADIUS = 0.05  # m
PERIOD = 0.02  # s

arm = ur5e_ik.Controller() if "--offline" in sys.argv else ur5e_ik.connect()
with arm:
    pose = arm.tool_pose
    centre = pose[:3, 3] - [RADIUS, 0, 0]
    for angle in np.linspace(0, 2 * np.pi, 100):
        pose[:3, 3] = centre + RADIUS * np.array([np.cos(angle), np.sin(angle), 0])
        arm.set_pose(pose)
        arm.sleep(PERIOD)
    print(arm.status.message)
