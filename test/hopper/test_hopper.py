import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import ROOT, blocks

pytest.importorskip("casadi", reason="the hopper extra is not installed")

from hopper_checks import TERRAINS, check_constraints, ground, integration_error, random_goal

from ur5e_ik import Code, Error, MoveError
from ur5e_ik.cli.main import main
from ur5e_ik.errors import InputError
from ur5e_ik.hopper import BodyState, Chase, HeightMap, Hopper

START = [0, 0, 0.5]
GOAL = [1, 0, 0.5]


def body_of(sample):
    return np.array(sample[:4])


def assert_continuous(samples, seconds):
    """Of samples that are so far apart: nothing changes faster than the hopper can."""
    position, velocity, _, _, foot, force, _ = map(np.array, zip(*samples, strict=True))
    assert abs(np.diff(position, axis=0) / seconds - (velocity[1:] + velocity[:-1]) / 2).max() < 0.02
    assert abs(np.diff(velocity, axis=0)).max() < 50 * seconds
    assert abs(np.diff(foot, axis=0)).max() < 15 * seconds
    assert abs(np.diff(force, axis=0)).max() < 25_000 * seconds


@pytest.mark.parametrize("name", TERRAINS)
def test_hops_meet_their_ends_and_every_constraint_and_their_forces_reproduce_them(name):
    hopper = Hopper(TERRAINS[name])
    rng = np.random.default_rng(1)
    for _ in range(2):
        start, goal = random_goal(TERRAINS[name], rng)
        hop = hopper.plan(start, goal, 2.0)
        assert body_of(hop.sample(-1)) == pytest.approx(np.array(start), abs=1e-9)
        assert body_of(hop.sample(np.inf)) == pytest.approx(np.array(goal), abs=1e-9)
        check_constraints(hopper, TERRAINS[name], hop)
        assert integration_error(hopper, hop) < 0.01


def test_a_swinging_foot_clears_fences_that_are_4_mm_thin():
    heights = np.zeros((2000, 2))
    heights[50::170] = 0.15
    fences = -2 + 0.002 * np.arange(50, 2000, 170)
    hopper = Hopper(HeightMap(heights, 0.002, (-2, 0)))
    for x in (-1.05, 0.65, 1.0, 1.3):
        hop = hopper.plan(START, [x, 0, 0.5], 2.0)
        foot = hop.at(np.arange(0, 2, 2e-5))[0][:, 6:9]
        is_crossing = np.diff(np.searchsorted(fences, foot[:, 0])) != 0
        assert foot[1:][is_crossing, 2].min() > 0.15 - 2e-4


def test_the_limits_of_reach_and_tilt_hold_between_the_solvers_points():
    hopper = Hopper(
        mass=0.54, inertia=(0.005, 0.005, 0.004), leg_length=0.15, reach=(0.075, 0.075, 0.054), max_force=27
    )
    values = hopper.plan([0, 0, 0.15], [0.55, 0, 0.15], 2.0).at(np.arange(0, 2, 1e-4))[0]
    offsets = Rotation.from_euler("xyz", values[:, 3:6]).apply(values[:, 6:9] - values[:, :3], inverse=True)
    assert (abs(offsets + np.array([0, 0, 0.15])) <= np.add(hopper.reach, 2e-5)).all()

    overshooting = BodyState(START, angles=[0.99, 0, 0], angular_velocity=[2, 0, 0])
    with pytest.raises(MoveError, match="the goal was not met"):
        Hopper(reach=(0.5, 0.5, 0.4)).plan(overshooting, GOAL, 2.0, max_iterations=30)


def test_on_rough_ground_it_stands_only_where_that_is_not_too_steep():
    heights = 0.004 * np.random.default_rng(0).standard_normal((200, 200))
    heights[95:105, 95:105] = 0
    terrain = HeightMap(heights, 0.02, (-2, -2))
    hops = [Hopper(terrain).plan([0.01, 0.01, 0.5], [0.8, y, 0.5], 2.0) for y in (0, 0.1)]
    feet = np.array([hop.sample(t).foot for hop in hops for t in hop.times[:-1][hop.contacts]])
    slopes = [(ground(terrain, feet + 1e-7 * axis) - ground(terrain, feet)) / 1e-7 for axis in np.eye(3)[:2]]
    assert terrain.slope_at(feet) == pytest.approx(np.transpose(slopes), abs=1e-6)
    assert np.hypot(*slopes).max() <= 0.75 * 0.7


def test_the_forces_reproduce_the_hop_of_a_body_with_little_inertia():
    hopper = Hopper(inertia=(0.05, 0.05, 0.05))
    assert integration_error(hopper, hopper.plan(START, [1, 0.5, 0.5], 2.0)) < 0.01


