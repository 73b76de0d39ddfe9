"""The Python binding of the stream controller's logic, controller/include/ur5e_ik/stream_player.hpp."""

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
MAX_ROWS: int = CPP_MAX_ROWS  # in one window
MIN_SCALING: float = CPP_MIN_SCALING  # a lower speed scaling is a pause
HOLD_TOLERANCE: float = CPP_HOLD_TOLERANCE  # rad by which a robot at rest may stand off its command


class Mode(IntEnum):
    """What the player is doing, as in msg/StreamState.msg."""

    HOLDING = 0  # at rest, with no stream
    PLAYING = 1  # taking the windows of one stream
    STOPPING = 2  # playing out its last window, and taking no more
    PAUSED = 3  # the speed scaling is zero


class WindowMessage(NamedTuple):
    """A window on its way to the player: the fields of msg/CommandWindow.msg, but for the joints' names."""

    stream: int  # an id that is not 0, and is new after each break
    sequence: int  # rises with each window
    period: float  # s between commands whose numbers differ by one
    stop_begins: int  # the number of the last row before the stop
    numbers: np.ndarray  # (rows,)
    scalings: np.ndarray  # (rows,)
    positions: np.ndarray  # (rows, joints), or the same flattened; rad


class PlayerState(NamedTuple):
    """What has been played: the fields of msg/StreamState.msg, but for the stamp."""

    mode: Mode
    stream: int  # the id of the last that it began to play
    cursor: float  # the command number that it has reached, with a fraction
    has_rows_left: bool  # False once it would stay where it is
    scaling: float  # the robot's speed scaling, from 0 to 1
    positions: np.ndarray  # (joints,), rad; the command that went to the hardware
    refusal: str  # what was wrong with the last window, or empty


class StreamPlayer:
    """An interpolator that turns windows of commands into one command for each cycle of the hardware."""

    def __init__(self, joints: Any, max_speed: float, max_acceleration: float) -> None:
        """It begins by holding `joints`, and refuses windows beyond the limits, which are in rad/s and rad/s^2."""
        if len(joints) > MAX_JOINTS:
            raise InputError(f"the arm has {len(joints)} joints, and this output takes at most {MAX_JOINTS}")
        limits = cython.declare(Limits)
        limits.speed = max_speed
        limits.acceleration = max_acceleration
        self.joint_count = len(joints)
        self.refusal = ""
        self.player.configure(self.joint_count, limits)
        self.hold(joints)

    def submit(self, window: WindowMessage) -> None:
        """Leave a window for the next update. What is wrong with it, if anything, shows in `state`."""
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
        command = as_vector(joints, self.joint_count, "joints")
        self.player.hold(data(command))

    def update(self, measured: Any, scaling: float, seconds: float) -> np.ndarray:
        """The command for the next cycle, which lasts `seconds`. `scaling` is the robot's, from 0 to 1."""
        joints = as_vector(measured, self.joint_count, "measured")
        self.player.update(data(joints), scaling, seconds)
        state = self.player.state()
        return vector_from(state.command.data(), self.joint_count)

    def state(self) -> PlayerState:
        state = self.player.state()
        return PlayerState(
            mode=Mode(cython.cast(cython.int, state.mode)),
            stream=state.stream,
            cursor=state.cursor,
            has_rows_left=state.has_rows_left,
            scaling=state.scaling,
            positions=vector_from(state.command.data(), self.joint_count),
            refusal=self.refusal,
        )
