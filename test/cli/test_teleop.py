"""The keyboard and the gamepad of `ur5e_ik teleop`, jogging a controller in simulated time."""

import os

import numpy as np
import pytest
from support import H, angle

from ur5e_ik import Controller, InputError
from ur5e_ik.cli.teleop.gamepad import Gamepad, PadState
from ur5e_ik.cli.teleop.gamepad_layout import Layout
from ur5e_ik.cli.teleop.jog import Jog
from ur5e_ik.cli.teleop.keyboard import Keyboard

DEAD_MAN, TURN, CLOSE, OPEN, JOINTS, FRAME, STOP, FASTER, NEXT_JOINT = 9, 10, 0, 1, 2, 3, 4, 11, 14


class Operator:
    def __init__(self):
        self.arm = Controller()
        self.jog = Jog(self.arm, 0.1, 0.4, "")
        self.home = self.arm.tool_pose

    def run(self, seconds, each_tick=lambda: None):
        for _ in range(round(seconds / self.arm.period)):
            each_tick()
            self.jog.send(self.device.read(self.arm.now()), self.arm.observe(), self.arm.period)
            self.arm.step()

    @property
    def travel(self):
        return self.arm.tool_pose[:3, 3] - self.home[:3, 3]

    @property
    def is_still(self):
        return not self.arm.observe().velocities.any()


@pytest.fixture
def typist():
    made = Operator()
    reader, made.writer = os.pipe()
    made.device = Keyboard(reader, made.jog)
    made.hold = lambda keys, seconds=0.02: made.run(seconds, lambda: os.write(made.writer, keys.encode()))
    made.run(0.02)
    yield made
    os.close(reader)
    if not made.device.is_over:
        os.close(made.writer)


class Player(Operator):
    def __init__(self, layout=None):
        super().__init__()
        self.states = []
        self.device = Gamepad(self._take, "/joy", layout or Layout(), 0.1, self.jog)

    def _take(self):
        states, self.states = self.states, []
        return states

    def hold(self, buttons=(), axes=None, seconds=0.02):
        state = PadState([(axes or {}).get(k, 0.0) for k in range(6)], [k in buttons for k in range(21)], 0.0)
        self.run(seconds, lambda: self.states.append(state))


@pytest.mark.parametrize(
    ("keys", "direction"),
    [("w", (1, 0, 0)), ("D", (0, -1, 0)), ("r", (0, 0, 1)), ("\x1b[B", (-1, 0, 0)), ("\x1bOD", (0, 1, 0))],
)
def test_a_held_key_moves_the_tool_until_it_stops_repeating(typist, keys, direction):
    typist.hold(keys, 1.0)
    typist.run(0.4)
    assert typist.is_still
    assert typist.travel == pytest.approx(0.11 * np.array(direction), abs=0.01)
    assert angle(typist.arm.tool_pose, typist.home) < 2e-3


def test_keys_for_the_frame_the_speed_a_joint_and_the_gripper(typist):
    typist.hold("t-")
    typist.hold("r", 1.0)  # the tool points down
    typist.run(0.4)
    assert typist.travel == pytest.approx([0, 0, -0.055], abs=0.005)
    before = typist.arm.joints
    typist.hold("+67")
    assert typist.device.message == "the arm has no joint 7"
    typist.hold(",", 1.0)
    typist.run(0.4)
    assert typist.arm.joints - before == pytest.approx([0, 0, 0, 0, 0, -0.45], abs=0.04)
    typist.hold("c", 1.0)
    assert typist.arm.observe().gripper_width == 0
    typist.hold("v")
    typist.run(0.5)
    assert 0.01 < typist.arm.observe().gripper_width < 0.02


def test_other_keys_pastes_and_stale_keys_do_not_run_away(typist):
    for keys in ["\x1b[1;5A", "\x1b[15~", "\x1bw", "\x1b[", "1;5A", "é", "\x1b", "\x1bOS"]:
        typist.hold(keys)
    typist.arm.sleep(1)  # as when the program was frozen
    typist.hold("wwww")
    typist.run(0.3)
    assert (typist.arm.joints == H).all()
    typist.hold("w" * 1000)
    typist.run(1)
    assert 0 < typist.travel[0] < 0.02


