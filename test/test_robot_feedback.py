"""The controller against the simulated driver, in simulated time."""

import numpy as np
import pytest
from support import Bench, H, distance, off_segment, pose, shifted

from ur5e_ik.motion.pieces import next_piece
from ur5e_ik.motion.status import Activity, Reason
from ur5e_ik.motion.upsampling import Upsampler
from ur5e_ik.planning import Code, MoveError, MoveJ, MoveL
from ur5e_ik.safety.feedback import Report
from ur5e_ik.sim.can_cell import Supervisor
from ur5e_ik.sim.driver import Driver, KinematicBody

START = H + 0.1
FAST = MoveJ(START + np.array([0, 0, 0, 0, 0, 6.0]), speed=3.14, acceleration=5)


class Rig(Bench):
    def __init__(self, dispatcher):
        super().__init__(dispatcher, output="position_controller")
        self.driver, self.upsampler = Driver(KinematicBody(START)), Upsampler(0.02)
        self.commands, self.sent, self.measured = [], [], []
        self.heard, self.error, self.late, self.has_listener = True, 0.0, False, True

    @property
    def q(self):
        return self.driver.body.q

    def tick(self, count=1):
        driver = self.driver
        for _ in range(count):
            for job in self.controller.mover.jobs():
                assert job._done.wait(60)
            report = Report(
                self.q + self.error if self.heard else None, driver.program_running, self.has_listener, self.late
            )
            self.late = False
            self.upsampler.add(self.controller.step(report, driver.speed_scaling() / 100), driver.time)
            for _ in range(10):
                if (q := self.upsampler.sample(driver.time)) is not None:
                    self.sent.append(q)
                    driver.command_position(q)
                driver.step()
            self.measured.append(self.q)

    def stall(self, seconds):
        for _ in range(round(seconds / 0.002)):
            self.driver.step()
        self.late = seconds > 0.02

    def largest_step(self):
        return abs(np.diff(self.sent, axis=0)).max()


@pytest.fixture
def rig(dispatcher):
    made = Rig(dispatcher)
    yield made
    assert made.driver.guard_trips == 0


def under_way(rig, move=FAST):
    rig.tick(10)
    goal = rig.controller.start([move])
    rig.tick(40)
    return goal


def test_silence_until_the_first_state_then_a_command_equal_to_it(rig):
    rig.heard = False
    rig.tick(100)
    assert rig.sent == []
    assert rig.status()[:2] == (Activity.BLOCKED, Reason.ROBOT)
    with pytest.raises(MoveError, match="waiting for the arm's joints"):
        rig.controller.start([FAST])
    rig.heard, rig.error = True, -START  # the very first is absurd
    rig.tick()
    rig.error = 0.0
    rig.tick(10)
    assert (np.array(rig.sent) == START).all()
    assert rig.status()[:2] == (Activity.IDLE, Reason.NONE)


def test_a_move_at_full_speed_is_smooth_and_succeeds_where_the_robot_is(rig):
    assert rig.finish(under_way(rig))[0] == Code.SUCCESS
    assert rig.q == pytest.approx(FAST.target, abs=1e-3)
    assert 0.006 < rig.largest_step() < 0.0065
    assert abs(np.diff(rig.sent, 2, axis=0)).max() < 3e-4


@pytest.mark.parametrize("seconds", [0.016, 0.06, 2.0])
def test_a_stall_is_not_caught_up_and_the_move_goes_on(rig, seconds):
    goal = under_way(rig)
    rig.stall(seconds)
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert rig.largest_step() < 0.008


def test_the_slider_and_pause_act_along_the_path(rig):
    start = rig.robot.fk(START)
    end = shifted(start, (0, -0.5, 0))
    goal = under_way(rig, MoveL(end))
    rig.driver.slider = 0.4
    rig.tick(25)
    assert 50 * distance(*rig.robot.fk_batch(rig.measured[-2:])) == pytest.approx(0.1, rel=0.02)
    rig.driver.paused, rig.driver.slider = True, 1.0
    rig.tick(50)
    assert rig.status()[:2] == (Activity.PAUSED, Reason.ROBOT)
    rig.driver.paused = False
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert off_segment(rig.robot.fk_batch(rig.measured)[:, :3, 3], start[:3, 3], end[:3, 3]).max() < 1e-4
    assert rig.largest_step() <= 0.01


def test_a_goal_can_be_canceled_while_the_robot_is_paused(rig):
    goal = under_way(rig)
    rig.driver.paused = True
    rig.tick(5)
    rig.controller.cancel(goal)
    assert rig.finish(goal, most=5)[0] == Code.CANCELED


