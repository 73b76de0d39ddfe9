"""One controller for two UR5es, in simulated time: a carry's grip through each event, and a setpoint for each hand."""

import time

import circle
import numpy as np
from hands import noisy
from report import publish
from rig import Rig
from support import Bench, distance, shifted
from two_arm_cell import (
    EVENTS,
    carry_over_a_hurdle,
    grip_errors,
    interrupted_carry,
    obstacle_in_the_stop,
    two_arms,
)

from ur5e_ik import Code, Controller, MoveError
from ur5e_ik.control.sources.move_executor import MoveExecutor

PACES = ((0.0, 0.0), (3.0, 5.0))  # rad/s and rad/s^2: the defaults, and at the limits
MOMENTS = np.linspace(0.1, 0.8, 8)  # fractions of the carry
TITLES = {
    "cancel": "A cancel",
    "stop_and_resume": "A stop, and its resume",
    "pause_and_resume": "A pause, and its resume",
    "lower_the_limits": "Lowered limits",
    "obstacle_ahead": "A new obstacle ahead, and the resume",
    "obstacle_in_the_stop": "A new obstacle where the arms would stop, and the resume",
}
MEETINGS = 30
ROUNDS = 5


def shown(errors):
    slip, turn = np.max(errors, axis=0)
    return f"{1000 * slip:.3f} mm, {1000 * turn:.3f} mrad"


def through(event, parameters, carry):
    for done in MOMENTS:
        bench = Bench(**parameters)
        outcome, *errors = interrupted_carry(bench, carry, event, done)
        assert outcome.code in (Code.SUCCESS, Code.CANCELED), outcome
        bench.check()
        yield errors


def with_evasive_stops(parameters, carry):
    """What the same obstacle would do if the arms left their path, as one arm does."""
    keeps_to_path = MoveExecutor.may_leave_path
    MoveExecutor.may_leave_path = lambda _: True
    for done in MOMENTS:
        bench = Bench(**parameters)
        try:
            interrupted_carry(bench, carry, obstacle_in_the_stop, done)
        except MoveError:  # it cannot be resumed
            bench.settle()
        yield grip_errors(bench.settings, bench.robot.joint_names, bench.commands)
    MoveExecutor.may_leave_path = keeps_to_path


def at_the_hardware(kind, parameters, carry):
    rig = Rig(kind, start=carry.positions[0], **parameters)
    rig.tick(10)
    goal = rig.controller.move_carry(carry, wait=False)
    rig.run(0.3 * carry.times[-1])
    rig.controller.pause()
    rig.run(1.5)
    rig.controller.resume()
    rig.run(0.2 * carry.times[-1])
    rig.driver.slider = 0.5
    assert rig.finish(goal).code == Code.SUCCESS
    yield grip_errors(rig.settings, rig.robot.joint_names, rig.hardware)


def grip_rows():
    cells = [carry_over_a_hurdle(*pace) for pace in PACES]
    for event in EVENTS:
        yield TITLES[event.__name__], *(shown(list(through(event, *cell))) for cell in cells)
    yield "The same, if the arms took the evasive stop", *(shown(list(with_evasive_stops(*cell))) for cell in cells)
    for kind in ("stream", "trajectory", "position"):
        title = f"At the hardware behind `{kind}_controller`: a pause, its resume, and the slider halved"
        yield title, *(shown(list(at_the_hardware(kind, *cell))) for cell in cells)


def step_time(robot, hands):
    """The least over some rounds of the mean CPU time to give these hands their setpoints and to step, in µs."""
    times = []
    for _ in range(ROUNDS):
        robot.reset()
        rng = np.random.default_rng(0)
        centres = {hand: robot.hand_poses.get(hand, robot.tool_pose) for hand in hands}
        ticks = [{hand: noisy(circle.on_circle(X, k / 50), rng) for hand, X in centres.items()} for k in range(300)]
        began = time.process_time()
        for setpoints in ticks:
            for hand, pose in setpoints.items():
                robot.set_pose(pose, hand=hand)
            robot.step()
        times.append((time.process_time() - began) / len(ticks))
    return f"{1e6 * min(times):.0f} µs"


def meetings():
    """Both hands are sent to about one place, and then home."""
    rng = np.random.default_rng(0)
    seconds = []
    jerks = []
    returned = 0
    for _ in range(MEETINGS):
        bench = Bench(**two_arms())
        start = bench.controller.hand_poses
        middle = shifted(start["left"], rng.normal((0, -0.3, -0.05), 0.06))
        for hand in start:
            bench.controller.set_pose(shifted(middle, rng.normal(0, 0.02, 3)), hand=hand)
        while bench.tick() or bench.status().state == "tracking":
            assert len(bench.commands) < 3000, bench.status()
        seconds.append(len(bench.commands) / 50)
        for hand, pose in start.items():
            bench.controller.set_pose(pose, hand=hand)
        bench.settle()
        bench.check()
        returned += all(distance(bench.controller.hand_poses[hand], pose) < 1e-4 for hand, pose in start.items())
        jerks.append(abs(np.diff(bench.commands, 3, axis=0)).max() * 50**3 / 100.0)
    return (
        f"At rest after {np.median(seconds):.1f} s (at most {max(seconds):.1f}); {returned} of {MEETINGS} return; "
        f"jerk at most {max(jerks):.3f} of its limit"
    )


def hand_rows():
    yield "A setpoint and a step, for one arm", step_time(Controller(), [""])
    yield "For two arms, of which one has a setpoint", step_time(Controller(**two_arms()), ["right"])
    yield "For two arms, both with setpoints", step_time(Controller(**two_arms()), ["left", "right"])
    yield "Both hands are sent to one place, and then home", meetings()


if __name__ == "__main__":
    publish(
        "grip", ("The most that the grip slips through", "At the default speed", "At the limits"), list(grip_rows())
    )
    publish("two hands", ("Work", "Result"), list(hand_rows()))
