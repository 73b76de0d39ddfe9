"""The simulated robot must be as hard as the real one. These hold it to the driver's rules, worked out by hand."""

import numpy as np
import pytest

from ur5e_ik.errors import InputError
from ur5e_ik.sim.can_cell import Supervisor
from ur5e_ik.sim.controllers import Trajectory
from ur5e_ik.sim.driver import NONE, POSITION, TRAJECTORY, Driver, KinematicBody


@pytest.fixture
def driver():
    made = Driver(KinematicBody(np.zeros(1)))
    made.delivery.jitter = 0.0
    made.step(100.0)
    return made


def line(stamp=0.0):
    """At 0.1 rad/s for a second."""
    return Trajectory(stamp, np.array([0.0, 1.0]), np.array([[0.0], [0.1]]), None)


def commands(driver, cycles):
    given = []
    for _ in range(cycles):
        driver.step()
        given.append(driver.command[0])
    return np.array(given)


def test_it_lags_by_34_ms_and_ignores_a_step_over_its_guard(driver):
    for step in range(1, 300):
        driver.send(POSITION, np.full(1, 0.002 * step), driver.time)
        driver.step()
    assert 0.002 * step - driver.body.q == pytest.approx(0.034, abs=0.003)
    driver.send(POSITION, np.full(1, 0.002 * step + 0.05), driver.time)
    commands(driver, 200)
    assert driver.guard_trips == 1
    assert driver.body.q == pytest.approx(0.002 * step)


def test_a_trajectory_is_sampled_a_whole_cycle_ahead_of_a_clock_that_the_slider_slows(driver):
    driver.slider = 0.1
    driver.send(TRAJECTORY, line(), driver.time)
    assert commands(driver, 3) == pytest.approx(0.1 * np.array([0.002, 0.0022, 0.0024]))


@pytest.mark.parametrize(("stamped", "first"), [(False, 0.002), (True, 0.054)])
def test_a_late_trajectory_starts_when_it_arrives_unless_it_is_stamped(driver, stamped, first):
    driver.delivery.block(driver.time + 0.051)
    driver.send(TRAJECTORY, line(driver.time * stamped), driver.time)
    assert commands(driver, 26) == pytest.approx([0] * 25 + [0.1 * first])


def test_a_pause_only_freezes_the_trajectory_and_play_ramps_up(driver):
    driver.send(TRAJECTORY, line(), driver.time)
    commands(driver, 100)
    driver.set_paused(True)
    assert np.ptp(commands(driver, 500)) == 0
    driver.set_paused(False)
    assert np.diff(commands(driver, 100)) == pytest.approx(0.0002 * np.arange(2, 101) / 100)
    assert commands(driver, 500)[-1] == 0.1


def test_a_protective_stop_leaves_the_program_running_and_the_arm_short_of_its_command(driver):
    driver.send(TRAJECTORY, line(), driver.time)
    commands(driver, 200)
    driver.set_safety_mode(3)
    assert commands(driver, 100)[-1] - driver.body.q == pytest.approx(0.0034, abs=3e-4)
    assert (driver.program_running, driver.scaling) == (True, 0)
    with pytest.raises(InputError, match="protective stop"):
        driver.set_paused(False)


def test_only_the_newest_position_of_a_burst_counts(driver):
    driver.delivery.block(driver.time + 0.011)
    for position in (0.01, 0.02, 0.03):
        driver.send(POSITION, np.full(1, position), driver.time)
    assert commands(driver, 6).tolist() == [0] * 5 + [0.03]


def test_an_inactive_controller_takes_messages_and_does_nothing(driver):
    driver.choose(NONE)
    driver.send(TRAJECTORY, line(), driver.time)
    assert not commands(driver, 50).any()
    driver.choose(TRAJECTORY)
    assert not commands(driver, 50).any()


@pytest.mark.parametrize(
    ("moved", "tilt", "outcome", "when"),
    [
        ((0, 0, 0.11), 0, "success", 1),
        ((0, 0, 0.09), 0, "timeout", 40),
        ((0.16, 0, 0), 0, "pushed", 0),
        ((0, 0, -0.03), 1.5, "tipped", 0),
    ],
)
def test_the_supervisor_applies_the_rules(moved, tilt, outcome, when):
    supervisor = Supervisor(np.zeros(3))
    for time in np.arange(0, 50, 0.25):
        supervisor.watch_can(time, np.array(moved), tilt)
    assert (supervisor.outcome, supervisor.time) == (outcome, when)
