"""The shapes of the links, the tool and what it holds, and which of them could hit each other."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.collision.link_parts import MIN_RADIUS
from ur5e_ik.collision.link_shape import TOLERANCE, LinkShape
from ur5e_ik.collision.planes import guarded_points
from ur5e_ik.collision.shapes import BOX_ROUNDING, BOX_ROW_SIZE, CAPSULE_ROW_SIZE, CollisionBody, capsule_body
from ur5e_ik.errors import ModelError, choices
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.mounting import TCP
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.model.side_joints import link_frames
from ur5e_ik.model.srdf import DisabledPairs, read_srdf
from ur5e_ik.model.visual_links import is_visual_link
from ur5e_ik.scene.attachments import AttachedBody
from ur5e_ik.scene.fingers import Fingers, Opening
from ur5e_ik.scene.obstacles import TOUCHING_DEPTH
from ur5e_ik.scene.tools import shapes_of_links
from ur5e_ik.settings import ARM_SHAPES, TOOLS, Settings

MAX_SELF_PAIRS = 200_000
_FALLBACK_RADIUS = 0.005  # m
_MAX_FALLBACK_CAPSULES = 8  # for one link
# Two bodies that overlap in this fraction of so many random postures are taken to be built that way, and not checked.
_ALWAYS_TOUCHING = 0.95
_OFTEN_TOUCHING = 0.5  # such a pair is checked, and leaves the arm little room
_POSTURES = 100

_ROD = "without a collision shape, a link counts as a thin rod; give it one in the URDF, or set link_capsules"
_ONLY_DRAWN = "a <visual> is no collision shape; give the link one in the URDF, or set link_capsules"
_UNPLACED = "a link on joints that the controller knows nothing of is guarded only where it is at their zero"


class ArmShapes:
    """The collision bodies of an arm.

    Attributes:
        solids: The links that have a shape, and then the held objects.
        held: The latter alone.
        tool_bodies: The indices of the kinematic bodies that carry a tool.
        hand_of_body: For each kinematic body that belongs to the arm of one of several hands, that hand's name.
        fallback_capsules: Thin stand-ins for a moving link, or a tool, that has no shape.
        points: The joint centres and the tool point, which planes keep out.
        parts: All of those, in that order.
        link_names: The links that can be given a shape.
        self_pairs: The indices into `solids` of the pairs to check against each other, the outer one first.
        always_touching: The names of the pairs that are left out since their shapes nearly always overlap.
        often_touching: Likewise of those that are checked, although they overlap in most postures.
        unguarded: For each link that is not guarded, or only in part, why.
        loose: For each link whose shape stands more than the tolerance proud of it, how far, in m.
        of_meshes: The links whose shapes stand for meshes that the URDF names.
        fingers: The links on joints outside the chain. `opening` is that of the gripper, or None if it may be any.
    """

    def __init__(
        self,
        kinematics: Kinematics,
        multibody: Multibody,
        settings: Settings,
        furniture: Container[str] = (),
        attached: Iterable[AttachedBody] = (),
        before: "ArmShapes | None" = None,
    ) -> None:
        """`furniture` are the links that are obstacles instead. `attached` bodies count as held objects.

        `before` are earlier shapes of the same robot, which save work.
        """
        self._multibody = multibody
        self._settings = settings
        self._given = shapes_of_links(settings)
        frames = link_frames(multibody)
        self.link_names = list(frames)
        self._geometry = LinkGeometry.of(multibody.description)
        self._disabled: DisabledPairs = _disabled_pairs(multibody, settings) if before is None else before._disabled
        own_frames = {link: frame for link, frame in frames.items() if link not in furniture}
        shapes = self._link_shapes(own_frames)
        if before is not None and not settings.differs(before._settings, ("link_capsules", *TOOLS)):
            self.fingers: Fingers = before.fingers
        else:
            self.fingers = Fingers(multibody, shapes, settings)
        self.opening: Opening | None = None
        self._links = {
            link: self.fingers.anywhere.get(link)
            or capsule_body(link, "the tool" if link == TCP else link, frames[link], shape.capsules, shape.boxes)
            for link, shape in shapes.items()
        }
        links = list(self._links.values())
        held_objects = [
            capsule_body(name, f"the held object '{name}'", multibody.tip, _held_capsules(name, capsules, settings))
            for name, capsules in settings.held_objects.items()
        ]
        held_objects += [
            capsule_body(name, f"the held box '{name}'", multibody.tip, (), _held_box(name, box, settings))
            for name, box in settings.held_boxes.items()
        ]
        held_objects += [
            capsule_body(body.name, body.label, frames[body.link], body.capsules, body.boxes) for body in attached
        ]
        self.held = held_objects
        self.tool_bodies = {tip.body for tip in _tips(multibody)}
        self.hand_of_body = _hand_of_each_body(multibody)
        self.solids = links + held_objects
        self.fallback_capsules = self._link_fallbacks(links)
        self.fallback_capsules += self._tool_fallback(links, multibody.tip_link, "the tool")
        for hand in multibody.other_tips:
            self.fallback_capsules += self._tool_fallback(links, multibody.hands[hand], f"the tool of '{hand}'")
        self.points = _without_duplicates_of_tools(guarded_points(multibody), len(_tips(multibody)))
        self.parts = self.solids + self.fallback_capsules + self.points
        self.unguarded = self._unguarded(own_frames)
        self.loose = {link: shape.proud for link, shape in shapes.items() if shape.proud > TOLERANCE}
        meshed = filter(self._geometry.has_mesh, shapes)
        self.of_meshes = {link for link in meshed if link not in self._given}
        self.always_touching: list[tuple[str, str]] = []
        self.often_touching: list[tuple[str, str]] = []
        self.self_pairs = self._self_pairs(kinematics, len(links)) if settings.self_collision else []

    def suits(self, settings: Settings) -> bool:
        """Whether these settings would give the same shapes."""
        return not settings.differs(self._settings, ARM_SHAPES)

    def with_opening(self, opening: Opening | None) -> "ArmShapes":
        """The same bodies in the same order, with the fingers' for this opening of the gripper, or for any."""
        fingers = self.fingers.bodies(opening)
        arm = copy.copy(self)
        arm.opening = opening
        arm.solids = [fingers.get(link, body) for link, body in self._links.items()] + self.held
        arm.parts = arm.solids + self.fallback_capsules + self.points
        return arm

    def _link_shapes(self, links: Iterable[str]) -> dict[str, LinkShape]:
        """Of each of these links that has a shape: in the parameter `link_capsules`, or else in the URDF."""
        given = self._given
        for link in given:
            if link not in self.link_names:
                raise self._settings.error(
                    f"link_capsules.{link}", f"there is no such link; {choices(link, self.link_names)}"
                )
        shapes = {link: LinkShape.of(given[link]) if link in given else self._geometry.shape_of(link) for link in links}
        return {link: shape for link, shape in shapes.items() if shape is not None}

    def _unguarded(self, frames: dict[str, Attachment]) -> dict[str, str]:
        shaped = {body.body for body in self._links.values()}
        rods = {body.name for body in self.fallback_capsules if body.body not in shaped}
        unread = self._geometry.unread
        reasons = dict.fromkeys(self.fingers.unplaced, _UNPLACED)
        for link, frame in frames.items():
            if link in unread and link not in self._given:
                reasons[link] = unread[link]
            elif link in rods:
                reasons[link] = _ROD
            elif link not in self._links and frame.body > 0 and self._has_own_visuals(link):
                reasons[link] = _ONLY_DRAWN
        return reasons

    def _has_own_visuals(self, link: str) -> bool:
        return self._geometry.is_drawn(link) and not is_visual_link(self._multibody.description, link)

    def _link_fallbacks(self, links: list[CollisionBody]) -> list[CollisionBody]:
        """For each moving link with no shape, capsules from its joint to the next joints, and to the tool point."""
        multibody = self._multibody
        ends_on = defaultdict(list)  # by kinematic body, in its frame
        for body in multibody.bodies:
            ends_on[body.parent].append(body.origin[:3, 3])
        for tip in _tips(multibody):
            ends_on[tip.body].append(tip.offset[:3, 3])

        shaped = {link.body for link in links}
        origin = np.zeros(3)
        fallbacks = []
        for joint, centre in multibody.joint_frames.items():
            if centre.body not in shaped:
                link = multibody.description.joints[joint].child
                ends = ends_on.get(centre.body, [origin])[:_MAX_FALLBACK_CAPSULES]
                capsules = [(*origin, *end, _FALLBACK_RADIUS) for end in ends]
                fallbacks.append(capsule_body(link, link, Attachment(centre.body, np.eye(4)), capsules))
        return fallbacks

    def _tool_fallback(self, links: list[CollisionBody], tip_link: str | None, label: str) -> list[CollisionBody]:
        """If only the last link has a shape, and the tool has none, a capsule from the last joint to the tool point."""
        if tip_link is None:
            return []
        tip = self._multibody.links[tip_link]
        on_last_body = [link for link in links if link.body == tip.body]
        if len(on_last_body) != 1 or on_last_body[0].name == tip_link:
            return []
        last_joint = np.linalg.solve(tip.offset, (0.0, 0.0, 0.0, 1.0))[:3]  # in the tool's frame
        if np.linalg.norm(last_joint) <= _FALLBACK_RADIUS:
            return []
        end = np.zeros(3)
        if self._settings.workpieces:  # its surface must end at the tool point, for that to touch one
            end = _FALLBACK_RADIUS * last_joint / np.linalg.norm(last_joint)
        return [capsule_body(tip_link, label, tip, (*last_joint, *end, _FALLBACK_RADIUS))]

    def _self_pairs(self, kinematics: Kinematics, link_count: int) -> list[tuple[int, int]]:
        """The pairs of `solids` that could collide, without those that never can, or that nearly always do."""
        description = self._multibody.description
        candidates = list(itertools.islice(self._non_adjacent_pairs(link_count), MAX_SELF_PAIRS + 1))
        if len(candidates) > MAX_SELF_PAIRS:
            raise self._settings.error(
                "self_collision",
                f"the shapes of {description.label} make over {MAX_SELF_PAIRS} pairs to check against "
                "each other; set it to false, or give fewer links a shape",
            )

        reshaped = self._given.keys()
        never_touching = {names for names in self._geometry.shipped_apart() if reshaped.isdisjoint(names)}
        pairs = []
        for i, j in sorted(candidates):
            names = (self.solids[i].name, self.solids[j].name)
            if j >= link_count or not (frozenset(names) in never_touching or self._disabled.has(*names)):
                is_first_outer = self.solids[i].body > self.solids[j].body
                pairs.append((i, j) if is_first_outer else (j, i))
        if not pairs:
            return []

        checked = []
        for pair, fraction in zip(pairs, self._touching_fractions(kinematics, pairs), strict=True):
            outer, inner = (self.solids[index].name for index in pair)
            # Shapes stand proud, so they can meet where the meshes never do.
            is_of_the_urdf = max(pair) < link_count and reshaped.isdisjoint((inner, outer))
            if fraction > 0.0 and is_of_the_urdf and self._geometry.are_meshes_apart(self._multibody, inner, outer):
                continue
            if fraction >= _ALWAYS_TOUCHING:
                self.always_touching.append((inner, outer))
                continue
            checked.append(pair)
            if fraction >= _OFTEN_TOUCHING:
                self.often_touching.append((inner, outer))
        return checked

    def _non_adjacent_pairs(self, link_count: int) -> Iterator[tuple[int, int]]:
        """Indices into `solids`, the lower first, without links that are fixed to each other or share a joint.

        Links are taken a kinematic body at a time, so that thousands on one cost little.
        """
        links_on = defaultdict(list)
        for index, link in enumerate(self.solids[:link_count]):
            links_on[link.body].append(index)
        for inner, outer in itertools.combinations(sorted(links_on), 2):
            if self._multibody.bodies[outer].parent != inner:
                for pair in itertools.product(links_on[inner], links_on[outer]):
                    yield min(pair), max(pair)

        for held_object in range(link_count, len(self.solids)):
            for index in range(link_count):
                if self.solids[index].body != self.solids[held_object].body:
                    yield index, held_object

    def _touching_fractions(self, kinematics: Kinematics, pairs: list[tuple[int, int]]) -> np.ndarray:
        """For each pair of `solids`, the fraction of random postures in which they overlap."""
        query = DistanceQuery(CollisionModel(kinematics, self.solids, [], pairs, np.zeros(len(pairs))))
        return np.mean([query.pair_distances(q) < 0.0 for q in sample_postures(self._multibody)], axis=0)


