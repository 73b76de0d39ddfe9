"""Links on joints that are not in the driven chain, such as fingers: which joint moves each, and to where."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.model.mimic_joints import leader_of
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.model.urdf import SINGLE_AXIS, Description, Joint
from ur5e_ik.numerics.poses import with_z_along

_MAX_JOINTS = 64  # from the chain to a link that is followed


class SideLink(NamedTuple):
    """A link beyond the chain. `leader` is the one joint whose position places it, or None if one is not enough."""

    anchor: str  # the link of the chain's own that it hangs from
    joints: tuple[Joint, ...]  # from there down to it
    leader: str | None


def link_frames(multibody: Multibody) -> dict[str, Attachment]:
    """Where each link is fixed. Links on joints outside the chain, such as fingers, are taken at those joints' zero."""
    frames = dict(multibody.links)
    for joint in multibody.description.joints.values():
        if joint.parent in frames and joint.child not in frames:
            parent = frames[joint.parent]
            frames[joint.child] = Attachment(parent.body, parent.offset @ joint.origin)
    return frames


def side_links(multibody: Multibody) -> dict[str, SideLink]:
    """Each link that hangs from the robot by a joint whose position is not among its coordinates."""
    description = multibody.description
    found: dict[str, SideLink] = {}
    for joint in description.joints.values():
        if joint.child in multibody.links:
            continue
        if joint.parent in multibody.links:
            above = SideLink(joint.parent, (), leader_of(description, joint).joint)
        elif joint.parent in found:
            above = found[joint.parent]
        else:
            continue
        is_followed = above.leader is not None and len(above.joints) < _MAX_JOINTS
        if is_followed and joint.type != "fixed":
            is_followed = joint.type in SINGLE_AXIS and leader_of(description, joint).joint == above.leader
        if is_followed:
            found[joint.child] = above._replace(joints=(*above.joints, joint))
        else:
            found[joint.child] = SideLink(above.anchor, (), None)
    return found


def range_of(joint: Joint) -> tuple[float, float] | None:
    """The positions that a joint can have, in rad or m: at most a turn. None for one that slides without end."""
    if joint.type != "prismatic" and joint.upper - joint.lower > math.tau:
        return -math.pi, math.pi
    return (joint.lower, joint.upper) if math.isfinite(joint.upper - joint.lower) else None


def poses_of(description: Description, link: SideLink, positions: np.ndarray) -> np.ndarray:
    """N x 4 x 4: the link's pose in its anchor, for each of N positions of its leader."""
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    for joint in link.joints:
        poses = poses @ joint.origin
        if joint.type == "fixed":
            continue
        leader = leader_of(description, joint)
        values = leader.multiplier * positions + leader.offset
        along_z = np.tile(np.eye(4), (len(positions), 1, 1))
        if joint.type == "prismatic":
            along_z[:, 2, 3] = values
        else:
            along_z[:, :2, 0] = np.column_stack([np.cos(values), np.sin(values)])
            along_z[:, :2, 1] = np.column_stack([-np.sin(values), np.cos(values)])
        X_joint_axis = with_z_along(joint.axis)
        poses = poses @ X_joint_axis @ along_z @ X_joint_axis.T
    return poses
