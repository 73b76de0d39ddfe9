"""From a command's options to moves, and from joints and poses to what it prints."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.formats.printable import printable
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.program import make_move
from ur5e_ik.motion.steps import STEP_TYPES
from ur5e_ik.numerics.se3 import to_quaternion, twist_between
from ur5e_ik.scene.plausibility import warnings_about_move
from ur5e_ik.scene.workcell import Workcell

# What --json prints, and what people read.
Answer = tuple[dict, str]
_MODEL = ("urdf", "xacro_args", "base_link", "tip_link", "kinematics_file")


def warn(options: Namespace, warnings: Iterable[str]) -> None:
    """Tell the user at once, before anything moves, and keep them in `options.warnings` for --json."""
    for warning in warnings:
        options.warnings.append(warning)
        print(f"ur5e_ik: warning: {printable(warning)}", file=sys.stderr)


def model_from(options: Namespace) -> dict[str, Any]:
    """The parameters of the robot's model that were given as options."""
    given = {name: getattr(options, name, None) for name in _MODEL}
    return {name: value for name, value in given.items() if value}


def move_from(kind: str, options: Namespace, cell: Workcell | None = None) -> Move:
    """It warns of suspect values, which with a `cell` are judged against that arm."""
    given = {name: getattr(options, name, None) for name in STEP_TYPES[kind].file_fields if name != "seed"}
    fields = {name: value for name, value in given.items() if value}
    warn(options, warnings_about_move(kind, fields, options.degrees, "--degrees", cell))
    return make_move(kind, fields, options.degrees)


def angles(values: ArrayLike, options: Namespace) -> list[float]:
    return (np.degrees(values) if options.degrees else np.asarray(values)).tolist()


def pose_facts(pose: np.ndarray, options: Namespace) -> dict[str, list[float]]:
    turn = angles(twist_between(np.eye(4), pose)[3:], options)
    return {"position": pose[:3, 3].tolist(), "quaternion": list(to_quaternion(pose)), "rotvec": turn}


def row(values: list[float]) -> str:
    return " ".join(f"{round(value, 6) + 0.0:g}" if abs(value) < 1 else f"{round(value, 6):.9g}" for value in values)


def table(facts: dict) -> Answer:
    cells = {name: row(value) if isinstance(value, list) else value for name, value in facts.items()}
    return facts, "\n".join(f"{name:<11}{cell}" for name, cell in cells.items())
