"""Moves beside ruckig and toppra, blends, planning time, and streams, in simulated time."""

import time

import circle
import matplotlib.pyplot as plt
import numpy as np
import ruckig
import toppra
from report import publish, save
from support import Bench, H, distance, off_segment, pose, shifted

from ur5e_ik.planning import MoveError, MoveJ, MoveL, State
from ur5e_ik.planning.pipeline import plan

rng = np.random.default_rng(0)
HOME = pose((0.4919, 0.1333, 0.4879))


def cell(**values):
    return Bench(keep_out_planes={"floor": False}, self_collision=False, **values).controller.workcell


def tool_path(world, trajectory):
    return world.robot.fk_batch([trajectory.sample(t).position for t in np.arange(0, trajectory.duration + 0.02, 0.02)])


def against_ruckig():
    world, generator, excess = cell(max_tcp_speed=1000), ruckig.Ruckig(6), []
    for _ in range(1000):
        start = rng.uniform(-1.5, 1.5, 6)
        end = start + rng.uniform(-1.5, 1.5, 6) * rng.choice([0.01, 0.3, 1])
        speed, acceleration = rng.uniform(0.3, np.pi), rng.uniform(0.5, 5)
        request, theirs = ruckig.InputParameter(6), ruckig.Trajectory(6)
        request.current_position, request.target_position = start, end
        request.max_velocity, request.max_acceleration, request.max_jerk = [speed] * 6, [acceleration] * 6, [100] * 6
        generator.calculate(request, theirs)
        ours = plan(world, State(start), [MoveJ(end, speed=speed, acceleration=acceleration)]).duration
        excess.append((ours - theirs.duration, theirs.duration))
    over, durations = np.array(excess).T
    within = np.sum(abs(over) <= np.maximum(0.02 * durations, 0.02))
    return (
        "MoveJ duration over ruckig's, 1,000 moves",
        f"{1000 * over.min():.0f} to {1000 * over.max():.0f} ms; {within} within 2 % or a tick",
    )


def against_toppra():
    """toppra gets a path of its own, solved point by point. It knows only the joints' limits, so ours are the same."""
    world, ratios = cell(max_joint_jerk=1e9, max_tcp_speed=1000), []
    robot, shares = world.robot, np.linspace(0, 1, 300)
    limits = [
        toppra.constraint.JointVelocityConstraint([np.pi] * 6),
        toppra.constraint.JointAccelerationConstraint([5] * 6),
    ]
    while len(ratios) < 200:
        joints = [H + rng.uniform(-1, 1, 6)]
        start, offset, turn = robot.fk(joints[0]), rng.normal(0, 0.2, 3), rng.normal(0, 0.3, 3)
        try:
            ours = plan(world, State(joints[0]), [MoveL(shifted(start, offset, turn), speed=1000, acceleration=1000)])
        except MoveError:
            continue
        for share in shares[1:]:
            joints.append(robot.ik(shifted(start, share * offset, share * turn), joints[-1], 1e-11, restarts=0).q)
        path = toppra.SplineInterpolator(shares, joints)
        theirs = toppra.algorithm.TOPPRA(limits, path, np.linspace(0, 1, 600), parametrizer="ParametrizeConstAccel")
        ratios.append(ours.duration / theirs.compute_trajectory().duration)
    return (
        "MoveL duration over toppra's, 200 lines",
        f"median {np.median(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}",
    )


def square():
    world, corners = cell(), [shifted(HOME, (x, y, 0)) for x, y in ((0, -0.2), (-0.2, -0.2), (-0.2, 0), (0, 0))]
    poses = tool_path(world, plan(world, State(H), [MoveL(corner, blend_radius=0.03) for corner in corners]))
    nearest = np.min([distance(poses, corner) for corner in corners[:3]], axis=0)
    sides = np.min([off_segment(poses[:, :3, 3], corners[k - 1][:3, 3], corners[k][:3, 3]) for k in range(4)], axis=0)
    slowest = (distance(poses[1:], poses[:-1]) * 50)[nearest[1:] < 0.05].min()
    return (
        "Square of 0.2 m, blend radius 30 mm",
        f"{slowest / 0.25:.0%} of cruise speed at the slowest corner; "
        f"off the sides only within {1000 * nearest[sides > 1e-5].max():.0f} mm of one",
    )


def planning_time():
    world, line = cell(), (0, -0.43, 0)
    there_and_back = [MoveL(shifted(HOME, line) if k % 2 == 0 else HOME) for k in range(10)]
    for title, moves in (
        ("a MoveL", there_and_back[:1]),
        ("it at a tenth of the speed", [MoveL(shifted(HOME, line), speed=0.0225)]),
        ("ten of it in a row", there_and_back),
    ):
        times = []
        for _ in range(100):
            began = time.perf_counter()
            trajectory = plan(world, State(H), moves)
            times.append(time.perf_counter() - began)
        yield f"Planning and checking {title} ({trajectory.duration:.1f} s)", f"median {1000 * np.median(times):.1f} ms"


def streams():
    rows, (figure, axes) = [], plt.subplots(figsize=(7, 3))
    for title, rate, jitter, values in [
        ("50 Hz", 50, 0, {}),
        ("10 Hz", 10, 0, {}),
        ("500 Hz, jitter", 500, 0.2, {}),
        ("50 Hz, jitter", 50, 0.2, {}),
        ("10 Hz, jitter", 10, 0.2, {}),
        ("50 Hz, `feed_forward: false`", 50, 0, {"feed_forward": False}),
        ("50 Hz, `classic.yaml`", 50, 0, {"config": "classic"}),
    ]:
        times, poses, last = circle.stream(Bench(**values), rate, jitter, sampled_on_time=True)
        lag, off, ripple, passed = circle.figures(HOME, times, poses, last)
        rows.append((title, f"{1000 * lag:.0f}", f"{1000 * off:.2f}", f"{ripple:.1%}", f"{1000 * max(passed, 0):.0f}"))
        if not jitter:
            wanted = np.array([circle.on_circle(HOME, t) for t in times[:300]])
            axes.semilogy(times[:300], 1000 * distance(poses[:300], wanted), label=title.replace("`", ""))
    publish("streams", ("Sender", "Behind, ms", "Off the circle, mm", "Speed ripple", "Past the end, mm"), rows)
    axes.set(xlabel="s", ylabel="distance to the sender's pose, mm", ylim=(1, 200))
    axes.legend(loc="lower right", fontsize=8, ncols=2)
    save(figure, "tracking")


def draw_paths():
    world, end, (figure, axes) = cell(), pose((0.1, -0.5, 0.4879)), plt.subplots(figsize=(4, 4))
    for move in (MoveJ, MoveL):
        axes.plot(*tool_path(world, plan(world, State(H), [move(end)]))[::3, :2, 3].T, ".-", label=move.__name__)
    axes.set(xlabel="x, m", ylabel="y, m", aspect="equal", title="The tool, from above")
    axes.legend()
    save(figure, "paths")


if __name__ == "__main__":
    publish("moves", ("Work", "Result"), [against_ruckig(), against_toppra(), square(), *planning_time()])
    streams()
    draw_paths()
