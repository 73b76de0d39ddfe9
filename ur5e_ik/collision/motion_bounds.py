"""Motion bounds: how fast two bodies can approach each other while the joints move in straight lines between rows.

Time is counted in rows. If no point of a body is ever further than r_j from the axis of joint j, its speed is at most

    v = sum of r_j |dq_j|

over the joints between it and the frame from which it is seen. That bounds the loss of distance to first order.

A round shape has a second-order bound too. If it has the radius R, and is clear at two instants that are h apart, then
in between it can dip into an obstacle by at most

    h^2 (v^2 / 6R + v w / 4),   w = sum of |dq_j|

The first term covers the sagitta s^2 / 8R of a chord of length s = v h, and the second how far its path bends.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import BodyPointer, CollisionModel, PairPointer
from cython.cimports.ur5e_ik.collision.primitives.primitive import dot3
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
MAX_STROKE = cython.declare(cython.double, 100.0)  # m; stands in for the limit of a prismatic joint that has none
FLAT_RADIUS = cython.declare(cython.double, 1e9)  # m; R against a half-space, which no chord can cut into
SAGITTA_DIVISOR = cython.declare(cython.double, 6.0)  # the 6 and the 1/4 of the second-order bound
BEND_FACTOR = cython.declare(cython.double, 0.25)


class MotionBounds(Workspace):
    """Bounds on the speeds of a collision model's bodies, for one motion at a time."""

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        self.frame_count = model.kinematics.bodies
        self.joint_speeds = self.reserve(model.kinematics.nq)
        # The last row stays zero, and serves every obstacle.
        self.speeds = self.reserve((model.arm_body_count + 1) * self.frame_count)

        self.lever_arms = self.reserve(model.arm_body_count * self.frame_count)
        for body in range(model.arm_body_count):
            self._find_lever_arms(model.bodies + body)

        self.common_frames = self.keep_integers(np.zeros(model.pair_count + 1))
        self.min_radii = self.reserve(model.pair_count)
        for pair in range(model.pair_count):
            self.common_frames[pair] = self._common_frame(model.pairs + pair)
            self.min_radii[pair] = self._min_radius(model.pairs + pair)

    def set_motion(self, rows: cython.p_double, count: cython.int) -> cython.void:
        """Bound the speeds along these `count` rows of joints."""
        n = self.model.kinematics.nq
        clear(self.joint_speeds, n)
        for row in range(count - 1):
            q = rows + n * row
            for i in range(n):
                self.joint_speeds[i] = max(self.joint_speeds[i], fabs(q[n + i] - q[i]))

        coordinate = self.model.kinematics.coordinate
        self.angular_speed = 0.0
        for frame in range(1, self.frame_count):
            self.angular_speed += fabs(self.model.kinematics.multiplier[frame]) * self.joint_speeds[coordinate[frame]]

        for body in range(self.model.arm_body_count):
            lever_arms = self.lever_arms + self.frame_count * body
            speeds = self.speeds + self.frame_count * body
            speed = 0.0
            frame = self.model.bodies[body].frame
            while frame > 0:
                speed += lever_arms[frame] * self.joint_speeds[coordinate[frame]]
                frame = self.model.kinematics.parent[frame]
                speeds[frame] = speed

    def body_speed(self, body: cython.int) -> cython.double:
        """A bound on the speed of one of the arm's bodies in the base, in m a row."""
        return self.speeds[self.frame_count * body]

    def pair_speed(self, index: cython.int) -> cython.double:
        """A bound on how fast a pair's bodies approach each other, in m a row. It is never zero."""
        pair = self.model.pairs + index
        frame = self.common_frames[index]
        other = min(pair.other.index, self.model.arm_body_count)
        speed = self.speeds[self.frame_count * pair.body.index + frame]
        other_speed = self.speeds[self.frame_count * other + frame]
        return speed + TINY + other_speed

    def max_dip(self, speed: cython.double, radius: cython.double) -> cython.double:
        """The second-order bound over one whole row, in m."""
        return speed * speed / (SAGITTA_DIVISOR * radius) + BEND_FACTOR * speed * self.angular_speed

    def _find_lever_arms(self, body: BodyPointer) -> cython.void:
        """Bound how far the axes of a body's capsules can be from the axis of each joint above it."""
        kinematics = self.model.kinematics
        off_axis = 0.0  # from the z axis of `frame`, about which its joint turns
        off_origin = 0.0  # from the origin of `frame`
        for primitive in range(body.first, body.end):
            axis = cython.address(self.model.primitives[primitive].axis)
            off_axis = max(off_axis, sqrt(axis.start[0] * axis.start[0] + axis.start[1] * axis.start[1]))
            off_axis = max(off_axis, sqrt(axis.end[0] * axis.end[0] + axis.end[1] * axis.end[1]))
            off_origin = max(off_origin, sqrt(dot3(axis.start, axis.start)))
            off_origin = max(off_origin, sqrt(dot3(axis.end, axis.end)))

        lever_arms = self.lever_arms + self.frame_count * body.index
        frame = body.frame
        while frame > 0:
            gain = fabs(kinematics.multiplier[frame])
            if kinematics.joint_type[frame] == JointType.PRISMATIC:
                lever_arms[frame] = gain
                i = kinematics.coordinate[frame]
                stroke = min(max(fabs(kinematics.lower[i]), fabs(kinematics.upper[i])), MAX_STROKE)
                off_origin += gain * stroke + fabs(kinematics.offset[frame])
            else:
                lever_arms[frame] = gain * off_axis

            # This frame's origin is fixed in its parent. What lies beyond it can point any way.
            origin = kinematics.origin + POSE_SIZE * frame
            x = origin[3]
            y = origin[7]
            z = origin[11]
            off_axis = off_origin + sqrt(x * x + y * y)
            off_origin += sqrt(x * x + y * y + z * z)
            frame = kinematics.parent[frame]

    def _common_frame(self, pair: PairPointer) -> cython.int:
        """The lowest common ancestor of the two bodies' frames. A parent's number is below its child's."""
        frame = pair.body.frame
        other = pair.other.frame
        while frame != other:
            if frame > other:
                frame = self.model.kinematics.parent[frame]
            else:
                other = self.model.kinematics.parent[other]
        return frame

    def _min_radius(self, pair: PairPointer) -> cython.double:
        if pair.other.is_half_space:
            return FLAT_RADIUS
        radius = INFINITY
        for primitive in range(pair.body.first, pair.body.end):
            radius = min(radius, self.model.primitives[primitive].radius + pair.margin)
        return radius
