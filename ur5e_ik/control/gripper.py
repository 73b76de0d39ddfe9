"""The seam for a gripper, and the rule for who has it: the newest goal, step of a sequence, or setpoint."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ur5e_ik.control.gripper_widths import WIDTH_TOLERANCE
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.settings import Settings
from ur5e_ik.status import CANCELED, Outcome

_REPEAT_SECONDS = 1.0  # after which an unchanged setpoint is passed on again, in case the gripper has missed it


class Gripped(NamedTuple):
    """How a grip ended: the width in m, and whether the fingers closed on something."""

    width: float
    holding: bool


UNKNOWN_GRIP = Gripped(float("nan"), False)


class Gripping(ABC):
    """One grip, from its start until the fingers stand still. `gripped` is then set, unless it was halted."""

    gripped: Gripped | None = None

    @abstractmethod
    def advance(self) -> bool:
        """One tick. Returns whether it is over. Raises MoveError if the gripper fails."""

    def steer(self, grip: Grip) -> bool:
        """Head for a newer setpoint. Returns whether it can; if not, it is closed and another begins."""
        return False

    def halt(self) -> None:  # noqa: B027
        """Stop the fingers where they are. That may take more calls of `advance`, which then never raises."""

    def close(self) -> None:  # noqa: B027
        """Release what it holds. It is called once, whether or not the grip is over."""


class Gripper(ABC):
    """Whatever moves the fingers."""

    @abstractmethod
    def start(self, grip: Grip) -> Gripping:
        """Begin a grip whose width and force are filled in."""

    def stream(self, grip: Grip) -> Gripping:
        """Like `start`, for a setpoint, which others may follow on every tick."""
        return self.start(grip)

    def tick(self) -> None:  # noqa: B027
        """A period has passed."""

    def measured_width(self) -> float | None:
        """Between the fingers, in m, if it is measured."""
        return None

    def is_ideal(self) -> bool:
        """Whether there are no real fingers. They then begin fully open."""
        return False


class IdealGripper(Gripper):
    """Reaches any width in one tick, and never meets an object."""

    def start(self, grip: Grip) -> Gripping:
        return _IdealGripping(grip.width)

    def is_ideal(self) -> bool:
        return True


class _IdealGripping(Gripping):
    def __init__(self, width: float) -> None:
        self._width: float | None = width  # None once it is halted

    def advance(self) -> bool:
        if self._width is not None:
            self.gripped = Gripped(self._width, False)
        return True

    def halt(self) -> None:
        self._width = None


@dataclass(eq=False)
class GripGoal:
    """A grip that was asked for by itself. `outcome` is set once, when it ends."""

    outcome: Outcome | None = None
    gripped: Gripped = UNKNOWN_GRIP


class _Setpoints:
    """Stands for a stream of widths, as the gripper's owner. Nobody waits for its answer."""


