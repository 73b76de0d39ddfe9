"""The streamed gripper and `observe()`, on a controller of one's own."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from support import H

import ur5e_ik
from ur5e_ik import Code, Controller, InputError, MoveError
from ur5e_ik.planning import Grip, MoveJ

STROKE = 0.085


class Fingers:
    """A user's own simulation: 0.1 m/s, around an object."""

    def __init__(self, arm, around=0.0, width=STROKE):
        self.arm, self.around, self.width = arm, around, width

    def run(self, seconds):
        for _ in range(round(seconds / self.arm.period)):
            self.result = self.arm.step(gripper_width=self.width)
            travel = np.clip(self.result.gripper_width - self.width, -0.002, 0.002)
            self.width = max(self.width + travel, self.around)


def test_the_ideal_gripper_follows_while_the_arm_streams_and_moves():
    arm = Controller(gripper_setpoint_force=12)
    assert arm.observe().gripper_width == arm.step().gripper_width == STROKE
    arm.set_twist([0, 0, 0.05, 0, 0, 0])
    arm.set_gripper(np.float32(0.03))
    result = arm.step()
    assert (result.gripper_width, result.gripper_force, result.status.state) == (pytest.approx(0.03), 12, "tracking")
    move = arm.move_j(H + 0.2, wait=False)
    arm.sleep(0.2)
    arm.configure({"gripper_setpoint_force": 20})
    arm.set_gripper(0)
    assert arm.step().gripper_force == 20
    assert (arm.observe().gripper_width, move.done()) == (0, False)
    arm.reset()
    assert arm.observe().gripper_width == STROKE


@pytest.mark.parametrize(
    ("width", "words"),
    [(np.nan, "nan"), (-0.01, "from 0 to 0.085"), (40, "millimetres"), (0.79, "angle"), ("open", "width")],
)
def test_a_bad_width_is_refused(width, words):
    arm = Controller()
    with pytest.raises(InputError, match=words):
        arm.set_gripper(width)
    assert arm.step().gripper_width == STROKE


def test_a_width_that_only_rounding_puts_beyond_the_stroke_is_taken():
    arm = Controller()
    arm.set_gripper(-1e-9)
    assert arm.step().gripper_width == 0
    arm.set_gripper(np.float32(STROKE))
    assert arm.step().gripper_width == STROKE


def test_the_newest_of_a_goal_and_a_setpoint_wins():
    arm = Controller()
    arm.set_gripper(0.05)
    arm.gripper("close")
    grip = arm.gripper(0.02, wait=False)
    arm.set_gripper(0.05)
    with pytest.raises(MoveError, match="newer setpoint") as error:
        grip.wait()
    assert (error.value.code, arm.step().gripper_width) == (Code.PREEMPTED, 0.05)


def test_a_sequence_with_grips_keeps_the_gripper_to_its_end():
    arm = Controller()
    sequence = arm.move_sequence([Grip(0.01), MoveJ(H + 0.2)], wait=False)
    arm.sleep(0.1)
    while not sequence.done():
        arm.set_gripper(STROKE)
        result = arm.step()
        assert result.gripper_width == 0.01
    assert "gripper's setpoints are ignored" in result.status.message
    arm.set_gripper(STROKE)
    assert arm.step().gripper_width == STROKE


def test_a_grip_waits_for_the_users_own_fingers():
    arm = Controller()
    fingers = Fingers(arm, around=0.03, width=0.06)
    fingers.run(0.1)
    assert fingers.result.gripper_width == 0.06
    grip = arm.gripper("close", wait=False)
    fingers.run(0.3)
    assert not grip.done()
    fingers.run(0.4)
    assert (grip.wait().width, grip.wait().holding) == (0.03, True)
    seen = arm.observe()
    assert (seen.gripper_width, seen.commanded_gripper_width) == (0.03, 0)
    with pytest.raises(ur5e_ik.Error, match="gripper_width="):
        arm.gripper("open")
    with pytest.raises(InputError, match="finite"):
        arm.step(gripper_width=np.nan)


