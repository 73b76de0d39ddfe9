"""Checks of the numbers that users give. Each raises an InputError that calls its argument `name`."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError

# The largest magnitude that is accepted: far beyond any arm, and small enough that squares and sums stay exact enough.
MAX_VALUE = 1e6

_PLAIN_NUMBERS = (float, int)


def shape_of(given: Any) -> tuple[int, ...]:
    """`np.shape`, with an InputError for rows of different lengths."""
    try:
        return np.shape(given)
    except ValueError:
        raise InputError(f"the rows of {given!r:.60} differ in length") from None


def float_array(values: ArrayLike, name: str) -> np.ndarray:
    """An array of floats of any shape, which need not be finite. It may be `values` itself."""
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None


def vector(values: ArrayLike, size: int, name: str) -> np.ndarray:
    """A new array of exactly `size` floats, which need not be finite."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be {size} numbers, not {values!r:.80}") from None
    if array.shape != (size,):
        given = array.size if array.ndim == 1 else f"an array of shape {array.shape}"
        raise InputError(f"{name} must be {size} numbers, not {given}: {values!r:.80}")
    return array


def finite_vector(values: ArrayLike, size: int, name: str) -> np.ndarray:
    """A new array of exactly `size` floats, each within MAX_VALUE of zero."""
    array = vector(values, size, name)
    if not all(abs(value) <= MAX_VALUE for value in array.tolist()):
        raise InputError(f"{name} must be finite and within {MAX_VALUE:g}, not {format_vector(array)}")
    return array


def finite_rows(values: ArrayLike, size: int, name: str) -> np.ndarray:
    """An array of `size` floats, or of N rows of so many, each within MAX_VALUE of zero. It may be `values` itself."""
    array = float_array(values, name)
    if array.shape == (0,):
        return array.reshape(0, size)
    if array.ndim not in (1, 2) or array.shape[-1] != size:
        raise InputError(f"{name} must be {size} numbers or rows of {size}, not an array of shape {array.shape}")
    if not (array.max(initial=0.0) <= MAX_VALUE and array.min(initial=0.0) >= -MAX_VALUE):
        rows = np.atleast_2d(array)
        index = int(np.argmin((abs(rows) <= MAX_VALUE).all(axis=1)))
        finite_vector(rows[index], size, f"{name}[{index}]" if array.ndim == 2 else name)  # raises
    return array


def non_negative(value: Any, name: str, maximum: float = MAX_VALUE) -> float:
    """The value as a float, which must be from 0 to `maximum`."""
    if not isinstance(value, _PLAIN_NUMBERS) and not isinstance(value, Real):  # the first test is ten times faster
        raise InputError(f"{name} is {value!r:.60}; it must be a number")
    try:
        number = float(value)
    except OverflowError:  # an integer of over 308 digits
        raise InputError(f"{name} is out of range; it must be from 0 to {maximum:.10g}") from None
    if not 0.0 <= number <= maximum:
        raise InputError(f"{name} is {number:g}; it must be from 0 to {maximum:.10g}")
    return number


def format_vector(values: ArrayLike) -> str:
    """Numbers for a message, to three decimals: "(0.1, 0, -2.346)"."""
    rounded = [round(value, 3) + 0.0 for value in np.ravel(values).tolist()]  # adding zero turns -0 into 0
    return "(" + ", ".join(f"{value:g}" for value in rounded) + ")"
