"""What the hopper is: one rigid body on one massless leg."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_vector, format_vector, non_negative
from ur5e_ik.numerics.wrenches import GRAVITY

MAX_TILT = 1.0  # rad, of the roll and of the pitch; Euler angles are singular further on
_MIN_REACH = 0.02  # m


class Model(NamedTuple):
    """`Hopper` describes the fields."""

    mass: float
    inertia: tuple[float, ...]
    leg_length: float
    reach: tuple[float, ...]
    friction: float
    max_force: float

    @classmethod
    def checked(
        cls, mass: float, inertia: ArrayLike, leg_length: float, reach: ArrayLike, friction: float, max_force: float
    ) -> "Model":
        """From a user's values. Raises InputError."""
        model = cls(
            non_negative(mass, "mass"),
            tuple(finite_vector(inertia, 3, "inertia").tolist()),
            non_negative(leg_length, "leg_length"),
            tuple(finite_vector(reach, 3, "reach").tolist()),
            non_negative(friction, "friction"),
            non_negative(max_force, "max_force"),
        )
        if min(model.mass, *model.inertia, model.friction) <= 0.0:
            raise InputError("mass, inertia and friction must be above 0")
        if min(model.reach) < _MIN_REACH or model.reach[2] >= model.leg_length:
            raise InputError(
                f"reach is {format_vector(model.reach)}; each must be {_MIN_REACH:g} m or more, "
                "and the last under leg_length"
            )
        if model.max_force <= model.weight:
            raise InputError(f"max_force is {model.max_force:g} N, and must be above the weight of {model.weight:g} N")
        return model

    @property
    def weight(self) -> float:
        """In N."""
        return self.mass * GRAVITY

    def foot_offsets(self, position: np.ndarray, angles: np.ndarray, foot: np.ndarray) -> np.ndarray:
        """Of the foot from the middle of its box, along the body's axes. All are rows of three, or one such."""
        x, y, z = in_body((foot - position).T, angles.T)
        return np.stack([x, y, z + self.leg_length], axis=-1)


def in_body(vector: Iterable[Any], angles: Iterable[Any], library: Any = np) -> tuple[Any, Any, Any]:
    """A vector's x, y and z along the axes of a body with this roll, pitch and yaw. `library` has `sin` and `cos`."""

    def turned_back(first: Any, second: Any, angle: Any) -> tuple[Any, Any]:
        cosine = library.cos(angle)
        sine = library.sin(angle)
        return cosine * first + sine * second, cosine * second - sine * first

    x, y, z = vector
    roll, pitch, yaw = angles
    x, y = turned_back(x, y, yaw)
    z, x = turned_back(z, x, pitch)
    y, z = turned_back(y, z, roll)
    return x, y, z


def body_rates(angles: Iterable[Any], rates: Iterable[Any], library: Any = np) -> tuple[Any, Any, Any]:
    """The angular velocity along the body's own axes, from its roll, pitch and yaw and their rates."""
    roll, pitch, _ = angles
    roll_rate, pitch_rate, yaw_rate = rates
    return (
        roll_rate - library.sin(pitch) * yaw_rate,
        library.cos(roll) * pitch_rate + library.sin(roll) * library.cos(pitch) * yaw_rate,
        library.cos(roll) * library.cos(pitch) * yaw_rate - library.sin(roll) * pitch_rate,
    )
