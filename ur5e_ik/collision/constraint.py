"""Constraints: the signed distances that the arm must keep from being negative, and how each is identified.

A constraint is a joint limit or a contact. A contact is the distance between one primitive of each body of a pair,
beyond their margin. It is measured from the whole of the first primitive, a capsule, or from one of its ends: a capsule
that lies flat on a box has one distance but two ways to get closer, and the endpoint contacts give the tracker both.

Compiled code identifies a constraint by the struct `ConstraintId`, and Python by a `Constraint`. A contact means
something only in the `CollisionModel` that it came from.
"""

from typing import Any, NamedTuple

import cython
from cython.cimports.libc.stdlib import qsort
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintId,
    ConstraintType,
    ConstraintValue,
    ConstraintValuePointer,
    ConstVoidPointer,
    Feature,
)


class JointLimit(NamedTuple):
    """The lower or the upper limit of a joint."""

    joint: int
    is_upper: bool


class Contact(NamedTuple):
    """The distance between two primitives. The fields are those of the struct `ContactId`."""

    pair: int
    primitive: int
    other_primitive: int
    feature: int


Constraint = JointLimit | Contact


class Violation(NamedTuple):
    """The first row of a motion at which, or on the way to which, it violates a constraint."""

    row: int
    constraint: Constraint


def no_constraint() -> ConstraintId:
    constraint = cython.declare(ConstraintId)
    constraint.type = ConstraintType.NO_CONSTRAINT
    constraint.joint = -1
    constraint.contact.pair = -1
    constraint.contact.primitive = -1
    constraint.contact.other_primitive = -1
    constraint.contact.feature = Feature.WHOLE_AXIS
    return constraint


def limit_constraint(side: ConstraintType, joint: cython.int) -> ConstraintId:
    """A joint's limit. `side` is LOWER_LIMIT or UPPER_LIMIT."""
    constraint = no_constraint()
    constraint.type = side
    constraint.joint = joint
    return constraint


def contact_constraint(pair: cython.int, primitive: cython.int, other_primitive: cython.int) -> ConstraintId:
    """The contact of a whole capsule with another primitive."""
    constraint = no_constraint()
    constraint.type = ConstraintType.CONTACT
    constraint.contact.pair = pair
    constraint.contact.primitive = primitive
    constraint.contact.other_primitive = other_primitive
    return constraint


def is_same(a: ConstraintId, b: ConstraintId) -> cython.bint:
    return (
        a.type == b.type
        and a.joint == b.joint
        and a.contact.pair == b.contact.pair
        and a.contact.primitive == b.contact.primitive
        and a.contact.other_primitive == b.contact.other_primitive
        and a.contact.feature == b.contact.feature
    )


def precedes(a: ConstraintId, b: ConstraintId) -> cython.bint:
    """The order of a `ConstraintList`: limits, whose pair is -1, by joint and side, and then contacts."""
    if a.contact.pair != b.contact.pair:
        return a.contact.pair < b.contact.pair
    if a.joint != b.joint:
        return a.joint < b.joint
    if a.type != b.type:
        return a.type < b.type
    if a.contact.other_primitive != b.contact.other_primitive:
        return a.contact.other_primitive < b.contact.other_primitive
    if a.contact.primitive != b.contact.primitive:
        return a.contact.primitive < b.contact.primitive
    return a.contact.feature < b.contact.feature


def sort_constraints(values: ConstraintValuePointer, count: cython.int) -> cython.void:
    """Into the order of `precedes`."""
    if count > 1:
        qsort(values, count, cython.sizeof(ConstraintValue), _compare)


def _compare(a: ConstVoidPointer, b: ConstVoidPointer) -> cython.int:
    first = cython.cast(ConstraintValuePointer, a).constraint
    second = cython.cast(ConstraintValuePointer, b).constraint
    return precedes(second, first) - precedes(first, second)


def constraint_to_python(constraint: ConstraintId) -> Any:
    """A `Constraint`, or None for no constraint."""
    if constraint.type == ConstraintType.NO_CONSTRAINT:
        return None
    if constraint.type == ConstraintType.CONTACT:
        contact = constraint.contact
        return Contact(contact.pair, contact.primitive, contact.other_primitive, contact.feature)
    return JointLimit(constraint.joint, constraint.type == ConstraintType.UPPER_LIMIT)


def constraint_from_python(constraint: object) -> ConstraintId:
    """The inverse of `constraint_to_python`."""
    if isinstance(constraint, Contact):
        identifier = contact_constraint(constraint.pair, constraint.primitive, constraint.other_primitive)
        identifier.contact.feature = constraint.feature
        return identifier
    if isinstance(constraint, JointLimit):
        side: ConstraintType = ConstraintType.UPPER_LIMIT if constraint.is_upper else ConstraintType.LOWER_LIMIT
        return limit_constraint(side, constraint.joint)
    return no_constraint()
