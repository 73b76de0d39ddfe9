"""Guesses where the arm of a URDF starts and ends, for a file that does not use the names `base_link` and `tool0`."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ur5e_ik.model.urdf import Description, Joint

_USUAL_BASE = "base_link"
_USUAL_TIPS = ("tool0", "tcp")  # the controller takes no other tip from a URDF that has a `tcp`
_FLANGE_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in ("tool0$", "flange", "end_?effector", "(^|[_/])(ee|eef|tool)([_/]|$)")
]
_FINGER_LINK = re.compile("finger|thumb|knuckle|jaw", re.IGNORECASE)
_FINGER_JOINT = re.compile("finger|thumb|knuckle|jaw|gripper", re.IGNORECASE)
_SENSOR_LINK = re.compile("camera|optical|sensor|imu|ft_frame", re.IGNORECASE)
_FEWEST_ARM_JOINTS = 3
_MAX_FINGER_JOINTS = 4


def guess_chain(description: "Description", base: str | None = None) -> tuple[str, str]:
    """The base, which no joint moves, and the tip: the flange of the arm with the most joints, or the first of equals.

    With a `base`, the arm is looked for below that link.
    """
    tree = _Tree(description)
    top = base if base is not None and base in tree.below else description.root
    usual_tips = [link for link in _USUAL_TIPS if link in tree.below]
    tip = usual_tips[0] if usual_tips else tree.flange(tree.last_link_of_arm(top))
    if base is None:
        base = _USUAL_BASE if _USUAL_BASE in tree.rigid_with(description.root) else description.root
    return base, tip


class _Tree:
    """`below` has the joints that hang on each link. `height` is the most driven joints on any way down from it."""

    def __init__(self, description: "Description") -> None:
        self.below: dict[str, list[Joint]] = {link: [] for link in description.links}
        for joint in description.joints.values():
            self.below[joint.parent].append(joint)
        self.height = dict.fromkeys(description.links, 0)
        for joint in reversed(description.joints.values()):
            self.height[joint.parent] = max(self.height[joint.parent], self._height_with(joint))
        self._shaped = {
            link.attrib["name"].strip()
            for link in description.element.findall("link")
            if link.find("*/geometry") is not None
        }

    def rigid_with(self, link: str) -> list[str]:
        """The link and those that are fixed below it, nearest first."""
        links = [link]
        for each in links:  # which grows as it is walked
            links.extend(joint.child for joint in self.below[each] if joint.type == "fixed")
        return links

    def last_link_of_arm(self, link: str) -> str:
        """Follow the longest way down from `link`, as far as a hand."""
        passed = 0
        while True:
            joints = [joint for each in self.rigid_with(link) for joint in self.below[each] if joint.type != "fixed"]
            onward = max(joints, key=self._height_with, default=None)
            if onward is None or self._height_with(onward) == 0:
                return link
            if passed >= _FEWEST_ARM_JOINTS and self._is_finger(onward, joints):
                return link
            link = onward.child
            passed += 1

    def flange(self, last_link: str) -> str:
        """By its name; or else a bare frame on the arm's last link, as makers mark it; or else that link."""
        links = [link for link in self.rigid_with(last_link) if not _SENSOR_LINK.search(link)]
        named = [link for pattern in _FLANGE_NAMES for link in links if pattern.search(link)]
        children = {joint.child for joint in self.below[last_link]}
        bare = [link for link in links if link in children and link not in self._shaped]
        return [*named, *bare, last_link][0]

    def _height_with(self, joint: "Joint") -> int:
        is_driven = joint.type != "fixed" and joint.mimic is None
        return self.height[joint.child] + is_driven

    def _is_finger(self, joint: "Joint", neighbours: list["Joint"]) -> bool:
        """A short branch with a finger's name, or beside another finger. `neighbours` include the joint itself."""
        height = self._height_with(joint)
        if height > _MAX_FINGER_JOINTS:
            return False
        if _FINGER_JOINT.search(joint.name) or _FINGER_LINK.search(joint.child):
            return True
        # A mimic joint beside a longer branch is a linkage or a balancer of the arm.
        return any(other is not joint and (other.mimic is None or height == 1) for other in neighbours)
