"""What the status tells of contact."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.contact.lost_compliance import TAKES_NO_SETPOINTS
from ur5e_ik.control.sources.limiting_factors import held_by
from ur5e_ik.errors import Code
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Condition, Outcome, Reason, Status
from ur5e_ik.tracking.compliance.admittance import ABOUT, ALONG, Compliance

_STANDING = 0.002  # m/s, below which a tool that is held back counts as blocked
_YIELDING = 0.005  # m/s; the sensor's noise moves a compliant tool more slowly
_AT_SETPOINT = 0.001  # m
_REASONS = {Code.SENSOR_FAULT: Reason.FORCE_SENSOR, Code.ROBOT_FAULT: Reason.ROBOT}
_NOT_ZEROED = "the force sensor has not been zeroed, so its bias counts toward max_tool_force"


class ContactSnapshot(NamedTuple):
    """The contact stage at one tick."""

    wrench: np.ndarray | None
    blocking_problem: str | None
    made_rigid_by: Outcome | None  # the stop or the fault since which setpoints are ignored
    is_zeroed: bool
    is_at_force_limit: bool
    compliance: Compliance | None
    has_sought_in_vain: bool
    may_move: bool  # False at a speed scale of 0
    reference: Command | None  # the sources' last command, if it is not the real one
    has_setpoint: bool  # which that reference follows

    def applied_to(self, status: Status, cell: Workcell, command: Command) -> Status:
        """The sources' status, with the wrench, and with the state of the real arm, whose last `command` this is."""
        status = status._replace(wrench=() if self.wrench is None else tuple(self.wrench.tolist()))
        if self.blocking_problem is not None and command.is_at_rest:
            return status._replace(state=Activity.BLOCKED, message="")
        is_idle = status.state == Activity.IDLE
        if is_idle and self.made_rigid_by is not None:
            code, cause = self.made_rigid_by
            return status._replace(reason=_REASONS.get(code, Reason.NONE), message=f"it is rigid since: {cause}")
        if self.reference is None:
            return status
        speed = command.tool_step / cell.limits.period
        if self.has_setpoint or not is_idle:
            distance, angle = pose_distance(command.tool_pose, self.reference.tool_pose)
            status = status._replace(
                position_error=max(status.position_error, distance),
                orientation_error=max(status.orientation_error, angle),
            )
        is_short = is_idle and status.position_error > _AT_SETPOINT
        if self.is_at_force_limit and (is_short or status.state == Activity.TRACKING):
            return status._replace(state=Activity.BLOCKED if speed < _STANDING else Activity.TRACKING, message="")
        if is_idle and speed > _YIELDING:
            return status._replace(state=Activity.TRACKING, message="a force is moving the tool")
        if is_short:
            return status._replace(message=f"the tool is {1000 * status.position_error:.0f} mm off the setpoint")
        return status

    def conditions(self, cell: Workcell, command: Command) -> list[Condition]:
        conditions = []
        if self.blocking_problem is not None:
            conditions.append(Condition(Reason.FORCE_SENSOR, self.blocking_problem))
        if self.made_rigid_by is not None:
            conditions.append(Condition(Reason.NONE, TAKES_NO_SETPOINTS))
        if cell.settings.max_tool_force and self.wrench is not None and not self.is_zeroed:
            conditions.append(Condition(Reason.NONE, _NOT_ZEROED))
        if self.is_at_force_limit and self.wrench is not None:
            force = np.linalg.norm(self.wrench[:3])
            limit = cell.settings.max_tool_force
            message = f"the tool meets {force:.0f} N and max_tool_force is {limit:g} N, so it may only ease that force"
            conditions.append(Condition(Reason.FORCE_LIMIT, message))
        if self.reference is not None and command.active_constraint is not None:
            conditions.append(held_by(cell, command.active_constraint))
        if self.has_sought_in_vain:
            conditions.append(
                Condition(Reason.NONE, "the tool has found no surface to press on, and has stopped seeking")
            )
        if self.compliance is not None:
            conditions.append(Condition(Reason.NONE, _in_words(self.compliance)))
        if self.compliance is not None and not self.may_move:
            conditions.append(Condition(Reason.SPEED_OVERRIDE, "it cannot yield at a speed of 0"))
        return conditions


def _in_words(compliance: Compliance) -> str:
    sizes = {"N": np.linalg.norm(compliance.force[ALONG]), "N m": np.linalg.norm(compliance.force[ABOUT])}
    targets = " and ".join(f"{size:.3g} {unit}" for unit, size in sizes.items() if size)
    return f"the tool is compliant, and is to exert {targets}" if targets else "the tool is compliant"
