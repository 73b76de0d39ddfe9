"""The robots that `TwoArms` is made of, from two separate arms or from one URDF that has both."""

import copy
from collections.abc import Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, ModelError
from ur5e_ik.model.mounting import WORLD, side_by_side, with_moving_joints
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.scene.scene import Scene

_FOLLOWER_JOINT_COUNTS = (6, 7)


class TwoArmModel(NamedTuple):
    """Two arms in one description. The fork is the last link that both hang on: a torso, or else the world.

    Both arms' joints are in this order: those that move the fork, the leader's own, and the follower's own.
    """

    both: Multibody  # from the world to every leaf
    leader: Robot  # from the world to the leader's tip
    follower: Robot  # from the world to the follower's tip
    leader_from_fork: Robot
    follower_from_fork: Robot


def mount_two_arms(robots: Sequence[Robot], mounts: Sequence[ArrayLike]) -> TwoArmModel:
    """Of a leader and a follower, each with its URDF's root at x, y, z, roll, pitch and yaw in the world."""
    is_pair = isinstance(robots, Sequence) and len(robots) == 2 and all(isinstance(arm, Robot) for arm in robots)
    if not is_pair or not isinstance(mounts, Sized) or len(mounts) != 2:
        raise InputError("give two robots and two mounts: the leader's, then the follower's")
    leader = multibody_of(robots[0])
    follower = multibody_of(robots[1])
    if leader.tip_link is None or follower.tip_link is None:
        raise ModelError("both robots need a tip")
    both = side_by_side(
        {
            "leader": (leader.description, finite_vector(mounts[0], 6, "a mount").tolist(), leader.dofs_of),
            "follower": (follower.description, finite_vector(mounts[1], 6, "a mount").tolist(), follower.dofs_of),
        }
    )
    return _model(both, WORLD, f"leader/{leader.tip_link}", f"follower/{follower.tip_link}")


def find_two_arms(description: Description, tips: Sequence[str]) -> TwoArmModel:
    """Of the chains from a URDF's root to the leader's tip and the follower's. Its other joints are fixed at zero."""
    if not isinstance(tips, tuple | list) or len(tips) != 2 or not all(isinstance(tip, str) for tip in tips):
        raise InputError(f"tips must be the names of two links, the leader's and then the follower's, not {tips!r:.80}")
    leader_tip, follower_tip = tips
    moving_joints = [name for tip in tips for name in Multibody(description, None, tip).dofs_of]
    both = with_moving_joints(description, moving_joints)

    # A robot's joints are in the order of the file where the tree branches, so the leader's go first.
    leader_chain = {joint.name for joint in both.joints_down_to(leader_tip)}
    element = copy.copy(both.element)
    element[:] = sorted(element, key=lambda child: child.get("name", "").strip() not in leader_chain)
    return _model(both.rewritten(element), both.root, leader_tip, follower_tip)


def scene_of_both(model: TwoArmModel, parameters: dict[str, Any]) -> Scene:
    """Both arms as one robot, so that they collide as its links do. The follower's hand may touch what is held."""
    multibody = model.both
    multibody.tip = multibody.links[str(multibody_of(model.leader).tip_link)]
    follower_hand = multibody.links[str(multibody_of(model.follower).tip_link)].body
    allowed = {**parameters.get("allowed_contacts", {})}
    held = [*parameters.get("held_objects", ()), *parameters.get("held_boxes", ())]
    for link, frame in multibody.links.items():
        if frame.body == follower_hand:
            allowed[link] = [*np.ravel(allowed.get(link, [])).tolist(), *held]
    return Scene(Robot(multibody), **{**parameters, "allowed_contacts": allowed})


def _model(description: Description, world: str, leader_tip: str, follower_tip: str) -> TwoArmModel:
    follower_chain = description.joints_down_to(follower_tip)
    shared = [joint for joint in description.joints_down_to(leader_tip) if joint in follower_chain]
    fork = shared[-1].child if shared else world
    model = TwoArmModel(
        both=Multibody(description, world, None),
        leader=Robot(Multibody(description, world, leader_tip)),
        follower=Robot(Multibody(description, world, follower_tip)),
        leader_from_fork=Robot(Multibody(description, fork, leader_tip)),
        follower_from_fork=Robot(Multibody(description, fork, follower_tip)),
    )

    own_joints = model.follower_from_fork.joint_names
    if len(own_joints) not in _FOLLOWER_JOINT_COUNTS:
        raise ModelError(
            f"the follower needs six or seven joints of its own, and has {len(own_joints)} from '{fork}' to "
            f"'{follower_tip}'"
        )
    shared_joints = Multibody(description, world, fork).names
    if model.both.names != [*shared_joints, *model.leader_from_fork.joint_names, *own_joints]:
        raise ModelError("the two arms must move apart from each other, and a joint of one mimics a joint elsewhere")
    return model
