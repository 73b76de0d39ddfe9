"""The can-pick cell of the course CSCI 4302: its measures, and the rules that a pick is judged by."""

import math
from dataclasses import dataclass

import numpy as np

CAN_RADIUS, CAN_HEIGHT, CAN_MASS = 0.03175, 0.1222, 0.35
CAN_PLACE = (0.394, -0.794, 0.661)
# Centre, then size. The belt runs along x.
BOXES = {"table": (0.0, -0.1, 0.305, 0.7, 0.6, 0.61), "belt": (0.3, -0.82, 0.56, 1.6, 0.5, 0.08)}
# The gripper lies along the world's x, with the can this far ahead of the flange.
GRASP_ORIENTATION, GRASP_DEPTH = (0.5, 0.5, 0.5, 0.5), 0.15

_LIFT, _HOLD_SECONDS, _PUSH, _TIPPED, _TIME_LIMIT = 0.10, 1.0, 0.15, math.radians(45), 40.0


@dataclass
class Supervisor:
    """`outcome` is None until it is success, pushed, tipped or timeout."""

    start: np.ndarray
    outcome: str | None = None
    time: float = 0.0
    clearance: float = math.inf
    drift: float = 0.0
    _can: np.ndarray | None = None
    _lifted_since: float | None = None
    _descent_start: np.ndarray | None = None

    def watch_can(self, time: float, position: np.ndarray, tilt: float) -> None:
        if self.outcome:
            return
        self.time, self._can = time, position
        moved = position - self.start
        self._lifted_since = None if moved[2] < _LIFT else time if self._lifted_since is None else self._lifted_since
        if self._lifted_since is not None:
            self.outcome = "success" if time - self._lifted_since >= _HOLD_SECONDS else None
        elif abs(moved[0]) >= _PUSH:
            self.outcome = "pushed"
        elif tilt > _TIPPED and moved[2] < 0.02:
            self.outcome = "tipped"
        if not self.outcome and time >= _TIME_LIMIT:
            self.outcome = "timeout"

    def watch_arm(self, clearance: float, tool: np.ndarray, descending: bool) -> None:
        self.clearance = min(self.clearance, clearance)
        if descending:
            self._descent_start = tool if self._descent_start is None else self._descent_start
            self.drift = max(self.drift, math.hypot(*(tool - self._descent_start)[:2]))

    def result(self) -> dict:
        moved = np.zeros(3) if self._can is None else self._can - self.start
        return {
            "outcome": self.outcome,
            "time": round(self.time, 3),
            "can_displacement": moved.round(5).tolist(),
            "least_clearance": round(self.clearance, 5),
            "descent_drift": round(self.drift, 6),
        }
