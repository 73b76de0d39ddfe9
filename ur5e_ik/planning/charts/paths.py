"""Finding a path on any chart."""

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways, unbounded_joints
from ur5e_ik.motion.moves import PLANNING_TIME
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.chart import Chart, compile_chart, joints_within_limits, outside_error
from ur5e_ik.planning.sampling.path_finder import Curve, PathFinder, Query, check_ends, find_curve
from ur5e_ik.robot import multibody_of
from ur5e_ik.scene.scene import Scene, workcell_of


def find_path(
    scene: Scene,
    chart: Chart,
    start: ArrayLike,
    goal: ArrayLike,
    *,
    near: ArrayLike | None = None,
    planning_time: float = PLANNING_TIME,
    seed: int = 0,
) -> Curve:
    """A clear, smooth path between two points of the chart, as rows of `coordinates` and of `joints`.

    The start's joints get the whole turns within their limits that bring them nearest to the joints `near`, and the
    goal's those nearest to the start's. A joint without limits goes the long way round if no path is found the short
    way. The same `seed` finds the same path. Raises MoveError if none is found within `planning_time` s.
    """
    keep_outs = workcell_of(scene).keep_outs
    check_type(chart, Chart, "chart")
    joint_count = len(scene.robot.joint_names)
    finder = PathFinder(keep_outs, compile_chart(chart, joint_count), seed)

    def state_at(given: ArrayLike, name: str, reference: np.ndarray | None) -> np.ndarray:
        y = finite_vector(given, len(chart.lower), name)
        state = finder.local_planner.state_at(y, joints_within_limits(scene.robot, chart, y, reference))
        if state is None:
            raise outside_error(chart, y, name)
        return state

    start_state = state_at(start, "the start", None if near is None else finite_vector(near, joint_count, "near"))
    start_joints = start_state[-joint_count:]
    goal_state = state_at(goal, "the goal", start_joints)
    check_ends(keep_outs, start_joints, goal_state[-joint_count:])
    groups = _goal_wraps(chart, start_state, goal_state, unbounded_joints(multibody_of(scene.robot)))
    return find_curve([Query(finder, start_state, goals) for goals in groups if goals], planning_time)


def _goal_wraps(
    chart: Chart, start: np.ndarray, goal: np.ndarray, is_unbounded: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The states that are the same posture as `goal`: those the short way round from `start`, then the long way."""
    if not is_unbounded.any():
        return [goal], []
    y_start, q_start = np.split(start, [len(chart.lower)])
    y_goal, q_goal = np.split(goal, [len(chart.lower)])
    is_periodic = np.isin(np.arange(len(y_goal)), chart.periodic)
    coordinates = shortest_ways(y_goal, y_start, is_periodic)
    short = [np.r_[y, q] for y in coordinates for q in shortest_ways(q_goal, q_start, is_unbounded)]
    long = [np.r_[coordinates[0], q] for q in long_ways(q_goal, q_start, is_unbounded)]
    return short, long
