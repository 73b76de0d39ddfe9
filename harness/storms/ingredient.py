"""The base of the ingredients of a storm."""

import numpy as np
from support import shifted

ABSURD = [np.nan, np.inf, -np.inf, 1e308, -1e12, 1e5, 1e-300]
SPOILT_SHARE = 0.06  # of the inputs, which get one absurd number


class Ingredient:
    """Some kinds of event. Each of `kinds` is the name of a method, which may raise the package's `Error`.

    An ingredient calls `storm.count` with a kind whenever it sees that kind take effect, so that a run can show that
    none was idle. `chosen` are the kinds that this storm has.
    """

    kinds = ()
    weight = 1  # how often its events come, beside those of the other ingredients
    moves_the_arm = False  # if not, a storm of it alone gets setpoints or moves too
    hand_counts = (1, 2)  # of the robots that it suits
    parameters = {}  # noqa: RUF012 (that the cell needs for it)

    def __init__(self, storm, chosen):
        self.storm = storm
        self.chosen = chosen
        self.rng = storm.rng
        self.controller = storm.controller

    def event(self):
        getattr(self, self.pick(self.chosen))()

    def before_tick(self):
        pass

    def after_tick(self):
        pass

    def see_status(self, status):
        """Every few ticks."""

    def calm_down(self):
        """Undo all that could keep the arm from working."""

    def check(self):
        """Once the storm is over."""

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def spoilt(self, values):
        values = np.array(values, dtype=float)
        if self.chance(SPOILT_SHARE):
            values.flat[self.rng.integers(values.size)] = self.pick(ABSURD)
        return values

    def pose(self, hand=""):
        """Near the tool, near its home, or on an obstacle."""
        storm = self.storm
        size = self.pick([0.0, 0.01, 0.1, 0.3, 1.0])
        around = storm.tool_pose(hand, storm.home if self.chance(0.3) else None)
        pose = shifted(around, self.rng.normal(0, size, 3), self.rng.normal(0, 2 * size, 3))
        if storm.lures and self.chance(0.3):
            pose[:3, 3] = self.pick(list(storm.lures.values()))
        pose[:3, 3] = self.spoilt(pose[:3, 3])
        return pose

    def joints(self):
        change = self.rng.normal(0, self.pick([0.01, 0.4, 1.5]), len(self.storm.home))
        return self.spoilt(self.controller.commanded_joints + change)
