"""Forward kinematics and geometric Jacobians of a tree of bodies.

With W the base, B a body, P its parent, and J the frame of its joint when the joint's value is zero,

    X_WB = X_WP X_PJ X_JB(q)

A joint with the axis a through the point o adds one column to the Jacobian of each point p that it moves:

    revolute:   linear = a x (p - o),  angular = a
    prismatic:  linear = a,            angular = 0

A spherical joint adds three revolute columns, one for each axis of its body.

The poses are computed in `kinematics.cpp`.
"""

from typing import TYPE_CHECKING

import cython
from cython.cimports.libc.math import M_PI, ceil, fabs, rint
from cython.cimports.ur5e_ik.model.kinematics import JointTables, JointType, forward_kinematics_kernels
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import instruction_set
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import (
    compose,
    quaternion_exp,
    quaternion_log,
    quaternion_product,
)

if TYPE_CHECKING:
    from ur5e_ik.model.multibody import Multibody

Z_AXIS = cython.declare(cython.int, 2)  # its column in a pose


class Kinematics(Workspace):
    """The compiled form of a `Multibody`. Body 0 is the base, and every other body comes after its parent.

    A configuration `q` has `nq` coordinates, and a step or a velocity has `nv` degrees of freedom (dofs). They differ
    only with spherical joints, which have four and three.

    It never changes, so threads can share it. Each caller brings its own `frames`, bodies x 12 doubles, for the pose
    of each body in the base.
    """

    def __init__(self, multibody: "Multibody") -> None:
        bodies = multibody.bodies
        self.multibody = multibody
        self.bodies = len(bodies)
        self.nq = len(multibody.names)
        self.nv = len(multibody.coordinate_of_dof)

        self.joint_type = self.keep_integers([body.joint_type for body in bodies])
        self.parent = self.keep_integers([body.parent for body in bodies])
        self.origin = self.keep([body.origin[:3] for body in bodies])
        self.coordinate = self.keep_integers([body.coordinate for body in bodies])
        self.dof = self.keep_integers([body.dof for body in bodies])
        self.multiplier = self.keep([body.multiplier for body in bodies])
        self.offset = self.keep([body.offset for body in bodies])

        self.lower = self.keep(multibody.lower)
        self.upper = self.keep(multibody.upper)
        self.periodic = self.keep_integers(multibody.periodic)

        self.coordinate_of_dof = self.keep_integers(multibody.coordinate_of_dof)
        self.tip_body = multibody.tip.body
        self.tip_offset = self.keep(multibody.tip.offset)

        chain = []
        body = self.tip_body
        while body > 0:
            chain.append(body)
            body = self.parent[body]
        self.tables = JointTables(
            bodies=self.bodies,
            nq=self.nq,
            joint_type=self.joint_type,
            parent=self.parent,
            origin=self.origin,
            coordinate=self.coordinate,
            multiplier=self.multiplier,
            offset=self.offset,
            tip_offset=self.tip_offset,
            chain=self.keep_integers(chain[::-1]),
            chain_length=len(chain),
        )

    def __reduce__(self) -> tuple:
        return Kinematics, (self.multibody,)

    def forward_kinematics(self, q: cython.p_double, frames: cython.p_double) -> cython.void:
        """Fill `frames` with the pose of each body in the base."""
        forward_kinematics_kernels(instruction_set()).body_poses(cython.address(self.tables), q, frames)

    def write_tip_pose(self, q: cython.p_double, frames: cython.p_double, tip: cython.p_double) -> cython.void:
        """Forward kinematics that also fills `tip` with the tip's pose in the base."""
        self.forward_kinematics(q, frames)
        compose(frames + POSE_SIZE * self.tip_body, self.tip_offset, tip)

    def write_tip_poses(self, q: cython.p_double, count: cython.Py_ssize_t, poses: cython.p_double) -> cython.void:
        """Fill `poses`, count x 4 x 4, with the tip's pose in the base for each row of `q`, count x nq."""
        forward_kinematics_kernels(instruction_set()).tip_poses(cython.address(self.tables), q, count, poses)

    def jacobian(
        self,
        frames: cython.p_double,
        body: cython.int,
        point: cython.p_double,
        linear: cython.p_double,
        angular: cython.p_double,
    ) -> cython.void:
        """The geometric Jacobian, along the base's axes, of a point that moves with `body` and is given in the base.

        `linear` and `angular` are 3 x nv each. Either may be NULL, and without `linear` so may `point`.
        """
        axis: cython.int
        nv = self.nv
        if linear:
            clear(linear, 3 * nv)
        if angular:
            clear(angular, 3 * nv)
        # Columns are added to, since a mimic joint shares its leader's.
        while body > 0:
            frame = frames + POSE_SIZE * body
            column = self.dof[body]
            multiplier = self.multiplier[body]
            if self.joint_type[body] == JointType.REVOLUTE:
                _add_turn(frame, Z_AXIS, multiplier, point, linear, angular, column, nv)
            elif self.joint_type[body] == JointType.SPHERICAL:
                for axis in range(3):
                    _add_turn(frame, axis, multiplier, point, linear, angular, column + axis, nv)
            elif linear:  # a prismatic joint turns nothing
                x = multiplier * frame[Z_AXIS]
                y = multiplier * frame[4 + Z_AXIS]
                z = multiplier * frame[8 + Z_AXIS]
                _add_to_column(linear + column, nv, x, y, z)
            body = self.parent[body]

    def tip_jacobian(self, frames: cython.p_double, tip: cython.p_double, out: cython.p_double) -> cython.void:
        """The 6 x nv Jacobian of the tip, linear rows first, from what `write_tip_pose` filled."""
        point = cython.declare(cython.double[3])
        point[0] = tip[3]
        point[1] = tip[7]
        point[2] = tip[11]
        self.jacobian(frames, self.tip_body, point, out, out + 3 * self.nv)

    def integrate(self, q: cython.p_double, step: cython.p_double, out: cython.p_double) -> cython.void:
        """The configuration after a step of nv numbers from `q`. A spherical joint turns about its body's axes."""
        rotation = cython.declare(cython.double[4])
        for dof in range(self.nv):
            coordinate = self.coordinate_of_dof[dof]
            if coordinate >= 0:
                out[coordinate] = q[coordinate] + step[dof]
        if self.nq == self.nv:  # no joint is spherical
            return
        for body in range(1, self.bodies):
            if self.joint_type[body] == JointType.SPHERICAL:
                coordinate = self.coordinate[body]
                quaternion_exp(step + self.dof[body], 1.0, rotation)
                # The product normalises, which would change the last bits of a joint that is locked.
                if rotation[0] == 0.0 and rotation[1] == 0.0 and rotation[2] == 0.0:
                    copy(q + coordinate, out + coordinate, 4)
                else:
                    quaternion_product(q + coordinate, rotation, out + coordinate)

    def difference(self, start: cython.p_double, end: cython.p_double, out: cython.p_double) -> cython.void:
        """The step, nv numbers, that `integrate` needs to get from `start` to `end`."""
        start_inverse = cython.declare(cython.double[4])
        rotation = cython.declare(cython.double[4])
        for dof in range(self.nv):
            coordinate = self.coordinate_of_dof[dof]
            if coordinate >= 0:
                out[dof] = end[coordinate] - start[coordinate]
        for body in range(1, self.bodies):
            if self.joint_type[body] == JointType.SPHERICAL:
                coordinate = self.coordinate[body]
                copy(start + coordinate, start_inverse, 4)
                start_inverse[3] = -start_inverse[3]
                quaternion_product(start_inverse, end + coordinate, rotation)
                quaternion_log(rotation, out + self.dof[body])

    def nearest_wrap(
        self, coordinate: cython.int, angle: cython.double, near: cython.double, limited: cython.bint
    ) -> cython.double:
        """`angle` plus the whole turns that bring it nearest to `near`, in rad.

        With `limited`, the result is within the limits of `coordinate` if any whole number of turns puts it there.
        """
        turn = 2.0 * M_PI
        if fabs(near - angle) > M_PI:
            angle += turn * rint((near - angle) / turn)
        if not limited:
            return angle
        if angle < self.lower[coordinate]:
            angle += turn * ceil((self.lower[coordinate] - angle) / turn)
        elif angle > self.upper[coordinate]:
            angle -= turn * ceil((angle - self.upper[coordinate]) / turn)
        return angle


def _add_turn(
    frame: cython.p_double,
    axis: cython.int,
    rate: cython.double,
    point: cython.p_double,
    linear: cython.p_double,
    angular: cython.p_double,
    column: cython.int,
    nv: cython.int,
) -> cython.void:
    """Add a turn about one of a frame's axes to a column of the two Jacobians of `Kinematics.jacobian`."""
    x = rate * frame[axis]
    y = rate * frame[4 + axis]
    z = rate * frame[8 + axis]
    if linear:
        dx = point[0] - frame[3]
        dy = point[1] - frame[7]
        dz = point[2] - frame[11]
        _add_to_column(linear + column, nv, y * dz - z * dy, z * dx - x * dz, x * dy - y * dx)
    if angular:
        _add_to_column(angular + column, nv, x, y, z)


def _add_to_column(
    column: cython.p_double, stride: cython.int, x: cython.double, y: cython.double, z: cython.double
) -> cython.void:
    """Add a vector to a column of a 3 x `stride` matrix. `column` points to its top entry."""
    column[0] += x
    column[stride] += y
    column[2 * stride] += z
