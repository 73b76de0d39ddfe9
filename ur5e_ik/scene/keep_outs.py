"""The keep-outs: an arm's collision model in its world, with checks of motions and words for what they find.

They only describe. It is `safety/governor.py` that holds every command to them.
"""

import copy
import dataclasses
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.constraint import Constraint, Contact, JointLimit, Violation
from ur5e_ik.collision.continuous_check import ContinuousCheck
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.lanes.lane_check import BLOCKED, CLEAR, LaneCheck
from ur5e_ik.collision.lanes.lane_model import ArmTables, LaneModel
from ur5e_ik.collision.obstacle_table import ObstacleTable
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.collision.step_check import StepCheck, TickViolations
from ur5e_ik.errors import Code
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.collision_pairs import collision_pairs, obstacle_table
from ur5e_ik.scene.fingers import Opening
from ur5e_ik.scene.furniture import Furniture
from ur5e_ik.scene.obstacles import Obstacle
from ur5e_ik.scene.resting_contacts import RestingContact, resting_contacts
from ur5e_ik.scene.world import World
from ur5e_ik.settings import KEEP_OUT_RULES, Settings

# m. Between two samples a motion may cut this far into a margin, since the chords of a curve along it do.
_CHORD_TOLERANCE = 1e-4
# m. Most motions are proven in lanes to keep this clearance, and then need no exact check.
_PROOF_PADDING = 2e-4
# A message has a sentence each for up to so many pairs of bodies, from among so many of the deepest violations.
_MAX_SENTENCES = 4
_MAX_VIOLATIONS_READ = 32
_INTERLOCKING_DEPTH = 0.003  # m


