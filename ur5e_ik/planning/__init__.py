"""Planning moves in the background, without ROS."""

from ur5e_ik.errors import Code, MoveError, WaitTimeoutError
from ur5e_ik.motion.moves import MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.planner import Planner
from ur5e_ik.planning.scene import Scene

__all__ = [
    "Code",
    "Job",
    "MoveC",
    "MoveError",
    "MoveJ",
    "MoveL",
    "Planner",
    "Scene",
    "State",
    "Trajectory",
    "WaitTimeoutError",
]
