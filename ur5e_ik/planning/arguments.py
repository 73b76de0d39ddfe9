"""Checks of the planners' arguments. Each raises an InputError that calls the argument `name`."""

from numbers import Real
from typing import Any

from ur5e_ik.errors import InputError


def check_type(given: Any, kind: type, name: str) -> None:
    """Refuse anything but an instance of `kind`."""
    if not isinstance(given, kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {given!r:.60}")


def checked_count(given: Any, name: str, maximum: int) -> int:
    """A whole number from 1 to `maximum`."""
    if not isinstance(given, Real) or given not in range(1, maximum + 1):
        raise InputError(f"{name} must be a whole number from 1 to {maximum}, not {given!r:.60}")
    return int(float(given))
