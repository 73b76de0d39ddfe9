"""The steps at which the arm stands still, and the durations in results."""

import numpy as np
import pytest
from rig import START
from support import H

from ur5e_ik import Code, Controller, InputError, MoveError
from ur5e_ik.planning import Attach, Detach, Grip, MoveJ, MoveL, Remove, SetOutput, Wait, WaitInput

FLANGE = np.array([0.4919, 0.1333, 0.4879])
TABLE = {"table": [0.45, 0.1, 0.15, 0.5, 0.6, 0.3]}  # its top is at 0.3
CUP = {"tools": {"cup": {"point": [0, 0, 0.1], "shape": [0, 0, 0, 0, 0, 0.08, 0.02]}}, "tool": "cup"}
SIZE = [0.06, 0.06, 0.04]


def by(x=0.0, y=0.0, z=0.0, **options):
    return MoveL([x, y, z], relative=True, **options)


def to(x, y, z, **options):
    return MoveL([x, y, z], keep_orientation=True, **options)


def stack(x, y, z):
    """A new carton, put down with its top at this point."""
    return [to(0.5, 0.0, 0.5), Attach("carton", SIZE), to(x, y, 0.5), to(x, y, z, name="place"), Detach(), by(z=0.05)]


def test_a_wait_lasts_its_seconds_whatever_the_override():
    arm = Controller(speed_override=25)
    assert arm.move_sequence([Wait(1.0)]).duration == pytest.approx(1.0, abs=0.15)


def test_outputs_are_set_in_order_and_only_where_the_arm_has_arrived():
    arm = Controller()
    motion = arm.move_sequence([by(z=0.05), SetOutput(2), SetOutput(1, 0.4, analog=True), by(z=0.05)], wait=False)
    while not arm.outputs:
        arm.step()
    assert arm.tool_pose[2, 3] == pytest.approx(FLANGE[2] + 0.05)
    motion.wait()
    assert (arm.outputs, arm.analog_outputs) == ({2: True}, {1: 0.4})
    arm.set_output(2, False)
    assert arm.outputs == {2: False}


def test_an_input_is_waited_for_and_a_time_out_can_be_resumed():
    arm = Controller()
    motion = arm.move_sequence([WaitInput(3, timeout=1.0, name="part there?"), by(z=0.05)], wait=False)
    arm.sleep(0.5)
    assert arm.status.message == "waiting for input 3 to be high"
    with pytest.raises(MoveError, match=r"step 0 \(part there\?\): input 3 was still low after 1 s") as failure:
        motion.wait()
    assert (failure.value.code, arm.now()) == (Code.TIMEOUT, pytest.approx(1.0, abs=0.12))
    again = arm.resume()
    arm.sleep(0.9)
    arm.inputs[3] = True
    assert arm.read_input(3)
    again.wait()
    assert arm.tool_pose[2, 3] == pytest.approx(FLANGE[2] + 0.05)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Wait(-1), "seconds is -1"),
        (Wait(np.nan), "seconds is nan"),
        (SetOutput(18), "pin is 18"),
        (SetOutput(1.5), "whole number"),
        (SetOutput(2, 0.5, analog=True), "pin is 2"),
        (SetOutput(0, 0.5), "needs analog"),
        (SetOutput(0, "on"), "must be a number"),
        (WaitInput(0, timeout=-1), "timeout is -1"),
        (Attach("", SIZE), "give the object's name"),
        (Attach("a", [1, 2]), "size x, y, z"),
        (Attach("a", [1, -2, 1]), "size x, y, z"),
        (Wait(1, name=3), "must be text"),
    ],
)
def test_a_bad_step_is_refused_at_once(step, message):
    with pytest.raises(InputError, match=message):
        Controller().move_sequence([by(z=0.05), step])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Attach("tabel")], "did you mean 'table'"),
        ([Detach("carton")], "'carton' is not attached"),
        ([Attach("carton", SIZE), Detach(), Detach()], "step 3: nothing is attached"),
        ([Remove("table")], "is no workpiece"),
        ([Attach("carton", SIZE), to(0.5, 0, 0.338)], "the held box 'carton' would hit the keep-out box 'table'"),
        (stack(0.4, 0.1, 0.34) * 2, r"step 10 \(place\): the held box 'carton_2' would hit the keep-out box 'carton'"),
        (stack(0.4, 0.1, 0.34) + stack(0.4, 0.157, 0.34), "'carton_2' would hit the keep-out box 'carton'"),
        ([*stack(0.4, 0.1, 0.34), to(0.4, 0.1, 0.338)], "the tool would hit the keep-out box 'carton'"),
        (
            [*stack(0.4, 0.1, 0.34), to(0.5, 0.1, 0.39), to(0.5, 0.1, 0.303)],
            "the tool would hit the keep-out box 'table'",
        ),
    ],
)
def test_the_check_follows_what_is_held_and_what_was_put_down(steps, message):
    arm = Controller(keep_out_boxes=TABLE, **CUP)
    before = arm.workcell
    with pytest.raises(MoveError, match=message):
        arm.move_sequence([by(z=0.01), *steps])
    assert np.array_equal(arm.joints, H)
    assert arm.workcell is before


