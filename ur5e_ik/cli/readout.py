"""From a command's options to moves, and from joints and poses to what it prints."""

from argparse import Namespace

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.kernels.spatial import to_quaternion, twist_between
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.program import FIELDS, make_move

# What --json prints, and what people read.
Answer = tuple[dict, str]


def move_from(kind: str, options: Namespace) -> Move:
    given = {name: getattr(options, name, None) for name in FIELDS[kind].keys() - {"seed"}}
    return make_move(kind, {name: value for name, value in given.items() if value}, options.degrees)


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
