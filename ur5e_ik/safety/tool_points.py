"""`ToolPoints`: the tool points of a robot's other hands, for which the limit on the tool's speed holds too."""

import cython
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import euclidean_distance
from cython.cimports.ur5e_ik.numerics.se3 import transform_point

from ur5e_ik.model.multibody import Attachment


class ToolPoints(Workspace):
    """The origins of some `frames`. It never changes."""

    def __init__(self, frames: list[Attachment]) -> None:
        self.frames = frames
        self.count = len(frames)
        self.bodies = self.keep_integers([frame.body for frame in frames])
        self.positions = self.keep([frame.offset[:3, 3] for frame in frames])

    def __reduce__(self) -> tuple:
        return ToolPoints, (self.frames,)

    def longest_travel(self, body_poses: cython.p_double, next_body_poses: cython.p_double) -> cython.double:
        """The furthest that any of them goes, in m, between two sets of poses of all the kinematic bodies."""
        start = cython.declare(cython.double[3])
        end = cython.declare(cython.double[3])
        longest = 0.0
        for point in range(self.count):
            place = POSE_SIZE * self.bodies[point]
            transform_point(body_poses + place, self.positions + 3 * point, 1, start)
            transform_point(next_body_poses + place, self.positions + 3 * point, 1, end)
            longest = max(longest, euclidean_distance(start, end, 3))
        return longest
