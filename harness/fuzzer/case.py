"""What a case is, and the table of the readers that have one."""

import importlib.util
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fuzzer.mutators import damaged_file

JOINT_NAMES = list("abcdef")


class Case(NamedTuple):
    """A valid input of a reader, the mutator that suits it, and a call that reads an input and uses the result."""

    sample: Any
    damage: Callable[[Any, random.Random], Any]
    read: Callable[[Any], object]


class Reader(NamedTuple):
    """How to set up a reader's case, and the optional packages that this needs."""

    set_up: Callable[[Path], Case]
    needs: tuple[str, ...] = ()
    is_slow: bool = False  # whether an input takes milliseconds

    def missing(self) -> list[str]:
        return [name for name in self.needs if importlib.util.find_spec(name) is None]


READERS: dict[str, Reader] = {}


def reader(name: str, *needs: str, is_slow: bool = False) -> Callable:
    def register(set_up: Callable[[Path], Case]) -> Callable[[Path], Case]:
        READERS[name] = Reader(set_up, needs, is_slow)
        return set_up

    return register


def assert_finite(values: np.ndarray) -> None:
    assert len(values) and np.isfinite(values).all()


def file_case(path: Path, sample: str | bytes, read: Callable[[Path], object], damage: Callable = damaged_file) -> Case:
    def save_and_read(content: bytes) -> None:
        path.write_bytes(content)
        read(path)

    return Case(sample.encode() if isinstance(sample, str) else sample, damage, save_and_read)
