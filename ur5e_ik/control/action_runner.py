"""Carries out the steps of a sequence at which the arm stands still. A `Grip` is left to `GripperArbiter`."""

from collections.abc import Callable

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.devices import DONE, Configure, Devices, Request
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal, Outputs
from ur5e_ik.errors import Code, InputError
from ur5e_ik.motion.actions import INPUT_TIMEOUT, CellChange, SetOutput, Wait, WaitInput
from ur5e_ik.status import Outcome

_FIRST_INPUT_SECONDS = 2.0  # that the robot has to report its inputs, however short a step's time-out is
_ROUNDING = 1e-9  # s


class ActionRunner:
    """It also switches the outputs that have `reset_on_stop`: they are on only while their goal can move the arm."""

    def __init__(self, devices: Devices, executor: MoveExecutor, arbiter: Arbiter, configure: Configure) -> None:
        self._devices = devices
        self._executor = executor
        self._arbiter = arbiter
        self._configure = configure
        self._outputs_on: Outputs = {}  # of those that have `reset_on_stop`
        self._switching: list[tuple[Request, MoveGoal | None]] = []  # of them, each with the goal that needs it

    def is_idle(self) -> bool:
        """Whether every output that was to be reset has been."""
        return not (self._outputs_on or self._switching)

    def tick(self) -> None:
        """Call it after each of the arm's ticks."""
        goal = self._executor.running
        if goal is not None and goal.is_acting():
            outcome = self._advance(goal)
            if outcome is not None:
                self._executor.end_action(goal, outcome)
        wanted = goal.outputs if goal is not None and self._arbiter.speed_scale > 0.0 else {}
        if wanted != self._outputs_on:
            self._switch_to(wanted, goal)
        if self._switching:
            self._check_switching()

    def _advance(self, goal: MoveGoal) -> Outcome | None:
        """How the goal's action has ended, if it has."""
        action = goal.moves[goal.stage_end]
        if isinstance(action, Wait):
            return DONE if goal.acting_seconds >= action.seconds - _ROUNDING else None
        if isinstance(action, WaitInput):
            return self._poll_input(action, goal.acting_seconds)
        if isinstance(action, SetOutput):
            return _poll(goal, lambda: self._set_output(goal, action))
        if isinstance(action, CellChange):
            return _poll(goal, lambda: self._change_cell(action))
        return None

    def _poll_input(self, action: WaitInput, seconds: float) -> Outcome | None:
        value = self._devices.read_input(action.pin)
        timeout = action.timeout or INPUT_TIMEOUT
        if value == bool(action.value):
            return DONE
        if value is None and seconds > max(timeout, _FIRST_INPUT_SECONDS):
            return Outcome(Code.IO_FAULT, f"input {action.pin} is not known: {self._devices.why_no_input()}")
        if value is not None and seconds >= timeout - _ROUNDING:
            return Outcome(
                Code.TIMEOUT, f"input {action.pin} was still {'high' if value else 'low'} after {timeout:g} s"
            )
        return None

    def _set_output(self, goal: MoveGoal, action: SetOutput) -> Request:
        output = (action.pin, bool(action.analog))
        for outputs in (goal.outputs, self._outputs_on):
            outputs.pop(output, None)
            if action.reset_on_stop and action.value:
                outputs[output] = float(action.value)
        return self._devices.set_output(action.pin, float(action.value), bool(action.analog))

    def _change_cell(self, action: CellChange) -> Request:
        try:
            values = action.parameters(self._arbiter.workcell.cell, self._arbiter.commanded_joints())
        except InputError as error:  # the parameters have been changed since the sequence was checked
            return Request(Outcome(Code.INVALID_GOAL, str(error)))
        return self._devices.change_parameters(values, self._configure) if values else Request(DONE)

    def _switch_to(self, wanted: Outputs, goal: MoveGoal | None) -> None:
        for pin, analog in sorted(wanted.keys() ^ self._outputs_on.keys()):
            value = wanted.get((pin, analog), 0.0)
            self._switching.append((self._devices.set_output(pin, value, analog), goal if value else None))
        self._outputs_on = dict(wanted)

    def _check_switching(self) -> None:
        """A goal fails if its output does not come on again. One that does not go off can only be reported."""
        unanswered = []
        for request, goal in self._switching:
            outcome = request.outcome
            if outcome is None:
                unanswered.append((request, goal))
            elif outcome.code != Code.SUCCESS and goal is not None:
                self._executor.cancel(goal, outcome)
            elif outcome.code != Code.SUCCESS:
                self._arbiter.report_bad_input(f"an output may still be on: {outcome.message}")
        self._switching = unanswered


def _poll(goal: MoveGoal, make_request: Callable[[], Request]) -> Outcome | None:
    """The goal keeps its request, so that one which is resumed does not attach an object twice."""
    if goal.request is None:
        goal.request = make_request()
    return goal.request.outcome
