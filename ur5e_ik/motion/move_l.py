"""The path of a MoveL: the tool's straight line.

With (v, w) the twist from the tool's pose (p0, R0) to the goal, and u from 0 to 1,

    p(u) = p0 + u v
    R(u) = exp(u w) R0

so the tool turns evenly about one fixed axis. IK at closely spaced values of u gives the joints.
"""

from ur5e_ik.motion.goal_poses import anchor_of, goal_pose
from ur5e_ik.motion.moves import MoveL
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.tool_curve import ToolCurve
from ur5e_ik.motion.tool_segments import follow_curve, tool_segment, with_unit_hint
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.scene.workcell import Workcell


def build_line_segment(cell: Workcell, move: MoveL, start: SegmentStart) -> Segment:
    """The joints that keep the tool on the move's line. Raises MoveError if there are none, or they are not clear."""
    X_start = cell.robot.fk(start.joints)
    X_goal = goal_pose(cell, move, move.pose, start.origin)
    with with_unit_hint(cell, [X_goal[:3, 3]], anchor_of(cell, move, start.origin)):
        line = ToolCurve(X_start, twist_between(X_start, X_goal))
        joints = follow_curve(cell, move, start, line)
    return tool_segment(cell, move, start.joints, joints)
