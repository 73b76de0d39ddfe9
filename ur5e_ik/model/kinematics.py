"""Forward kinematics and Jacobians of a tree of bodies."""

from typing import Any

import cython
from cython.cimports.libc.math import M_PI, ceil, cos, fabs, rint, sin
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import (
    compose,
    pose_from_quaternion,
    quaternion_from_vector,
    quaternion_product,
    vector_from_quaternion,
)


class Kinematics(Workspace):
    """Body 0 is the base. Every other turns about its z, slides along it, or is a ball, and follows its parent.

    A configuration has `nq` coordinates and `nv` ways to change: a ball has four and three.
    The tree never changes, so threads can share it; callers bring the `frames` that it fills, a pose per body.
    """

    def __init__(self, multibody: Any) -> None:
        self.multibody = multibody
        bodies = multibody.bodies
        self.bodies, self.nq, self.nv = len(bodies), len(multibody.names), len(multibody.coordinate_of)
        self.motion = self.keep_integers([body.motion for body in bodies])
        self.parent = self.keep_integers([body.parent for body in bodies])
        self.coordinate = self.keep_integers([body.coordinate for body in bodies])
        self.freedom = self.keep_integers([body.freedom for body in bodies])
        self.origin = self.keep([body.origin[:3] for body in bodies])
        self.multiplier = self.keep([body.multiplier for body in bodies])
        self.offset = self.keep([body.offset for body in bodies])
        self.coordinate_of = self.keep_integers(multibody.coordinate_of)
        self.periodic = self.keep_integers(multibody.periodic)
        self.lower, self.upper = self.keep(multibody.lower), self.keep(multibody.upper)
        self.tip_body, self.tip_offset = multibody.tip.body, self.keep(multibody.tip.offset)

    def __reduce__(self) -> tuple:
        return Kinematics, (self.multibody,)

    def forward_kinematics(self, q: cython.p_double, frames: cython.p_double) -> cython.void:
        turn = cython.declare(cython.double[12])
        i: cython.int
        copy(self.origin, frames, 12)
        for body in range(1, self.bodies):
            frame = frames + 12 * body
            compose(frames + 12 * self.parent[body], self.origin + 12 * body, frame)
            value = self.multiplier[body] * q[self.coordinate[body]] + self.offset[body]
            if self.motion[body] == JointType.REVOLUTE:
                s, c = sin(value), cos(value)
                for i in range(0, 12, 4):
                    frame[i], frame[i + 1] = c * frame[i] + s * frame[i + 1], c * frame[i + 1] - s * frame[i]
            elif self.motion[body] == JointType.PRISMATIC:
                for i in range(0, 12, 4):
                    frame[i + 3] += value * frame[i + 2]
            else:
                pose_from_quaternion(q + self.coordinate[body], turn)
                compose(frame, turn, frame)

    def place_tip(self, q: cython.p_double, frames: cython.p_double, tip: cython.p_double) -> cython.void:
        self.forward_kinematics(q, frames)
        compose(frames + 12 * self.tip_body, self.tip_offset, tip)

    def jacobian(
        self,
        frames: cython.p_double,
        body: cython.int,
        point: cython.p_double,
        linear: cython.p_double,
        angular: cython.p_double,
    ) -> cython.void:
        """Fill two 3 x freedoms blocks for a point that moves with `body`. Either may be NULL."""
        n = self.nv
        axis: cython.int
        if linear:
            clear(linear, 3 * n)
        if angular:
            clear(angular, 3 * n)
        while body > 0:
            frame, column, gain = frames + 12 * body, self.freedom[body], self.multiplier[body]
            for axis in range(0 if self.motion[body] == JointType.SPHERICAL else 2, 3):
                x, y, z = gain * frame[axis], gain * frame[4 + axis], gain * frame[8 + axis]
                if self.motion[body] != JointType.PRISMATIC:
                    if angular:
                        angular[column] += x
                        angular[n + column] += y
                        angular[2 * n + column] += z
                    if linear:
                        dx, dy, dz = point[0] - frame[3], point[1] - frame[7], point[2] - frame[11]
                        x, y, z = y * dz - z * dy, z * dx - x * dz, x * dy - y * dx
                if linear:
                    linear[column] += x
                    linear[n + column] += y
                    linear[2 * n + column] += z
                column += 1
            body = self.parent[body]

    def tip_jacobian(self, frames: cython.p_double, tip: cython.p_double, out: cython.p_double) -> cython.void:
        point = cython.declare(cython.double[3])
        point[0], point[1], point[2] = tip[3], tip[7], tip[11]
        self.jacobian(frames, self.tip_body, point, out, out + 3 * self.nv)

    def integrate(self, q: cython.p_double, step: cython.p_double, out: cython.p_double) -> cython.void:
        turn = cython.declare(cython.double[4])
        for freedom in range(self.nv):
            index = self.coordinate_of[freedom]
            if index >= 0:
                out[index] = q[index] + step[freedom]
        if self.nq > self.nv:
            for body in range(1, self.bodies):
                if self.motion[body] == JointType.SPHERICAL:
                    quaternion_from_vector(step + self.freedom[body], 1.0, turn)
                    if turn[0] == 0.0 and turn[1] == 0.0 and turn[2] == 0.0:
                        copy(q + self.coordinate[body], out + self.coordinate[body], 4)
                    else:
                        quaternion_product(q + self.coordinate[body], turn, out + self.coordinate[body])

    def difference(self, start: cython.p_double, end: cython.p_double, out: cython.p_double) -> cython.void:
        """The step that `integrate` needs to get from `start` to `end`."""
        turn = cython.declare(cython.double[4])
        for freedom in range(self.nv):
            index = self.coordinate_of[freedom]
            if index >= 0:
                out[freedom] = end[index] - start[index]
        for body in range(1, self.bodies):
            if self.motion[body] == JointType.SPHERICAL:
                copy(start + self.coordinate[body], turn, 4)
                turn[3] = -turn[3]
                quaternion_product(turn, end + self.coordinate[body], turn)
                vector_from_quaternion(turn, out + self.freedom[body])

    def nearest_wrap(
        self, coordinate: cython.int, angle: cython.double, near: cython.double, limited: cython.bint
    ) -> cython.double:
        """`angle` plus the whole turns that bring it nearest to `near`, within the limits if any winding is."""
        turn = 2.0 * M_PI
        if fabs(near - angle) > M_PI:
            angle += turn * rint((near - angle) / turn)
        if limited and angle < self.lower[coordinate]:
            angle += turn * ceil((self.lower[coordinate] - angle) / turn)
        elif limited and angle > self.upper[coordinate]:
            angle -= turn * ceil((angle - self.upper[coordinate]) / turn)
        return angle
