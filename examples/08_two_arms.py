"""Two arms carry a box over a hurdle, under one controller, and pause on the way. Give --view to watch in a browser."""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

import ur5e_ik
from ur5e_ik.planning import TwoArms

MOUNTS = [[0, 0.65, 0, 0, 0, 0], [0, -0.65, 0, 0, 0, 0]]
START = [[-1.17, -1.14, 1.83, -2.26, -1.57, -1.17], [0.71, -1.14, 1.83, -2.26, -1.57, 0.71]]

ur5e = ur5e_ik.Robot.ur5e()
arms = TwoArms(
    [ur5e, ur5e],
    MOUNTS,
    START,
    held_objects={"box": [0, 0, 0.08, 0.34, 0, 0.08, 0.06]},
    keep_out_boxes={"hurdle": [0, 0, 0.17, 0.04, 0.7, 0.34]},
    keep_out_planes={"floor": [0, 0, -1, 0]},
    whole_body_planes=["floor"],
)
goal = arms.leader.fk(START[0])
goal[0, 3] -= 0.7
carry = arms.plan(goal, optimise=True)


def grip(robot):
    """Where the follower's hand is in the leader's."""
    poses = robot.hand_poses
    return (np.linalg.inv(poses["leader"]) @ poses["follower"])[:3, 3]


def play(robot):
    first_grip = grip(robot)
    handle = robot.move_carry(carry, wait=False)
    robot.sleep(0.4 * carry.times[-1])
    robot.pause()
    robot.sleep(1.0)
    print(f"paused, with the grip {1000 * np.linalg.norm(grip(robot) - first_grip):.1f} mm off")
    robot.resume()
    handle.wait()
    print(f"ended {abs(robot.joints - carry.positions[-1]).max():.6f} rad from the goal")


def play_on_the_pendant():
    """The same with the node, which takes the same parameters from a file."""
    with contextlib.ExitStack() as stack:
        config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "two_arms.yaml"
        config.write_text(yaml.safe_dump(arms.controller_parameters()))
        command = [sys.executable, "-m", "ur5e_ik", "controller", "--view", "--config", config]
        process = stack.enter_context(subprocess.Popen(command, cwd=config.parent))
        stack.callback(process.terminate)
        robot = stack.enter_context(ur5e_ik.connect(timeout=30))
        input("Open the pendant at the address that is printed, then press Enter.\n")
        play(robot)


if "--view" in sys.argv:
    play_on_the_pendant()
else:
    play(ur5e_ik.Controller(**arms.controller_parameters()))
