"""The move that takes an arm back to the place at which it left a goal's path."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import MoveError
from ur5e_ik.motion.move_j import build_joint_segment
from ur5e_ik.motion.move_l import build_line_segment
from ur5e_ik.motion.moves import MoveJ, MoveL, State
from ur5e_ik.motion.path import Path
from ur5e_ik.motion.segments import InnerMove, Segment, SegmentStart
from ur5e_ik.planning.plan_around import segment_around_obstacles
from ur5e_ik.scene.workcell import Workcell

# It is slow, since whoever jogged the arm away may still stand beside it.
_TOOL_SPEED = 0.1  # m/s
_JOINT_SPEED = 0.3  # rad/s
_SHORT_TRAVEL = 0.01  # rad; over so little, the joints' line is the tool's too
_SAME_POSTURE = 1e-6  # rad


@dataclass(frozen=True, eq=False)
class WayBack(InnerMove):
    """A slow move to these very `joints`: along the tool's line if that leads there, or else around any obstacles.

    One that `keeps_grip` is for arms that hold something together. It takes the joints' line, or is refused.
    """

    joints: np.ndarray
    keeps_grip: bool = False

    def build(self, cell: Workcell, start: SegmentStart) -> Segment:
        if self.keeps_grip:
            return build_joint_segment(cell, MoveJ(State(self.joints), speed=_JOINT_SPEED), start)
        is_far = np.abs(self.joints - start.joints).max() > _SHORT_TRAVEL
        line = self._along_line(cell, start) if is_far and not cell.hands else None
        if line is not None:
            return line
        move = MoveJ(State(self.joints), speed=_JOINT_SPEED, plan_around=True)
        return segment_around_obstacles(cell, move, start)

    def _along_line(self, cell: Workcell, start: SegmentStart) -> Segment | None:
        try:
            segment = build_line_segment(cell, MoveL(cell.robot.fk(self.joints), speed=_TOOL_SPEED), start)
        except MoveError:
            return None
        if segment.path is None or np.abs(segment.end - self.joints).max() > _SAME_POSTURE:
            return None
        segment.end = self.joints
        segment.path = Path(np.vstack([segment.path.joints[:-1], self.joints]))
        segment.joint_speed = _JOINT_SPEED
        return segment
