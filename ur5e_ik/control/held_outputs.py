"""The outputs that have `reset_on_stop`. They are on only while their goal can move the arm."""

from collections.abc import Callable
from dataclasses import dataclass

from ur5e_ik.control.devices import Devices, Request
from ur5e_ik.control.sources.move_goal import Outputs
from ur5e_ik.errors import Code
from ur5e_ik.status import Outcome

Pin = tuple[int, bool]  # an output's number, and whether it is analog


@dataclass
class _Reset:
    """An attempt to set an output to 0."""

    request: Request
    ticks_to_retry: int
    failure: str = ""  # of this attempt or an earlier one


class HeldOutputs:
    """One that does not go off is asked again and again, and reported until it has."""

    def __init__(self, devices: Devices, report: Callable[[str], None], retry_ticks: int) -> None:
        self._devices = devices
        self._report = report
        self._retry_ticks = retry_ticks
        self._on: Outputs = {}
        self._resets: dict[Pin, _Reset] = {}  # those that have not been confirmed
        self._restorations: list[Request] = []

    def is_idle(self) -> bool:
        """Whether every output is off, or has failed to go off."""
        return not self._on and all(reset.failure for reset in self._resets.values())

    def set(self, output: Pin, value: float, *, is_held: bool) -> Request:
        """Set any output. One that `is_held` is reset when it is no longer wanted."""
        request = self._devices.set_output(output[0], value, output[1])
        may_be_on = self._on.pop(output, None) is not None
        earlier = self._resets.pop(output, None)
        if value and is_held:
            self._on[output] = value
        elif not value and (may_be_on or earlier is not None):
            self._resets[output] = _Reset(request, self._retry_ticks, "" if earlier is None else earlier.failure)
        return request

    def tick(self, wanted: Outputs) -> Outcome | None:
        """Have just these on. Returns the failure of one that did not come on again, if there is such."""
        if wanted != self._on:
            for output in sorted(self._on.keys() - wanted.keys()):
                self.set(output, 0.0, is_held=False)
            for output in sorted(wanted.keys() - self._on.keys()):
                self._restorations.append(self.set(output, wanted[output], is_held=True))
        for output, reset in list(self._resets.items()):
            self._follow(output, reset)
        if not self._restorations:
            return None
        outcomes = [request.outcome for request in self._restorations]
        self._restorations = [
            request for request, outcome in zip(self._restorations, outcomes, strict=True) if not outcome
        ]
        return next((outcome for outcome in outcomes if outcome and outcome.code != Code.SUCCESS), None)

    def _follow(self, output: Pin, reset: _Reset) -> None:
        outcome = reset.request.outcome
        if outcome is not None and outcome.code == Code.SUCCESS:
            del self._resets[output]
            return
        if outcome is not None:
            reset.failure = outcome.message
            reset.ticks_to_retry -= 1
        if reset.failure:
            self._report(f"an output may still be on: {reset.failure}")
        if reset.ticks_to_retry <= 0:
            self.set(output, 0.0, is_held=False)
