"""Jogging by the keys of a terminal."""

import contextlib
import math
import os
import re
import select
import termios
import tty
from collections.abc import Iterator

from ur5e_ik.cli.teleop.jog import Jog, JogInput

HELP = """\
Hold a key to move; the arm brakes when you let go.
  w s  forward, back (x)     u o  roll  (about x)     1-9  choose a joint     + -  faster, slower
  a d  left, right (y)       i k  pitch (about y)     , .  jog it: -, +       t    next frame
  r f  up, down (z)          j l  yaw   (about z)     c v  close, open        space  stop all     q  quit"""

# A terminal does not tell when a key is let go, only that it has stopped repeating.
_HOLD_SECONDS = 0.15
_MAX_STALL = 0.5  # s without a read, after which the keys that have piled up are void
_MAX_BYTES = 4096

_AXIS_KEYS = ("ws", "ad", "rf", "ou", "ik", "jl")  # for each part of a twist: plus, minus
_INPUTS = {
    **{
        key: JogInput(twist=tuple(sign * (part == axis) for part in range(6)))
        for axis, keys in enumerate(_AXIS_KEYS)
        for key, sign in zip(keys, (1.0, -1.0), strict=True)
    },
    ".": JogInput(joint=1.0),
    ",": JogInput(joint=-1.0),
    "v": JogInput(gripper=1.0),
    "c": JogInput(gripper=-1.0),
}
_ARROWS = {"A": "w", "B": "s", "D": "a", "C": "d"}  # by the last letter of each one's sequence
_SPEED_KEYS = {"+": 1, "=": 1, "-": -1, "_": -1}
_QUIT_KEYS = ("q", "\x04")  # and Ctrl-D
# A special key's escape sequence, whole or cut short, or else one character.
_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|O.?|[^\x1b])?|.", re.DOTALL)
_ARROW = re.compile(r"\x1b[\[O]([A-D])")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*|O)?")


class Keyboard:
    """The keys that come from the file `descriptor`. `is_over` once the user has quit, or the terminal has gone."""

    help = HELP

    def __init__(self, descriptor: int, jog: Jog) -> None:
        self.is_over = False
        self.message = ""
        self._descriptor = descriptor
        self._jog = jog
        self._input = JogInput()
        self._pressed_at = -math.inf  # s
        self._read_at = -math.inf
        self._unfinished = ""  # the start of an escape sequence

    def read(self, now: float) -> JogInput:
        """The input at this time, in s."""
        keys = self._new_keys()
        has_stalled = now - self._read_at > _MAX_STALL
        self._read_at = now
        for key in keys:
            if not (has_stalled and key in _INPUTS):
                self._press(key, now)
        return self._input if now - self._pressed_at < _HOLD_SECONDS and not self.is_over else JogInput()

    def disengage(self, cause: str) -> None:
        """Keys are held only for a moment, so there is nothing to undo."""

    def _new_keys(self) -> list[str]:
        text = self._unfinished
        self._unfinished = ""
        try:
            if not select.select([self._descriptor], [], [], 0.0)[0]:
                return []
            data = os.read(self._descriptor, _MAX_BYTES)
        except OSError:
            data = b""
        if not data:
            self.is_over = True
            return []
        keys = _KEY.findall(text + data.decode("latin-1"))
        if _UNFINISHED.fullmatch(keys[-1]):
            self._unfinished = keys.pop()
        return [_ARROWS[arrow[1]] if (arrow := _ARROW.fullmatch(key)) else key.lower() for key in keys]

    def _press(self, key: str, now: float) -> None:
        """Any key but a motion's ends the motion, as it ends the last key's repeats."""
        self._input = _INPUTS.get(key, JogInput())
        self._pressed_at = now
        self.message = ""
        if key in _QUIT_KEYS:
            self.is_over = True
        elif key == " ":
            self._jog.stop()
        elif key == "t":
            self._jog.next_frame()
        elif key in _SPEED_KEYS:
            self._jog.change_speed(_SPEED_KEYS[key])
        elif "1" <= key <= "9" and not self._jog.choose_joint(int(key) - 1):
            self.message = f"the arm has no joint {key}"


@contextlib.contextmanager
def single_keys(descriptor: int) -> Iterator[None]:
    """Within the block, a terminal gives each key as it is pressed, and does not show it. Ctrl-C still works.

    Ctrl-Z and Ctrl-S do not, since they would freeze the program or its status line.
    """
    saved = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor)  # which also throws away what was typed ahead
        attributes = termios.tcgetattr(descriptor)
        attributes[tty.IFLAG] &= ~termios.IXON
        attributes[tty.CC][termios.VSUSP] = os.fpathconf(descriptor, "PC_VDISABLE")
        termios.tcsetattr(descriptor, termios.TCSANOW, attributes)
        yield
    finally:
        with contextlib.suppress(termios.error):  # from a terminal that has gone
            termios.tcflush(descriptor, termios.TCIFLUSH)
            termios.tcsetattr(descriptor, termios.TCSANOW, saved)
