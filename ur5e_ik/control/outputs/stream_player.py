"""The stream controller's logic, for Python. It is all in controller/include/ur5e_ik/stream_player.hpp."""

from enum import IntEnum
from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.ur5e_ik.numerics.buffers import as_doubles, as_vector, data, vector_from

from ur5e_ik.errors import InputError

# ruff: noqa: F821 (the .pxd declares the header's names)
# mypy: disable-error-code="name-defined,attr-defined"

MAX_JOINTS: int = CPP_MAX_JOINTS
MAX_ROWS: int = CPP_MAX_ROWS
MIN_SCALING: float = CPP_MIN_SCALING
HOLD_TOLERANCE: float = CPP_HOLD_TOLERANCE


class Mode(IntEnum):
    """What the player is doing, as in msg/StreamState.msg."""

    HOLDING = 0
    PLAYING = 1
    STOPPING = 2
    PAUSED = 3


class WindowMessage(NamedTuple):
    """A window on its way to the player: the fields of msg/CommandWindow.msg, but for the joints' names."""

    stream: int
    sequence: int
    period: float
    stop_begins: int
    numbers: np.ndarray
    scalings: np.ndarray
    positions: np.ndarray


class PlayerState(NamedTuple):
    """What has been played: the fields of msg/StreamState.msg, but for the stamp."""

    mode: Mode
    stream: int
    cursor: float
    has_rows_left: bool
    scaling: float
    positions: np.ndarray
    refusal: str


class StreamPlayer:
    """Plays windows of commands, one hardware cycle for each `update`. It begins by holding `joints`."""

    def __init__(self, joints: Any, max_speed: float, max_acceleration: float) -> None:
        if len(joints) > MAX_JOINTS:
            raise InputError(f"the arm has {len(joints)} joints, and this output takes at most {MAX_JOINTS}")
        limits = cython.declare(Limits)
        limits.speed = max_speed
        limits.acceleration = max_acceleration
        self.size = len(joints)
        self.refusal = ""
        self.player.configure(self.size, limits)
        self.hold(joints)

    def submit(self, window: Any) -> None:
        """Leave a WindowMessage for the next update. What is wrong with it, if anything, shows in `state`."""
        numbers = np.ascontiguousarray(window.numbers, np.uint64)
        scalings = as_doubles(window.scalings, "scalings")
        positions = as_doubles(window.positions, "positions")
        message = cython.declare(CppWindowMessage)
        message.stream = window.stream
        message.sequence = window.sequence
        message.period = window.period
        message.stop_begins = window.stop_begins
        message.numbers = cython.cast(cython.pointer(uint64_t), data(numbers))
        message.number_count = numbers.size
        message.scalings = data(scalings)
        message.scaling_count = scalings.size
        message.positions = data(positions)
        message.position_count = positions.size
        defect = self.player.submit(message)
        self.refusal = "" if defect == cython.NULL else defect.decode("ascii")

    def hold(self, joints: Any) -> None:
        """End any stream at once, and command these joints."""
        command = as_vector(joints, self.size, "joints")
        self.player.hold(data(command))

    def update(self, measured: Any, scaling: float, seconds: float) -> Any:
        """The command for the next cycle, which lasts `seconds`. `scaling` is the robot's, from 0 to 1."""
        joints = as_vector(measured, self.size, "measured")
        self.player.update(data(joints), scaling, seconds)
        state = self.player.state()
        return vector_from(state.command.data(), self.size)

    def state(self) -> Any:
        """A PlayerState."""
        state = self.player.state()
        return PlayerState(
            Mode(cython.cast(cython.int, state.mode)),
            state.stream,
            state.cursor,
            state.has_rows_left,
            state.scaling,
            vector_from(state.command.data(), self.size),
            self.refusal,
        )
