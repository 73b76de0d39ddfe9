"""What the status tells of contact."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.limiting_factors import held_by
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Condition, Reason, Status

_STANDING = 0.002  # m/s, below which a tool that is held back counts as blocked


class ContactSnapshot(NamedTuple):
    """The contact stage at one tick."""

    wrench: np.ndarray | None
    blocking_problem: str | None
    is_at_force_limit: bool
    is_compliant: bool
    has_sought_in_vain: bool
    reference: Command | None  # the sources' last command, if it is not the real one

    def applied_to(self, status: Status, cell: Workcell, command: Command) -> Status:
        """The sources' status, with the wrench, and with the state of the real arm, whose last `command` this is."""
        status = status._replace(wrench=() if self.wrench is None else tuple(self.wrench.tolist()))
        if self.blocking_problem is not None and command.is_at_rest:
            return status._replace(state=Activity.BLOCKED, message="")
        if self.reference is None or status.state == Activity.IDLE:
            return status
        distance, angle = pose_distance(command.tool_pose, self.reference.tool_pose)
        status = status._replace(
            position_error=max(status.position_error, distance), orientation_error=max(status.orientation_error, angle)
        )
        if self.is_at_force_limit and status.state == Activity.TRACKING:
            is_standing = command.tool_step < _STANDING * cell.limits.period
            return status._replace(state=Activity.BLOCKED if is_standing else Activity.TRACKING, message="")
        return status

    def conditions(self, cell: Workcell, command: Command) -> list[Condition]:
        conditions = []
        if self.blocking_problem is not None:
            conditions.append(Condition(Reason.FORCE_SENSOR, self.blocking_problem))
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
        if self.is_compliant:
            conditions.append(Condition(Reason.NONE, "the tool is compliant"))
        return conditions
