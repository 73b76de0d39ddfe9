"""`max_joint_jerk` holds for every kind of setpoint, at obstacles and limits too."""

import numpy as np
import pytest
from support import H, shifted

CELL = {"keep_out_planes": {"wall": [0, 1, 0, -0.35]}, "keep_out_spheres": {"ball": [0.4, -0.25, 0.45, 0.1]}}


def random_sender(arm, rng):
    """Something to call in every tick, with the tick's number."""
    pose = shifted(arm.robot.fk(H), rng.normal(0, 0.25, 3), rng.normal(0, 0.5, 3))
    joints = H + rng.normal(0, 0.8, 6)
    velocity = rng.normal(0, rng.choice([0.1, 1.0]), 6)
    times = np.array([0.2, 0.5, 0.9])
    senders = [
        lambda k: k or arm.set_pose(pose),
        lambda k: k or arm.set_pose(pose[:3, 3]),
        lambda k: arm.set_pose(shifted(pose, 0.02 * k * velocity[:3] + rng.normal(0, 0.001, 3))),
        lambda k: arm.set_twist(velocity),
        lambda k: arm.set_joints(joints + 0.02 * k * velocity),
        lambda k: arm.set_joint_velocities(velocity),
        lambda k: k or arm.follow_poses(times, [shifted(pose, t * velocity[:3]) for t in times]),
        lambda k: k or arm.follow_joints(times, joints + np.outer(times, velocity)),
        lambda k: k or arm.stop(),
        lambda k: k or arm.configure({"speed_override": float(rng.choice([0, 30, 100, 100]))}),
    ]
    return senders[rng.integers(len(senders))]


@pytest.mark.parametrize(
    ("rate", "jerk"), [(50, 100.0), (50, 15.0), (125, 100.0), (50, [100.0, 50.0, 80.0, 200.0, 200.0, 400.0])]
)
def test_the_jerk_limit_holds_for_any_mix_of_setpoints(bench, rate, jerk):
    rng = np.random.default_rng(rate)
    b = bench(rate=float(rate), max_joint_jerk=jerk, **CELL)
    for _ in range(60):
        send = random_sender(b.controller, rng)
        for k in range(rng.choice([2, 10, 40])):
            send(k)
            b.tick()
    ratios = np.abs(np.diff(b.commands, 3, axis=0)) * rate**3 / jerk
    assert 0.9 < ratios.max() <= 1.0 + 1e-6
