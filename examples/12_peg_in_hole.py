"""Put a peg into a hole that has 0.5 mm of play, and is up to 3 mm from where it should be.

Start the simulated robot, with the hole out of place, and a controller:

    ur5e_ik sim --peg --ros-args -p hole:=[0.452,0.098,0.2]
    ur5e_ik controller --ros-args -p output:=stream_controller
"""

import math

import numpy as np

import ur5e_ik

HOLE = np.array([0.45, 0.1, 0.2])  # m; where its mouth should be
UP = np.array([0, 0, 1])
SEARCH_RADIUS = 0.0035  # m
PITCH = 0.0003  # m between the turns of the spiral. It is less than the play, so that no hole is passed over.
SEARCH_SPEED = 0.005  # m/s
DROP = 0.0007  # m; a peg that is this far below the surface has found the hole
DEPTH = 0.02  # m
PRESS = [0, 0, -10, 0, 0, 0]  # N and N m
RIGID = math.inf


def insert(arm):
    """Returns how deep the peg went, in m."""
    arm.configure({"tools.peg.point": [0, 0, 0.24], "tool": "peg", "max_tool_force": 60})
    arm.move_l(HOLE + 0.005 * UP, rpy=[math.pi, 0, -math.pi / 2])
    arm.sleep(0.5)
    arm.zero_wrench()

    # Feel for the surface. If there is no contact, the peg is in the hole already.
    touch = arm.move_l(HOLE - 0.003 * UP, speed=0.004, until_force=8)
    if touch.contact is not None:
        arm.set_compliance(stiffness=[RIGID, RIGID, 0, RIGID, RIGID, RIGID], force=PRESS)
        search(arm, surface=touch.contact[2, 3])

    # Press on, soft to the sides, so that the hole guides the peg.
    arm.set_compliance(stiffness=[500, 500, 0, RIGID, RIGID, RIGID], force=PRESS)
    deadline = arm.now() + 10
    while HOLE[2] - arm.tool_pose[2, 3] < DEPTH and arm.now() < deadline:
        arm.sleep(0.02)
    arm.clear_compliance()
    return HOLE[2] - arm.tool_pose[2, 3]


def search(arm, surface):
    """Slide along a spiral until the peg drops. Only x and y count, since the force decides the height."""
    pose = arm.tool_pose
    start = arm.now()
    radius = 0.0
    while arm.tool_pose[2, 3] > surface - DROP and radius < SEARCH_RADIUS:
        length = SEARCH_SPEED * (arm.now() - start)
        radius = math.sqrt(length * PITCH / math.pi)
        angle = math.tau * radius / PITCH
        pose[:2, 3] = HOLE[:2] + radius * np.array([math.cos(angle), math.sin(angle)])
        arm.set_pose(pose)
        arm.sleep(0.02)
    arm.clear_setpoint()


if __name__ == "__main__":
    with ur5e_ik.connect() as connected_arm:
        print(f"the peg is {1000 * insert(connected_arm):.1f} mm deep")
