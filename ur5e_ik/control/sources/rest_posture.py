"""The posture that spare joints keep to, unless the parameter `rest_joints` names one."""

import numpy as np

from ur5e_ik.motion.tool_task import ToolTask
from ur5e_ik.scene.workcell import Workcell


class RestPosture:
    """`joints` are where the arm was last put joint by joint.

    That is where it started, or where a MoveJ to joints, a joint setpoint or a hand left it. Commands for the tool
    leave it as it is, so they come back to the same joints, and never pull the arm to a posture that nobody chose.
    """

    def __init__(self, joints: np.ndarray) -> None:
        self.joints = joints

    def for_setpoints(self, cell: Workcell, position_only: bool) -> np.ndarray | None:
        """The joints that the tracker keeps to, or None if it is to move them all least.

        It does so with no joint to spare, and on a six-joint arm unless `rest_joints` is set.
        """
        count = len(self.joints)
        if count <= (ToolTask.POSITION if position_only else ToolTask.POSE):
            return None
        return cell.rest_joints if count == ToolTask.POSE else cell.rest_or(self.joints)