def test_a_sequence_does_not_go_on_with_what_the_fingers_have_failed_to_release():
    arm = Controller()
    arm.step(gripper_width=0.03)
    for _ in range(2):
        sequence = arm.move_sequence([Grip(STROKE), MoveJ(H + 0.2)], wait=False)
        while not sequence.done():
            result = arm.step(gripper_width=0.03)
        with pytest.raises(MoveError, match=r"did not open from 30\.0 mm") as error:
            sequence.wait()
        assert (error.value.code, result.joints) == (Code.GRIPPER_FAULT, pytest.approx(H))
    assert arm.step(gripper_width=0.03).gripper_width == 0.03  # so that it is not dropped later, unasked
    fingers = Fingers(arm, width=0.03)
    grip = arm.gripper("open", wait=False)
    fingers.run(1.0)
    assert grip.wait().width == STROKE


def report(arm, widths):
    return [arm.step(gripper_width=width) for width in widths]


@pytest.mark.parametrize("ring", [0.05, 0.0315])
def test_fingers_may_be_slow_to_release_and_may_be_opened_again_inside_a_ring(ring):
    arm = Controller()
    report(arm, [0.03])
    grip = arm.gripper("open", wait=False)
    report(arm, [0.03] * 30 + [ring] * 30)
    assert grip.wait().width == ring
    arm.gripper("open", wait=False).cancel()
    grip = arm.gripper("open", wait=False)
    report(arm, [ring] * 60)
    assert grip.wait().width == ring


def test_neither_closing_nor_a_setpoint_passes_for_a_release():
    arm = Controller()
    report(arm, [0.06, 0.078])
    arm.gripper("close", wait=False)
    report(arm, [0.06, 0.04])
    during_the_close = arm.gripper("open", wait=False)
    report(arm, [0.035] + [0.03] * 60)
    arm.set_gripper(STROKE)
    assert {result.gripper_width for result in report(arm, [0.03] * 60)} == {STROKE}
    after_the_setpoint = arm.gripper("open", wait=False)
    report(arm, [0.03] * 60)
    for grip in (during_the_close, after_the_setpoint):
        with pytest.raises(MoveError, match="did not open"):
            grip.wait()


def test_stop_halts_moving_fingers_but_keeps_what_they_hold():
    arm = Controller()
    fingers = Fingers(arm, around=0.03)
    arm.set_gripper(0.0)
    fingers.run(0.2)
    arm.stop()
    fingers.run(1.0)
    assert fingers.width == pytest.approx(0.065, abs=0.003)
    for tick in range(60):
        arm.set_gripper(0.001 * (tick % 2))
        fingers.run(arm.period)
    arm.stop()
    fingers.run(0.5)
    assert (fingers.width, fingers.result.gripper_width) == (0.03, 0.001)


def test_the_gripper_works_during_a_fault_of_the_arm():
    arm = Controller()
    arm.move_j(H + 0.4, wait=False)
    assert any(arm.step(joints=H).status.reason == "robot" for _ in range(100))
    arm.set_gripper(0.02)
    assert arm.step(joints=H).gripper_width == 0.02


def test_an_observation_is_of_one_tick_and_never_changes():
    arm = Controller()
    arm.move_j(H + 0.5, wait=False)
    arm.sleep(0.3)
    result = arm.step()
    seen = arm.observe()
    arm.sleep(3)
    for each in (seen, copy.deepcopy(seen), pickle.loads(pickle.dumps(seen))):
        assert isinstance(each, ur5e_ik.Observation)
        assert (each.time, each.status) == (pytest.approx(0.32), result.status)
        assert (each.joints == result.joints).all() and (each.commanded_joints == result.joints).all()
        assert (each.velocities == result.velocities).all() and (each.tool_pose == result.tool_pose).all()
        with pytest.raises(ValueError, match="read-only"):
            each.joints[0] = 1
        with pytest.raises(dataclasses.FrozenInstanceError):
            each.time = 0


def test_an_observation_has_the_measured_joints_beside_the_commanded():
    arm = Controller()
    arm.move_j(H + 0.5, wait=False)
    commands = [H, H, H]
    for _ in range(20):
        commands.append(arm.step(joints=commands[-3]).joints)
    seen = arm.observe()
    assert (seen.joints == commands[-4]).all() and (seen.commanded_joints == commands[-1]).all()
    assert seen.velocities == pytest.approx((commands[-4] - commands[-5]) / arm.period)
    assert seen.tool_pose == pytest.approx(arm.robot.fk(commands[-4]))
