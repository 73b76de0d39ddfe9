"""Guides: coarse rows of joints along a curve of the tool, which settle what the curve leaves open.

The rows are evenly spaced along the curve, and each is solved from the one before it. They may have corners, where a
joint meets a limit. `cartesian_trace.py` rounds those, and puts the tool exactly on the curve.
"""

import math
from collections.abc import Callable

import numpy as np

from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.spline_curve import SplineCurve
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_ik import ToolIk, with_axis_of, with_margins
from ur5e_ik.motion.tool_task import ToolTask, task_of
from ur5e_ik.numerics.poses import polyline_length, pose_distance
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.scene.workcell import Workcell

# From one row to the next, the tool goes this fraction of the arm's reach, or turns by this angle.
_SPACING = 0.02
_ANGLE_SPACING = 0.05  # rad
_MAX_SPANS = 400
_MAX_SPLINE_SPANS = 4000
_LENGTH_SAMPLES = 9  # of the curve, to measure it
_MAX_JOINT_STEP = 1.0  # rad; rows that are further apart are on different branches
_MAX_YIELDING_STEP = 0.2  # rad of self-motion from one row to the next
# The part of the last turn that the two-step backward differentiation formula carries on.
_BDF2_CARRY = 1.0 / 3.0


def rest_guide(
    cell: Workcell, task: ToolTask, start: np.ndarray, curve: ToolCurve, rest: np.ndarray | None
) -> np.ndarray | None:
    """Rows whose spare joints keep to `rest`, or without one move least. None if they end before the curve does.

    Self-motion is never faster than the motion that the curve needs. So an arm that is as near to `rest` as its pose
    allows stays so, and one that is not gets there gradually.
    """
    ik = ToolIk(with_margins(cell.robot, start), task)

    def settle(pose: np.ndarray, q: np.ndarray, rows: list[np.ndarray]) -> np.ndarray:
        return q if rest is None else ik.toward_rest(pose, q, rest, float(np.linalg.norm(q - rows[-1])))

    return _walk(cell, ik, start, curve, settle)


def yielding_guide(
    cell: Workcell, move: Move, start: np.ndarray, curve: ToolCurve, *, keeps_elbow_bent: bool = True
) -> np.ndarray | None:
    """Rows that have the curve's positions, and are nearest to its orientations. None if they end before it does.

    To keep its orientation, the tool turns as slowly as it can. That is undone on the way back, whereas staying nearest
    to each move's first orientation would tip the tool a little further with every move.
    """
    robot = cell.robot
    ik = ToolIk(with_margins(robot, start, keeps_elbow_bent=keeps_elbow_bent), ToolTask.POSITION)

    def settle(pose: np.ndarray, q: np.ndarray, rows: list[np.ndarray]) -> np.ndarray:
        last = robot.fk(rows[-1])
        wanted = pose
        if move.keep_orientation:
            last_turn = twist_between(robot.fk(rows[max(len(rows) - 2, 0)]), last)
            wanted = displaced(last, last_turn, _BDF2_CARRY)
            wanted[:3, 3] = pose[:3, 3]
        if task_of(move) is ToolTask.AXIS:
            wanted = with_axis_of(last, wanted)
        return ik.toward_orientation(wanted, q, _MAX_YIELDING_STEP)

    return _walk(cell, ik, start, curve, settle)


def _walk(
    cell: Workcell,
    ik: ToolIk,
    start: np.ndarray,
    curve: ToolCurve,
    settle: Callable[[np.ndarray, np.ndarray, list[np.ndarray]], np.ndarray],
) -> np.ndarray | None:
    """Solve along the curve. `settle` makes the next row from its pose, the nearest solution and the rows so far."""
    rows = [start]
    for fraction in np.linspace(0.0, 1.0, _span_count(cell, curve) + 1)[1:]:
        pose = curve.pose(fraction)
        nearest = ik.solve(pose, rows[-1])
        if nearest is None or np.abs(nearest - rows[-1]).max() > _MAX_JOINT_STEP:
            return None
        rows.append(settle(pose, nearest, rows))
    return np.array(rows)


def _span_count(cell: Workcell, curve: ToolCurve) -> int:
    _, reach = cell.multibody.reach
    # An endless rail has no reach to go by, and an arm that only turns has none at all.
    spacing = _SPACING * (reach if 0.0 < reach < math.inf else 1.0)
    if isinstance(curve, SplineCurve):
        return min(math.ceil(max(curve.length / spacing, curve.turn_rate / _ANGLE_SPACING)), _MAX_SPLINE_SPANS)
    poses = np.array([curve.pose(fraction) for fraction in np.linspace(0.0, 1.0, _LENGTH_SAMPLES)])
    _, angle = pose_distance(poses[0], poses[-1])
    spans = max(polyline_length(poses[:, :3, 3]) / spacing, max(angle, curve.arc_angle) / _ANGLE_SPACING)
    return min(max(math.ceil(spans), 1), _MAX_SPANS)
