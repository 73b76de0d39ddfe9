"""Carries out the steps of a sequence at which the arm stands still. A `Grip` is left to `GripperArbiter`."""

from collections.abc import Callable

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.devices import DONE, Configure, Devices, Request
from ur5e_ik.control.held_outputs import HeldOutputs
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.errors import Code, InputError
from ur5e_ik.motion.actions import INPUT_TIMEOUT, CellChange, SetOutput, Wait, WaitInput
from ur5e_ik.status import Outcome

_FIRST_INPUT_SECONDS = 2.0  # that the robot has to report its inputs, however short a step's time-out is
_RETRY_SECONDS = 0.5  # between two attempts to reset an output
_ROUNDING = 1e-9  # s


class ActionRunner:
    """Does what the executor's running goal stands still for, and tells the executor when that is over."""

    def __init__(self, devices: Devices, executor: MoveExecutor, arbiter: Arbiter, configure: Configure) -> None:
        self._devices = devices
        self._executor = executor
        self._arbiter = arbiter
        self._configure = configure
        retry_ticks = round(_RETRY_SECONDS * arbiter.workcell.settings.rate)
        self._outputs = HeldOutputs(devices, arbiter.report_bad_input, retry_ticks)

    def is_idle(self) -> bool:
        """Whether every output that was to be reset has been."""
        return self._outputs.is_idle()

    def tick(self) -> None:
        """Call it after each of the arm's ticks."""
        goal = self._executor.running
        if goal is not None and goal.is_acting():
            outcome = self._advance(goal)
            if outcome is not None:
                self._executor.end_action(goal, outcome)
        wanted = goal.outputs if goal is not None and self._arbiter.speed_scale > 0.0 else {}
        failure = self._outputs.tick(wanted)
        if failure is not None and goal is not None:
            self._executor.cancel(goal, failure)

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
        goal.outputs.pop(output, None)
        if action.reset_on_stop and action.value:
            goal.outputs[output] = float(action.value)
        return self._outputs.set(output, float(action.value), is_held=action.reset_on_stop)

    def _change_cell(self, action: CellChange) -> Request:
        try:
            values = action.parameters(self._arbiter.workcell.cell, self._arbiter.commanded_joints())
        except InputError as error:  # the parameters have been changed since the sequence was checked
            return Request(Outcome(Code.INVALID_GOAL, str(error)))
        return self._devices.change_parameters(values, self._configure) if values else Request(DONE)


def _poll(goal: MoveGoal, make_request: Callable[[], Request]) -> Outcome | None:
    """The goal keeps its request, so that one which is resumed does not attach an object twice."""
    if goal.request is None:
        goal.request = make_request()
    return goal.request.outcome