def test_space_stops_a_move_and_the_end_of_the_keys_ends_it(typist):
    move = typist.arm.move_j(H + 0.4, wait=False)
    typist.hold(" ")
    typist.run(0.2)
    assert move.done()
    typist.hold("w", 0.3)
    os.close(typist.writer)
    typist.run(0.02)
    assert (typist.device.is_over, typist.arm.target) == (True, None)


@pytest.mark.parametrize("ending", ["release", "silence", "nan", "stop"])
def test_the_gamepad_needs_centred_sticks_and_its_dead_man_button(ending):
    pad = Player()
    pad.hold([CLOSE], {1: 1.0}, 0.2)
    assert "dead-man" in pad.device.message
    pad.hold([DEAD_MAN, CLOSE], {1: 1.0}, 0.2)
    assert "axis 1 is at 1.00" in pad.device.message
    assert (pad.arm.joints == H).all()
    assert pad.arm.observe().gripper_width == 0.085

    pad.hold([DEAD_MAN], {0: 0.05})
    pad.hold([DEAD_MAN], {1: 0.55, 0: 0.05}, 1.0)
    assert pad.travel == pytest.approx([0.048, 0, 0], abs=0.003)
    if ending == "silence":
        pad.run(0.28)
    else:
        pad.hold(
            {"release": [], "stop": [DEAD_MAN, STOP]}.get(ending, [DEAD_MAN]), {1: np.nan if ending == "nan" else 1}
        )
    assert pad.arm.target is None
    pad.hold([DEAD_MAN], {1: 1.0}, 0.4)
    assert pad.is_still
    assert "centre the sticks" in pad.device.message


def test_the_gamepads_modes():
    pad = Player()
    pad.hold([DEAD_MAN, TURN])
    pad.hold([DEAD_MAN, TURN], {1: 1.0}, 0.5)
    pad.hold([DEAD_MAN], {1: 1.0}, 0.4)
    assert np.abs(pad.travel).max() < 1e-3
    turn = pad.arm.tool_pose[:3, :3] @ pad.home[:3, :3].T
    assert (turn[1, 1], turn[0, 2]) == pytest.approx((1, 0.2), abs=0.02)

    before = pad.arm.joints
    pad.hold([JOINTS, NEXT_JOINT, FASTER, FRAME], seconds=0.1)
    pad.hold([DEAD_MAN])
    pad.hold([DEAD_MAN, CLOSE], {1: -1.0}, 0.5)
    pad.hold([DEAD_MAN], seconds=0.5)
    assert pad.arm.joints - before == pytest.approx([0, -0.3, 0, 0, 0, 0], abs=0.04)
    assert pad.arm.observe().gripper_width == pytest.approx(0.034)
    assert pad.jog.describe() == "frame tcp | 0.15 m/s, 0.6 rad/s | joint 2, shoulder_lift_joint"


def test_another_layout():
    pad = Player(Layout(["z=-4", "yaw=none"], ["dead_man=4"]))
    assert "stop" not in pad.device.help
    pad.hold([4], {2: 1.0, 5: 1.0})  # triggers, as joy_node gives them
    pad.hold([4], {2: 1.0, 5: 1.0, 4: 1.0}, 0.5)
    assert pad.travel == pytest.approx([0, 0, -0.045], abs=0.005)
    for state, words in [
        (PadState([0.0] * 6, [1], 0), "--button dead_man="),
        (PadState([0.0] * 2, [1] * 5, 0), "--axis z="),
    ]:
        pad.run(0.02, lambda state=state: pad.states.append(state))
        assert words in pad.device.message


@pytest.mark.parametrize(
    ("axes", "buttons", "words"),
    [
        (["zz=1"], [], "valid names"),
        (["z"], [], "z=NUMBER"),
        ([], ["open=-1"], "open=NUMBER"),
        ([], ["dead_man=none"], "must be a dead_man"),
        ([], ["open=9"], "must be a dead_man"),
        ([], ["open=5", "dead_man=05"], "same number"),
    ],
)
def test_a_bad_layout_is_refused(axes, buttons, words):
    with pytest.raises(InputError, match=words):
        Layout(axes, buttons)
