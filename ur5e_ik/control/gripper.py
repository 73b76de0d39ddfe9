"""The seam for a gripper, and the rule for who has it: the newest request, be it a goal or a step of a sequence."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.status import Outcome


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

    def halt(self) -> None:  # noqa: B027
        """Stop the fingers where they are. That may take more calls of `advance`, which then never raises."""

    def close(self) -> None:  # noqa: B027
        """Release what it holds. It is called once, whether or not the grip is over."""


class Gripper(ABC):
    """Whatever moves the fingers."""

    @abstractmethod
    def start(self, grip: Grip) -> Gripping:
        """Begin a grip whose width and force are filled in."""


class IdealGripper(Gripper):
    """Reaches any width in one tick, and never meets an object."""

    def start(self, grip: Grip) -> Gripping:
        return _IdealGripping(grip.width)


class _IdealGripping(Gripping):
    def __init__(self, width: float) -> None:
        self._width = width

    def advance(self) -> bool:
        self.gripped = Gripped(self._width, False)
        return True


@dataclass(eq=False)
class GripGoal:
    """A grip that was asked for by itself. `outcome` is set once, when it ends."""

    outcome: Outcome | None = None
    gripped: Gripped = UNKNOWN_GRIP


class GripperArbiter:
    """Gives the gripper to one owner at a time: a `GripGoal`, or the sequence that the executor runs."""

    def __init__(self, gripper: Gripper, executor: MoveExecutor, stroke: float) -> None:
        """`stroke` is the gripper's open width, in m."""
        self._gripper = gripper
        self._executor = executor
        self._stroke = stroke
        self._gripping: Gripping | None = None  # one that has no owner is being halted
        self._owner: GripGoal | MoveGoal | None = None

    def start(self, grip: Grip) -> GripGoal:
        """Take the gripper for this grip. Raises InputError if the gripper cannot do it."""
        goal = GripGoal()
        self._start(grip, goal)
        return goal

    def cancel(self, goal: GripGoal) -> None:
        if goal is self._owner:
            self.stop(Outcome(Code.CANCELED, "canceled"))

    def stop(self, outcome: Outcome) -> None:
        """End the grip that is under way, and stop its fingers where they are."""
        if self._gripping is not None and self._owner is not None:
            self._gripping.halt()
            self._answer(outcome)

    def is_idle(self) -> bool:
        return self._gripping is None

    def tick(self) -> None:
        """Call it after each of the arm's ticks."""
        running = self._executor.running
        if isinstance(self._owner, MoveGoal) and self._owner is not running:
            self.stop(Outcome(Code.CANCELED, "its sequence ended"))
        if running is not None and self._owner is not running:
            grip = running.grip()
            if grip is not None:
                self._start(grip, running)
        if self._gripping is not None:
            self._advance(self._gripping)

    def _start(self, grip: Grip, owner: GripGoal | MoveGoal) -> None:
        filled_in = grip.for_stroke(self._stroke)
        self._answer(Outcome(Code.PREEMPTED, "a newer goal took over the gripper"))
        if self._gripping is not None:
            self._gripping.close()
        self._gripping = self._gripper.start(filled_in)
        self._owner = owner

    def _advance(self, gripping: Gripping) -> None:
        try:
            if not gripping.advance():
                return
        except MoveError as error:
            self.stop(Outcome(error.code, error.message))
            return
        gripped = gripping.gripped
        if gripped is not None:
            contents = "holding an object" if gripped.holding else "empty"
            self._answer(Outcome(Code.SUCCESS, f"{contents} at {1000 * gripped.width:.1f} mm"), gripped)
        gripping.close()
        self._gripping = None

    def _answer(self, outcome: Outcome, gripped: Gripped = UNKNOWN_GRIP) -> None:
        """Tell the owner, if there is one, how its grip ended."""
        owner = self._owner
        self._owner = None
        if isinstance(owner, MoveGoal):
            self._executor.end_grip(owner, outcome)
        elif owner is not None:
            owner.outcome = outcome
            owner.gripped = gripped
