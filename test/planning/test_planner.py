import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import H, pose, shifted

from ur5e_ik import InputError, planning
from ur5e_ik.planning import Code, MoveError, MoveJ, MoveL, Planner, Scene, State, WaitTimeoutError
from ur5e_ik.planning.plan_runner import PlanRequest
from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.scene.scene import workcell_of

LONG = [MoveJ(H + 0.2 * (k % 2)) for k in range(1000)]


@pytest.fixture(scope="module")
def planner(arm):
    with Planner(arm, keep_out_planes={"floor": [0, 0, -1, 0]}) as made:
        yield made


def sampled(trajectory, step=0.001):
    states = [trajectory.sample(t) for t in np.arange(0, trajectory.duration, step)]
    return [np.array([getattr(state, part) for state in states]) for part in ("position", "velocity", "acceleration")]


def test_start_and_end_may_have_velocity(planner):
    rng = np.random.default_rng(0)
    for _ in range(20):
        start = State(H, rng.uniform(-0.6, 0.6, 6), rng.uniform(-2, 2, 6))
        end = State(H + rng.uniform(-0.5, 0.5, 6), rng.uniform(-0.6, 0.6, 6))
        trajectory = planner.submit(start, MoveJ(end)).wait(30)
        for state, asked in ((trajectory.sample(0), start), (trajectory.sample(trajectory.duration), end)):
            assert state.position == pytest.approx(asked.position, abs=1e-9)
            assert state.velocity == pytest.approx(asked.velocity, abs=1e-9)
        position, velocity, acceleration = sampled(trajectory)
        assert acceleration[0] == pytest.approx(start.acceleration, abs=1e-6)
        assert np.gradient(position, 0.001, axis=0)[1:-1] == pytest.approx(velocity[1:-1], abs=1e-4)
        assert np.gradient(velocity, 0.001, axis=0)[1:-1] == pytest.approx(acceleration[1:-1], abs=0.06)
        assert abs(acceleration).max() <= 5
        assert abs(np.diff(acceleration, axis=0)).max() <= 100 * 0.001


@pytest.mark.parametrize(
    ("travel", "optimum"),
    [(4.0, 4 / 3 + 3 / 5 + 0.05), (1.0, 0.05 + (0.0025 + 0.8) ** 0.5), (0.002, 4 * 1e-5 ** (1 / 3))],
)
def test_movej_takes_the_time_of_the_optimal_s_curve(planner, travel, optimum):
    move = MoveJ(H + np.array([0, 0, 0, 0, 0, travel]), speed=3, acceleration=5)
    assert optimum <= planner.submit(H, move).wait(30).duration <= optimum + 0.015


def test_outside_its_duration_a_trajectory_holds_its_ends(planner):
    trajectory = planner.submit(H, MoveJ(H + 0.1)).wait(30)
    assert (trajectory.sample(-1).position == H).all()
    assert (trajectory.sample(np.inf).position == H + 0.1).all()
    assert not trajectory.sample(99).velocity.any()
    for method in (trajectory.sample, trajectory.position):
        with pytest.raises(InputError, match="NaN"):
            method(np.nan)


def test_a_job_can_time_out_and_be_canceled(planner):
    job = planner.submit(H, *LONG)
    with pytest.raises(WaitTimeoutError):
        job.wait(0)
    assert not job.ready()
    assert job.cancel()
    assert job.ready()
    with pytest.raises(MoveError) as caught:
        job.wait(0)
    assert caught.value.code == Code.CANCELED
    finished = planner.submit(H, MoveJ(H + 0.1))
    assert finished.wait(30).duration > 0
    assert not finished.cancel()


def test_threads_each_get_their_own_answer(planner, arm):
    def end_of(k):
        trajectory = planner.submit(H, MoveL(shifted(arm.fk(H), (0, -0.01 * k, 0)))).wait(30)
        return arm.fk(trajectory.sample(trajectory.duration).position)[1, 3]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(end_of, range(32))) == pytest.approx(0.1333 - 0.01 * np.arange(32))


@pytest.mark.parametrize(
    ("start", "moves", "code"),
    [
        (H, [MoveL(pose((0.5, 0, -0.1)))], Code.KEEP_OUT),
        (H, [], Code.INVALID_GOAL),
        (H, [*LONG, MoveJ(H)], Code.INVALID_GOAL),
        (H, ["up"], Code.INVALID_GOAL),
        (H[:3], [MoveJ(H)], Code.INVALID_GOAL),
        (State(H, np.full(6, 9)), [MoveJ(H)], Code.INVALID_GOAL),
        (H, [MoveJ(State(H, np.ones(6))), MoveJ(H)], Code.INVALID_GOAL),
    ],
)
def test_a_refusal_is_raised_by_wait(planner, start, moves, code):
    with pytest.raises(MoveError) as caught:
        planner.submit(start, *moves).wait(30)
    assert caught.value.code == code


def test_closing_ends_the_process_and_every_job(arm):
    with Planner(arm) as planner:
        jobs = [planner.submit(H, *LONG) for _ in range(3)]
    assert all(job.ready() for job in [*jobs, planner.submit(H, MoveJ(H))])
    assert planner._plan_runner._process.poll() is not None


def test_a_job_can_be_waited_for_without_end(arm):
    with Planner(arm) as planner:
        job = planner.submit(H, MoveJ(H + 0.1))
        with pytest.raises(InputError, match="NaN"):
            job.wait(float("nan"))
        assert job.wait(float("inf")) is job.wait(1e300)


def test_a_process_that_cannot_be_started_fails_the_job_and_is_tried_again(arm, monkeypatch):
    cell = workcell_of(Scene(arm))
    request = PlanRequest(State(H), [MoveJ(H + 0.1)])
    with contextlib.closing(PlannerProcess(for_dry_runs=True)) as runner:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", "/no/such/python")
            with pytest.raises(MoveError, match=r"cannot be started: .*No such file"):
                runner.submit(cell, request).wait(30)
        assert runner.submit(cell, request).wait(30).duration > 0
    with pytest.raises(MoveError, match="is closed"):
        runner.submit_dry_run(cell, request).wait(0)


def test_plain_moves_and_searches_load_no_charts_no_roadmaps_and_no_scipy():
    script = """
import sys
import ur5e_ik.planning.worker
from ur5e_ik import Robot
from ur5e_ik.planning import MoveJ, MoveL, Planner, Scene, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.planning.roadmap_checks import roadmap_warnings
from ur5e_ik.scene.scene import workcell_of

arm = Robot.ur5e()
cell = workcell_of(Scene(arm, keep_out_boxes={"wall": [0.6, 0, 0.3, 0.7, 0.02, 0.6]}))
left, right, further = ([pan, -1.57, 1.57, -1.57, -1.57, 0] for pan in (0.5, -1, -1.1))
roadmap_warnings(cell)
plan(cell, State(left), [MoveJ(right, plan_around=True), MoveL(arm.fk(further))])
unwanted = ("scipy", "ur5e_ik.planning.charts", "ur5e_ik.planning.convex")
print([name for name in sys.modules if name.startswith(unwanted)])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_every_exported_name_is_there():
    assert set(planning.__all__) <= set(dir(planning))
    assert [getattr(planning, name).__name__ for name in planning.__all__] == planning.__all__
    assert not hasattr(planning, "Planer")
