"""The peg of the examples in MuJoCo, under a controller whose blocking verbs step the physics."""

import runpy
from collections import deque

import numpy as np
from support import ROOT

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.sim.controllers import PERIOD
from ur5e_ik.sim.driver import DELAY_CYCLES
from ur5e_ik.sim.fingers import STROKE
from ur5e_ik.sim.peg_cell import HOLE, PegBody
from ur5e_ik.sim.wrist_sensor import WristSensor

EXAMPLE = ROOT / "examples" / "12_peg_in_hole.py"
MAX_OFFSET = 0.003  # m
OUTPUT_CYCLES = 5  # that the node and its messages add


def hole_of(seed):
    """Evenly within a disc, but for every fifth, which is on its rim."""
    rng = np.random.default_rng(seed)
    radius = MAX_OFFSET * (1.0 if seed % 5 == 0 else np.sqrt(rng.uniform()))
    angle = rng.uniform(0, 2 * np.pi)
    return np.add(HOLE, (radius * np.cos(angle), radius * np.sin(angle), 0))


class PegArm(HostedController):
    def __init__(self, seed):
        super().__init__()
        self.body = PegBody(self.workcell)
        self.body.place_hole(hole_of(seed))
        self.forces = []  # the true ones, in each tick
        self._sensor = WristSensor(self.workcell, self.body, seed)
        self._targets = deque([self.body.q] * (OUTPUT_CYCLES + DELAY_CYCLES))
        self._reading = self._sensor.read()

    def insert(self):
        return runpy.run_path(EXAMPLE)["insert"](self)

    def _check_can_wait(self, is_dry_run=False):
        pass

    def _step_until(self, condition, seconds):
        end = self._ticks + seconds / self.period - 1e-9
        while self._ticks < end and not condition():
            self.report_wrench(self._reading, "silent")
            before = self.commanded_joints
            command = self.step(self.body.q).joints
            cycles = round(self.period / PERIOD)
            for cycle in range(1, cycles + 1):
                self._targets.append(before + (command - before) * cycle / cycles)
                self.body.advance(self._targets.popleft(), STROKE, 10.0)
                self._reading = self._sensor.read()
            self.forces.append(self.body.contact_wrench()[:3])
        return condition()
