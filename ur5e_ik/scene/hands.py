"""`Hand`: one arm of a robot that has several, as a part of that robot's joints."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.robot import Robot


@dataclass(frozen=True, eq=False)
class Hand:
    """It never changes.

    Attributes:
        name: As in the parameter `hands`.
        link: That of its tool point.
        joints: The indices, among the robot's joints, of those that move this hand and no other.
        robot: All of the robot's joints, with this hand as the tip.
        chain: `joints` alone, from the base to this hand. None if it also hangs on shared ones, such as a torso's.
    """

    name: str
    link: str
    joints: np.ndarray
    robot: Robot
    chain: Robot | None

    def among(self, q: np.ndarray, own: np.ndarray) -> np.ndarray:
        """All of the robot's joints: this hand's `own`, and the others as in `q`. For rows of `own`, it gives rows."""
        whole = np.tile(q, (*own.shape[:-1], 1))
        whole[..., self.joints] = own
        return whole


def hands_of(multibody: Multibody) -> dict[str, Hand]:
    """By their names, the main one first. A robot of one arm has none."""
    hands = {}
    for name, link in multibody.hands.items():
        joints = multibody.own_coordinates(name)
        whole = multibody.with_tip(link, range(len(multibody.names)), np.array(multibody.neutral))
        chain = Multibody(multibody.description, multibody.base_link, link)
        is_alone = chain.names == [multibody.names[joint] for joint in joints]
        hands[name] = Hand(name, link, np.array(joints), Robot(whole), Robot(chain) if is_alone else None)
    return hands


def checked_hand(name: object, names: Collection[str]) -> str:
    """One of a robot's hands' `names`, or empty for the main hand or the only one. Raises InputError."""
    if not isinstance(name, str):
        raise InputError(f"a hand is given by its name, not as {name!r:.60}")
    if name and name not in names:
        known = choices(name, names) if names else "this robot has one arm, since the parameter hands is not set"
        raise InputError(f"there is no hand '{name:.80}'; {known}")
    return name