class KeepOuts:
    """All that an arm must keep clear of: its joint limits, the world's obstacles, and itself.

    What it stands for never changes, but its checks have scratch memory. A `Constraint` that it takes must come from
    its own `collision_model`. Joints `q` are a vector, and `joints` are rows of them.

    `before` are the keep-outs that these replace. What has not changed is shared with them.
    """

    arm: ArmShapes
    furniture: list[Obstacle]  # the shapes of the links that are fixed to the world
    collision_model: CollisionModel
    _rules: Settings  # the settings, with the world's own allowed contacts too
    _resting: list[RestingContact]

    def __init__(
        self,
        kinematics: Kinematics,
        multibody: Multibody,
        settings: Settings,
        world: World,
        furniture: Furniture,
        before: "KeepOuts | None" = None,
    ) -> None:
        self._kinematics = kinematics
        self._multibody = multibody
        self._settings = settings
        self._world = world
        self._step_check: StepCheck | None = None
        self._continuous_check: ContinuousCheck | None = None
        self._arm_tables: ArmTables | None = None
        self._lane_model: LaneModel | None = None
        self._lane_check: LaneCheck | None = None
        if before is None or not self._take_over(before):
            attached = world.attachments.bodies
            if before is not None and before.arm.suits(settings) and attached == before._world.attachments.bodies:
                self.arm = before.arm
                self.furniture = before.furniture
            else:
                self.furniture = furniture.obstacles(settings)
                fixed_links = {shape.group for shape in self.furniture}
                earlier_arm = None if before is None else before.arm
                self.arm = ArmShapes(kinematics, multibody, settings, fixed_links, attached, earlier_arm)
            self._rules = _with_contacts(settings, world.attachments.contacts)
            fixed = [shape.body for shape in self.furniture]
            self._resting = resting_contacts(kinematics, multibody, self.arm, fixed, settings)
            planes = [plane.body for plane in world.planes]
            self._bodies = self.arm.parts + planes
            self._pairs, self._margins = collision_pairs(self.arm, planes, self._rules, self._resting)
            table = self._whole_table()
            self.collision_model = CollisionModel(kinematics, self.arm.parts, planes, self._pairs, self._margins, table)

    def _take_over(self, before: "KeepOuts") -> bool:
        """Share the arm and its pairs with the earlier keep-outs, if nothing has changed but solid obstacles."""
        if self._world.planes != before._world.planes or self._settings.differs(before._settings, KEEP_OUT_RULES):
            return False
        if self._world.attachments != before._world.attachments:
            return False
        self.arm = before.arm
        self.furniture = before.furniture
        self._rules = before._rules
        self._resting = before._resting
        solids = self._world.solids
        replaced = self._world.replaced_since(before._world)
        if replaced is None or self._settings.workpieces:  # which can give a solid a second entry
            table = self._whole_table()
        else:
            table = before.collision_model.table.replaced({index: solids[index].body for index in replaced})
        self._bodies = before._bodies
        self._pairs = before._pairs
        self._margins = before._margins
        self._arm_tables = before._arm_tables
        self.collision_model = before.collision_model.with_table(table)
        return True

    def _whole_table(self) -> ObstacleTable:
        fixed = [shape.body for shape in self.furniture]
        return obstacle_table(self.arm, self._world.solids, fixed, self._rules, self._resting)

    @cached_property
    def query(self) -> DistanceQuery:
        return DistanceQuery(self.collision_model)

    def lane_model(self) -> LaneModel:
        """The collision model's tables for checks in vector lanes."""
        if self._lane_model is None:
            self._lane_model = LaneModel(self.collision_model, self._arm_tables)
            self._arm_tables = self._lane_model.arm_tables
        return self._lane_model

    def lane_check(self, padding: float = 0.0) -> LaneCheck:
        """The keep-outs' own check in lanes, set to require this clearance in m. It serves until the next call."""
        if self._lane_check is None:
            self._lane_check = LaneCheck(self.lane_model())
        self._lane_check.require(padding)
        return self._lane_check

    @cached_property
    def obstacles(self) -> list[CollisionBody]:
        """The planes, and then the others, with the furniture last. The shapes of one link or object share a name."""
        return [obstacle.body for obstacle in (*self._world, *self.furniture)]

    def __getstate__(self) -> dict[str, Any]:
        # The checks carry nothing from one call to the next, and are made again when they are needed.
        remade = ("_step_check", "_continuous_check", "_arm_tables", "_lane_model", "_lane_check")
        return vars(self) | dict.fromkeys(remade)

    def with_own_scratch(self) -> "KeepOuts":
        """The same keep-outs, for another thread to use."""
        twin = copy.copy(self)
        twin.query = DistanceQuery(self.collision_model)
        twin._arm_tables = self._arm_tables
        twin._lane_model = self._lane_model
        return twin

    def with_opening(self, opening: Opening | None) -> "KeepOuts":
        """With the fingers' shapes for another opening of the gripper. The pairs and the obstacles are shared."""
        planes = self._bodies[len(self.arm.parts) :]
        table = self.collision_model.table
        twin = copy.copy(self)
        vars(twin).pop("query", None)
        twin.arm = self.arm.with_opening(opening)
        twin.collision_model = CollisionModel(
            self._kinematics, twin.arm.parts, planes, self._pairs, self._margins, table
        )
        twin._bodies = twin.arm.parts + planes
        return twin

    def of_part(self, part: Multibody, before: "KeepOuts | None" = None) -> "KeepOuts":
        """For the robot as `Multibody.with_tip` has made it, without the pairs that none of its joints moves.

        `before` are earlier ones of the same part, of which these keep-outs `has_pairs_of`. Its arm is taken over.
        """
        table = self.collision_model.table
        twin = copy.copy(self)
        vars(twin).pop("query", None)
        twin._multibody = part
        if before is not None:
            twin._kinematics = before._kinematics
            twin._pairs = before._pairs
            twin._margins = before._margins
            twin.collision_model = before.collision_model.with_table(table)
            return twin

        is_moved = [False]
        for body in part.bodies[1:]:
            is_moved.append(body.multiplier != 0.0 or is_moved[body.parent])
        moves = np.array([*(is_moved[body.body] for body in self._bodies), False])  # the last stands for the table
        is_kept = moves[self._pairs].any(axis=1)
        planes = self._bodies[len(self.arm.parts) :]
        twin._kinematics = Kinematics(part)
        twin._pairs = self._pairs[is_kept]
        twin._margins = self._margins[is_kept]
        twin.collision_model = CollisionModel(
            twin._kinematics, self.arm.parts, planes, twin._pairs, twin._margins, table
        )
        return twin

    def has_pairs_of(self, other: "KeepOuts") -> bool:
        """Whether nothing but solid obstacles has changed since the `other`, or since those that it is a part of."""
        return self._bodies is other._bodies

    # What a constraint is

    def code(self, constraint: Constraint) -> Code:
        """The result code of a move that the constraint stops."""
        return Code.JOINT_LIMIT if isinstance(constraint, JointLimit) else Code.KEEP_OUT

    def parties(self, constraint: Constraint, hand: str = "") -> tuple[str, str]:
        """In words: the part of the arm, and what it must keep clear of.

        Of two arms, the part is on that of the `hand`, or else on the one that has the robot's tip.
        """
        if isinstance(constraint, Contact):
            body, other = self._bodies_of(constraint)
            hand_of = self.arm.hand_of_body.get
            own = hand or hand_of(self._multibody.tip.body)
            if own is not None and hand_of(body.body) != own == hand_of(other.body):
                return other.label, body.label
            return body.label, other.label
        name = self._multibody.names[constraint.joint]
        if constraint.is_upper:
            return name, f"its upper limit of {self._multibody.upper[constraint.joint]:.4g}"
        return name, f"its lower limit of {self._multibody.lower[constraint.joint]:.4g}"

    def is_solid(self, constraint: Constraint) -> bool:
        """Whether it is with something that is hit, unlike a joint limit or a plane, which are passed."""
        if isinstance(constraint, JointLimit):
            return False
        _, other = self._bodies_of(constraint)
        return not other.is_half_space

    def _bodies_of(self, contact: Contact) -> tuple[CollisionBody, CollisionBody]:
        body, other = self._pairs[contact.pair]
        if other == len(self._bodies):
            return self._bodies[body], self.collision_model.table.bodies[contact.other_primitive]
        return self._bodies[body], self._bodies[other]

    # Checks of one configuration

    def are_free(self, joints: np.ndarray) -> np.ndarray:
        """For each row, whether it violates nothing."""
        return self.lane_check().free_rows(joints)

    def touches_itself(self, q: np.ndarray) -> bool:
        """Whether two of the arm's own bodies overlap, or two arms are within their margin."""
        for constraint in self.query.violations(q):
            if isinstance(constraint, Contact):
                _, other = self._bodies_of(constraint)
                if other in self.arm.solids:
                    return True
        return False

    def is_interlocked(self, q: np.ndarray) -> bool:
        """Whether a link's fitted shape is so deep in another link's that the arm may be unable to back out.

        Such a shape has many capsules, and some of those come nearer whichever way it moves.
        """
        for constraint, distance in self.query.violations(q).items():
            if isinstance(constraint, Contact) and distance < -_INTERLOCKING_DEPTH:
                body, other = self._bodies_of(constraint)
                is_of_links = other in self.arm.solids and body not in self.arm.held and other not in self.arm.held
                if is_of_links and not self.arm.of_meshes.isdisjoint((body.name, other.name)):
                    return True
        return False

    def violation(self, q: np.ndarray, verb: str = "is") -> tuple[Code, str] | None:
        """A result code and a message for what `q` violates, deepest first; or None."""
        distances = self.query.violations(q)
        if not distances:
            return None
        ordered = sorted(distances, key=lambda constraint: (self.code(constraint), distances[constraint]))
        sentences: dict[tuple[str, str], str] = {}
        for constraint in ordered[:_MAX_VIOLATIONS_READ]:
            part, other = self.parties(constraint)
            depth = -distances[constraint]
            amount = f"{depth:.3g}" if isinstance(constraint, JointLimit) else f"{depth * 1000:.3g} mm"
            relation = "too close to" if self.is_solid(constraint) else "past"
            sentences.setdefault((part, other), f"{part} {verb} {amount} {relation} {other}")
        return self.code(ordered[0]), ", and ".join(list(sentences.values())[:_MAX_SENTENCES])

    # Checks of a motion. One that starts in violation may go on, for as long as it gets no worse.

    def first_violation(self, joints: np.ndarray) -> Violation | None:
        """Where a motion first violates a constraint, at a row or between two."""
        if self.lane_check(_PROOF_PADDING).verdict(joints) == CLEAR:
            return None
        at_row = self.query.first_violation(joints)
        clear_rows = joints if at_row is None else joints[: at_row.row]
        between_rows = self.first_hit(clear_rows)
        return at_row if between_rows is None else between_rows

    def is_surely_blocked(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether a quick check shows that the line from free joints to others hits something. It may miss a graze."""
        line = np.array([start, end])
        lane_check = self.lane_check()
        return lane_check.verdict(line) == BLOCKED and bool(lane_check.free_rows(line)[0])

    def first_hit(self, joints: np.ndarray) -> Violation | None:
        """As `first_violation`, but quick on long motions: without the joint limits, and to within a tolerance."""
        if self._continuous_check is None:
            self._continuous_check = ContinuousCheck(self.collision_model)
        self._continuous_check.require(-_CHORD_TOLERANCE, joints[:1])
        return self._continuous_check.first_violation(joints)

    def tick_violations(self, joints: np.ndarray, limits: Limits) -> TickViolations:
        """How commands that are a tick apart violate the constraints, by the governor's own rule."""
        if self._step_check is None:
            self._step_check = StepCheck(self.collision_model)
        self._step_check.set_limits(limits)
        return self._step_check.tick_violations(joints)


def _with_contacts(settings: Settings, contacts: Collection[tuple[str, str]]) -> Settings:
    """The settings with more pairs of names in `allowed_contacts`."""
    if not contacts:
        return settings
    allowed = {name: list(others) for name, others in settings.allowed_contacts.items()}
    for name, other in contacts:
        allowed.setdefault(name, []).append(other)
    return dataclasses.replace(settings, allowed_contacts={name: tuple(others) for name, others in allowed.items()})
