"""Arms of other than six joints, as parameters of a controller, and the laps that tests and benchmarks send them on."""

import numpy as np
from support import FIVE, ROOT, SEVEN, H, shifted

OTHERS = ROOT.parent / "shared" / "robots" / "others"
RAIL = """<link name="floor"/>
  <joint name="rail" type="prismatic">
    <parent link="floor"/><child link="base_link"/>
    <axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5" velocity="1" effort="50"/>
  </joint>
</robot>"""

SEVEN_JOINTS = {"urdf": str(SEVEN), "initial_joints": [0, 0.3, 0, -1.5, 0, 1.8, 0]}
EIGHT_JOINTS = {
    "robot_description": SEVEN.read_text().replace("</robot>", RAIL),
    "base_link": "floor",
    "initial_joints": [0, *SEVEN_JOINTS["initial_joints"]],
}
FIVE_JOINTS = {"urdf": str(FIVE), "initial_joints": [0, 0.2, 0, 0.6, 0]}
FOUR_JOINTS = {
    "robot_description": FIVE.read_text().replace('"roll" type="revolute"', '"roll" type="fixed"'),
    "initial_joints": [0, 0.2, 0, 0.6],
}
THREE_JOINTS = {
    "robot_description": FOUR_JOINTS["robot_description"].replace('"pitch" type="revolute"', '"pitch" type="fixed"'),
    "initial_joints": [0, 0, 0.3],
}
# These need their makers' files.
FR3 = {
    "urdf": str(OTHERS / "fr3.urdf"),
    "base_link": "base",
    "tip_link": "fr3_link8",
    "initial_joints": [0, -0.785, 0, -2.356, 0, 1.571, 0.785],
}
UR_ON_A_LIFT = {"urdf": str(OTHERS / "ur_on_lift.urdf"), "base_link": "world", "initial_joints": [0.4, *H.tolist()]}
SO_101 = {"urdf": str(OTHERS / "so101.urdf"), "tip_link": "gripper_frame_link", "initial_joints": [0, 0, 0, 0.8, 0]}

CORNERS = [(0, 0.3, 0), (0, 0.3, -0.2), (0.1, 0, -0.2), (0, 0, 0)]  # m from the start


def corners(start):
    """The poses of one lap from the pose `start`, and back to it."""
    return [shifted(start, offset) for offset in CORNERS]


def circle(start, ticks=200, radius=0.1):
    """A pose for each tick of one lap from `start`, which begins and ends at rest."""
    along = np.linspace(0, 2 * np.pi, ticks)
    return [shifted(start, radius * np.array([np.cos(a) - 1, np.sin(a), 0])) for a in along - np.sin(along)]
