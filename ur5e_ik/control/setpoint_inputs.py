"""The setpoints that a `Controller` is given: checked, put into `world`, and passed to the follower."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.frames import is_world, pose_of_frame
from ur5e_ik.control.joint_values import joint_vector, refuse_other_units
from ur5e_ik.control.sources.setpoint_follower import SetpointFollower
from ur5e_ik.control.stream_verbs import JointValues
from ur5e_ik.errors import Code
from ur5e_ik.motion.step_fields import to_pose
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.scene.hands import checked_hand
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.timed_inputs import checked_stamp

_CLEARED = Outcome(Code.CANCELED, "the setpoint was cleared")


class SetpointInputs:
    """`StreamVerbs` describes the verbs. An `age` is the seconds from a setpoint's arrival to the tick to come.

    A setpoint that comes while the arbiter takes none is dropped, and the status says so.
    """

    def __init__(self, follower: SetpointFollower, arbiter: Arbiter, joint_names: list[str]) -> None:
        self._follower = follower
        self._arbiter = arbiter
        self._joint_names = joint_names

    def set_pose(self, pose: ArrayLike, frame: str | np.ndarray, stamp: float, hand: str, age: float) -> None:
        matrix, is_position = to_pose(pose)
        if hand != "":
            checked_hand(hand, self._arbiter.workcell.cell.hands)
        if not is_world(frame):
            matrix = self._pose_of(frame, hand) @ matrix
        if self._is_taken():
            taken_at = checked_stamp(stamp)
            self._follower.for_hand(hand).set_pose(matrix, is_position, age, taken_at)

    def set_twist(self, twist: ArrayLike, frame: str | np.ndarray, hand: str, age: float) -> None:
        values = finite_vector(twist, 6, "the twist")
        checked_hand(hand, self._arbiter.workcell.cell.hands)
        if not is_world(frame):
            values = (values.reshape(2, 3) @ self._pose_of(frame, hand)[:3, :3].T).ravel()
        if self._is_taken():
            self._follower.for_hand(hand).set_twist(values, age)

    def set_joints(self, joints: JointValues, stamp: float, age: float) -> None:
        values = joint_vector(joints, self._joint_names, "the joints", missing=math.nan)
        refuse_other_units(values, self._arbiter.workcell.cell.multibody)
        if self._is_taken():
            self._follower.set_joints(values, age, checked_stamp(stamp))

    def set_joint_velocities(self, velocities: JointValues, age: float) -> None:
        values = joint_vector(velocities, self._joint_names, "the velocities", missing=0.0)
        if self._is_taken():
            self._follower.set_joint_velocities(values, age)

    def clear(self, hand: str) -> None:
        if checked_hand(hand, self._arbiter.workcell.cell.hands):
            self._follower.stop_hand(hand, _CLEARED)
        else:
            self._follower.stop(_CLEARED)

    def _is_taken(self) -> bool:
        if self._arbiter.takes_setpoints():
            return True
        self._arbiter.note_ignored_setpoint()
        return False

    def _pose_of(self, frame: str | np.ndarray, hand: str) -> np.ndarray:
        """With the arm as last commanded."""
        return pose_of_frame(self._arbiter.workcell.cell, frame, self._arbiter.commanded_joints(), hand)
