"""A user's values for an arm's joints: one for each in order, or some by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.unit_hints import joints_hint
from ur5e_ik.numerics.checks import finite_vector, format_vector


def joint_vector(given: Any, joint_names: Sequence[str], name: str, *, missing: float) -> np.ndarray:
    """A number for each joint, with `missing` for those left out. Raises InputError, which calls them `name`."""
    if not isinstance(given, Mapping):
        return finite_vector(given, len(joint_names), name)
    if not given:
        raise InputError(f"{name} name no joint")
    for joint in given:
        if joint not in joint_names:
            raise InputError(f"'{joint!s:.80}' is not a joint of the arm; {choices(str(joint), joint_names)}")
    values = np.full(len(joint_names), missing)
    values[[joint_names.index(joint) for joint in given]] = finite_vector(list(given.values()), len(given), name)
    return values


def refuse_other_units(joints: np.ndarray, multibody: Multibody) -> None:
    """Raises InputError for joints that are far beyond their limits, and fit in degrees or mm. NaN is passed over."""
    limits = zip(joints.tolist(), multibody.lower, multibody.upper, strict=True)
    if any(value < lower or value > upper for value, lower, upper in limits):
        hint = joints_hint(multibody, np.nan_to_num(joints))
        if hint:
            raise InputError(f"the joints {format_vector(joints)} are beyond their limits{hint}")
