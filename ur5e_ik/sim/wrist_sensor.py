"""The simulated force sensor in the wrist, without ROS. W is `world`, F the flange, and T the tool point."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.poses import inverse
from ur5e_ik.numerics.wrenches import moved_wrench, rotated, weight
from ur5e_ik.scene.tools import Payload
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import Body

BIAS = (1.0, -2.0, 2.0, 0.05, 0.0, -0.05)  # N and N m, along the flange's axes; 3 N in all
NOISE = 0.5  # N rms on each axis
DELAY = 0.004  # s
_NOISE_SHARES = np.array([1.0] * 3 + [0.04] * 3)  # of the force's noise; a torque has that of such a force at 4 cm


class SpringTable(NamedTuple):
    """A level surface that pushes the tool point up, and touches nothing else."""

    height: float  # m
    stiffness: float  # N/m


class WristSensor:
    """It feels the body's contacts, and whatever else is set here. Like a UR's, it leaves out the payload's weight.

    Attributes:
        external_wrench: A wrench on the tool point, along the axes of `world`. It moves nothing by itself.
        payload: What the flange really carries. With None, that is whatever the robot has been told.
    """

    def __init__(self, cell: Workcell, body: Body, seed: int = 0) -> None:
        self.bias = np.array(BIAS)
        self.noise = NOISE
        self.delay = DELAY
        self.table: SpringTable | None = None
        self.external_wrench = np.zeros(6)
        self.payload: Payload | None = None
        self._cell = cell
        self._body = body
        self._rng = np.random.default_rng(seed)
        self._under_way: deque[np.ndarray] = deque()

    def read(self, told_payload: Payload | None = None) -> np.ndarray:
        """The reading in the flange's frame. Call it once in each cycle of the robot."""
        self._under_way.append(self._true_wrench(told_payload))
        while len(self._under_way) > round(self.delay / PERIOD) + 1:
            self._under_way.popleft()
        return self._under_way[0] + self.bias + self.noise * _NOISE_SHARES * self._rng.normal(size=6)

    def _true_wrench(self, told_payload: Payload | None) -> np.ndarray:
        wrench_F = self._body.contact_wrench()
        if self.table is None and self.payload is None and not self.external_wrench.any():
            return wrench_F
        X_WT = self._cell.robot.fk(self._body.q)
        X_WF = self._cell.frame_pose(self._cell.settings.tip_link, self._body.q)
        on_tool_W = self.external_wrench.copy()
        if self.table is not None:
            on_tool_W[2] += self.table.stiffness * max(self.table.height - X_WT[2, 3], 0.0)
        wrench_F += moved_wrench(inverse(X_WF) @ X_WT, rotated(X_WT[:3, :3].T, on_tool_W))
        if self.payload is not None:
            wrench_F += weight(*self.payload, X_WF[:3, :3])
        if self.payload is not None and told_payload is not None:
            wrench_F -= weight(*told_payload, X_WF[:3, :3])
        return wrench_F
