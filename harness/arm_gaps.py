"""Every distance that the governor must keep, worked out from the settings and the URDF with none of its code.

Only the reading of files, and the capsules that a link is given, come from the package.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from capsule_groups import CapsuleGroup
from oracle import Oracle, to_box, to_segments, xyz_rpy

from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.scene.robot_description import load_description
from ur5e_ik.settings import Settings

BOX_ROUNDING = 0.001  # m, by which a link's box is grown
TOUCHING_DEPTH = 0.0005  # m, by which each workpiece may enter what it touches
ROD_RADIUS = 0.005  # m, of a link that has no shape
EXACT_WITHIN = 0.002  # m; a greater gap is only a lower bound
ALWAYS_TOUCHING = 0.85  # of random postures, which exempts a pair of links
MODEL = ("urdf", "robot_description", "kinematics_file", "base_link", "tip_link", "joint_prefix")
MODEL += ("mount", "tcp_offset", "xacro_args")
HANDS = ("hands", "hand_offsets")


class Capsule(NamedTuple):
    """`body` counts the moving joints above it, and `ends`, 2 x 3, are in that body's frame."""

    name: str
    body: int
    ends: np.ndarray
    radius: float


class Gap(NamedTuple):
    """`values` has the distance beyond the margin for each row, in m. `thickness` is the radius and the margin."""

    label: str
    values: np.ndarray
    thickness: float
    is_to_itself: bool = False


class Arm:
    """The chain of one configuration, or one for each hand. Body 0 is the world, and body k is what joint k moves.

    `tools` has the body and the pose in it of each tool point, by its link's name. The main one is first.
    """

    def __init__(self, settings):
        self.description = load_description(settings)
        self._oracle = Oracle(self.description.xml())
        self._mount = xyz_rpy(settings.mount)
        self._tips = _tips(settings, self.description)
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
        self.shipped_capsules = _link_capsules(self.description)

    def frames(self, rows):
        """Of each body in the world: bodies x rows x 4 x 4."""
        values = {joint.get("name"): column for joint, column in zip(self.joints, np.transpose(rows), strict=True)}
        frames = {}
        for tip, _ in self._tips.values():
            frames |= self._oracle.frames(values, tip)
        world = np.broadcast_to(np.eye(4), (len(rows), 4, 4))
        return np.array([world, *(self._mount @ frames[link] for link in self.links)])

    def tool_points(self, frames):
        """tools x rows x 3."""
        return np.array([(frames[body] @ offset)[:, :3, 3] for body, offset in self.tools.values()])

    def points(self, frames):
        """Each tool point and then each joint's centre: points x rows x 3."""
        return np.array([*self.tool_points(frames), *frames[1:, :, :3, 3]])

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

    def ends_of(self, body):
        """Where the joints after this body's are, and any tool point on it, in the body's frame."""
        joints = [joint for joint, parent in zip(self.joints, self.parents[1:], strict=True) if parent == body]
        poses = [self.attachment(joint.find("parent").get("link"))[1] @ self._oracle.origin(joint) for joint in joints]
        poses += [offset for carrier, offset in self.tools.values() if carrier == body]
        return [pose[:3, 3] for pose in poses]

    def carries_tool(self, body):
        return any(carrier == body for carrier, _ in self.tools.values())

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