def test_the_check_of_the_forces_can_fail():
    hop = Hopper().plan(START, GOAL, 2.0)
    assert integration_error(Hopper(mass=20.1), hop) > 0.01 > integration_error(Hopper(), hop)
    assert integration_error(Hopper(inertia=(2, 1, 1.5)), hop) > 10 * integration_error(Hopper(), hop)


def test_given_phases_a_given_foot_and_another_robot():
    hopper = Hopper(
        mass=5, inertia=(0.2, 0.3, 0.2), leg_length=0.35, reach=(0.15, 0.1, 0.12), friction=0.5, max_force=200
    )
    hop = hopper.plan(
        [0, 0, 0.35], [0.4, 0, 0.35], 1.5, foot=[-0.02, 0.01, 0.005], phases=[0.45, 0.15, 0.3, 0.15, 0.45]
    )
    assert [hop.sample(t).contact for t in (0.44, 0.46, 0.59, 0.61, 0.89, 0.91, 1.06)] == [1, 0, 0, 1, 1, 0, 1]
    assert hop.sample(0).foot == pytest.approx([-0.02, 0.01, 0])
    check_constraints(hopper, None, hop)
    assert integration_error(hopper, hop) < 0.01
    standing = Hopper().plan(START, START, 0.3)
    forces = [standing.sample(t).force for t in np.arange(0.0005, 0.3, 0.001)]
    assert np.mean(forces, axis=0) == pytest.approx([0, 0, 20 * 9.81], abs=0.01)


def test_the_page_runs_and_its_way_points_are_passed_in_turn_by_one_continuous_motion():
    names = {}
    exec(blocks(ROOT / "docs" / "game-engines.md", "python")[0], names)
    hop = names["long_hop"]
    distances = [
        [np.linalg.norm(hop.sample(t).position - point) for t in hop.times] for point in ([0.8, 0, 0.5], [2, 0, 0.6])
    ]
    assert np.max(np.min(distances, axis=1)) < 1e-9 and np.argmin(distances[0]) < np.argmin(distances[1])
    assert_continuous(map(hop.sample, np.arange(0, 6, 0.005)), 0.005)
    assert hop.sample(6).foot[2] == pytest.approx(0.1)


def test_a_warm_start_goes_on_from_a_sample_in_fewer_iterations():
    hopper = Hopper()
    phases = [0.15, *[0.22, 0.3] * 4]
    goal = BodyState([1.5, 0.5, 0.5], angles=[0, 0, 1])
    first = hopper.plan(START, goal, 2.23, phases=phases)
    start = first.sample(0.52)
    cold, warm = (
        hopper.plan(start, goal, 2.23, phases=phases, guess=guess, guess_from=0.52) for guess in (None, first)
    )
    assert warm.iterations < cold.iterations
    assert np.array(warm.sample(0)[:6]) == pytest.approx(np.array(start[:6]))


def test_a_goal_that_is_not_met_is_told():
    for arguments, code, words in [
        ({"goal": [9, 0, 0.5]}, Code.NO_PATH, "no motion was found that keeps to"),
        ({"max_iterations": 1}, Code.NO_PATH, "after 1 iterations"),
        ({"goal": [1, 0, 50]}, Code.UNREACHABLE, "50 m above the ground"),
    ]:
        with pytest.raises(MoveError, match=f"the goal was not met.*{words}") as refusal:
            Hopper().plan(**{"start": START, "goal": GOAL, "duration": 2.0, **arguments})
        assert refusal.value.code == code
    with pytest.raises(MoveError, match="no ground to stand on under the goal"):
        Hopper(HeightMap([[0], [0], [-9], [-9]], 0.4)).plan(START, [1, 0, 0.5], 2.0)


