"""The path of a MoveC: the tool's circular arc.

The tool's position follows the arc through its start, `via` and the goal (arcs.py), and it turns as in a MoveL, or with
the arc. IK at closely spaced points gives the joints.
"""

import dataclasses

import numpy as np

from ur5e_ik.motion.arcs import arc_through
from ur5e_ik.motion.goal_poses import anchor_of, frame_of, goal_pose
from ur5e_ik.motion.moves import MoveC
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_segments import follow_curve, tool_segment, with_unit_hint
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.scene.workcell import Workcell


def build_arc_segment(cell: Workcell, move: MoveC, start: SegmentStart) -> Segment:
    """The joints that keep the tool on the move's arc. Raises MoveError if there are none, or they are not clear.

    Raises InputError if the three points fix no arc.
    """
    X_start = cell.robot.fk(start.joints)
    X_goal = goal_pose(cell, move, move.pose, start.origin)
    anchor = anchor_of(cell, move, start.origin)
    via = anchor + frame_of(cell, move, start.origin)[:3, :3] @ finite_vector(move.via, 3, "via")
    with with_unit_hint(cell, [X_goal[:3, 3], via], anchor):
        curve = _curve_through(move, X_start, via, X_goal, is_start_exact=start.follows_move or move.relative)
        # A goal that is a position alone has `keep_orientation`, which the turn overrides.
        followed = dataclasses.replace(move, keep_orientation=False) if move.turn_with_arc else move
        joints = follow_curve(cell, followed, start, curve)
    return tool_segment(cell, move, start.joints, joints)


def _curve_through(
    move: MoveC, X_start: np.ndarray, via: np.ndarray, X_goal: np.ndarray, *, is_start_exact: bool
) -> ToolCurve:
    """The arc, or the line if `via` lies on that."""
    twist = twist_between(X_start, X_goal)
    arc = arc_through(via - X_start[:3, 3], twist[:3], is_start_exact=is_start_exact)
    if move.turn_with_arc:
        twist[3:] = 0.0 if arc is None else arc.rotation_vector
    if arc is None:
        return ToolCurve(X_start, twist)
    turn_only = np.r_[np.zeros(3), twist[3:]]
    return ToolCurve(X_start, turn_only, arc)