class World:
    """The arm's shapes and the obstacles of one configuration."""

    def __init__(self, settings):
        self._settings = settings
        self.arm = arm_of(settings)
        shapes = {**self.arm.shipped_capsules, **settings.link_capsules}
        if f"{settings.tool}.shape" in settings.tools:
            shapes["tcp"] = settings.tools[f"{settings.tool}.shape"]
        self._links = self._capsules(shapes, self._frame_of_shape)
        self._held = [
            capsule._replace(radius=capsule.radius - TOUCHING_DEPTH) if capsule.name in settings.workpieces else capsule
            for capsule in self._capsules(settings.held_objects, lambda _: self.arm.attachment("tcp"))
        ]
        self._moving = [capsule for capsule in (*self._links, *self._held, *self._rods()) if capsule.body > 0]

    def plane_gaps(self, rows):
        frames = self.arm.frames(rows)
        for name, plane in self._settings.keep_out_planes.items():
            *normal, offset = np.divide(plane, -np.linalg.norm(plane[:3]))
            margin = self._settings.keep_out_margins.get(name, 0.0)
            owners = ["the tool", *list(self.arm.tools)[1:], *(joint.get("name") for joint in self.arm.joints)]
            for owner, point in zip(owners, self.arm.points(frames), strict=True):
                if not self._may_touch(owner, name):
                    yield Gap(f"{owner} and {name}", point @ normal + offset - margin, 0.0)
            for capsule in self._moving if name in self._settings.whole_body_planes else ():
                if not self._may_touch(capsule.name, name):
                    height = (_placed(capsule, frames) @ normal).min(axis=1) + offset
                    yield Gap(
                        f"{capsule.name} and {name}",
                        height - capsule.radius - self._margin(name, capsule.name, capsule.body),
                        0.0,
                    )

    def solid_gaps(self, rows):
        """To boxes, spheres and capsules, and between the arm's own shapes."""
        frames = self.arm.frames(rows)
        groups = _groups([*self._links, *self._held, *self._rods()], frames)
        settings = self._settings
        spheres = {name: (*values[:3], *values) for name, values in settings.keep_out_spheres.items()}
        for (link, body), group in groups.items():
            for name, values in {**settings.keep_out_boxes, **settings.keep_out_capsules, **spheres}.items():
                if body == 0 or self._may_touch(link, name):
                    continue
                label = f"{link} and {name}"
                margin = self._margin(name, link, body)
                of_all = self._gap(label, group.hull, group.hull_radius, name, values, margin)
                if len(group.radii) == 1 or of_all.values.min() >= EXACT_WITHIN:
                    yield of_all
                else:
                    for ends, radius in zip(group.ends, group.radii, strict=True):
                        yield self._gap(label, ends, radius, name, values, margin)
        for one, other in self._self_pairs:
            margin = self._margin_between(one, other)
            for values, radius in groups[one].gaps_to(groups[other], margin + EXACT_WITHIN):
                yield Gap(f"{one[0]} and {other[0]}", values - margin, radius + margin, True)

    def _margin_between(self, one, other):
        """Of two keys of `_groups`. Only different arms have one."""
        owners = {self.arm.owners[body] for _, body in (one, other)}
        is_workpiece = any(name in self._settings.workpieces for name, _ in (one, other))
        return self._settings.arm_margin if len(owners) == 2 and None not in owners and not is_workpiece else 0.0

    def _gap(self, label, ends, radius, obstacle, values, margin):
        thickness = radius + margin
        if obstacle in self._settings.keep_out_boxes:
            # Depth in a box counts only until the capsule's axis is in.
            apart = np.maximum(to_box(ends, values, thickness + EXACT_WITHIN), 0.0)
        else:
            apart = to_segments(ends, np.reshape(values[:6], (2, 3)), thickness + values[6] + EXACT_WITHIN) - values[6]
        return Gap(label, apart - thickness, thickness)

    def placed_capsules(self, rows):
        """The ends (rows x 2 x 3) and the radius of each capsule that moves."""
        frames = self.arm.frames(rows)
        return [(_placed(capsule, frames), capsule.radius) for capsule in self._moving]

    def samples_needed(self, rows, spacing):
        """For each step between rows, so many that no shape moves further than `spacing` or half its radius."""
        frames = self.arm.frames(rows)
        needed = np.ones(len(rows) - 1)
        for capsule in self._moving:
            travel = np.linalg.norm(np.diff(_placed(capsule, frames), axis=0), axis=2).max(axis=1)
            needed = np.maximum(needed, travel / min(0.5 * capsule.radius, spacing))
        return np.ceil(needed).astype(int)

    @functools.cached_property
    def _self_pairs(self):
        """Each is two keys of `_groups`."""
        if not self._settings.self_collision:
            return []
        replaced = set(self._settings.link_capsules)
        apart = {pair for pair in LinkGeometry.of(self.arm.description).shipped_apart() if not pair & replaced}
        links = list(dict.fromkeys((capsule.name, capsule.body) for capsule in self._links))
        held = list(dict.fromkeys((capsule.name, capsule.body) for capsule in self._held))
        pairs = [
            (one, other)
            for one, other in itertools.combinations(links, 2)
            if not self._are_adjacent(one[1], other[1]) and frozenset((one[0], other[0])) not in apart
        ]
        pairs += [(one, other) for one in held for other in links if one[1] != other[1]]
        pairs = [(one, other) for one, other in pairs if not self._may_touch(one[0], other[0])]

        middle = np.clip(0.0, self.arm.lower, self.arm.upper)
        bounds = np.maximum(self.arm.lower, middle - math.pi), np.minimum(self.arm.upper, middle + math.pi)
        postures = np.random.default_rng(1).uniform(*bounds, (100, len(middle)))
        groups = _groups([*self._links, *self._held], self.arm.frames(postures))

        def is_always_touching(one, other):
            gaps = [values for values, _ in groups[one].gaps_to(groups[other], 0.0)]
            return np.mean(np.min(gaps, axis=0) < 0.0) >= ALWAYS_TOUCHING

        return [pair for pair in pairs if not is_always_touching(*pair)]

    def _are_adjacent(self, body, other):
        return body == other or self.arm.parents[body] == other or self.arm.parents[other] == body

    def _capsules(self, shapes, attachment):
        capsules = []
        for name, values in shapes.items():
            body, offset = attachment(name)
            for row in np.reshape(values, (-1, 7)):
                capsules.append(Capsule(name, body, row[:6].reshape(2, 3) @ offset[:3, :3].T + offset[:3, 3], row[6]))
        return capsules

    def _rods(self):
        """From each bare link's joint to the next, and from the last joint to a tool point that has no shape."""
        rods = []
        for body, link in enumerate(self.arm.links, start=1):
            names = {capsule.name for capsule in self._links if capsule.body == body}
            is_bare_flange = self.arm.carries_tool(body) and len(names) == 1 and names.isdisjoint(self.arm.tools)
            for end in self.arm.ends_of(body):
                ends = np.array([np.zeros(3), end])
                length = np.linalg.norm(end)
                if not names:
                    rods.append(Capsule(link, body, ends, ROD_RADIUS))
                elif is_bare_flange and length > ROD_RADIUS:
                    shortened = ends * (1.0 - ROD_RADIUS / length)  # so that the tool point can touch a workpiece
                    rods.append(Capsule("tcp", body, shortened if self._settings.workpieces else ends, ROD_RADIUS))
        return rods

    def _frame_of_shape(self, link):
        """A tool's own shape is in the flange's frame, and `link_capsules.tcp` in that of `tcp_offset`."""
        settings = self._settings
        if link != "tcp" or not settings.tool:
            return self.arm.attachment(link)
        body, flange = self.arm.attachment(settings.tip_link)
        return body, flange if f"{settings.tool}.shape" in settings.tools else flange @ xyz_rpy(settings.tcp_offset)

    def _margin(self, obstacle, part, body):
        settings = self._settings
        if obstacle in settings.keep_out_margins:
            return settings.keep_out_margins[obstacle]
        if obstacle in settings.workpieces and self.arm.carries_tool(body):
            return -TOUCHING_DEPTH
        return 0.0 if part in settings.workpieces else settings.keep_out_margin

    def _may_touch(self, one, other):
        allowed = self._settings.allowed_contacts
        return other in allowed.get(one, ()) or one in allowed.get(other, ())


