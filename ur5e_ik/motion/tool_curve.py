"""The pose of the tool at any fraction of a line or an arc."""

import cython
import numpy as np
from cython.cimports.libc.math import sin
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_pose, as_vector, data
from cython.cimports.ur5e_ik.numerics.se3 import displace

from ur5e_ik.motion.arcs import Arc

_NO_ARC = Arc(np.zeros(3), np.zeros(3), 0.0)
_MAX_KNOTS = 20_000


class ToolCurve(Workspace):
    """The tool's poses from `start`, (p0, R0), by a `twist` (v, w) in the base and along an `arc`. For u from 0 to 1,

        p(u) = p0 + u v + (cos(u angle) - 1) radial + sin(u angle) tangential
        R(u) = exp(u w) R0

    A line has no arc, and an arc has v = 0.
    """

    def __init__(self, start: np.ndarray, twist: np.ndarray, arc: Arc = _NO_ARC) -> None:
        self.start = self.keep(as_pose(start, "start"))
        self.twist = self.keep(as_vector(twist, 6, "twist"))
        self.radial = self.keep(as_vector(arc.radial, 3, "radial"))
        self.tangential = self.keep(as_vector(arc.tangential, 3, "tangential"))
        self.arc_angle = arc.angle
        self.max_knots = _MAX_KNOTS

    def pose(self, fraction: cython.double) -> np.ndarray:
        """The 4x4 pose at u = `fraction`."""
        pose = np.eye(4)
        self.pose_at(fraction, data(pose))
        return pose

    def pose_at(self, fraction: cython.double, out: cython.p_double) -> cython.void:
        """Fill the top three rows of the pose at u = `fraction`."""
        axis: cython.int
        displace(self.start, self.twist, fraction, out)
        angle = fraction * self.arc_angle
        # 1 - cos(a) is written 2 sin(a / 2)^2, which stays exact on a flat arc of a huge radius.
        half_sine = sin(0.5 * angle)
        for axis in range(3):
            out[4 * axis + 3] += sin(angle) * self.tangential[axis] - 2.0 * half_sine * half_sine * self.radial[axis]

    def longest_step(self, fraction: cython.double) -> cython.double:
        """The longest step from u = `fraction` that passes over no detail of the curve. A line or an arc has none."""
        return 1.0
