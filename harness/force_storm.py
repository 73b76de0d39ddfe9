"""A storm with a force sensor: to all else it adds pushes, walls, a sensor that fails, and all that acts on them."""

import numpy as np
from cell_storm import CellStorm
from contact_rig import Wall
from storm import ABSURD

from ur5e_ik.planning import MoveL

PRESSING = 5e-6  # m in a tick that the tool may go against too high a force without braking


class ForceStorm(CellStorm):
    """`yielded` counts the ticks in which the tool was compliant or at its limit."""

    def __init__(self, arm, seed):
        super().__init__(arm, seed)
        self.yielded = 0
        self._wall = None
        self._push = np.zeros(6)
        self._hostile = None  # a function that gives the reading
        self._hostile_ticks = 0

    def kinds_of_event(self):
        own = [self.comply, self.push, self.put_wall, self.limit_force, self.guarded_move] * 4
        controller = self.controller
        return [*super().kinds_of_event(), *own, self.upset_sensor, controller.clear_compliance, controller.zero_wrench]

    def tick(self, count=1):
        controller = self.controller
        for _ in range(count):
            before = controller.commanded_joints
            stop = controller._governor.stop_rows()
            reading = self._reading(controller._governor.tool_pose[:3, 3])
            if reading is not None:
                controller._force_inputs.report_at_tool(reading, None)
            super().tick()
            self.yielded += controller._governors.are_apart
            self._check_force_limit(before, stop)

    def _check_force_limit(self, before, stop):
        """A force that has been steady beyond the limit is pressed against only by a stop that was under way."""
        controller = self.controller
        history = controller._contact.sense.history
        limit = self.settings.max_tool_force
        if not limit or history is None or self.history[-1][1] is None or self.history[-2][1] is None:
            return
        recent = history.wrenches[: max(round(0.06 * self.calm.rate), 1), :3]
        force = recent.mean(axis=0)
        if np.linalg.norm(recent[0]) > limit and force @ recent[0] > 0:
            # Both with the present tool, since changing that moves its point and not the arm.
            start, end = controller.robot.fk_batch([before, controller.commanded_joints])[:, :3, 3]
            depth = (start - end) @ force / np.linalg.norm(force)
            is_braking = len(stop) and np.array_equal(controller.commanded_joints, stop[0])
            assert depth < PRESSING or is_braking, f"tick {len(self.history)}: pressed on by {depth} m"

    def _reading(self, position):
        self._hostile_ticks -= 1
        if self._hostile_ticks > 0:
            return self._hostile()
        reading = self._push + self.spare_rng.normal(0, [0.5] * 3 + [0.02] * 3)
        if self._wall is not None:
            reading[:3] += self._wall.force(position, np.zeros(3)).clip(-500, 500)
        return reading

    def restore_settings(self):
        self._wall = None
        self._push = np.zeros(6)
        self._hostile_ticks = 0
        self.controller.stop()
        self.controller.clear_compliance()  # or it would go on ignoring setpoints
        self.until(lambda: not self.controller._governors.are_apart or self.settings.max_tool_force, 5000)
        self.set({"max_tool_force": 0})
        self.until(lambda: not self.controller._governors.are_apart, 5000)
        super().restore_settings()

    def comply(self):
        rng = self.rng
        self.controller.set_compliance(
            stiffness=rng.choice([0, 0, 50, 1000, 1e6], 6),
            damping=None if rng.random() < 0.6 else self.spoilt(rng.choice([0, 5, 500], 6)),
            force=rng.normal(0, 5, 6) * (rng.random(6) < 0.2),
            frame=str(rng.choice(["", "tcp", "base"])),
        )

    def push(self):
        self._push = self.rng.normal(0, self.rng.choice([0, 5, 40, 300]), 6) * ([1] * 3 + [0.1] * 3)

    def put_wall(self):
        normal = self.rng.normal(size=3)
        point = self.commanded_pose()[:3, 3] - self.rng.uniform(0, 0.02) * normal
        self._wall = Wall(point, self.rng.choice([1e3, 1e4, 1e5]), normal) if self.rng.random() < 0.7 else None

    def limit_force(self):
        self.set({"max_tool_force": float(self.rng.choice([0, 10, 30, 100]))})

    def guarded_move(self):
        rng = self.rng
        moves = [
            MoveL(rng.normal(0, 0.03, 3), rpy=(0, 0, 0), relative=True, speed=0.05, until_force=rng.choice([0, 5, 20]))
            for _ in range(rng.integers(1, 4))
        ]
        self.goals.append(self.controller.submit(moves))
        self.let_it_run()

    def upset_sensor(self):
        rng = self.spare_rng
        self._hostile_ticks = self.rng.choice([2, 10, 60])
        self._hostile = [
            lambda: None,
            lambda: np.full(6, rng.choice(ABSURD)),
            lambda: rng.normal(0, 300, 6) * ([1] * 3 + [0.1] * 3),
            lambda: np.full(6, 100.0 * (-1) ** self._hostile_ticks),
        ][self.rng.integers(4)]
