"""The stream controller's logic, alone: no message may make a step."""

import shutil
import subprocess

import numpy as np
import pytest
from hardware_log import CYCLE, largest_step
from support import ROOT

from ur5e_ik.control.outputs.stream_player import MAX_ROWS, Mode, StreamPlayer, WindowMessage
from ur5e_ik.errors import InputError

PERIOD = 0.02
SPEED, ACCELERATION = 2.0, 5.0
STEPS = np.minimum(np.arange(-1, 200).clip(0) * ACCELERATION * PERIOD**2, SPEED * PERIOD)
COMMANDS = np.cumsum(STEPS)


def window(newest, stream=1):
    """Of one joint that speeds up to SPEED and stays there."""
    stop = COMMANDS[newest] + np.cumsum(np.arange(STEPS[newest], 1e-9, -ACCELERATION * PERIOD**2)[1:])
    first = max(newest - 5, 0)
    positions = np.r_[COMMANDS[first : newest + 1], stop]
    return WindowMessage(
        stream, newest + 1, PERIOD, newest, first + np.arange(len(positions)), np.ones(len(positions)), positions
    )


class Player:
    def __init__(self):
        self.player = StreamPlayer([0.0], 3.2, 10.0)
        self.commands = [0.0]

    def run(self, cycles, scaling=1.0, measured=None):
        for _ in range(cycles):
            self.commands += self.player.update(
                [self.commands[-1] if measured is None else measured], scaling, CYCLE
            ).tolist()

    def play(self, numbers, extra=lambda newest: []):
        for newest in numbers:
            for message in (window(newest), *extra(newest)):
                self.player.submit(message)
            self.run(10)
        return self


def test_it_passes_through_each_command_on_time_and_keeps_the_acceleration_between():
    commands = np.array(Player().play(range(60)).commands)
    assert commands[10::10] == pytest.approx(COMMANDS[:60], abs=1e-12)
    changes = np.diff(commands, 2) / CYCLE**2
    assert changes[50:200] == pytest.approx(ACCELERATION)
    # Where the acceleration jumps, the change of speed is still spread over cycles: a straight line would give 50.
    assert abs(changes).max() < 25


def test_when_starved_it_plays_the_stop_and_takes_no_more_of_that_stream():
    made = Player().play(range(40))
    made.run(50)
    made.play(range(40, 80))
    assert made.commands[-1] == pytest.approx(window(39).positions[-1])
    assert made.player.state().mode == Mode.HOLDING
    assert (
        0 <= np.diff(made.commands).min() <= np.diff(made.commands).max() < (SPEED + ACCELERATION * PERIOD / 2) * CYCLE
    )


@pytest.mark.parametrize("cycles", [1, 4, 9])
def test_a_window_that_is_a_little_late_is_blended_in(cycles):
    made = Player().play(range(40))
    made.run(cycles)
    made.player.submit(window(40))
    made.run(10 - cycles)
    made.play(range(41, 100))
    assert made.commands[-1] == pytest.approx(COMMANDS[99])
    assert 0 <= np.diff(made.commands).min() <= np.diff(made.commands).max() < 1.05 * SPEED * CYCLE


def test_repeated_and_overtaken_windows_change_nothing():
    disturbed = Player().play(range(60), lambda newest: [window(newest), window(max(newest - 3, 0))])
    assert disturbed.commands == Player().play(range(60)).commands


def test_after_a_pause_it_holds_until_a_new_stream_begins_where_the_arm_is():
    made = Player().play(range(40))
    short = made.commands[-1] - 0.07
    made.run(50, scaling=0.0, measured=short)
    del made.commands[:-1]
    made.play(range(40, 50))
    made.player.submit(window(0, stream=2))
    made.run(10)
    assert set(made.commands) == {short}
    assert made.player.state().mode == Mode.HOLDING
    made.player.submit(window(0, stream=3)._replace(positions=np.array([short])))
    made.run(1)
    assert made.player.state()[:2] == (Mode.PLAYING, 3)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda p: p._replace(positions=np.r_[p.positions[:-1], np.nan]), "finite"),
        (lambda p: p._replace(positions=p.positions[:-1]), "each row needs"),
        (lambda p: p._replace(numbers=p.numbers[::-1]), "must increase"),
        (lambda p: p._replace(numbers=np.arange(MAX_ROWS + 1)), "from 1 to 128 rows"),
        (lambda p: p._replace(numbers=np.arange(0)), "from 1 to 128 rows"),
        (lambda p: p._replace(scalings=0 * p.scalings), "scalings"),
        (lambda p: p._replace(period=np.nan), "period"),
        (lambda p: p._replace(positions=2 * p.positions), "max_joint_speed"),
        (lambda p: p._replace(positions=p.positions + 0.01 * (p.numbers == 45)), "max_joint_acceleration"),
        (lambda p: p._replace(numbers=p.numbers[:8], scalings=p.scalings[:8], positions=p.positions[:8]), "a stop"),
    ],
)
def test_a_bad_window_is_refused_with_its_defect_and_the_last_good_one_stops_the_arm(spoil, words):
    made = Player().play(range(40))
    made.player.submit(spoil(window(40)))
    made.run(300)
    assert words in made.player.state().refusal
    assert made.commands[-1] == pytest.approx(window(39).positions[-1])


@pytest.mark.parametrize("seed", range(20))
def test_no_mix_of_late_foreign_and_damaged_windows_makes_a_step(seed):
    rng, made = np.random.default_rng(seed), Player().play(range(20))
    for newest in range(20, 150):
        message = window(
            max(newest + int(rng.choice([0] * 20 + [-2, 3, -20])), 0), stream=int(rng.choice([1] * 20 + [2]))
        )
        if rng.random() < 0.1:
            field = rng.choice(["positions", "scalings", "period"])
            error = rng.choice([1e-3, 5e-3, 0.1, 1e300, np.nan]) * rng.choice([-1, 1])
            message = message._replace(**{field: getattr(message, field) + error})
        made.player.submit(message)
        made.run(rng.choice([10] * 10 + [0, 5, 15]), scaling=rng.choice([1.0] * 10 + [0.1, 7.0]))
    made.run(1000)
    assert largest_step(made.commands) < 1.1 * 3.2 * CYCLE
    assert not made.player.state().has_rows_left


def test_it_takes_up_to_64_joints():
    assert StreamPlayer(np.ones(64), 1.0, 1.0).update(np.ones(64), 1.0, CYCLE).tolist() == [1.0] * 64
    with pytest.raises(InputError, match="at most 64"):
        StreamPlayer(np.ones(65), 1.0, 1.0)


def test_its_update_allocates_nothing_and_races_with_no_sender(tmp_path):
    compiler = shutil.which("c++") or pytest.skip("there is no C++ compiler")
    source, program = ROOT / "test" / "control" / "stream_player_check.cpp", tmp_path / "check"
    flags = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-D_GLIBCXX_ASSERTIONS"]
    subprocess.run([compiler, *flags, "-I", ROOT / "controller" / "include", source, "-o", program], check=True)
    output = subprocess.run([program], capture_output=True, text=True, check=True, timeout=120).stdout
    assert output.split() == ["allocations", "0", "torn", "0", "followed", "1"]
