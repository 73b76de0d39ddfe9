"""Map a cell once, and get the same short path between its stations every time. Needs the roadmap extra, and no ROS."""

import itertools

import numpy as np

from ur5e_ik import Robot
from ur5e_ik.planning import Roadmap, Scene

scene = Scene(
    Robot.ur5e(),
    keep_out_boxes={"table": [0, 0, -0.05, 2, 2, 0.08], "wall": [0.6, 0, 0.3, 0.7, 0.02, 0.6]},
)
stations = {
    "tray": np.radians([30, -80, 100, -110, -90, 0]),
    "press": np.radians([-70, -80, 90, -100, -90, 45]),
    "bin": np.radians([-130, -100, 110, -100, -90, 0]),
}

roadmap = Roadmap.build(scene, list(stations.values()))
print(f"{len(roadmap.regions)} regions, such as {roadmap.regions[0]}")

for start, goal in itertools.combinations(stations, 2):
    route = roadmap.plan(stations[start], stations[goal])
    print(
        f"{start} to {goal}: {route.cost:.2f} rad, at most {100 * route.gap:.1f} % above the best through the regions"
    )
