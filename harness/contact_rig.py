"""A controller in a user's loop, with a robot that lags, a spring wall, and a force sensor with noise and a bias."""

from collections import deque

import numpy as np
from promises import check_history

from ur5e_ik import Controller

SUBSTEP = 0.002  # s
NOISE = np.array([0.5] * 3 + [0.02] * 3)  # rms, in N and N m
BIAS = np.array([1.0, -2.0, 2.0, 0.05, 0.0, -0.05])  # 3 N
SLIP_SPEED = 0.002  # m/s, over which friction builds up
# The dead time and the servo's time constant, in s, which make 34 ms.
LAGS = {"mixed": (0.014, 0.02), "dead time": (0.034, 0.0), "servo": (0.0, 0.034)}


class Wall:
    """A plane through `point` that pushes the tool point back along `normal`, by `stiffness` N/m."""

    def __init__(self, point, stiffness, normal=(0, 0, 1), friction=0.0):
        self.point = np.array(point, float)
        self.normal = np.divide(normal, np.linalg.norm(normal))
        self.stiffness = stiffness
        self.friction = friction

    def push(self, position):
        return self.stiffness * max((self.point - position) @ self.normal, 0.0)

    def force(self, position, velocity):
        slip = velocity - (velocity @ self.normal) * self.normal
        drag = self.friction * slip / max(np.linalg.norm(slip), SLIP_SPEED)
        return self.push(position) * (self.normal - drag)


class ContactRig:
    """`pushes` has the wall's true normal force, and `positions` the tool point's, in every substep.

    `hand` is a wrench that acts besides the wall's. `reading` takes the place of the sensor's, unless it is None.
    With `ramps`, the robot goes over to each command during a period, as the stream controller does.
    """

    def __init__(self, seed=0, lag="mixed", ramps=True, gives_joints=True, **parameters):
        self.arm = Controller(**parameters)
        self.wall = None
        self.hand = np.zeros(6)
        self.reading = None
        self.is_silent = False
        self.q = self.arm.joints
        self.start = self.arm.tool_pose[:3, 3]
        self.pushes = []
        self.positions = [self.start, self.start]
        self._rng = np.random.default_rng(seed)
        self._ramps = ramps
        self._gives_joints = gives_joints
        dead_time, self._time_constant = LAGS[lag]
        self._under_way = deque([self.q] * round(dead_time / SUBSTEP))
        self._history = [(self._settings(), self.q, None)]

    def wall_below(self, gap, stiffness, **options):
        self.wall = Wall(self.positions[-1] - (0, 0, gap), stiffness, **options)

    def run(self, seconds, each_tick=lambda time: None):
        """Returns the wall's force in every substep of that time."""
        first = len(self.pushes)
        for tick in range(round(seconds / self.arm.period)):
            each_tick(tick * self.arm.period)
            self.tick()
        return np.array(self.pushes[first:])

    def finish(self, handle, seconds=60):
        for _ in range(round(seconds / self.arm.period)):
            if handle.done():
                return handle.wait()
            self.tick()
        raise AssertionError(f"the goal never ended: {self.arm.status}")

    def tick(self):
        wrench = self.hand + BIAS + NOISE * self._rng.normal(size=6)
        if self.wall is not None:
            wrench[:3] += self.wall.force(self.positions[-1], (self.positions[-1] - self.positions[-2]) / SUBSTEP)
        wrench = None if self.is_silent else wrench if self.reading is None else self.reading
        before = self._history[-1][1]
        command = self.arm.step(self.q if self._gives_joints else None, wrench=wrench).joints
        self._history.append((self._settings(), command, None))

        count = round(self.arm.period / SUBSTEP)
        rows = []
        for index in range(1, count + 1):
            self._under_way.append(before + (command - before) * (index / count if self._ramps else 1.0))
            self.q = self.q + (self._under_way.popleft() - self.q) * SUBSTEP / (self._time_constant + SUBSTEP)
            rows.append(self.q)
        for position in self.arm.robot.fk_batch(rows)[:, :3, 3]:
            self.positions.append(position)
            self.pushes.append(0.0 if self.wall is None else self.wall.push(position))

    def check(self):
        """Hold every command to the governor's promises."""
        check_history(self._history)

    def _settings(self):
        return self.arm._arbiter.workcell.settings
