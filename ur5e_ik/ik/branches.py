"""The labels of the eight solutions that a closed form has for one pose."""

import itertools
from typing import NamedTuple

from ur5e_ik.errors import InputError


class Branch(NamedTuple):
    """One of the eight closed-form solutions of an arm, as three labels of +1 or -1.

    For a seven-joint arm they are the signs of the sines of the second, fourth and sixth joints, each counted from
    where it is straight. For a UR arm they are as follows.

    Attributes:
        shoulder: +1 when the wrist is on the side of the first axis that the arm points to with all joints at zero.
        elbow: The sign of the sine of the third joint.
        wrist: The sign of the sine of the fifth joint.
    """

    shoulder: int
    elbow: int
    wrist: int


BRANCHES = tuple(Branch(*labels) for labels in itertools.product((1, -1), repeat=3))


def branch_index(branch: Branch) -> int:
    """A branch's place in `BRANCHES`. Raises InputError for anything but three labels."""
    if not isinstance(branch, tuple | list) or tuple(branch) not in BRANCHES:
        raise InputError(f"a branch is three labels of +1 or -1 (shoulder, elbow, wrist), not {branch!r:.60}")
    return BRANCHES.index(Branch(*branch))
