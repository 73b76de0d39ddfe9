"""The narrow phase: distances between the bodies of a collision model, with the arm at one configuration."""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.collision.broad_phase import MIN_GROUP_SIZE
from cython.cimports.ur5e_ik.collision.collision_model import BodyPointer, CollisionModel, PairPointer
from cython.cimports.ur5e_ik.collision.constraint import ContactId, ContactIdPointer, Feature
from cython.cimports.ur5e_ik.collision.placed_shapes import (
    WORK_OF_A_BOUND,
    WORK_OF_A_DISTANCE,
    WORK_OF_PLACING,
    PlacedAxis,
    PlacedAxisPointer,
)
from cython.cimports.ur5e_ik.collision.primitives.capsule import point_to_segment, segment_to_segment
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    Primitive,
    Segment,
    SegmentPointer,
    Witness,
    WitnessPointer,
)
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear
from cython.cimports.ur5e_ik.numerics.se3 import transform_point


class PlacedShapes(Workspace):
    """The arm's shapes at the poses in `frames`. Fill those, and call `update`, before anything else.

    Distances are signed, in m, and beyond the pair's margin. A pair is tested from coarse to fine, until it is known
    to be far enough: by the broad phase, the other body's bounding box, this body's bounding sphere, the two enclosing
    primitives, and last each primitive with each. A capsule is moved into the base only when it is needed.

    `work` counts all that has been computed. A budget in it bounds the time of a tick without reading a clock.
    """

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        self.frames = self.reserve(12 * model.kinematics.bodies)
        self.sphere_centres = self.reserve(3 * model.arm_body_count)
        self.axes = cython.cast(
            PlacedAxisPointer, self.reserve_unset(model.arm_primitive_count * cython.sizeof(PlacedAxis))
        )
        self.point_jacobian = self.reserve(3 * model.kinematics.nv)

    def update(self) -> cython.void:
        """Take in a change of `frames`."""
        self.work += WORK_OF_PLACING
        for index in range(self.model.arm_body_count):
            body = self.model.bodies + index
            transform_point(self.frames + 12 * body.frame, body.sphere_centre, 1, self.sphere_centres + 3 * index)
        for primitive in range(self.model.arm_primitive_count):
            self.axes[primitive].is_current = False

    def next_near_pair(self, index: cython.int, within: cython.double) -> cython.int:
        """The first pair from `index` on that is nearer than `within`, or else the number of pairs."""
        count = self.model.pair_count
        pairs = self.model.pairs
        while index < count:
            if index % MIN_GROUP_SIZE == 0:
                # Each group that is skipped is one test, and so one unit of work.
                work = cython.address(self.work)
                index = self.model.broad_phase.skip_far_groups(index, self.sphere_centres, within, work)
                if index == count:
                    break
            self.work += WORK_OF_A_BOUND
            pair = pairs + index
            if not (self._is_outside_box(pair, within) or self.pair_distance(index, within) >= within):
                return index
            index += 1
        return count

    def pair_distance(self, index: cython.int, enough: cython.double) -> cython.double:
        """A pair's distance, with its contact left in `nearest`; or only a lower bound, if one reaches `enough`."""
        witness = cython.declare(Witness)
        contact = cython.declare(ContactId)
        pair = self.model.pairs + index
        body = pair.body
        other = pair.other
        least = self._sphere_distance(pair)
        if least >= enough:
            return least

        contact.pair = index
        contact.primitive = body.enclosing
        contact.other_primitive = other.enclosing
        contact.feature = Feature.WHOLE_AXIS
        least = self._measure(cython.address(contact), cython.address(witness))
        self.nearest = contact
        is_exact: cython.bint = body.enclosing == body.first and other.enclosing == other.first
        if least >= enough or is_exact:
            return least

        least = INFINITY
        for primitive in range(body.first, body.end):
            for other_primitive in range(other.first, other.end):
                contact.primitive = primitive
                contact.other_primitive = other_primitive
                distance = self._measure(cython.address(contact), cython.address(witness))
                if not distance >= least:
                    least = distance
                    self.nearest = contact
        return least

    def contact_distance(self, contact: ContactIdPointer) -> cython.double:
        witness = cython.declare(Witness)
        return self._measure(contact, cython.address(witness))

    def contact_gradient(self, contact: ContactIdPointer, gradient: cython.p_double) -> cython.double:
        """Fill the `gradient` (nv) of a contact's distance with respect to the joints, and return the distance."""
        witness = cython.declare(Witness)
        point = cython.declare(cython.double[3])
        i: cython.int
        distance = self._measure(contact, cython.address(witness))
        pair = self.model.pairs + contact.pair
        axis = self._placed_axis(pair.body, contact.primitive)
        for i in range(3):
            point[i] = axis.start[i] + witness.fraction * (axis.end[i] - axis.start[i])

        # One point serves both bodies, since all points of a rigid body on one line have the same speed along it.
        clear(gradient, self.model.kinematics.nv)
        self._add_point_gradient(pair.body.frame, point, 1.0, cython.address(witness), gradient)
        self._add_point_gradient(pair.other.frame, point, -1.0, cython.address(witness), gradient)
        return distance

    def _is_outside_box(self, pair: PairPointer, within: cython.double) -> cython.bint:
        """Whether the body's bounding sphere is at least `within` outside the other body's bounding box."""
        centre = self.sphere_centres + 3 * pair.body.index
        box = cython.address(pair.other.bounding_box)
        x = fabs(centre[0] - box.centre[0]) - box.half_size[0]
        y = fabs(centre[1] - box.centre[1]) - box.half_size[1]
        z = fabs(centre[2] - box.centre[2]) - box.half_size[2]
        return max(x, y, z) >= pair.body.sphere_radius + pair.margin + within

    def _sphere_distance(self, pair: PairPointer) -> cython.double:
        """A lower bound on a pair's distance: from the body's bounding sphere to the other's enclosing primitive."""
        self.work += WORK_OF_A_BOUND
        centre = self.sphere_centres + 3 * pair.body.index
        entry = self.model.primitives + pair.other.enclosing
        if pair.other.frame == 0:
            distance = cython.cast(Primitive, entry.primitive).point_distance(centre)
        else:
            distance = point_to_segment(centre, self._placed_axis(pair.other, pair.other.enclosing))
        return distance - (pair.body.sphere_radius + entry.radius + pair.margin)

    def _measure(self, contact: ContactIdPointer, witness: WitnessPointer) -> cython.double:
        """A contact's distance. Fills the `witness`, on the axis of its first primitive."""
        endpoint = cython.declare(Segment)
        i: cython.int
        self.work += WORK_OF_A_DISTANCE
        pair = self.model.pairs + contact.pair
        segment = self._placed_axis(pair.body, contact.primitive)
        if contact.feature != Feature.WHOLE_AXIS:
            for i in range(3):
                endpoint.start[i] = segment.start[i] if contact.feature == Feature.AXIS_START else segment.end[i]
                endpoint.end[i] = endpoint.start[i]
            segment = cython.address(endpoint)

        other = self.model.primitives + contact.other_primitive
        if pair.other.frame == 0:
            distance = cython.cast(Primitive, other.primitive).segment_distance(segment, witness)
        else:
            distance = segment_to_segment(segment, self._placed_axis(pair.other, contact.other_primitive), witness)

        if contact.feature == Feature.AXIS_START:
            witness.fraction = 0.0
        elif contact.feature == Feature.AXIS_END:
            witness.fraction = 1.0
        return distance - self.model.primitives[contact.primitive].radius - other.radius - pair.margin

    def _add_point_gradient(
        self,
        frame: cython.int,
        point: cython.p_double,
        sign: cython.double,
        witness: WitnessPointer,
        gradient: cython.p_double,
    ) -> cython.void:
        """Add sign * J' n to `gradient`: J is the Jacobian of a point fixed in `frame`, n the witness's direction."""
        axis: cython.int
        n = self.model.kinematics.nv
        self.model.kinematics.jacobian(self.frames, frame, point, self.point_jacobian, cython.NULL)
        for axis in range(3):
            for i in range(n):
                gradient[i] += sign * witness.direction[axis] * self.point_jacobian[n * axis + i]

    def _placed_axis(self, body: BodyPointer, primitive: cython.int) -> SegmentPointer:
        """The axis of one of the arm's capsules, in the base."""
        local = cython.address(self.model.primitives[primitive].axis)
        if body.frame == 0:
            return local
        placed = self.axes + primitive
        if not placed.is_current:
            pose = self.frames + 12 * body.frame
            transform_point(pose, local.start, 1, placed.axis.start)
            transform_point(pose, local.end, 1, placed.axis.end)
            placed.is_current = True
        return cython.address(placed.axis)
