"""The arm of a running controller, stepped in real time."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.envs.backend import Backend, has_fault
from ur5e_ik.errors import Error

_RECOVERY_SECONDS = 2.0  # for a fault to clear by itself, as that of an arm which was pressed against something
_PHASE_GAIN = 0.2  # the fraction of its distance from half-way that a step's end makes up in the next
_ROUNDING = 1e-9  # s


class LiveBackend(Backend):
    """Keeps steps of `period` seconds, which end half-way between two ticks of `tick` seconds.

    So jitter does not decide which tick takes an action, and the policy has half a tick to think in. `lateness` is the
    seconds by which the last action came after its step should have ended.
    """

    def __init__(self, arm: ArmVerbs, period: float, tick: float, reset_speed: float) -> None:
        self.arm = arm
        self.lateness = 0.0
        self._period = period
        self._tick = tick
        self._spans_whole_ticks = abs(math.remainder(period, tick)) < _ROUNDING
        self._reset_speed = reset_speed
        self._step_end: float | None = None  # s on the controller's clock; None before an episode's first step
        self._stop_count = 0  # the arm's, as the episode began
        self._has_access = False

    @contextlib.contextmanager
    def access(self) -> Iterator[None]:
        """Only within this may the environment be reset or stepped. Code that means a simulation moves no robot."""
        self._has_access = True
        try:
            yield
        finally:
            self._has_access = False

    def check_access(self) -> None:
        if not self._has_access:
            raise Error("a LiveArm has taken this environment over: use that to move the arm, or close() it first")

    def reset(self, joints: np.ndarray) -> Observation:
        self.await_recovery()
        self.arm.move_j(joints=joints, speed=self._reset_speed, plan_around=True)
        self._step_end = None
        state = self.arm.observe()
        self._stop_count = state.stop_count
        self.is_stopped = False
        return state

    def await_recovery(self) -> None:
        """Give a fault a moment to clear. One that lasts is raised by the next move."""
        for _ in range(round(_RECOVERY_SECONDS / self._tick)):
            if not has_fault(self.arm.observe().status):
                return
            self.arm.sleep(self._tick)

    def begin_step(self, last: Observation) -> Observation:
        """An episode's first action waits until it is half-way between two ticks. So does one that is a step late."""
        state = self._observe()  # a stop may have come while the policy thought
        now = self.arm.now()
        self.lateness = 0.0 if self._step_end is None else max(now - self._step_end - self._period, 0.0)
        if self._step_end is not None and self.lateness == 0.0:
            return last
        half_way = state.time + self._tick / 2
        wait = (half_way - now) % self._tick
        self._step_end = now + wait
        self.arm.sleep(wait)
        return self._observe()

    def advance(self) -> Observation:
        assert self._step_end is not None
        now = self.arm.now()
        self._step_end = min(self._step_end, now + self._tick) + self._period  # in case the clock was set back
        self.arm.sleep(max(self._step_end - now, 0.0))
        state = self._observe()
        if self._spans_whole_ticks:
            # The ticks drift against our clock, and shift when the controller was late.
            past_tick = (self._step_end - state.time) % self._tick
            self._step_end += _PHASE_GAIN * (self._tick / 2 - past_tick)
        return state

    def _observe(self) -> Observation:
        state = self.arm.observe()
        if state.stop_count != self._stop_count:
            self.is_stopped = True
        return state
