"""Names for the things that a user makes."""

import itertools
from collections.abc import Container

from ur5e_ik.errors import InputError

_MAX_LENGTH = 60


def checked_name(given: str, stem: str, taken: Container[str]) -> str:
    """The name that the user has typed, or without one the first of `stem`_1, `stem`_2... that is not taken."""
    name = given.strip()
    if not name:
        return next(free for number in itertools.count(1) if (free := f"{stem}_{number}") not in taken)
    if len(name) > _MAX_LENGTH or not name.isprintable() or name.startswith("["):
        raise InputError(f"A name has at most {_MAX_LENGTH} printable characters, and does not start with a bracket.")
    return name