class GripperArbiter:
    """Gives the gripper to one owner at a time: a `GripGoal`, the sequence that the executor runs, or setpoints.

    `force` is that of setpoints, in N. `setpoint_failure` is why the gripper last failed to follow one.
    """

    def __init__(
        self, gripper: Gripper, executor: MoveExecutor, settings: Settings, report: Callable[[str], None]
    ) -> None:
        """`report` is told in words why a setpoint was not followed."""
        self.gripper = gripper
        self.stroke = settings.gripper_stroke
        self.force = settings.gripper_setpoint_force
        self.setpoint_failure: Outcome | None = None
        self._executor = executor
        self._report = report
        self._gripping: Gripping | None = None  # one that has no owner is being halted
        self._owner: GripGoal | MoveGoal | _Setpoints | None = None
        self._command: Grip | None = None  # None until the first
        self._last_gripped: Gripped | None = None
        self._ticks_between_repeats = round(_REPEAT_SECONDS * settings.rate)
        self._ticks_to_repeat = 0  # until a setpoint that equals the last is passed on again
        self._checked_goal: MoveGoal | None = None
        self._has_grip_steps = False  # of that goal

    @property
    def width(self) -> float | None:
        """Between the fingers, in m: as measured, or else as the last grip left it. None if that is not known."""
        measured = self.gripper.measured_width()
        if measured is not None:
            return measured
        if self._last_gripped is not None:
            return self._last_gripped.width
        return self.stroke if self.gripper.is_ideal() else None

    @property
    def command(self) -> Grip | None:
        """What the fingers were last told. Before that, and after a halt, it is where they were then."""
        if self._command is not None:
            return self._command
        width = self.width
        return None if width is None else Grip(width, self.force)

    def possible_widths(self) -> tuple[float, float] | None:
        """The least and the greatest width that the fingers may have until they next stand still, in m, if known."""
        width = self.width
        if width is None or math.isnan(width):
            return None
        if self._gripping is None or self._command is None:
            return width, width
        if self.gripper.measured_width() is None and not self.gripper.is_ideal():
            return None
        return min(width, self._command.width), max(width, self._command.width)

    def use(self, gripper: Gripper) -> None:
        """Change over to a gripper that is measured. What is under way carries on with it."""
        self.gripper = gripper
        if self._gripping is not None and self._command is not None:
            self._gripping.close()
            self._gripping = self._gripping_for(self._command, self._owner)
        self._hold_command()

    def start(self, grip: Grip) -> GripGoal:
        """Take the gripper for this grip. Raises InputError if the gripper cannot do it."""
        goal = GripGoal()
        self._start(grip.for_stroke(self.stroke), goal)
        return goal

    def set_width(self, width: float) -> None:
        """Follow a setpoint, in m, that has been checked."""
        if self._is_reserved():
            self._report("the gripper's setpoints are ignored until the sequence ends, since that has gripper steps")
            return
        last = self._command
        if self._ticks_to_repeat > 0 and last is not None and last.width == width and last.force == self.force:
            return
        grip = Grip(width, self.force)
        if isinstance(self._owner, _Setpoints) and self._gripping is not None and self._gripping.steer(grip):
            self._command = grip
        else:
            self._start(grip, _Setpoints())
        self._ticks_to_repeat = self._ticks_between_repeats

    def cancel(self, goal: GripGoal) -> None:
        if goal is self._owner:
            self.stop(CANCELED)

    def stop(self, outcome: Outcome) -> None:
        """End the grip that is under way, and stop its fingers where they are. What they hold, they keep."""
        if self._gripping is None or self._owner is None:
            return
        if isinstance(self._owner, _Setpoints) and self._is_still_holding():
            self._gripping.close()
            self._gripping = None
        else:
            self._gripping.halt()
        self._answer(outcome)
        self._ticks_to_repeat = 0

    def is_idle(self) -> bool:
        return self._gripping is None

    def tick(self) -> None:
        """Call it after each of the arm's ticks."""
        self.gripper.tick()
        self._ticks_to_repeat -= 1
        running = self._executor.running
        if isinstance(self._owner, MoveGoal) and self._owner is not running:
            self.stop(Outcome(Code.CANCELED, "its sequence ended"))
        if running is not None and self._owner is not running:
            grip = running.grip()
            if grip is not None:
                self._start(grip.for_stroke(self.stroke), running)
        if self._gripping is not None:
            self._advance(self._gripping)

    def _is_still_holding(self) -> bool:
        """Whether the last grip ended on an object, and the fingers are there and still told to press on it."""
        last = self._last_gripped
        width = self.width
        if last is None or not last.holding or width is None or self._command is None:
            return False
        return abs(width - last.width) <= WIDTH_TOLERANCE < width - self._command.width

    def _is_reserved(self) -> bool:
        """Whether a sequence with `Grip` steps runs. A setpoint between two of them would drop what it carries."""
        running = self._executor.running
        if running is not self._checked_goal:
            self._checked_goal = running
            self._has_grip_steps = running is not None and any(isinstance(move, Grip) for move in running.moves)
        return self._has_grip_steps

    def _start(self, grip: Grip, owner: GripGoal | MoveGoal | _Setpoints) -> None:
        is_setpoint = isinstance(owner, _Setpoints)
        self._answer(Outcome(Code.PREEMPTED, f"a newer {'setpoint' if is_setpoint else 'goal'} took over the gripper"))
        if self._gripping is not None:
            self._gripping.close()
        self._gripping = self._gripping_for(grip, owner)
        self._owner = owner
        self._command = grip
        self._ticks_to_repeat = 0

    def _gripping_for(self, grip: Grip, owner: GripGoal | MoveGoal | _Setpoints | None) -> Gripping:
        return self.gripper.stream(grip) if isinstance(owner, _Setpoints) else self.gripper.start(grip)

    def _advance(self, gripping: Gripping) -> None:
        try:
            if not gripping.advance():
                return
        except MoveError as error:
            if isinstance(self._owner, _Setpoints):
                message = f"the gripper does not follow its setpoints: {error.message}"
                self.setpoint_failure = Outcome(Code.GRIPPER_FAULT, message)
                self._report(message)
            self.stop(Outcome(error.code, error.message))
            return
        gripped = gripping.gripped
        if gripped is None:
            self._command = None
            self._hold_command()
        else:
            self._last_gripped = gripped
            contents = "holding an object" if gripped.holding else "empty"
            self._answer(Outcome(Code.SUCCESS, f"{contents} at {1000 * gripped.width:.1f} mm"), gripped)
        gripping.close()
        self._gripping = None

    def _hold_command(self) -> None:
        """Without a command, take the present width for one. One that followed the fingers would let them creep."""
        self._command = self.command

    def _answer(self, outcome: Outcome, gripped: Gripped = UNKNOWN_GRIP) -> None:
        """Tell the owner, if there is one, how its grip ended."""
        owner = self._owner
        self._owner = None
        if isinstance(owner, MoveGoal):
            self._executor.end_action(owner, outcome)
        elif isinstance(owner, GripGoal):
            owner.outcome = outcome
            owner.gripped = gripped
