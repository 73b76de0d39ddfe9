"""Two arms carry a box over a hurdle. It starts its own controllers; give --view to watch in a browser."""

import contextlib
import subprocess
import sys
import time

import numpy as np

import ur5e_ik
from ur5e_ik.planning import TwoArms

MOUNTS = {"left": [0, 0.65, 0, 0, 0, 0], "right": [0, -0.65, 0, 0, 0, 0]}
START = [[-1.17, -1.14, 1.83, -2.26, -1.57, -1.17], [0.71, -1.14, 1.83, -2.26, -1.57, 0.71]]
HURDLE, BOX = [0, 0, 0.17, 0.04, 0.7, 0.34], [0, 0, 0.08, 0.34, 0, 0.08, 0.06]

ur5e = ur5e_ik.Robot.ur5e()
world = {"keep_out_planes": {"floor": [0, 0, -1, 0]}, "keep_out_boxes": {"hurdle": HURDLE}}
arms = TwoArms(
    [ur5e, ur5e], list(MOUNTS.values()), START, held_objects={"box": BOX}, whole_body_planes=["floor"], **world
)
goal = arms.leader.fk(START[0])
goal[0, 3] -= 0.7
times, positions, velocities = arms.plan(goal, optimise=True)

with contextlib.ExitStack() as stack:

    def start(*words):
        process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "ur5e_ik", *words], cwd="/"))
        stack.callback(process.terminate)

    for (name, mount), joints in zip(MOUNTS.items(), START, strict=True):
        start(
            "controller",
            "--ros-args",
            "-r",
            f"__ns:=/{name}",
            "-p",
            f"mount:={mount}",
            "-p",
            f"initial_joints:={joints}",
        )
    left, right = (stack.enter_context(ur5e_ik.connect(name, timeout=30)) for name in MOUNTS)
    left.configure({**world, "held_objects.box": BOX})
    right.configure(world)
    if "--view" in sys.argv:
        start("view", *MOUNTS)
        input("Open the viewer, then press Enter.\n")

    stamp = left.now() + 0.5
    left.follow_joints(times, positions[:, :6], velocities[:, :6], start=stamp)
    right.follow_joints(times, positions[:, 6:], velocities[:, 6:], start=stamp)
    time.sleep(times[-1] + 1.0)
    print(f"ended {abs(np.r_[left.joints, right.joints] - positions[-1]).max():.6f} rad from the goal")
