"""The simulator's force sensor, and the peg of the examples."""

import numpy as np
import pytest
from support import H

from ur5e_ik.scene.tools import Payload
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.sim.driver import KinematicBody
from ur5e_ik.sim.wrist_sensor import SpringTable, WristSensor

CELL = Workcell.from_settings(Settings().updated({"tcp_offset": [0.1, 0, 0.2, 0, 0, 0]}, "the test"))


def test_the_sensor_has_its_bias_noise_and_delay():
    sensor = WristSensor(CELL, KinematicBody(H))
    readings = np.array([sensor.read() for _ in range(2000)])
    assert np.linalg.norm(readings.mean(axis=0)[:3]) == pytest.approx(3, abs=0.05)
    assert readings.std(axis=0)[:3] == pytest.approx([0.5] * 3, abs=0.03)

    sensor.noise = 0.0
    sensor.bias[:] = 0.0
    sensor.table = SpringTable(CELL.robot.fk(H)[2, 3] + 0.001, 10e3)
    # The flange's z points down, and the tool point is 0.1 m along its x.
    expected = [[0] * 6, [0] * 6, [0, 0, -10, 0, 1, 0]]
    assert np.array([sensor.read() for _ in range(3)]) == pytest.approx(np.array(expected), abs=1e-6)


def test_only_the_weight_that_the_robot_was_not_told_of_is_felt():
    sensor = WristSensor(CELL, KinematicBody(H))
    sensor.noise = sensor.delay = 0.0
    sensor.payload = Payload(1.5, (0.0, 0.1, 0.05))
    assert sensor.read(sensor.payload) - sensor.bias == pytest.approx(np.zeros(6))
    felt = sensor.read(Payload(1.0, (0.0, 0.0, 0.05))) - sensor.bias
    assert felt == pytest.approx([0, 0, 0.5 * 9.81, 0.15 * 9.81, 0, 0], abs=1e-6)


def test_the_wrench_of_mujocos_contacts_balances_the_servos():
    pytest.importorskip("mujoco")
    from ur5e_ik.sim.peg_cell import PEG_TIP, PegBody

    cell = Workcell.from_settings(Settings())
    q = H + np.array([0, 0, 0, 0.2, 0.1, 0.3])  # tilted, so that the peg's edge touches
    body = PegBody(cell)
    body.reset(q)
    X_WF = cell.robot.fk(q)
    body.place_hole(X_WF[:3, 3] + PEG_TIP * X_WF[:3, 2] + np.array([0.025, 0, -0.0018]))
    for _ in range(500):
        body.advance(q, 0.08, 10.0)
    wrench_W = (body.contact_wrench().reshape(2, 3) @ cell.robot.fk(body.q)[:3, :3].T).ravel()
    assert wrench_W[2] > 10
    assert cell.robot.jacobian(body.q).T @ wrench_W == pytest.approx(-body.data.actuator_force[:6], abs=0.05)


@pytest.mark.parametrize("seed", [2, 3])
def test_the_example_finds_the_hole(seed):
    pytest.importorskip("mujoco")
    from peg_rig import PegArm, hole_of

    arm = PegArm(seed)
    assert arm.insert() >= 0.02
    assert np.linalg.norm(arm.tool_pose[:2, 3] - hole_of(seed)[:2]) < 0.0003
    assert np.abs(arm.forces).max() < 50
