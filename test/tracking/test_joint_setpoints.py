"""Leader arms and jogging: `set_joints` and `set_joint_velocities`."""

import hands
import numpy as np
import pytest
from scipy.optimize import minimize
from support import H

from ur5e_ik import InputError
from ur5e_ik.status import Activity, Reason

PAN = np.eye(6)[0]
WALL = {"wall": [0, 1, 0, -0.3]}


def jog(b, velocities, ticks):
    for _ in range(ticks):
        b.controller.set_joint_velocities(velocities)
        b.tick()


def test_a_posture_is_reached_on_a_straight_line_without_overshoot(bench):
    b = bench()
    offset = np.array([0.8, 0.2, -0.3, 0.5, -0.4, 1.0])
    b.controller.set_joints(H + offset)
    b.settle()
    fractions = (np.array(b.commands) - H) / offset
    assert np.ptp(fractions, axis=1).max() < 1e-6
    assert fractions.max() == pytest.approx(1.0, abs=1e-9)
    assert b.status()[:2] == (Activity.IDLE, Reason.NONE)


def test_joints_that_are_left_out_keep_their_last_setpoint(bench):
    b = bench()
    b.controller.set_joints({"shoulder_pan_joint": 0.5})
    b.tick(3)
    b.controller.set_joints({"wrist_3_joint": -0.4})
    b.settle()
    assert b.q == pytest.approx([0.5, *H[1:5], -0.4])


@pytest.mark.parametrize(("noise", "max_error"), [(0.0, 0.002), (0.002, 0.03)])
def test_a_leader_arm_is_followed(bench, noise, max_error):
    b = bench()
    rng = np.random.default_rng(0)

    def leader(t):
        return H + 0.3 * (1 - np.cos(1.5 * np.asarray(t)))[..., None] * [1, -0.5, 0.5, 1, 1, -1]

    run = hands.send(b, lambda t: leader(t) + rng.normal(0, noise, 6), 50, 4, verb=b.controller.set_joints)
    assert np.abs(run.joints - leader(run.times - 0.038))[50:].max() < max_error
    assert np.mean(run.peak_ratios(2, 5.0) > hands.AT_LIMIT) < 0.01
    assert run.jerk() <= 1.0


def test_a_posture_beyond_a_wall_slides_along_it_and_comes_to_rest(bench):
    b = bench(keep_out_planes=WALL)
    posture = H + np.array([0.5, 0, 0, 0, 0, 2.0])
    b.controller.set_joints(posture)
    b.settle()
    assert b.tool[1, 3] == pytest.approx(0.3, abs=0.002)
    tool_and_wrist = np.array([[0, 0, 0, 1], [0, 0, -0.0996, 1]]).T
    at_wall = {"type": "ineq", "fun": lambda q: 0.3 - (b.robot.fk(q) @ tool_and_wrist)[1]}
    nearest = minimize(lambda q: np.sum((q - posture) ** 2), H, constraints=at_wall, tol=1e-12).x
    assert b.q == pytest.approx(nearest, abs=1e-3)
    assert b.status()[:2] == (Activity.BLOCKED, Reason.KEEP_OUT)
    assert "'wall'" in b.status().message


def test_a_posture_beyond_a_joint_limit_says_so(bench):
    b = bench()
    b.controller.set_joints({"wrist_3_joint": 7.0, "shoulder_pan_joint": 0.3})
    b.settle()
    assert b.q[[0, 5]] == pytest.approx([0.3, b.robot.upper[5]], abs=1e-4)
    assert b.status()[:2] == (Activity.BLOCKED, Reason.JOINT_LIMIT)
    assert "wrist_3_joint" in b.status().message


def test_a_posture_in_degrees_is_refused(bench):
    with pytest.raises(InputError, match="degrees"):
        bench().controller.set_joints([20, -90, 90, -90, -90, 0])


def test_a_jog_travels_its_integral(bench):
    b = bench()
    jog(b, {"elbow_joint": -0.4}, 50)
    jog(b, np.zeros(6), 1)
    b.settle()
    assert b.q - H == pytest.approx([0, 0, -0.4, 0, 0, 0], abs=1e-6)
    assert np.min(b.commands, axis=0)[2] >= H[2] - 0.4 - 1e-6


def test_silence_brakes_a_jog(bench):
    b = bench()
    jog(b, 0.5 * PAN, 25)
    b.settle()
    assert 0.25 < b.q[0] < 0.35
    assert b.status().reason == Reason.TIMEOUT


def test_a_jog_stops_at_a_wall_and_leaves_it_at_once(bench):
    b = bench(keep_out_planes=WALL)
    jog(b, 0.5 * PAN, 150)
    assert b.tool[1, 3] == pytest.approx(0.3, abs=0.001)
    assert b.q[1:] == pytest.approx(H[1:])
    assert b.status()[:2] == (Activity.BLOCKED, Reason.KEEP_OUT)
    at_wall = b.q[0]
    jog(b, -0.5 * PAN, 40)
    assert b.q[0] < at_wall - 0.1


@pytest.mark.parametrize("verb", ["set_joints", "set_joint_velocities"])
@pytest.mark.parametrize(
    ("values", "words"),
    [([0.0] * 5, "6"), ([np.nan] * 6, "finite"), ({"elbow": 0.0}, "elbow_joint"), ({"elbow_joint": np.inf}, "finite")],
)
def test_bad_values_are_refused_and_nothing_moves(bench, verb, values, words):
    b = bench()
    with pytest.raises(InputError, match=words):
        getattr(b.controller, verb)(values)
    b.tick(3)
    assert np.array_equal(b.q, H)
