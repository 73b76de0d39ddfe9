"""Choose the nearest clear grasp of a bottle that stands behind a board. Needs no ROS."""

import numpy as np

from ur5e_ik import Robot
from ur5e_ik.planning import Grasps, Scene, choose_grasp

scene = Scene(
    Robot.ur5e(),
    keep_out_boxes={"table": [0, 0, -0.05, 2, 2, 0.1], "board": [0.35, 0.1, 0.15, 0.02, 0.3, 0.3]},
    link_capsules={"tool0": [0, 0, 0, 0, 0, 0.1, 0.04]},
)
bottle = np.eye(4)
bottle[:3, 3] = 0.5, 0.1, 0.2
grasps = Grasps.cylinder(bottle, depth=0.15, slide=0.03, tilt=0.3)
grasp = choose_grasp(scene, grasps, near=np.radians([0, -90, 90, -90, -90, 0]))
print("joints", grasp.q.round(3), "and height, side, tilt, roll", grasp.parameters.round(3))
