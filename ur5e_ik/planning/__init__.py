"""Planning without ROS: moves in the background, paths in joint space and on charts, and grasps."""

from ur5e_ik.errors import Code, MoveError, WaitTimeoutError
from ur5e_ik.motion.moves import Grip, MoveC, MoveJ, MoveL, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.charts.chart import Chart, Upright
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK
from ur5e_ik.planning.charts.grasps import Grasps, choose_grasp
from ur5e_ik.planning.charts.path_optimisation import optimise_path
from ur5e_ik.planning.charts.paths import find_path
from ur5e_ik.planning.charts.two_arms import TwoArms
from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.joint_paths import plan_path
from ur5e_ik.planning.planner import Planner
from ur5e_ik.scene.scene import Scene

__all__ = [
    "Chart",
    "Code",
    "DifferentiableIK",
    "Grasps",
    "Grip",
    "Job",
    "MoveC",
    "MoveError",
    "MoveJ",
    "MoveL",
    "Planner",
    "Scene",
    "State",
    "Trajectory",
    "TwoArms",
    "Upright",
    "WaitTimeoutError",
    "choose_grasp",
    "find_path",
    "optimise_path",
    "plan_path",
]
