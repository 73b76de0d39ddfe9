"""A guess at where the arm of a URDF starts and ends, for a file that does not use `base_link` and `tool0`."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ur5e_ik.model.urdf import Description, Joint

_USUAL_BASE = "base_link"
_USUAL_TIPS = ("tool0", "tcp")  # the controller takes no other tip from a URDF that has a `tcp`
# From the most telling to the least.
_FLANGE_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in ("tool0$", "flange", "end_?effector", "(^|[_/])(ee|eef|tool)([_/]|$)")
]
_FINGER_LINK = re.compile("finger|thumb|knuckle|jaw", re.IGNORECASE)
_FINGER_JOINT = re.compile("finger|thumb|knuckle|jaw|gripper", re.IGNORECASE)
_SENSOR_LINK = re.compile("camera|optical|sensor|imu|ft_frame", re.IGNORECASE)
_MIN_ARM_JOINTS = 3
_MAX_FINGER_JOINTS = 4


def guess_chain(description: "Description", base: str | None = None) -> tuple[str, str]:
    """The likely base link and tip link of a description's arm.

    The base is one that no joint moves. The tip is the flange of the arm with the most joints, or of the first such.
    With a `base`, the arm is looked for below that link.
    """
    tree = _LinkTree(description)
    usual_tips = [link for link in _USUAL_TIPS if description.has_link(link)]
    if usual_tips:
        tip = usual_tips[0]
    else:
        top = base if base is not None and description.has_link(base) else description.root
        tip = tree.flange(tree.last_link_of_arm(top))
    if base is None:
        base = _USUAL_BASE if _USUAL_BASE in tree.fixed_to(description.root) else description.root
    return base, tip


class _LinkTree:
    """A description's tree, indexed for walking from the root toward the leaves.

    The height of a link is the most driven joints on any path down from it. A driven joint is one that is neither
    fixed nor a mimic.
    """

    def __init__(self, description: "Description") -> None:
        self._joints_below: dict[str, list[Joint]] = {link: [] for link in description.links}
        for joint in description.joints.values():
            self._joints_below[joint.parent].append(joint)
        self._height = dict.fromkeys(description.links, 0)
        for joint in reversed(description.joints.values()):
            self._height[joint.parent] = max(self._height[joint.parent], self._height_through(joint))
        self._links_with_geometry = {
            link.attrib["name"].strip()
            for link in description.element.findall("link")
            if link.find("*/geometry") is not None
        }

    def fixed_to(self, link: str) -> list[str]:
        """The link and those that are fixed below it, breadth first."""
        links = [link]
        for each in links:  # the list grows as it is walked
            links.extend(joint.child for joint in self._joints_below[each] if joint.type == "fixed")
        return links

    def last_link_of_arm(self, link: str) -> str:
        """The link where the longest path down from `link` ends, or enters a finger."""
        joints_passed = 0
        while True:
            joints = self._next_moving_joints(link)
            longest = max(joints, key=self._height_through, default=None)
            if longest is None or self._height_through(longest) == 0:
                return link
            if joints_passed >= _MIN_ARM_JOINTS and self._is_finger(longest, joints):
                return link
            link = longest.child
            joints_passed += 1

    def flange(self, last_link: str) -> str:
        """The link that marks the flange, among those fixed to the arm's last link."""
        candidates = [link for link in self.fixed_to(last_link) if not _SENSOR_LINK.search(link)]
        for pattern in _FLANGE_NAMES:
            for link in candidates:
                if pattern.search(link):
                    return link
        # Makers often mark it with a child link that has no geometry.
        children = {joint.child for joint in self._joints_below[last_link]}
        for link in candidates:
            if link in children and link not in self._links_with_geometry:
                return link
        return last_link

    def _next_moving_joints(self, link: str) -> list["Joint"]:
        """The joints that are not fixed, and that hang on the link or on one that is fixed below it."""
        return [joint for each in self.fixed_to(link) for joint in self._joints_below[each] if joint.type != "fixed"]

    def _height_through(self, joint: "Joint") -> int:
        """The most driven joints on any path down that starts with this joint."""
        height = self._height[joint.child]
        if joint.type != "fixed" and joint.mimic is None:
            height += 1
        return height

    def _is_finger(self, joint: "Joint", siblings: list["Joint"]) -> bool:
        """Whether a joint starts a short branch that is named like a finger, or is beside another finger.

        `siblings` are the moving joints on the same body, this one included.
        """
        height = self._height_through(joint)
        if height > _MAX_FINGER_JOINTS:
            return False
        if _FINGER_JOINT.search(joint.name) or _FINGER_LINK.search(joint.child):
            return True
        # A mimic joint beside a longer branch is a linkage or a balancer of the arm.
        return any(other is not joint and (other.mimic is None or height == 1) for other in siblings)
