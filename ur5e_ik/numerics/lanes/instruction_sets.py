"""Which instruction set the kernels use: the widest that the processor has, unless the environment names another."""

import os

import cython
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import InstructionSet, widest_instruction_set

from ur5e_ik.errors import ConfigError, choices

VARIABLE = "UR5E_IK_LANES"
_NAMES = ("portable", "avx2", "avx512")  # in the order of `InstructionSet`

_chosen = widest_instruction_set()


def instruction_set() -> InstructionSet:
    return _chosen


def supported() -> tuple[str, ...]:
    """The names of the instruction sets that this processor has, narrowest first."""
    return _NAMES[: cython.cast(cython.int, widest_instruction_set()) + 1]


def chosen() -> str:
    """The name of the one in use."""
    return _NAMES[cython.cast(cython.int, _chosen)]


def choose(name: str) -> None:
    """Use this one from now on, in this process."""
    global _chosen
    if name not in supported():
        raise ConfigError(f"{VARIABLE}: this processor has no instruction set '{name}'; {choices(name, supported())}")
    number: cython.int = _NAMES.index(name)
    _chosen = cython.cast(InstructionSet, number)


if os.environ.get(VARIABLE):
    choose(os.environ[VARIABLE])
