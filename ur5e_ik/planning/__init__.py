"""Planning without ROS: moves in the background, paths in joint space and on charts, and grasps."""

from typing import TYPE_CHECKING

from ur5e_ik.errors import Code, MoveError, WaitTimeoutError
from ur5e_ik.lazy_names import lazy_names as _lazy_names
from ur5e_ik.motion.actions import Attach, Detach, Remove, SetOutput, SetTool, Wait, WaitInput
from ur5e_ik.motion.moves import Grip, MoveC, MoveCarry, MoveJ, MoveL, MovePath, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.jobs import Job

if TYPE_CHECKING:
    from ur5e_ik.motion.program import load_program
    from ur5e_ik.planning.charts.chart import Chart
    from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK
    from ur5e_ik.planning.charts.grasps import Grasps, choose_grasp
    from ur5e_ik.planning.charts.path_optimisation import optimise_path
    from ur5e_ik.planning.charts.paths import find_path
    from ur5e_ik.planning.charts.stability import Stability
    from ur5e_ik.planning.charts.two_arms import TwoArms
    from ur5e_ik.planning.charts.upright import Upright
    from ur5e_ik.planning.convex.growing import grow_region
    from ur5e_ik.planning.convex.region import Region
    from ur5e_ik.planning.convex.roadmap import Roadmap
    from ur5e_ik.planning.joint_paths import plan_path
    from ur5e_ik.planning.planner import Planner
    from ur5e_ik.scene.scene import Scene

__all__ = [
    "Attach",
    "Chart",
    "Code",
    "Detach",
    "DifferentiableIK",
    "Grasps",
    "Grip",
    "Job",
    "MoveC",
    "MoveCarry",
    "MoveError",
    "MoveJ",
    "MoveL",
    "MovePath",
    "Planner",
    "Region",
    "Remove",
    "Roadmap",
    "Scene",
    "SetOutput",
    "SetTool",
    "Stability",
    "State",
    "Trajectory",
    "TwoArms",
    "Upright",
    "Wait",
    "WaitInput",
    "WaitTimeoutError",
    "choose_grasp",
    "find_path",
    "grow_region",
    "load_program",
    "optimise_path",
    "plan_path",
]

# Loaded on first use, so that a controller which makes plain moves does not pay for charts and roadmaps.
_MODULES_OF_LAZY_NAMES = {
    "Chart": "ur5e_ik.planning.charts.chart",
    "DifferentiableIK": "ur5e_ik.planning.charts.differentiable_ik",
    "Grasps": "ur5e_ik.planning.charts.grasps",
    "Planner": "ur5e_ik.planning.planner",
    "Region": "ur5e_ik.planning.convex.region",
    "Roadmap": "ur5e_ik.planning.convex.roadmap",
    "Scene": "ur5e_ik.scene.scene",
    "Stability": "ur5e_ik.planning.charts.stability",
    "TwoArms": "ur5e_ik.planning.charts.two_arms",
    "Upright": "ur5e_ik.planning.charts.upright",
    "choose_grasp": "ur5e_ik.planning.charts.grasps",
    "find_path": "ur5e_ik.planning.charts.paths",
    "grow_region": "ur5e_ik.planning.convex.growing",
    "load_program": "ur5e_ik.motion.program",
    "optimise_path": "ur5e_ik.planning.charts.path_optimisation",
    "plan_path": "ur5e_ik.planning.joint_paths",
}
__getattr__, __dir__ = _lazy_names(globals(), _MODULES_OF_LAZY_NAMES)
