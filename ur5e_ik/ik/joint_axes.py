"""The axes of a chain's revolute joints as lines in space, from which its geometry is recognised."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.ik.robot_base import RobotBase
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Multibody


class JointAxes(NamedTuple):
    """The axes of n joints, from the base to the tip."""

    directions: np.ndarray  # n x 3 unit vectors
    points: np.ndarray  # n x 3: a point on each, in m

    def nearest_point(self, on: int, to: int) -> np.ndarray:
        """The point on one axis that is nearest to another axis."""
        directions = np.column_stack([self.directions[on], -self.directions[to]])
        distances = np.linalg.lstsq(directions, self.points[to] - self.points[on], rcond=None)[0]
        return self.points[on] + distances[0] * self.directions[on]

    def transformed(self, pose: np.ndarray) -> "JointAxes":
        rotation = pose[:3, :3]
        return JointAxes(self.directions @ rotation.T, self.points @ rotation.T + pose[:3, 3])


def axes_at(arm: RobotBase, q: np.ndarray) -> JointAxes:
    """The axes in the base, with the arm at the joints `q`."""
    jacobian = arm.jacobian(q)
    # A revolute joint's column is (a x (p - o), a), so a x (a x (p - o)) leads from the tip p to its axis.
    directions = jacobian[3:].T
    return JointAxes(directions, arm.fk(q)[:3, 3] + np.cross(directions, jacobian[:3].T))


def is_revolute_chain(multibody: Multibody, count: int) -> bool:
    """Whether the robot's joints are so many revolute ones, which lead from its base to its tip."""
    joint_types = []
    index = multibody.tip.body
    while index != 0:
        body = multibody.bodies[index]
        joint_types.append(body.joint_type)
        index = body.parent
    return len(multibody.names) == count and joint_types == [JointType.REVOLUTE] * count
