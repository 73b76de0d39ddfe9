"""A `Controller`'s gripper: its setpoints, its goals, and a user's measured width."""

from ur5e_ik.control.goal_handles import GoalHandle, GripHandle, RefusedHandle
from ur5e_ik.control.gripper_widths import checked_measured_width, checked_width
from ur5e_ik.control.parts import ControllerParts
from ur5e_ik.control.reported_gripper import ReportedGripper
from ur5e_ik.errors import Code, InputError
from ur5e_ik.motion.moves import Grip, width_of_command
from ur5e_ik.status import SHUTTING_DOWN, Outcome


class WithGripper(ControllerParts):
    """`StreamVerbs` and `ArmVerbs` describe the verbs."""

    @property
    def gripper_stroke(self) -> float:
        return self._gripper_arbiter.stroke

    def set_gripper(self, width: float) -> None:
        checked = checked_width(width, self.gripper_stroke)
        if not self._arbiter.is_shutting_down:
            self._chunks.release_gripper()
            self._gripper_arbiter.set_width(checked)

    def _start_grip(self, width: str | float, force: float) -> GoalHandle:
        """Start a grip, to a width in m or by a command. One that is refused has ended already.

        The gripper is no part of the arm, so it still works while the robot has a fault.
        """
        if self._arbiter.is_shutting_down:
            return RefusedHandle(self._step_until, SHUTTING_DOWN)
        try:
            goal = self._gripper_arbiter.start(
                Grip(width_of_command(width) if isinstance(width, str) else width, force)
            )
        except InputError as error:
            return RefusedHandle(self._step_until, Outcome(Code.INVALID_GOAL, str(error)))
        self._chunks.release_gripper()
        return GripHandle(self._step_until, goal, self._gripper_arbiter)

    def _report_width(self, given: float) -> None:
        """A user's measured width, in m. With the first, the user's fingers take the place of the ideal ones."""
        width = checked_measured_width(given)
        gripper = self._gripper_arbiter.gripper
        if isinstance(gripper, ReportedGripper):
            gripper.fingers.add(width)
            return
        gripper = ReportedGripper(self._gripper_arbiter.stroke, self._period)
        gripper.fingers.add(width)
        self._gripper_arbiter.use(gripper)

    def _has_reported_width(self) -> bool:
        return isinstance(self._gripper_arbiter.gripper, ReportedGripper)
