"""Forward and inverse kinematics, with no ROS."""

import numpy as np

from ur5e_ik import Robot

FLOOR = [0, 0, -1, 0]  # the plane a, b, c, d, which is safe where ax + by + cz + d <= 0

arm = Robot.ur5e()
home = np.radians([0, -90, 90, -90, -90, 0])

target = arm.fk(home)
target[:3, 3] += [0.1, -0.2, -0.1]

solution = arm.ik(target, seed=home)
print("numerical:", solution.q.round(3), f"after {solution.iterations} iterations")

for q, branch in zip(*arm.ik_all(target, labels=True), strict=True):
    print(branch, q.round(3), "safe" if arm.is_safe(q, keep_out=[FLOOR]) else "goes below the floor")
