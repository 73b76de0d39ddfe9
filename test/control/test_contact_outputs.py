"""Pressing behind each output, on the simulated driver and its force sensor."""

import numpy as np
import pytest

from ur5e_ik import Code, MoveError
from ur5e_ik.sim.wrist_sensor import SpringTable, WristSensor

PROTECTIVE_STOP = 3
NORMAL = 1
STIFFNESS = 10e3  # N/m


class Press:
    """The rig's tool, once it presses on a table with 10 N."""

    def __init__(self, rig):
        self._rig = rig
        self._sensor = WristSensor(rig.controller.workcell, rig.driver.body)
        self._sensor.delay = 0.0  # since it is read once a tick
        self._height = rig.robot.fk(rig.q)[2, 3] - 0.001
        self._sensor.table = SpringTable(self._height, STIFFNESS)
        self.run(0.5)
        rig.controller.set_compliance(force=[0, 0, -10, 0, 0, 0])
        self.run(0.8)

    def run(self, seconds):
        """Returns the table's true force in every cycle of that time."""
        rig = self._rig
        first = len(rig.measured)
        end = rig.now + seconds
        while rig.now < end:
            rig.controller.report_wrench(self._sensor.read(), "no wrench has come")
            rig.tick()
        return STIFFNESS * (self._height - rig.robot.fk_batch(rig.measured[first:])[:, 2, 3])


def test_a_wipe_keeps_its_force_through_a_change_of_the_slider_and_a_pause(rig):
    press = Press(rig)
    start = rig.robot.fk(rig.q)[:3, 3]
    goal = rig.controller.move_l([0, 0.03, 0], relative=True, speed=0.03, wait=False)
    forces = [press.run(0.3)]
    rig.driver.slider = 0.3
    forces.append(press.run(0.4))
    rig.driver.set_paused(True)
    forces.append(press.run(0.4))
    assert (rig.status().state, "the robot is paused" in rig.status().message) == ("paused", True)
    rig.driver.set_paused(False)
    forces.append(press.run(0.5))
    rig.driver.slider = 1.0
    forces.append(press.run(1.2))
    assert goal.outcome.code == Code.SUCCESS
    assert abs(np.concatenate(forces) - 10).max() < 2.0
    assert (rig.robot.fk(rig.q)[:3, 3] - start)[:2] == pytest.approx([0, 0.03], abs=2e-4)
    assert "compliant" in rig.status().message


@pytest.mark.parametrize("rig", ["stream"], indirect=True)
def test_after_a_protective_stop_the_tool_presses_no_more_and_the_next_goal_is_told(rig):
    press = Press(rig)
    rig.driver.set_safety_mode(PROTECTIVE_STOP)
    press.run(0.2)
    rig.driver.set_safety_mode(NORMAL)
    rig.driver.set_paused(False)
    assert np.ptp(press.run(1.0)) < 0.1
    assert (rig.status().reason, "no longer compliant" in rig.status().message) == ("robot", True)
    with pytest.raises(MoveError, match="no longer compliant") as refusal:
        rig.controller.move_l([0, 0, -0.01], relative=True, wait=False).wait()
    assert refusal.value.code == Code.ROBOT_FAULT
