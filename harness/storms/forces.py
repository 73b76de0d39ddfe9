"""A force sensor: pushes, walls, readings that are absurd or missing, and all that acts on them."""

import numpy as np
from contact_rig import NOISE, Wall

from storms.ingredient import ABSURD, Ingredient
from ur5e_ik import Code
from ur5e_ik.planning import MoveL

PRESSING = 5e-6  # m in a tick that the tool may go against too high a force without braking
STEADY_SECONDS = 0.06
MAX_WALL_FORCE = 500  # N
FORCES_AND_TORQUES = np.repeat([1.0, 0.1], 3)


class Forces(Ingredient):
    """Whichever kinds are chosen, there are pushes and walls for them to act on."""

    kinds = ("compliance", "force_limit", "guarded_move", "sensor_fault")
    weight = 5
    hand_counts = (1,)

    def __init__(self, storm, chosen):
        super().__init__(storm, chosen)
        self._wall = None
        self._push = np.zeros(6)
        self._hostile = None  # a function that gives the reading
        self._hostile_ticks = 0
        self._guarded = []  # the handles of guarded moves
        self._before = None  # the last command and the stop from it, while there is a limit

    def event(self):
        controller = self.controller
        if self.chance(0.5):
            super().event()
        else:
            self.pick([self._shove, self._put_wall] * 3 + [controller.clear_compliance, controller.zero_wrench])()

    def before_tick(self):
        controller = self.controller
        has_limit = self.storm.settings.max_tool_force > 0
        self._before = (controller.commanded_joints, controller._governor.stop_rows()) if has_limit else None
        reading = self._reading()
        if reading is not None:
            controller._force_inputs.report_at_tool(reading, None)

    def after_tick(self):
        self.storm.effects["yielding ticks"] += self.controller._governors.are_apart
        if self._before is not None:
            self._check_force_limit(*self._before)

    def see_status(self, status):
        if status.reason == status.FORCE_LIMIT:
            self.storm.count("force_limit")
        elif status.reason == status.FORCE_SENSOR:
            self.storm.count("sensor_fault")
        elif self.storm.has_moved and self.controller._force_inputs.stage.compliance is not None:
            self.storm.count("compliance")

    def calm_down(self):
        self._wall = None
        self._push = np.zeros(6)
        self._hostile_ticks = 0
        self.controller.stop()
        self.controller.clear_compliance()  # or it would go on ignoring setpoints
        self.storm.set({"max_tool_force": 0})

    def check(self):
        touched = [goal for goal in self._guarded if goal.outcome.code == Code.SUCCESS and goal.contacts]
        self.storm.count(*["guarded_move"] * len(touched))

    def compliance(self):
        rng = self.rng
        self.controller.set_compliance(
            stiffness=rng.choice([0, 0, 50, 1000, 1e6], 6),
            damping=None if self.chance(0.6) else self.spoilt(rng.choice([0, 5, 500], 6)),
            force=rng.normal(0, 5, 6) * (rng.random(6) < 0.2),
            frame=self.pick(["", "tcp", "base"]),
        )

    def force_limit(self):
        self.storm.set({"max_tool_force": self.pick([0, 10, 30, 100])})

    def guarded_move(self):
        shifts = self.rng.normal(0, 0.03, (self.rng.integers(1, 4), 3))
        options = {"rpy": (0, 0, 0), "relative": True, "speed": 0.05}
        moves = [MoveL(shift, **options, until_force=self.pick([0, 5, 20])) for shift in shifts]
        self._guarded.append(self.storm.watch(self.controller.submit(moves)))
        self.storm.wait(self.rng.uniform(0, 3), self._guarded[-1])

    def sensor_fault(self):
        """It strikes while something depends on the sensor."""
        self._hostile_ticks = self.pick([2, 10, 60])
        self._hostile = self.pick(
            [
                lambda: None,
                lambda: np.full(6, self.pick(ABSURD)),
                lambda: self.rng.normal(0, 300, 6) * FORCES_AND_TORQUES,
                lambda: np.full(6, 100.0 * (-1) ** self._hostile_ticks),
            ]
        )
        self.pick([self.compliance, self.force_limit, self.guarded_move])()

    def _shove(self):
        self._push = self.rng.normal(0, self.pick([0, 0, 5, 40, 300]), 6) * FORCES_AND_TORQUES

    def _put_wall(self):
        normal = self.rng.normal(size=3)
        point = self.storm.tool_pose()[:3, 3] - self.rng.uniform(0, 0.02) * normal
        self._wall = Wall(point, self.pick([1e3, 1e4, 1e5]), normal) if self.chance(0.7) else None

    def _reading(self):
        self._hostile_ticks -= 1
        if self._hostile_ticks > 0:
            return self._hostile()
        reading = self._push + NOISE * self.rng.standard_normal(6)
        if self._wall is not None:
            reading[:3] += self._wall.normal * min(self._wall.push(self.storm.tool_pose()[:3, 3]), MAX_WALL_FORCE)
        return reading

    def _check_force_limit(self, before, stop):
        """A force that has been steady beyond the limit is pressed against only by a stop that was under way."""
        controller = self.controller
        history = controller._force_inputs.stage.sense.history
        ticks = self.storm.history
        if history is None or not self.storm.has_moved:
            return
        recent = history.wrenches[: max(round(STEADY_SECONDS * self.storm.rate), 1), :3]
        force = recent.mean(axis=0)
        if np.linalg.norm(recent[0]) > self.storm.settings.max_tool_force and force @ recent[0] > 0:
            # Both with the present tool, since changing that moves its point and not the arm.
            start, end = controller.robot.fk_batch([before, ticks[-1].command])[:, :3, 3]
            depth = (start - end) @ force / np.linalg.norm(force)
            is_braking = len(stop) and np.array_equal(ticks[-1].command, stop[0])
            assert depth < PRESSING or is_braking, f"tick {len(ticks)}: pressed on by {depth} m"