def test_cartons_are_stacked_without_a_gap_and_picked_up_again_and_taken_away():
    arm = Controller(keep_out_boxes=TABLE, **CUP)
    arm.move_sequence([*stack(0.4, 0.1, 0.34), *stack(0.4, 0.16, 0.34), *stack(0.4, 0.13, 0.38)])
    arm.move_sequence([to(0.4, 0.13, 0.38), Attach("carton_3"), by(z=0.02), by(x=0.1), by(z=-0.06), Detach("carton")])
    boxes = arm.workcell.settings.keep_out_boxes
    centres = np.array([boxes[name][:3] for name in ("carton", "carton_2", "carton_3")])
    assert centres == pytest.approx(np.array([[0.4, 0.1, 0.32], [0.4, 0.16, 0.32], [0.5, 0.13, 0.32]]), abs=1e-9)
    arm.move_sequence([Remove("carton")])
    assert (list(arm.workcell.settings.keep_out_boxes), arm.workcell.settings.workpieces) == (["table"], {})


def test_an_obstacle_is_touched_only_as_a_workpiece_and_a_margin_of_its_own_holds(bench):
    b = bench(keep_out_boxes=TABLE, keep_out_spheres={"ball": [0.45, 0.1, 0.33, 0.03]}, **CUP)
    top = lambda y, z: MoveL(np.array([*b.tool[:3, :3].T, [0.45, y, z]]).T.tolist() + [[0, 0, 0, 1]])  # noqa: E731, RUF005
    steps = [top(0.1, 0.36), Attach("ball"), top(0.2, 0.4), top(0.2, 0.36), Detach("ball"), top(0.2, 0.4)]
    assert "if workpieces.ball is set" in b.move(*steps).message
    b.set(workpieces={"ball": 0.2}, keep_out_margins={"table": 0.01})
    assert "the held object 'ball' would hit the keep-out box 'table'" in b.move(*steps).message
    b.set(keep_out_margins={"table": False})
    assert b.move(*steps).code == Code.SUCCESS
    assert b.present_settings.keep_out_spheres["ball"] == pytest.approx((0.45, 0.2, 0.33, 0.03))


def test_an_obstacle_that_comes_later_stops_a_sequence_that_changes_the_cell():
    arm = Controller(keep_out_boxes=TABLE, **CUP)
    motion = arm.move_sequence(stack(0.4, 0.2, 0.34), wait=False)
    arm.sleep(0.1)
    arm.configure({"keep_out_boxes.stray": [0.4, 0.225, 0.31, 0.004, 0.004, 0.02]})  # which only the carton would hit
    with pytest.raises(MoveError, match=r"step 3 \(place\): .* 'carton' would hit the keep-out box 'stray'"):
        motion.wait()
    arm.configure({"keep_out_boxes.stray": False})
    arm.resume().wait()
    assert list(arm.workcell.settings.workpieces) == ["carton"]


@pytest.mark.parametrize("rate", [20, 50, 125])
def test_a_dry_run_foretells_the_durations_and_changes_nothing(rate):
    arm = Controller(keep_out_boxes=TABLE, rate=rate, **CUP)
    steps = [*stack(0.4, 0.1, 0.34), Wait(0.5), SetOutput(0), Grip(0.01), WaitInput(1, False), MoveJ(H)]
    foretold = arm.move_sequence(steps, dry_run=True)
    assert (arm.now(), arm.outputs, arm.workcell.settings.workpieces) == (0.0, {}, {})
    result = arm.move_sequence(steps)
    assert result.duration == pytest.approx(arm.now(), abs=1.5 / rate)
    assert foretold.duration == pytest.approx(result.duration, rel=0.02)
    assert foretold.step_durations == pytest.approx(result.step_durations, abs=2.5 / rate)
    assert sum(result.step_durations) == pytest.approx(result.duration)


def test_an_action_waits_until_a_lagging_robot_has_stopped_creeping(rig):
    rig.tick(10)
    rig.controller.submit([MoveJ(START + 0.2, speed=2, acceleration=5), SetOutput(0)])
    while not rig.controller.outputs:
        rig.tick()
    assert abs(rig.q - START - 0.2).max() < 1e-4