def _link_capsules(description):
    """Of each link that has a shape. A box counts by its edges, which are a part of it."""
    found = {}
    for link in description.links:
        shape = LinkGeometry.of(description).shape_of(link)
        if shape is not None:
            found[link] = np.array([*shape.capsules, *(edge for box in shape.boxes for edge in _edges(box))])
    return found


def _edges(box):
    X = xyz_rpy([*box[:3], *box[6:]])
    for one, other in itertools.combinations(np.array(list(itertools.product((-0.5, 0.5), repeat=3))), 2):
        if np.count_nonzero(one != other) == 1:
            yield [*(np.array([one, other]) * box[3:6] @ X[:3, :3].T + X[:3, 3]).ravel(), BOX_ROUNDING]


def _groups(capsules, frames):
    """A `CapsuleGroup` for each name and body."""
    rows = {}
    for capsule in capsules:
        rows.setdefault((capsule.name, capsule.body), []).append([*capsule.ends.ravel(), capsule.radius])
    return {(name, body): CapsuleGroup(own, frames[body]) for (name, body), own in rows.items()}


def _placed(capsule, frames):
    """Its ends in the world: rows x 2 x 3."""
    frame = frames[capsule.body]
    return np.swapaxes(frame[:, :3, :3] @ capsule.ends.T, 1, 2) + frame[:, None, :3, 3]
