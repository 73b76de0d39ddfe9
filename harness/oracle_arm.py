"""The checker's model of an arm's joints and tools, worked out from the settings and the URDF's text."""

import functools
import itertools
import math

import numpy as np
from oracle import Oracle, xyz_rpy

from ur5e_ik.scene.robot_description import load_description
from ur5e_ik.settings import Settings

MODEL = ("urdf", "robot_description", "kinematics_file", "base_link", "tip_link", "joint_prefix")
MODEL += ("mount", "tcp_offset", "xacro_args")
HANDS = ("hands", "hand_offsets")


class Arm:
    """The chain of one configuration, or one for each hand. Body 0 is the world, and body k is what joint k moves.

    `tools` has the body and the pose in it of each tool point, by its link's name. The main one is first.
    """

    def __init__(self, settings):
        self.description = load_description(settings)
        self._oracle = Oracle(self.description.xml())
        self._mount = xyz_rpy(settings.mount)
        self._tips = _tips(settings, self.description)
        self.flange = self._tips["tcp"][0]
        chains = [self._oracle.chain(tip) for tip, _ in self._tips.values()]
        self.joints = [joint for joint in dict.fromkeys(itertools.chain(*chains)) if joint.get("type") != "fixed"]
        self.links = [joint.find("child").get("link") for joint in self.joints]
        self.lower = self._limits("lower", -math.inf)
        self.upper = self._limits("upper", math.inf)
        self.speed = self._limits("velocity", math.inf)
        self.tools = {}
        for name, (tip, offset) in self._tips.items():
            body, flange = self.attachment(tip)
            self.tools[name] = (body, flange @ xyz_rpy(offset))
        self.parents = [0, *(self.attachment(joint.find("parent").get("link"))[0] for joint in self.joints)]
        # For each body, the index of the one chain that it is on, or None.
        owners = [[index for index, chain in enumerate(chains) if joint in chain] for joint in self.joints]
        self.owners = [None, *(each[0] if len(each) == 1 else None for each in owners)]
        self._motions = [self._terms_of_motion(joint) for joint in self.joints]

    def frames(self, rows):
        """Of each body in the world: bodies x rows x 4 x 4."""
        frames = np.empty((1 + len(self.joints), len(rows), 4, 4))
        frames[0] = np.eye(4)
        for body, (column, terms) in enumerate(zip(np.transpose(rows), self._motions, strict=True), start=1):
            weights = np.column_stack([np.ones(len(rows)), column, np.sin(column), 1 - np.cos(column)])
            frames[body] = frames[self.parents[body]] @ (weights @ terms).reshape(-1, 4, 4)
        return frames

    def tool_points(self, frames):
        """tools x rows x 3."""
        return np.array([(frames[body] @ offset)[:, :3, 3] for body, offset in self.tools.values()])

    def points(self, frames):
        """Each tool point and then each joint's centre: points x rows x 3."""
        return np.array([*self.tool_points(frames), *frames[1:, :, :3, 3]])

    @functools.cache  # noqa: B019 (arms are cached for ever anyway)
    def attachment(self, link):
        """The body that carries a link, and the link's pose in it. Joints outside the chain stay at zero."""
        if link.partition("/")[0] == "tcp" and link not in self.description.links:
            return self.tools.get(link, self.tools["tcp"])
        body = 0
        offset = self._mount
        for joint in self._oracle.chain(link):
            offset = offset @ self._oracle.origin(joint)
            if joint in self.joints:
                body = self.joints.index(joint) + 1
                offset = np.eye(4)
        return body, offset

    @functools.cache  # noqa: B019
    def ends_of(self, body):
        """Where the joints after this body's are, and any tool point on it, in the body's frame."""
        joints = [joint for joint, parent in zip(self.joints, self.parents[1:], strict=True) if parent == body]
        poses = [self._origin_in_parent(joint) for joint in joints]
        poses += [offset for carrier, offset in self.tools.values() if carrier == body]
        return [pose[:3, 3] for pose in poses]

    def carries_tool(self, body):
        return any(carrier == body for carrier, _ in self.tools.values())

    def _origin_in_parent(self, joint):
        return self.attachment(joint.find("parent").get("link"))[1] @ self._oracle.origin(joint)

    def _terms_of_motion(self, joint):
        """4 x 16: the body's pose in its parent is the sum of these times 1, q, sin q and 1 - cos q (Rodrigues)."""
        axis = self._oracle.axis(joint)
        slide = np.zeros((4, 4))
        turn = np.zeros((4, 4))
        if joint.get("type") == "prismatic":
            slide[:3, 3] = axis
        else:
            turn[:3, :3] = np.cross(np.eye(3), axis)
        return (self._origin_in_parent(joint) @ np.array([np.eye(4), slide, turn, turn @ turn])).reshape(4, 16)

    def _limits(self, key, unlimited):
        limits = []
        for joint in self.joints:
            limit = joint.find("limit")
            has_none = limit is None or (joint.get("type") == "continuous" and key != "velocity")
            limits.append(unlimited if has_none else float(limit.get(key, unlimited)))
        return np.array(limits)


def _tips(settings, description):
    """The URDF's link and the offset from that, by the name of each tool point's frame."""
    if not settings.hands:
        prefixed = settings.joint_prefix + settings.tip_link
        return {"tcp": (prefixed if prefixed in description.links else settings.tip_link, settings.tcp_offset)}
    hands = sorted(
        settings.hands.items(), key=lambda hand: (hand[1] != settings.tip_link, description.links.index(hand[1]))
    )
    offsets = {name: (*offset, 0, 0, 0)[:6] for name, offset in settings.hand_offsets.items()}
    (main, tip), *others = hands
    tips = {"tcp": (tip, settings.tcp_offset if any(settings.tcp_offset) else offsets.get(main, (0,) * 6))}
    return tips | {f"tcp/{name}": (link, offsets.get(name, (0,) * 6)) for name, link in others}


def arm_of(settings):
    values = {name: getattr(settings, name) for name in MODEL}
    values |= {name: tuple(getattr(settings, name).items()) for name in HANDS}
    values["tcp_offset"] = settings.tools.get(f"{settings.tool}.point", settings.tcp_offset)
    return _cached_arm(tuple(values.items()))


@functools.cache
def _cached_arm(values):
    return Arm(Settings(**{name: dict(value) if name in HANDS else value for name, value in values}))