def sample_postures(multibody: Multibody) -> np.ndarray:
    """Rows of random joints, within the limits and half a turn of neutral. They are the same each time."""
    low = np.maximum(multibody.lower, np.subtract(multibody.neutral, np.pi))
    high = np.minimum(multibody.upper, np.add(multibody.neutral, np.pi))
    return np.random.default_rng(0).uniform(low, high, (_POSTURES, len(low)))


def _held_box(name: str, box: Sequence[float], settings: Settings) -> np.ndarray:
    """A row of `held_boxes` as `capsule_body` takes it. A workpiece is a little smaller, so that it can touch."""
    row = np.pad(box, (0, BOX_ROW_SIZE - len(box)))
    if name in settings.workpieces:
        row[3:6] = np.maximum(row[3:6] - 2.0 * (BOX_ROUNDING + TOUCHING_DEPTH), 0.0)
    return row


def _held_capsules(name: str, capsules: Sequence[float], settings: Settings) -> np.ndarray:
    """Likewise, of `held_objects`."""
    rows = np.array(capsules, float).reshape(-1, CAPSULE_ROW_SIZE)
    if name in settings.workpieces:
        rows[:, -1] = np.maximum(rows[:, -1] - TOUCHING_DEPTH, MIN_RADIUS)
    return rows


def _disabled_pairs(multibody: Multibody, settings: Settings) -> DisabledPairs:
    """Those of the parameter `srdf`."""
    if not settings.srdf:
        return DisabledPairs()
    try:
        return read_srdf(settings.srdf, multibody.description, settings.xacro_arguments(), settings.joint_prefix)
    except ModelError as error:
        raise settings.error("srdf", str(error)) from None


def _tips(multibody: Multibody) -> list[Attachment]:
    return [multibody.tip, *multibody.other_tips.values()]


def _hand_of_each_body(multibody: Multibody) -> dict[int, str]:
    hand_of_joint = {joint: hand for hand in multibody.hands for joint in multibody.own_coordinates(hand)}
    moving = enumerate(multibody.bodies[1:], start=1)
    return {index: hand_of_joint[body.coordinate] for index, body in moving if body.coordinate in hand_of_joint}


def _without_duplicates_of_tools(points: list[CollisionBody], tool_count: int) -> list[CollisionBody]:
    """A bare tool point, of the last of `points`, is the last joint's centre too, and is better called the tool."""
    tools = points[-tool_count:]
    places = [(tool.body, tool.sphere) for tool in tools]
    return [*(point for point in points[:-tool_count] if (point.body, point.sphere) not in places), *tools]