@pytest.mark.parametrize("fault", ["stale", "blocked", "no listener"])
def test_a_fault_fails_the_goal_with_its_cause_and_control_resumes(rig, fault):
    goal = under_way(rig)
    rig.heard, rig.driver.blocked, rig.has_listener = fault != "stale", fault == "blocked", fault != "no listener"
    code, message = rig.finish(goal, most=70)
    assert code == Code.ROBOT_FAULT
    assert ("feedback_timeout" if fault == "stale" else "--activate forward_position_controller") in message
    rig.tick(20)
    stopped_at = rig.q
    rig.heard, rig.driver.blocked, rig.has_listener = True, False, True
    rig.tick(30)
    assert rig.q == pytest.approx(stopped_at, abs=1e-3)
    assert rig.status().message.startswith("ready again")
    assert rig.move(MoveJ(H))[0] == Code.SUCCESS
    assert fault == "blocked" or rig.largest_step() <= 0.01


def test_after_stop_jog_and_play_the_old_target_is_gone(rig):
    rig.tick(10)
    rig.follower.set_pose(pose((0.3, -0.4, 0.3)))
    rig.tick(15)
    rig.driver.set_program(False)
    rig.tick(5)
    assert "program is stopped" in rig.status().message
    jogged, count = rig.q + np.array([0.5, 0, 0, 0, 0, 0]), len(rig.sent)
    rig.driver.jog(jogged)
    rig.tick(5)
    rig.driver.set_program(True)
    rig.tick(50)
    assert len(rig.sent) > count
    assert (np.array(rig.sent[count:]) == jogged).all()


@pytest.mark.parametrize("error", [0.1, 3.0, 1e300, np.nan])
def test_a_single_absurd_state_changes_nothing(rig, dispatcher, error):
    undisturbed = Rig(dispatcher)
    goals = under_way(rig), under_way(undisturbed)
    rig.error = error
    rig.tick()
    rig.error = 0.0
    assert rig.finish(goals[0]) == undisturbed.finish(goals[1])
    assert np.array_equal(rig.sent, undisturbed.sent)


def test_a_robot_that_stops_short_fails_the_move(rig):
    rig.tick(10)
    rig.driver.blocked = True
    code, message = rig.move(MoveJ(START + 0.01))
    assert code == Code.ROBOT_FAULT
    assert "goal_tolerance" in message


def test_a_twist_on_a_lagging_robot_travels_its_integral(rig):
    rig.tick(10)
    start = rig.tool
    for twist in [(0, -0.05, 0, 0, 0, 0)] * 100 + [np.zeros(6)]:
        rig.follower.set_twist(twist)
        rig.tick()
    rig.tick(30)
    assert distance(rig.tool, start) == pytest.approx(0.1, rel=0.002)


def test_no_timing_makes_the_upsampler_step_over_its_bound():
    rng, upsampler, now, q, sent = np.random.default_rng(0), Upsampler(0.02), 0.0, np.zeros(6), []
    for _ in range(500):
        q = q + rng.uniform(-0.125, 0.125, 6)
        upsampler.add(q, now)
        for _ in range(rng.integers(0, 25)):
            now += rng.choice([1e-5, 0.002, 0.1])
            sent.append(upsampler.sample(now))
    assert 0.009 < abs(np.diff(sent, axis=0)).max() <= 0.01


@pytest.mark.parametrize("catches_up", [False, True])
def test_late_and_early_ticks_make_no_step_between_trajectories(catches_up):
    rng, driver, piece, aims = np.random.default_rng(0), Driver(KinematicBody(np.zeros(1))), None, []
    stop, late = np.cumsum(0.02 * np.linspace(3, 0, 30)), 0
    for tick in range(200):  # at 3 rad/s
        rows = 0.06 * tick + np.r_[0.0, 0.06, 0.06 + stop][:, None]
        assert piece is None or not piece.is_overrun(driver.time)
        piece = next_piece(piece, rows, 0.02, driver.time)
        driver.command_trajectory(piece.times, piece.positions, piece.velocities)
        was_late, late = late, rng.choice([0, 0, 0, 2, 7, 9])
        for _ in range(10 + late - catches_up * was_late):
            driver.step()
            aims.append(driver._target[0])
    # A cubic that leaves from rest, as after a late tick, peaks at 4/3 of its mean speed.
    assert 0 <= np.diff(aims).min() <= np.diff(aims).max() <= 4 / 3 * 0.006
    assert aims[-1] == pytest.approx(200 * 0.06, abs=0.06)
    assert piece.is_overrun(piece.start + 0.06)


def test_the_simulated_robot_lags_and_guards_as_the_real_one_does():
    driver = Driver(KinematicBody(np.zeros(6)))
    for step in range(1, 300):
        driver.command_position(np.full(6, 0.002 * step))
        driver.step()
    assert 0.002 * step - driver.body.q == pytest.approx(0.034, abs=0.003)
    for _ in range(200):
        driver.command_position(np.full(6, 0.002 * step + 0.05))
        driver.step()
    assert driver.guard_trips == 1
    assert driver.body.q == pytest.approx(0.002 * step)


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
