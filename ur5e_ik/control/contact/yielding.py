"""The commands of a tool that yields: it follows the reference, off which the wrench moves it."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.contact.joint_steps import joints_near
from ur5e_ik.control.contact.wrench_sense import WrenchSense
from ur5e_ik.control.governors import Governors
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.numerics.wrenches import rotated
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.compliance.admittance import CATCH_UP_SECONDS, Compliance, ContactState, yielding_velocity
from ur5e_ik.tracking.compliance.force_limit import missing_velocity
from ur5e_ik.tracking.compliance.surface_search import SurfaceSearch

_MAX_POSTURE_SPEED = 0.3  # rad/s, with which spare joints go back to the reference's
_NEAR = 1e-4  # rad; a rigid arm that is this near to its reference takes its very joints
_SPRING_AT_REST = 1e-6  # m or rad
_REBASING_ITERATIONS = 8


class Reference(NamedTuple):
    """Where the sources had put the arm before this tick."""

    joints: np.ndarray
    pose: np.ndarray


class Yielding:
    """Issues the real commands while the two governors are apart.

    Attributes:
        is_held_back: Whether the force limit changed the last command.
        search: Of the target force for a surface.
    """

    def __init__(self, governors: Governors, sense: WrenchSense) -> None:
        self.is_held_back = False
        self.search = SurfaceSearch()
        self._governors = governors
        self._sense = sense
        self._last_velocity = np.zeros(6)  # the tool's twist in `world`
        self._last_of_reference = np.zeros(6)

    def step(self, cell: Workcell, compliance: Compliance, before: Reference, speed_scale: float) -> None:
        """Issue one command, now that the reference has moved on from `before`."""
        real = self._governors.real
        reference = self._governors.reference
        period = cell.limits.period
        pose = real.tool_pose
        reference_velocity = twist_between(before.pose, reference.tool_pose) / period
        velocity = self._velocity(cell, compliance, twist_between(before.pose, pose), reference_velocity, speed_scale)

        q = real.q
        to_reference = before.joints - q
        distance = abs(to_reference).max()
        if np.isinf(compliance.stiffness).all() and distance < _NEAR and not self.is_held_back:
            wanted = reference.q
        elif not (velocity.any() or reference_velocity.any() or len(q) > len(velocity)):
            wanted = q
        else:
            fraction = speed_scale * period * min(1.0 / CATCH_UP_SECONDS, _MAX_POSTURE_SPEED / max(distance, _NEAR))
            seed = q + (reference.q - before.joints) + fraction * self._self_motion(cell, q, to_reference)
            wanted = joints_near(cell.robot, seed, displaced(pose, velocity, period))
        self._governors.real_filter.take_step(wanted - q)
        self._last_velocity = twist_between(pose, real.tool_pose) / period
        self._last_of_reference = reference_velocity

    def rebase(self, cell: Workcell, compliance: Compliance) -> None:
        """Put a reference that stands still where the tool is, but for what the springs are stretched by.

        So the next move starts from where a hand or a target force has left the tool.
        """
        real = self._governors.real
        reference = self._governors.reference
        R_WA = self._sense.axes
        offset = rotated(R_WA.T, twist_between(reference.tool_pose, real.tool_pose))
        is_free = compliance.stiffness == 0.0
        stretch = np.where(is_free, 0.0, offset)
        if abs(stretch).max() < _SPRING_AT_REST:
            reference.reset(real.q)
        elif abs(offset[is_free]).max(initial=0.0) > _SPRING_AT_REST:
            pose = displaced(real.tool_pose, rotated(R_WA, stretch), -1.0)
            reference.reset(joints_near(cell.robot, reference.q, pose, _REBASING_ITERATIONS))

    def _velocity(
        self, cell: Workcell, compliance: Compliance, offset: np.ndarray, reference_velocity: np.ndarray, scale: float
    ) -> np.ndarray:
        """The tool's twist for this tick. It and the two that are given are in `world`."""
        history = self._sense.history
        assert history is not None
        R_WA = self._sense.axes
        slope = self._sense.slope
        state = ContactState(
            offset=rotated(R_WA.T, offset),
            reference_velocity=rotated(R_WA.T, reference_velocity),
            yielding=slope.off_surface(rotated(R_WA.T, self._last_velocity)) - rotated(R_WA.T, self._last_of_reference),
            wrench=rotated(R_WA.T, history.wrenches[0]),
            unsensed=slope.off_surface(rotated(R_WA.T, history.unsensed)),
            surface_stiffness=self._sense.surface.values,
        )
        yielding = scale * yielding_velocity(compliance, state, cell.settings)
        yielding = self.search.limited(yielding, compliance.force, state.wrench, history.period)
        velocity = state.reference_velocity + slope.gradient @ state.reference_velocity + yielding
        is_pressing = compliance.is_pressing & ~self.search.is_at_end
        slope.update(is_pressing, state.wrench, state.reference_velocity, yielding, history.period)

        self.is_held_back = False
        if cell.settings.max_tool_force:
            missing = missing_velocity(velocity, state, history, R_WA, cell.settings.max_tool_force)
            self.is_held_back = bool(missing.any())
            velocity += missing
        return rotated(R_WA, velocity)

    @staticmethod
    def _self_motion(cell: Workcell, q: np.ndarray, change: np.ndarray) -> np.ndarray:
        """The part of a change of the joints that leaves the tool where it is."""
        jacobian = cell.robot.jacobian(q)
        if len(q) <= len(jacobian):
            return np.zeros_like(q)
        return change - np.linalg.lstsq(jacobian, jacobian @ change, rcond=None)[0]
