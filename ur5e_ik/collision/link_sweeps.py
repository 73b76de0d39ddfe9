"""How two links that are two revolute joints apart move, as seen from the link between them."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Multibody


class Turning(NamedTuple):
    """A link that turns from `low` to `high` rad about the z axis of a frame. Poses are 4x4."""

    link_pose: np.ndarray  # in that frame, at the angle zero
    frame_pose: np.ndarray  # in the body between the two links
    low: float
    high: float

    def triangles(self, in_link: np.ndarray) -> np.ndarray:
        """N x 3 x 3 triangles of the link, in the frame."""
        return in_link @ self.link_pose[:3, :3].T + self.link_pose[:3, 3]


def turnings(multibody: Multibody, inner: str, outer: str) -> tuple[Turning, Turning] | None:
    """Of the two links. None unless `outer` is exactly two revolute joints below `inner`."""
    if inner not in multibody.links or outer not in multibody.links:
        return None
    inner_frame = multibody.links[inner]
    outer_frame = multibody.links[outer]
    second = multibody.bodies[outer_frame.body]
    first = multibody.bodies[second.parent]
    if second.parent == 0 or first.parent != inner_frame.body:
        return None
    if first.joint_type != JointType.REVOLUTE or second.joint_type != JointType.REVOLUTE:
        return None
    low, high = multibody.range_of(first)
    return (
        Turning(np.linalg.solve(first.origin, inner_frame.offset), np.eye(4), -high, -low),
        Turning(outer_frame.offset, second.origin, *multibody.range_of(second)),
    )
