"""What a subcommand prints: its answer, as JSON or as text, and its warnings."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Error, MoveError
from ur5e_ik.formats.printable import printable
from ur5e_ik.numerics.se3 import to_quaternion, twist_between

_DECIMALS = 6
_NAME_COLUMN_WIDTH = 11  # characters


class Answer(NamedTuple):
    """A subcommand's result: the `fields` that --json prints, the `text` that people read, and whether it succeeded."""

    fields: dict[str, Any]
    text: str
    ok: bool = True


def warn(options: Namespace, warnings: Iterable[str]) -> None:
    """Tell the user at once, before anything moves, and keep them in `options.warnings` for --json."""
    for warning in warnings:
        options.warnings.append(warning)
        tell(f"warning: {warning}")


def tell(message: str) -> None:
    """Say something at once, on stderr, which leaves stdout to the answer."""
    print(f"ur5e_ik: {printable(message)}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def warnings_added_to_errors(options: Namespace) -> Iterator[None]:
    """Add the warnings so far to the message of an error, since they are its likely cause."""
    try:
        yield
    except Error as error:
        message = "; ".join([str(error), *options.warnings])
        if isinstance(error, MoveError):
            raise MoveError(error.code, message) from None
        raise Error(message) from None


def with_count_of(warnings: list[str]) -> str:
    """Words such as "with 2 warnings"."""
    return "with a warning" if len(warnings) == 1 else f"with {len(warnings)} warnings"


def shown_angles(radians: ArrayLike, options: Namespace) -> list[float]:
    """Angles in the unit that the user has asked for."""
    if options.degrees:
        return np.degrees(radians).tolist()
    return np.asarray(radians).tolist()


def pose_fields(pose: np.ndarray, options: Namespace) -> dict[str, Any]:
    """A 4x4 pose as its position in m, and its orientation both as a quaternion, xyzw, and as a rotation vector."""
    rotation_vector = twist_between(np.eye(4), pose)[3:]
    return {
        "position": pose[:3, 3].tolist(),
        "quaternion": list(to_quaternion(pose)),
        "rotvec": shown_angles(rotation_vector, options),
    }


def format_numbers(values: Iterable[float]) -> str:
    """Numbers between spaces, as another command would take them."""
    return " ".join(_format_number(value) for value in values)


def format_table(fields: Mapping[str, Any]) -> str:
    """A line for each field, with the values in a column. A value is text, or a list of numbers."""
    lines = []
    for name, value in fields.items():
        text = format_numbers(value) if isinstance(value, list) else value
        lines.append(f"{name:<{_NAME_COLUMN_WIDTH}}{text}")
    return "\n".join(lines)


def _format_number(value: float) -> str:
    rounded = round(value, _DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    return f"{rounded:.9g}"
