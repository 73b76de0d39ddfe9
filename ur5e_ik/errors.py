"""The exception family, the result codes, and the messages that many errors share."""

import difflib
import importlib.util
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

_FEW_NAMES = 8  # in the middle of a sentence
_MAX_NAMES_LISTED = 40
_MAX_COMPARED_LENGTH = 200  # characters of an unknown name; comparing takes quadratic time
_MIN_SIMILARITY = 0.7  # difflib's ratio, from which a valid name is suggested


class Code(IntEnum):
    """How a move ended. The actions' `error_code` constants have the same names and values."""

    SUCCESS = 0
    INVALID_GOAL = 1
    UNKNOWN_FRAME = 2
    UNREACHABLE = 3
    SINGULARITY = 4
    JOINT_LIMIT = 5
    KEEP_OUT = 6
    TOO_FAST = 7
    CANCELED = 8
    PREEMPTED = 9
    STOPPED = 10
    PLANNER_FAILED = 11
    ROBOT_FAULT = 12
    GRIPPER_FAULT = 13
    NO_PATH = 14
    IO_FAULT = 15
    TIMEOUT = 16
    FORCE_LIMIT = 17
    SENSOR_FAULT = 18


class Error(Exception):
    """The root of every exception that ur5e_ik raises."""


class ModelError(Error):
    """A URDF, xacro or calibration file cannot be used, or the robot lacks what was asked of it."""


class ConfigError(Error):
    """A parameter or a configuration file cannot be used."""


class InputError(Error, ValueError):
    """An argument has the wrong shape or value."""


class MoveError(Error):
    """A move cannot be made or did not finish. `code` is the `Code` for why, and `message` says it in words."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class WaitTimeoutError(Error, TimeoutError):
    """A wait ran out of time."""


class NoControllerError(WaitTimeoutError):
    """No controller answers."""


def need_ros() -> None:
    """Raise an Error that says where ROS can be had, unless it is installed."""
    if importlib.util.find_spec("rclpy") is None:
        raise Error(
            "this needs ROS 2 Jazzy, which has wheels only for Linux x86-64 with Python 3.10 to 3.13; "
            "the library works without it"
        )


def missing_extra(library: str, extra: str) -> str:
    """The message for a library that is not installed, and that comes with this extra."""
    return f"this needs {library}: install the {extra} extra, with pip install '.[{extra}]' in a clone"


def import_extra(module: str, extra: str) -> Any:
    """Import a module that comes with an extra. Raises an Error that says what to install."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Error(missing_extra(module.partition(".")[0], extra)) from None


def listed(names: Sequence[str], most: int = _FEW_NAMES) -> str:
    """The first so many names, and a count of the rest."""
    text = ", ".join(names[:most])
    return text if len(names) <= most else f"{text} and {len(names) - most} more"


def choices(wrong: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, and the valid ones."""
    names = list(valid)
    if not names:
        return "there are none to choose from"
    close = difflib.get_close_matches(wrong[:_MAX_COMPARED_LENGTH], names, n=1, cutoff=_MIN_SIMILARITY)
    if close:
        return f"did you mean '{close[0]}'? valid names: {listed(names, _MAX_NAMES_LISTED)}"
    return f"valid names: {listed(names, _MAX_NAMES_LISTED)}"
