"""Arms of other than six joints: how closed cycles come back, and how near a five-joint arm gets to a position."""

from pathlib import Path

import arms
import numpy as np
from report import publish
from support import distance, shifted

from ur5e_ik import Controller

LAPS = 100
SPARE = {
    "Franka FR3": arms.FR3,
    "UR on a lift": arms.UR_ON_A_LIFT,
    "Seven joints": arms.SEVEN_JOINTS,
    "Seven joints on a rail": arms.EIGHT_JOINTS,
}
FIVE = {"SO-101": arms.SO_101, "Five joints": arms.FIVE_JOINTS}
OFFSETS = 0.08 * np.vstack([np.eye(3), -np.eye(3)])


def move_l(arm, pose):
    arm.move_l(pose)


def move_j(arm, pose):
    arm.move_j(pose=pose)


def stream(arm, pose):
    arm.set_pose(pose)
    arm.step()


def setpoint(arm, position):
    arm.set_pose(shifted(arm.tool_pose, position - arm.tool_pose[:3, 3]))
    arm.sleep(3.0)


def twist(arm, position):
    velocity = position - arm.tool_pose[:3, 3]
    for _ in range(round(1.0 / arm.period)):
        arm.set_twist([*velocity, 0, 0, 0])
        arm.step()
    arm.set_twist(np.zeros(6))
    arm.sleep(2.0)


def drift(parameters, lap, send):
    arm = Controller(**parameters)
    start = arm.joints
    for pose in LAPS * lap(arm.tool_pose):
        send(arm, pose)
    arm.sleep(1.0)
    return f"{np.abs(arm.joints - start).max():.1e}"


def miss(parameters, send):
    misses = []
    for offset in OFFSETS:
        arm = Controller(**parameters)
        goal = shifted(arm.tool_pose, offset)
        send(arm, goal[:3, 3])
        misses.append(distance(arm.tool_pose, goal))
    return f"{1000 * max(misses):.3f}"


def at_hand(table):
    return [(name, arm) for name, arm in table.items() if "urdf" not in arm or Path(arm["urdf"]).exists()]


if __name__ == "__main__":
    laps = [(arms.corners, move_l), (arms.corners, move_j), (arms.circle, stream)]
    rows = [[name, *(drift(arm, *lap) for lap in laps)] for name, arm in at_hand(SPARE)]
    publish("spare joints", [f"Drift after {LAPS} laps, rad", "MoveL", "MoveJ to poses", "Streamed"], rows)
    rows = [[name, *(miss(arm, send) for send in (move_l, move_j, setpoint, twist))] for name, arm in at_hand(FIVE)]
    publish("five joints", ["Off the position, mm", "MoveL", "MoveJ", "Pose setpoint", "Twist for 1 s"], rows)
