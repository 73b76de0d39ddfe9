"""Stream a circle at 50 Hz, as a teleoperator or a policy would.

Start a controller first: `make run`. With `--offline` it needs none, and no ROS.
"""

import sys

import numpy as np

import ur5e_ik

with ur5e_ik.Controller() if "--offline" in sys.argv else ur5e_ik.connect() as arm:
    pose = arm.tool_pose
    centre = pose[:3, 3] - [0.05, 0, 0]
    for angle in np.linspace(0, 2 * np.pi, 100):
        pose[:3, 3] = centre + 0.05 * np.array([np.cos(angle), np.sin(angle), 0])
        arm.set_pose(pose)
        arm.sleep(0.02)
    print(arm.status.message)
