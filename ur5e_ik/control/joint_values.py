"""A user's values for an arm's joints: one for each in order, or some by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.numerics.poses import finite_vector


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
