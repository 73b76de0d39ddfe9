"""The two charts on which a MoveJ with `max_tilt` is searched for. `tilt_limit` is in rad."""

import contextlib

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.ik.goals import AxisGoal, frame_goals
from ur5e_ik.planning.charts.chart import compile_chart
from ur5e_ik.planning.charts.compiled_charts import ConeChart
from ur5e_ik.planning.charts.upright import Upright
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.planning.sampling.path_finder import PathFinder, Query
from ur5e_ik.scene.workcell import Workcell


def upright_query(
    cell: Workcell, start: np.ndarray, goals: list[np.ndarray], tilt_limit: float, seed: int
) -> Query | None:
    """The search on a UR arm's `Upright` chart, to the goals that are on it. None unless the first of them is."""
    chart = Upright(cell.robot, start, tilt_limit)
    try:
        start_state, *goal_states = (np.r_[chart.coordinates(q), q] for q in (start, goals[0]))
    except InputError:
        return None
    for q in goals[1:]:
        with contextlib.suppress(InputError):
            goal_states.append(np.r_[chart.coordinates(q), q])
    return Query(PathFinder(cell.keep_outs, compile_chart(chart, len(start)), seed), start_state, goal_states)


def cone_chart(cell: Workcell, start: np.ndarray, tilt_limit: float) -> CompiledChart:
    """Joint space, where the axis of the tool that is vertical at `start` stays within `tilt_limit` of that."""
    robot = cell.robot
    vertical_in_tool = robot.fk(start)[2, :3]
    upright = AxisGoal(str(cell.multibody.tip_link), (0, 0, 1), vertical_in_tool)
    return ConeChart(robot.lower, robot.upper, robot, frame_goals(cell.multibody, [upright])[0], tilt_limit)
