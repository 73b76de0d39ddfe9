"""Jogging by the states of a gamepad, under a dead-man button. This module needs no ROS."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ur5e_ik.cli.teleop.gamepad_layout import AXES, Layout
from ur5e_ik.cli.teleop.jog import Jog, JogInput

_MAX_SILENCE = 0.25  # s; the joy package repeats an unchanged state at 20 Hz
_MAX_DEFLECTION = 1.01  # a driver that goes beyond it is not giving fractions of a stick's travel


class PadState(NamedTuple):
    """The content of a Joy message."""

    axes: Sequence[float]
    buttons: Sequence[int]
    age: float  # s since it came


class Gamepad:
    """It engages when the dead-man button is held with the sticks centred, and must do so anew after any break.

    So a stuck stick or a wrong layout moves nothing. `message` says why it is not engaged.
    """

    is_over = False

    def __init__(
        self, take_states: Callable[[], Iterable[PadState]], topic: str, layout: Layout, dead_zone: float, jog: Jog
    ) -> None:
        """`take_states` gives those that have come on `topic` since its last call, oldest first."""
        self.help = layout.help
        self.message = f"waiting for {topic}; start it with `ros2 run joy game_controller_node`"
        self._take_states = take_states
        self._topic = topic
        self._layout = layout
        self._dead_zone = dead_zone
        self._jog = jog
        self._heard_at: float | None = None  # s
        self._held: set[str] | None = None  # the buttons; None before the first state
        self._is_engaged = False
        self._is_in_joint_mode = False
        self._input = JogInput()

    def read(self, now: float) -> JogInput:
        """The input at this time, in s."""
        for state in self._take_states():
            self._check_silence(now - state.age)
            self._heard_at = now - state.age
            self._take(state)
        self._check_silence(now)
        return self._input

    def disengage(self, cause: str) -> None:
        """Give no input until the sticks have been centred."""
        self._is_engaged = False
        self._input = JogInput()
        self.message = cause

    def _check_silence(self, now: float) -> None:
        if self._heard_at is not None and now - self._heard_at > _MAX_SILENCE:
            self.disengage(f"{self._topic} has fallen silent; is the gamepad connected, and autorepeat_rate above 4?")

    def _take(self, state: PadState) -> None:
        buttons = self._layout.buttons
        held = {name for name, number in buttons.items() if number < len(state.buttons) and state.buttons[number]}
        if self._held is not None:
            self._press(held - self._held)
            if "turn" in held ^ self._held:
                self._is_engaged = False
        self._held = held
        problem = self._problem_with(state, held)
        if problem is not None:
            self.disengage(problem)
            return
        self._is_engaged = True
        self.message = "engaged, in joint mode" if self._is_in_joint_mode else "engaged"
        axes = self._layout.axes_in_use("turn" in held)
        values = {name: axis.sign * self._beyond_dead_zone(state.axes[axis.number]) for name, axis in axes.items()}
        gripper = float(("open" in held) - ("close" in held))
        if self._is_in_joint_mode:
            self._input = JogInput(joint=values.get("x", 0.0), gripper=gripper)
        else:
            self._input = JogInput(twist=tuple(values.get(name, 0.0) for name in AXES), gripper=gripper)

    def _press(self, pressed: set[str]) -> None:
        """A button that changes what the sticks mean disengages."""
        if "stop" in pressed:
            self._jog.stop()
        if "frame" in pressed:
            self._jog.next_frame()
        if "joints" in pressed:
            self._is_in_joint_mode = not self._is_in_joint_mode
        self._jog.change_speed(("faster" in pressed) - ("slower" in pressed))
        self._jog.next_joint(("next_joint" in pressed) - ("previous_joint" in pressed))
        if pressed & {"stop", "frame", "joints", "next_joint", "previous_joint"}:
            self._is_engaged = False

    def _problem_with(self, state: PadState, held: set[str]) -> str | None:
        """Why this state may not move the arm, if so."""
        dead_man = self._layout.buttons["dead_man"]
        if dead_man >= len(state.buttons):
            return (
                f"{self._topic} has {len(state.buttons)} buttons, and none is number {dead_man}: set --button dead_man="
            )
        for name, axis in self._layout.axes.items():
            if axis.number >= len(state.axes):
                return f"{self._topic} has {len(state.axes)} axes, and none is number {axis.number}: set --axis {name}="
            if not abs(state.axes[axis.number]) <= _MAX_DEFLECTION:
                return f"axis {axis.number} is {state.axes[axis.number]:g}; it must be from -1 to 1"
        if "dead_man" not in held:
            return f"hold the dead-man button, number {dead_man}, to move"
        deflected = [
            axis.number for axis in self._layout.axes.values() if self._beyond_dead_zone(state.axes[axis.number])
        ]
        if deflected and not self._is_engaged:
            return f"centre the sticks to begin: axis {deflected[0]} is at {state.axes[deflected[0]]:.2f}"
        return None

    def _beyond_dead_zone(self, value: float) -> float:
        """From -1 to 1, with no step at the dead zone's edge."""
        beyond = (min(abs(value), 1.0) - self._dead_zone) / (1.0 - self._dead_zone)
        return math.copysign(beyond, value) if beyond > 0.0 else 0.0
