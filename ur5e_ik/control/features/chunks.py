"""A `Controller`'s chunks of timed poses and joints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.frames import is_world, pose_of_frame
from ur5e_ik.control.goal_handles import ChunkHandle
from ur5e_ik.control.gripper_widths import checked_widths
from ur5e_ik.control.parts import ControllerParts
from ur5e_ik.motion.step_fields import to_whole_poses
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_inputs import MAX_STAMP, checked_times
from ur5e_ik.tracking.timed_pose_stream import TimedPoses


class WithChunks(ControllerParts):
    """`StreamVerbs` describes the verbs."""

    def follow_poses(
        self, times: ArrayLike, poses: Sequence[ArrayLike], *, frame: str = "", gripper: ArrayLike | None = None
    ) -> ChunkHandle:
        knots = checked_times(times, poses)
        matrices = to_whole_poses(poses)
        if not is_world(frame):
            matrices = pose_of_frame(self.workcell, frame, self._governor.q) @ matrices
        widths = checked_widths(gripper, len(knots), self.gripper_stroke)
        return self._follow(TimedPoses(knots, matrices), -self._time_to_tick, widths)

    def follow_joints(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        start: float = 0.0,
        gripper: ArrayLike | None = None,
        slide: bool = False,
    ) -> ChunkHandle:
        path = JointPath(self.workcell, times, positions, velocities, bool(slide))
        begin = non_negative(start, "start", MAX_STAMP) or self.now()
        widths = checked_widths(gripper, len(path.times), self.gripper_stroke)
        return self._follow(path, begin - self.now() - self._time_to_tick, widths)

    def _follow(
        self, path: TimedPoses | JointPath, delay: float, widths: np.ndarray | None, hand: str = ""
    ) -> ChunkHandle:
        return ChunkHandle(self._step_until, self._chunks.start(path, widths, delay, hand), self._chunks)