def test_bad_input_names_its_cause():
    for arguments, words in [
        ({"start": [0, np.nan, 0.5]}, "the start's position must be finite"),
        ({"start": [0, 0, 2]}, "out of the leg's reach"),
        ({"goal": BodyState(GOAL, angles=[30, 0, 0])}, "within 1 rad"),
        ({"duration": 0}, "from 0.1 to 60"),
        ({"duration": 61}, "from 0 to 60"),
        ({"foot": [0, 0, 0.1]}, "must begin on the ground"),
        ({"phases": [1, 1]}, "an odd number"),
        ({"phases": [1, 0.2, 1]}, "add up to 2.2 s"),
        ({"via": [GOAL] * 3}, "3 way points need a stance each"),
        ({"via": [[1, 2]]}, "via must be"),
        ({"phases": [[1, 2], [1]]}, "a list of seconds"),
        ({"max_iterations": np.array([1, 2])}, "max_iterations"),
        ({"guess": 1}, "must be a Hop"),
        ({"max_iterations": 0}, "max_iterations"),
    ]:
        with pytest.raises(InputError, match=words):
            Hopper().plan(**{"start": START, "goal": GOAL, "duration": 2.0, **arguments})
    for make, words in [
        (lambda: HeightMap([0, 1], 0.1), "rows"),
        (lambda: HeightMap([[np.nan]], 0.1), "finite"),
        (lambda: HeightMap([[0]], 0), "spacing"),
        (lambda: TERRAINS["hills"].height_at([1]), "a finite x and y"),
        (lambda: TERRAINS["hills"].height_at([np.nan, 0]), "a finite x and y"),
        (lambda: Hopper(HeightMap([[-0.6], [0.6]], 2, (-1, 0))).plan(START, GOAL, 2.0), "too steep"),
        (lambda: Hopper(mass=0), "above 0"),
        (lambda: Hopper(mass=200), "above the weight"),
        (lambda: Hopper([[0]]), "must be a HeightMap"),
        (lambda: Hopper().plan(START, GOAL, 2.0).sample(np.nan), "must be a number"),
    ]:
        with pytest.raises(InputError, match=words):
            make()


def test_threads_get_the_same_hop():
    hopper = Hopper()
    with ThreadPoolExecutor(3) as pool:
        hops = list(pool.map(lambda _: hopper.plan(START, GOAL, 2.0), range(6)))
    assert all(np.array_equal(hop.coefficients, hops[0].coefficients) for hop in hops)


def test_a_chase_reaches_a_target_that_moves_with_no_jump_and_no_stall():
    with Chase(Hopper(TERRAINS["steps"]), START, wait=True) as chase:
        samples = [chase.step(0.005, target) for target in [[-2, 1]] * 400 + [[1.2, -0.5, 7]] * 1700]
    assert_continuous(samples, 0.005)
    assert chase.stalled_time == 0 and min(sample.position[0] for sample in samples) < -0.5
    assert samples[-1].position[:2] == pytest.approx([1.2, -0.5], abs=0.15)


def test_a_chase_keeps_its_speed_near_the_target_ends_at_rest_and_tells_of_misuse():
    moving = Hopper().plan(START, GOAL, 2.0).sample(0.1)
    with Chase(Hopper(), moving) as chase:
        assert chase.step(3.0, GOAL).velocity == pytest.approx([0, 0, 0])
    with Chase(Hopper(), START, speed=0, wait=True) as chase:
        positions = [chase.step(0.26, [0.29, 0]).position for _ in range(12)]
        assert positions[-1][:2] == pytest.approx([0, 0], abs=0.05)
        with pytest.raises(InputError, match="the target must be"):
            chase.step(0.1, [[1, 2], [1]])
    with pytest.raises(Error, match="closed"):
        chase.step(0.1, GOAL)


def test_a_late_piece_lets_the_old_one_play_on_to_rest_and_the_chase_goes_on_from_there(monkeypatch):
    hopper = Hopper()
    is_free = threading.Event()
    with Chase(hopper, START) as chase:
        plan = hopper.plan
        monkeypatch.setattr(
            hopper, "plan", lambda *arguments, **keywords: is_free.wait() and plan(*arguments, **keywords)
        )
        samples = [chase.step(0.005, [1, 0]) for _ in range(500)]
        assert chase.stalled_time == pytest.approx(2.5 - 2.23) and samples[-1].velocity == pytest.approx([0, 0, 0])
        is_free.set()
        while samples[-1].position[0] < 0.5:
            threading.Event().wait(0.001)
            samples.append(chase.step(0.005, [1, 0]))
    assert_continuous(samples, 0.005)


def test_the_demo_records(tmp_path, capsys):
    assert main(["demo", "hopper", "--terrain", "gap", "--record", str(tmp_path / "last.png")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["hops"] > 20 and result["distance"] < 1.5
    assert (tmp_path / "last.png").read_bytes().startswith(b"\x89PNG")


def test_the_hopper_and_the_controller_do_not_load_each_other():
    script = "import sys, ur5e_ik; ur5e_ik.Controller().step(); assert 'casadi' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
    imports = {
        line.split()[1].split(".")[1]
        for path in (ROOT / "ur5e_ik" / "hopper").glob("*.py")
        for line in path.read_text().splitlines()
        if line.startswith("from ur5e_ik.")
    }
    assert imports == {"errors", "numerics", "hopper"}
