"""Which of a gamepad's axes and buttons does what."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ur5e_ik.errors import InputError, choices

AXES = ("x", "y", "z", "roll", "pitch", "yaw")
# As `game_controller_node` of the joy package numbers them, for every make of gamepad. Left and up are positive.
_DEFAULT_AXES = {"x": "1", "y": "0", "z": "3", "roll": "-0", "pitch": "1", "yaw": "2"}
_DEFAULT_BUTTONS = {
    "dead_man": "9",
    "turn": "10",
    "close": "0",
    "open": "1",
    "joints": "2",
    "frame": "3",
    "stop": "4",
    "faster": "11",
    "slower": "12",
    "previous_joint": "13",
    "next_joint": "14",
}
_DEFAULT_HELP = """\
Hold the left shoulder button to move; the arm brakes when you let go.
  left stick   x and y; with the right shoulder button, roll and pitch     A B   close, open     Y     next frame
  right stick  z and yaw                                                   X     joint mode      back  stop all
  D-pad        up, down: faster, slower; left, right: choose a joint, which the left stick jogs     Ctrl-C  quit"""
_UNUSED = "none"
_AXIS = re.compile(r"-?[0-9]{1,3}")
_BUTTON = re.compile(r"[0-9]{1,3}")


class Axis(NamedTuple):
    """One of a Joy message's axes, and the direction in which it counts."""

    number: int
    sign: float


class Layout:
    """The `axes` and `buttons` that are in use, by name, and the `help` that tells of them."""

    def __init__(self, axes: Iterable[str] = (), buttons: Iterable[str] = ()) -> None:
        """Each is `name=number` or `name=none`, in place of a default. `-` reverses an axis. Raises InputError."""
        axis_words = _updated(_DEFAULT_AXES, axes, _AXIS, "--axis")
        button_words = _updated(_DEFAULT_BUTTONS, buttons, _BUTTON, "--button")
        self.axes = {name: Axis(abs(int(word)), -1.0 if word[0] == "-" else 1.0) for name, word in axis_words.items()}
        self.buttons = {name: int(word) for name, word in button_words.items()}
        if "dead_man" not in self.buttons:
            raise InputError("--button: there must be a dead_man button")
        if (axis_words, button_words) == (_DEFAULT_AXES, _DEFAULT_BUTTONS):
            self.help = _DEFAULT_HELP
        else:
            self.help = (
                f"Hold button {self.buttons['dead_man']} to move; the arm brakes when you let go. Ctrl-C quits.\n"
                f"  axes     {_listed(axis_words)}\n  buttons  {_listed(button_words)}"
            )

    def axes_in_use(self, is_turning: bool) -> dict[str, Axis]:
        """An axis that serves both a travel and a turn does the turn only while the `turn` button is held."""
        resting, working = (AXES[:3], AXES[3:]) if is_turning else (AXES[3:], AXES[:3])
        taken = {axis.number for name, axis in self.axes.items() if name in working}
        return {name: axis for name, axis in self.axes.items() if name not in resting or axis.number not in taken}


def _updated(defaults: Mapping[str, str], given: Iterable[str], pattern: re.Pattern, option: str) -> dict[str, str]:
    """The defaults with the given assignments. A button's number that is given is no longer any default's."""
    assigned = {}
    for assignment in given:
        name, _, word = assignment.partition("=")
        if name not in defaults:
            raise InputError(f"{option}: '{name:.40}' is unknown; {choices(name, defaults)}")
        if word != _UNUSED and not pattern.fullmatch(word):
            raise InputError(f"{option}: give {name}=NUMBER or {name}={_UNUSED}, not '{assignment:.40}'")
        assigned[name] = word if word == _UNUSED or word[0] == "-" else str(int(word))
    used = [word for word in assigned.values() if word != _UNUSED]
    if pattern is _BUTTON:
        if len(set(used)) < len(used):
            raise InputError(f"{option}: two are given the same number")
        defaults = {name: word for name, word in defaults.items() if word not in used}
    return {name: word for name, word in {**defaults, **assigned}.items() if word != _UNUSED}


def _listed(words: Mapping[str, str]) -> str:
    return " ".join(f"{name}={word}" for name, word in words.items())
