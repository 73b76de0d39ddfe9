"""The narrow phase: distances between the bodies of a collision model, with the arm at one configuration.

The search of a pair and the measurement of a contact are one class, so that the compiler inlines the one in the other.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.collision.aabb_tree import TreeWalk, start_walk
from cython.cimports.ur5e_ik.collision.broad_phase import MIN_GROUP_SIZE
from cython.cimports.ur5e_ik.collision.clearance_memory import (
    KnownClearance,
    KnownClearancePointer,
    find_placement,
    greatest_shift,
)
from cython.cimports.ur5e_ik.collision.collision_model import BodyPointer, CollisionModel, PairPointer
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintListPointer,
    ContactId,
    ContactIdPointer,
    Feature,
    contact_constraint,
    sort_constraints,
)
from cython.cimports.ur5e_ik.collision.placed_shapes import (
    Measurement,
    MeasurementPointer,
    PlacedPrimitive,
    PlacedPrimitivePointer,
)
from cython.cimports.ur5e_ik.collision.primitives.box import box_to_segment, segment_to_box
from cython.cimports.ur5e_ik.collision.primitives.capsule import point_to_segment, segment_to_segment
from cython.cimports.ur5e_ik.collision.primitives.frame import box_out_of
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    WORK_OF_A_BOUND,
    WORK_OF_A_DISTANCE,
    WORK_OF_PLACING,
    OrientedBoxPointer,
    Primitive,
    Segment,
    SegmentPointer,
    Witness,
    WitnessPointer,
    copy3,
)
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import transform_point

# m. The distance of a contact that others stand in for: that of two of the arm's boxes, whose edges are capsules.
NOT_MEASURED = cython.declare(cython.double, 1e9)
CLEARANCE_SLOTS = cython.declare(cython.int, 32)  # pairs whose last clearance is remembered
CLEARANCE_SOUGHT = cython.declare(cython.double, 0.02)  # m beyond what is asked, so that the answer lasts
WORK_OF_A_CLOSE_PAIR = cython.declare(cython.int, 60)  # what `_is_clear` takes on average
MEASUREMENT_SLOTS = cython.declare(cython.int, 64)  # contacts whose last measurement is remembered
FEATURE_COUNT = cython.declare(cython.int, 3)  # the members of `Feature`
TOUCHING = cython.declare(cython.double, 1e-12)  # m; only a gap of at least this is a bound on what is in a box


class PlacedShapes(Workspace):
    """The arm's shapes at the poses in `frames`. Fill those, and call `update`, before anything else.

    Distances are signed, in m, and beyond the margin. A pair is tested from coarse to fine, until it is known to be far
    enough: by the broad phase, this body's bounding sphere, its enclosing capsule, and last each primitive with each.
    A primitive is moved into the base only when it is needed.

    `work` counts all that has been computed. A budget in it bounds the time of a tick without reading a clock.
    """

    work: cython.longlong

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        self.frames = self.reserve(POSE_SIZE * model.kinematics.bodies)
        self.sphere_centres = self.reserve(3 * model.arm_body_count)
        doubles = model.arm_primitive_count * cython.sizeof(PlacedPrimitive) // cython.sizeof(cython.double)
        self.placed = cython.cast(PlacedPrimitivePointer, self.reserve(doubles))
        doubles = MEASUREMENT_SLOTS * cython.sizeof(Measurement) // cython.sizeof(cython.double)
        self.measurements = cython.cast(MeasurementPointer, self.reserve(doubles))
        doubles = CLEARANCE_SLOTS * cython.sizeof(KnownClearance) // cython.sizeof(cython.double)
        self.clearances = cython.cast(KnownClearancePointer, self.reserve(doubles))
        self.point_jacobian = self.reserve(3 * model.kinematics.nv)

    def update(self) -> cython.void:
        """Take in a change of `frames`."""
        self.work += WORK_OF_PLACING
        self.placing += 1
        for index in range(self.model.arm_body_count):
            body = self.model.bodies + index
            transform_point(
                self.frames + POSE_SIZE * body.frame, body.sphere_centre, 1, self.sphere_centres + 3 * index
            )

    # Pairs

    def next_candidate(self, index: cython.int, within: cython.double) -> cython.int:
        """The first pair from `index` on that may be nearer than `within`, or else the number of pairs."""
        count = self.model.pair_count
        while index < count:
            if index % MIN_GROUP_SIZE == 0:
                # Each group that is skipped is one test, and so one unit of work.
                work = cython.address(self.work)
                index = self.model.broad_phase.skip_far_groups(index, self.sphere_centres, within, work)
                if index == count:
                    break
            self.work += WORK_OF_A_BOUND
            pair = self.model.pairs + index
            if pair.other.is_table:
                if self.model.table.count > 0:
                    return index
            elif not self._is_outside_box(pair, within):
                return index
            index += 1
        return count

    def pair_distance(self, index: cython.int, enough: cython.double) -> cython.double:
        """A pair's distance, with its contact left in `nearest`; or only a lower bound, if one reaches `enough`."""
        if self.model.pairs[index].other.is_table:
            return self._search_table(index, enough, cython.NULL)
        return self._search_body(index, enough, cython.NULL)

    def list_contacts(self, index: cython.int, within: cython.double, found: ConstraintListPointer) -> cython.void:
        """Append to `found`, in order, each contact of a pair that is nearer than `within`."""
        if self.model.pairs[index].other.is_table:
            first = found.count
            self._search_table(index, within, found)
            sort_constraints(found.values + first, found.count - first)
        else:
            self._search_body(index, within, found)

    def _is_outside_box(self, pair: PairPointer, within: cython.double) -> cython.bint:
        """Whether the body's bounding sphere is at least `within` outside the other body's bounding box."""
        centre = self.sphere_centres + 3 * pair.body.index
        box = cython.address(pair.other.bounding_box)
        x = fabs(centre[0] - box.centre[0]) - box.half_size[0]
        y = fabs(centre[1] - box.centre[1]) - box.half_size[1]
        z = fabs(centre[2] - box.centre[2]) - box.half_size[2]
        return max(x, y, z) >= pair.body.sphere_radius + pair.margin + within

    def _search_body(self, index: cython.int, enough: cython.double, found: ConstraintListPointer) -> cython.double:
        """`list_contacts` for a pair of two bodies, or with no `found`, `pair_distance`."""
        witness = cython.declare(Witness)
        contact = cython.declare(ContactId)
        pair = self.model.pairs + index
        other = pair.other
        bound = self._sphere_distance(pair, other.enclosing)
        if bound >= enough:
            return bound

        contact.pair = index
        contact.feature = Feature.WHOLE_AXIS
        if other.enclosing == other.first:
            contact.other_primitive = other.first
            return self._search_members(cython.address(contact), enough, INFINITY, found)
        contact.primitive = pair.body.enclosing
        contact.other_primitive = other.enclosing
        bound = self._measure(cython.address(contact), enough, cython.address(witness))
        if bound >= enough:
            return bound

        if found == cython.NULL:
            return self._search_both(index, enough, found)
        if not self._is_clear(index, enough):
            first = found.count
            self._search_both(index, enough, found)
            sort_constraints(found.values + first, found.count - first)
        return enough

    def _is_clear(self, index: cython.int, within: cython.double) -> cython.bint:
        """Whether two of the arm's bodies are `within` apart, by their last distance if that will do.

        Neither the answer nor the work that is counted depends on what is remembered, so a copy behaves the same.
        """
        placement = cython.declare(cython.double[12])
        pair = self.model.pairs + index
        is_other_smaller: cython.bint = pair.other.sphere_radius < pair.body.sphere_radius
        small = pair.other if is_other_smaller else pair.body
        large = pair.body if is_other_smaller else pair.other
        centre = self.sphere_centres + 3 * small.index
        find_placement(self.frames + POSE_SIZE * large.frame, self.frames + POSE_SIZE * small.frame, centre, placement)

        work = self.work + WORK_OF_A_CLOSE_PAIR
        known = self.clearances + index % CLEARANCE_SLOTS
        shift = greatest_shift(placement, known.placement, small.sphere_radius) + TOUCHING
        if not (known.pair == index and known.clearance - shift >= within):
            known.pair = index
            known.clearance = self._search_both(index, within + CLEARANCE_SOUGHT, cython.NULL)
            copy(placement, known.placement, POSE_SIZE)
        self.work = work
        return known.clearance >= within

    def _search_both(self, index: cython.int, enough: cython.double, found: ConstraintListPointer) -> cython.double:
        """Each primitive of one of the arm's bodies against each of another's."""
        contact = cython.declare(ContactId)
        contact.pair = index
        contact.feature = Feature.WHOLE_AXIS
        least = INFINITY
        body = self.model.pairs[index].body
        for primitive in range(body.first, body.end):
            contact.primitive = primitive
            least = self._search_others(cython.address(contact), enough, least, found)
        return least

    def _search_others(
        self, contact: ContactIdPointer, enough: cython.double, least: cython.double, found: ConstraintListPointer
    ) -> cython.double:
        """As `_search_members`, from the contact's `primitive` to each of the other body's, which is the arm's too."""
        witness = cython.declare(Witness)
        pair = self.model.pairs + contact.pair
        own = self.model.primitives + contact.primitive
        if found == cython.NULL:
            enough = min(enough, least)
        contact.other_primitive = pair.other.enclosing
        bound = self._measure(contact, enough, cython.address(witness))
        if bound >= enough:
            return bound if bound < least else least

        for other_primitive in range(pair.other.first, pair.other.end):
            if own.box == cython.NULL:
                bound = self._ball_distance(pair, contact.primitive, other_primitive)
                if bound >= enough:
                    least = bound if bound < least else least
                    continue
            contact.other_primitive = other_primitive
            least = self._take_contact(contact, enough, least, found)
        return least

    def _ball_distance(self, pair: PairPointer, primitive: cython.int, other_primitive: cython.int) -> cython.double:
        """A lower bound on the distance between a capsule and another of the arm's primitives, by a ball about that."""
        middle = cython.declare(cython.double[3])
        other = self.model.primitives + other_primitive
        self.work += 2 * WORK_OF_A_BOUND
        if other.box != cython.NULL:
            return -INFINITY
        axis = self._placed_axis(pair.other, other_primitive)
        middle[0] = 0.5 * (axis.start[0] + axis.end[0])
        middle[1] = 0.5 * (axis.start[1] + axis.end[1])
        middle[2] = 0.5 * (axis.start[2] + axis.end[2])
        distance = point_to_segment(middle, self._placed_axis(pair.body, primitive))
        return distance - other.half_length - other.radius - self.model.primitives[primitive].radius - pair.margin

    def _search_table(self, index: cython.int, enough: cython.double, found: ConstraintListPointer) -> cython.double:
        """As `_search_body`, for a pair of a body with the table of obstacles."""
        walk = cython.declare(TreeWalk)
        contact = cython.declare(ContactId)
        pair = self.model.pairs + index
        body = pair.body
        contact.pair = index
        contact.feature = Feature.WHOLE_AXIS
        reach = self.model.primitives[body.enclosing].radius + pair.margin
        start_walk(self._placed_axis(body, body.enclosing), cython.address(walk))

        least = INFINITY
        while True:
            within = min(enough, least) if found == cython.NULL else enough
            obstacle = self.model.table.tree.next_near(cython.address(walk), max(within + reach, TOUCHING))
            if obstacle < 0:
                self.work += WORK_OF_A_BOUND * walk.tests
                return min(least, max(walk.least_gap - reach, enough))
            if self.model.table.is_exempt[self.model.table.arm_body_count * obstacle + body.index]:
                continue
            contact.other_primitive = obstacle
            allowance = self._allowance(index, obstacle) if found == cython.NULL else 0.0
            distance = self._search_members(cython.address(contact), enough - allowance, least - allowance, found)
            if distance >= enough - allowance:  # rounding must not take a mere bound below `enough`
                least = min(least, max(distance + allowance, enough))
            elif not distance >= least - allowance:
                least = distance + allowance

    def _search_members(
        self, contact: ContactIdPointer, enough: cython.double, least: cython.double, found: ConstraintListPointer
    ) -> cython.double:
        """The lesser of `least` and the distance of a pair's body from the contact's `other_primitive`.

        Beyond `enough` that is only a bound. Within it, contacts are appended to `found`, if there is one.
        """
        witness = cython.declare(Witness)
        body = self.model.pairs[contact.pair].body
        if found == cython.NULL:
            enough = min(enough, least)
        if body.enclosing != body.first:
            contact.primitive = body.enclosing
            bound = self._measure(contact, enough, cython.address(witness))
            if bound >= enough:
                return bound if bound < least else least

        for primitive in range(body.first, body.end):
            contact.primitive = primitive
            least = self._take_contact(contact, enough, least, found)
        return least

    def _take_contact(
        self, contact: ContactIdPointer, enough: cython.double, least: cython.double, found: ConstraintListPointer
    ) -> cython.double:
        """The lesser of `least` and one contact's distance. If that is less than `enough`, it joins any `found`."""
        witness = cython.declare(Witness)
        distance = self._measure(
            contact, min(enough, least) if found == cython.NULL else enough, cython.address(witness)
        )
        if found != cython.NULL and not distance >= enough:
            value = found.values + found.count
            value.constraint = contact_constraint(contact.pair, contact.primitive, contact.other_primitive)
            value.distance = distance
            found.count += 1
        if distance < least or distance != distance:  # a NaN is kept, and every check takes it for a violation
            self.nearest = contact[0]
            return distance
        return least

    def _allowance(self, pair: cython.int, obstacle: cython.int) -> cython.double:
        amount = 0.0
        for k in range(self.allowance_count):
            if self.allowances[k].pair == pair and self.allowances[k].obstacle == obstacle:
                amount = max(amount, self.allowances[k].amount)
        return amount

    def _sphere_distance(self, pair: PairPointer, other_primitive: cython.int) -> cython.double:
        """A lower bound on a pair's distance: from the body's bounding sphere to the other's enclosing primitive."""
        self.work += WORK_OF_A_BOUND
        centre = self.sphere_centres + 3 * pair.body.index
        if pair.other.frame == 0:
            distance = cython.cast(Primitive, self._fixed_primitive(pair, other_primitive)).point_distance(centre)
        else:
            distance = point_to_segment(centre, self._placed_axis(pair.other, other_primitive))
        return distance - pair.body.sphere_radius - self._growth(pair, other_primitive)

    # Contacts

    def contact_distance(self, contact: ContactIdPointer) -> cython.double:
        witness = cython.declare(Witness)
        return self._measure(contact, INFINITY, cython.address(witness))

    def contact_bound(self, contact: ContactIdPointer, enough: cython.double) -> cython.double:
        """A contact's distance, or only a lower bound, if one reaches `enough`."""
        witness = cython.declare(Witness)
        return self._measure(contact, enough, cython.address(witness))

    def contact_witness(self, contact: ContactIdPointer, witness: WitnessPointer) -> cython.double:
        """A contact's distance. Fills the `point` and the `direction` of the `witness`, in the base."""
        i: cython.int
        distance = self._measure(contact, INFINITY, witness)
        if self.model.primitives[contact.primitive].box == cython.NULL:
            axis = self._placed_axis(self.model.pairs[contact.pair].body, contact.primitive)
            for i in range(3):
                witness.point[i] = axis.start[i] + witness.fraction * (axis.end[i] - axis.start[i])
        return distance

    def contact_gradient(self, contact: ContactIdPointer, gradient: cython.p_double) -> cython.double:
        """Fill the `gradient` (nv) of a contact's distance with respect to the joints, and return the distance."""
        witness = cython.declare(Witness)
        distance = self.contact_witness(contact, cython.address(witness))
        pair = self.model.pairs + contact.pair

        # One point serves both bodies, since all points of a rigid body on one line have the same speed along it.
        clear(gradient, self.model.kinematics.nv)
        self.add_point_gradient(pair.body.frame, witness.point, 1.0, witness.direction, gradient)
        self.add_point_gradient(pair.other.frame, witness.point, -1.0, witness.direction, gradient)
        return distance

    def contact_margin(self, contact: ContactIdPointer) -> cython.double:
        """The distance to keep at a contact, in m."""
        pair = self.model.pairs + contact.pair
        if pair.other.is_table:
            return pair.margin + self.model.table.extra_margins[contact.other_primitive]
        return pair.margin

    def is_convex(self, contact: ContactIdPointer) -> cython.bint:
        """Whether the contact's other primitive is convex."""
        pair = self.model.pairs + contact.pair
        return cython.cast(Primitive, self._fixed_primitive(pair, contact.other_primitive)).is_convex

    def is_bumpy(self, contact: ContactIdPointer) -> cython.bint:
        """Whether the contact's other primitive has dimples, as a cloud has between its balls."""
        pair = self.model.pairs + contact.pair
        return cython.cast(Primitive, self._fixed_primitive(pair, contact.other_primitive)).is_bumpy

    def add_point_gradient(
        self,
        frame: cython.int,
        point: cython.p_double,
        sign: cython.double,
        direction: cython.p_double,
        gradient: cython.p_double,
    ) -> cython.void:
        """Add sign * J' direction to `gradient`, where J is the Jacobian of a point that is fixed in `frame`."""
        axis: cython.int
        n = self.model.kinematics.nv
        if frame == 0:
            return
        self.model.kinematics.jacobian(self.frames, frame, point, self.point_jacobian, cython.NULL)
        for axis in range(3):
            for i in range(n):
                gradient[i] += sign * direction[axis] * self.point_jacobian[n * axis + i]

    def _measure(self, contact: ContactIdPointer, enough: cython.double, witness: WitnessPointer) -> cython.double:
        """A contact's distance, and the `witness` of its first primitive; or only a bound, if one reaches `enough`."""
        endpoint = cython.declare(Segment)
        pair = self.model.pairs + contact.pair
        own = self.model.primitives + contact.primitive
        growth = own.radius + self._growth(pair, contact.other_primitive)
        witness.cutoff = enough + growth
        witness.is_any_enough = contact.primitive < pair.body.first  # that is the capsule about all of them
        witness.work = WORK_OF_A_DISTANCE
        remembered = self._slot_of(pair, contact)
        if remembered != cython.NULL and remembered.placing == self.placing and _is_same(remembered, contact):
            witness[0] = remembered.witness
            self.work += WORK_OF_A_BOUND
            return remembered.distance

        if own.box != cython.NULL:
            distance = self._measure_box(pair, contact, witness)
        else:
            segment = self._placed_axis(pair.body, contact.primitive)
            if contact.feature != Feature.WHOLE_AXIS:
                endpoint = segment[0]
                if contact.feature == Feature.AXIS_START:
                    copy3(endpoint.start, endpoint.end)
                else:
                    copy3(endpoint.end, endpoint.start)
                segment = cython.address(endpoint)
            distance = self._measure_segment(pair, contact.other_primitive, segment, witness)
            if contact.feature != Feature.WHOLE_AXIS:
                witness.fraction = 0.0 if contact.feature == Feature.AXIS_START else 1.0
        self.work += witness.work

        if distance >= witness.cutoff:
            return max(distance - growth, enough)  # rounding must not take the cutoff itself below `enough`
        if remembered != cython.NULL and not witness.is_any_enough:
            remembered.placing = self.placing
            remembered.contact = contact[0]
            remembered.distance = distance - growth
            remembered.witness = witness[0]
        return distance - growth

    def _slot_of(self, pair: PairPointer, contact: ContactIdPointer) -> MeasurementPointer:
        """Where the measurement of a contact is kept until the arm moves, if it takes a search; otherwise NULL."""
        if not pair.other.is_table or self.model.table.entries[contact.other_primitive].is_convex:
            return cython.NULL
        key = FEATURE_COUNT * (contact.primitive + contact.other_primitive) + contact.feature
        return self.measurements + key % MEASUREMENT_SLOTS

    def _measure_segment(
        self, pair: PairPointer, other_primitive: cython.int, segment: SegmentPointer, witness: WitnessPointer
    ) -> cython.double:
        if pair.other.frame == 0:
            return cython.cast(Primitive, self._fixed_primitive(pair, other_primitive)).segment_distance(
                segment, witness
            )
        if self.model.primitives[other_primitive].box != cython.NULL:
            return segment_to_box(segment, self._placed_box(pair.other, other_primitive), witness)
        return segment_to_segment(segment, self._placed_axis(pair.other, other_primitive), witness)

    def _measure_box(self, pair: PairPointer, contact: ContactIdPointer, witness: WitnessPointer) -> cython.double:
        box = self._placed_box(pair.body, contact.primitive)
        if pair.other.frame == 0:
            witness.work += WORK_OF_A_DISTANCE
            return cython.cast(Primitive, self._fixed_primitive(pair, contact.other_primitive)).box_distance(
                box, witness
            )
        if self.model.primitives[contact.other_primitive].box != cython.NULL:
            clear(witness.point, 3)
            clear(witness.direction, 3)
            return NOT_MEASURED
        return box_to_segment(box, self._placed_axis(pair.other, contact.other_primitive), INFINITY, witness)

    def _fixed_primitive(self, pair: PairPointer, other_primitive: cython.int) -> cython.p_void:
        """The `Primitive`, in its own body's frame. That is the base, unless it moves."""
        if pair.other.is_table:
            return self.model.table.entries[other_primitive].primitive
        return self.model.primitives[other_primitive].primitive

    def _growth(self, pair: PairPointer, other_primitive: cython.int) -> cython.double:
        """The other primitive's radius and the margin, in m."""
        if pair.other.is_table:
            return self.model.table.entries[other_primitive].growth + pair.margin
        return self.model.primitives[other_primitive].radius + pair.margin

    def _placed_axis(self, body: BodyPointer, primitive: cython.int) -> SegmentPointer:
        """The axis of one of the arm's capsules, in the base."""
        placed = self.placed + primitive
        if placed.placing != self.placing:
            local = cython.address(self.model.primitives[primitive].axis)
            pose = self.frames + POSE_SIZE * body.frame
            transform_point(pose, local.start, 1, placed.axis.start)
            transform_point(pose, local.end, 1, placed.axis.end)
            placed.placing = self.placing
        return cython.address(placed.axis)

    def _placed_box(self, body: BodyPointer, primitive: cython.int) -> OrientedBoxPointer:
        """One of the arm's boxes, in the base."""
        placed = self.placed + primitive
        if placed.placing != self.placing:
            box_out_of(
                self.frames + POSE_SIZE * body.frame, self.model.primitives[primitive].box, cython.address(placed.box)
            )
            placed.placing = self.placing
        return cython.address(placed.box)


def _is_same(remembered: MeasurementPointer, contact: ContactIdPointer) -> cython.bint:
    """Whether a measurement is of this contact. A primitive belongs to one body, and so to one pair with the table."""
    return (
        remembered.contact.primitive == contact.primitive
        and remembered.contact.other_primitive == contact.other_primitive
        and remembered.contact.feature == contact.feature
    )
