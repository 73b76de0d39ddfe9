import numpy as np
import pytest
from polytopes import uniform_in
from problems import BOUNDS, GRIPPER, WALL, Capsules, free_joints
from scipy import stats

from ur5e_ik import Code, MoveError, Robot
from ur5e_ik.errors import InputError
from ur5e_ik.planning import Region, Scene, Upright, grow_region
from ur5e_ik.planning.convex.growing import Guarantee
from ur5e_ik.planning.convex.hit_and_run import mixed

LEFT, RIGHT = np.radians([[30, -90, 90, -90, -90, 0], [-60, -90, 90, -90, -90, 0]])
# A ball of radius 0.1 that slides in a plane, so its joint space is that plane.
SLIDER = """<robot name="slider"><link name="base_link"/>
<link name="rail"><collision><origin xyz="0 0 5"/><geometry><sphere radius="0.1"/></geometry></collision></link>
<link name="tool0"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
<joint name="x" type="prismatic"><parent link="base_link"/><child link="rail"/><axis xyz="1 0 0"/>
<limit lower="-1" upper="1" velocity="1" effort="1"/></joint>
<joint name="y" type="prismatic"><parent link="rail"/><child link="tool0"/><axis xyz="0 1 0"/>
<limit lower="-1" upper="1" velocity="1" effort="1"/></joint></robot>"""


@pytest.fixture(scope="module")
def scene():
    return Scene(Robot.ur5e(), keep_out_boxes=WALL, link_capsules=GRIPPER)


def test_a_seed_that_touches_is_inside_its_region():
    scene = Scene(Robot.from_urdf(SLIDER), keep_out_spheres={"post": [0, 0, 0, 0.1]})
    free, blocked = np.array([[0.5, 0.0], [0.0, 0.0]])
    for _ in range(50):
        middle = (free + blocked) / 2
        free, blocked = (middle, blocked) if scene.is_free(middle) else (free, middle)
    assert grow_region(scene, free).contains([free, [0.9, 0]]).all()


def test_hit_and_run_is_uniform_in_a_long_thin_simplex():
    sides = np.array([10, 1, 0.01, 0.1])
    A = np.vstack([-np.eye(4), 1 / sides])
    b = np.r_[np.zeros(4), 1]
    rng = np.random.default_rng(0)
    points = np.tile(0.2 * sides, (4000, 1))
    for _ in range(12):
        points = mixed(points, A, b, 2, rng)
    assert (points @ A.T <= b + 1e-9).all()
    assert all(stats.kstest(column, stats.beta(1, 4).cdf).pvalue > 0.01 for column in (points / sides).T)


@pytest.mark.parametrize(
    "guarantee", [Guarantee(), Guarantee(0.2, 0.5), Guarantee(1e-4, 0.999999), Guarantee(0.99, 0.01)]
)
def test_the_tests_together_pass_a_bad_region_less_often_than_the_confidence_allows(guarantee):
    tests = [guarantee.test(number) for number in range(1, 200)]
    chances = [stats.binom.cdf(most, count, guarantee.max_colliding) for count, most in tests]
    assert min(chances) > 0 and sum(chances) <= 1 - guarantee.confidence


def test_the_faces_are_those_that_geometry_gives():
    world = {"keep_out_boxes": {"wall": [0.7, 0, 0, 0.2, 9, 1]}, "keep_out_spheres": {"ball": [-0.6, -0.8, 0, 0.3]}}
    region = grow_region(Scene(Robot.from_urdf(SLIDER), keep_out_margin=0.0, **world), [0, 0], iterations=1)
    assert np.c_[region.A, region.b][4:] == pytest.approx(np.array([[1, 0, 0.49], [-0.6, -0.8, 0.59]]), abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_region_holds_its_seed_and_keeps_its_guarantee(scene, seed):
    rng = np.random.default_rng(seed)
    q = free_joints(scene, rng)
    small, large = (grow_region(scene, q, iterations=count, bounds=BOUNDS, seed=seed) for count in (1, 3))
    assert (large.A @ q < large.b).all() and large.contains(q)
    samples, volume = uniform_in(large.A, large.b, 5000, rng)
    assert scene.is_free(samples).mean() > 0.99
    assert (Capsules(samples[:300]).to_boxes(WALL).min(axis=0) > 0.005).mean() > 0.97
    assert volume > uniform_in(small.A, small.b, 500, rng)[1] > 1


def test_a_line_stays_inside_and_a_stricter_guarantee_holds_and_the_same_seed_repeats(scene):
    line = np.array([LEFT, LEFT + 0.4])
    region = grow_region(scene, line, max_colliding=0.001)
    assert region.contains(line).all()
    assert scene.is_free(uniform_in(region.A, region.b, 20_000, np.random.default_rng(0))[0]).mean() > 0.999
    assert "under 0.1 % colliding with 95 % confidence" in repr(region)
    assert np.array_equal(grow_region(scene, LEFT).A, grow_region(scene, LEFT).A)


def test_on_a_chart_what_cannot_be_reached_counts_as_a_collision(scene):
    chart = Upright(scene.robot, LEFT, max_tilt=0.2)
    region = grow_region(scene, chart.coordinates(LEFT), chart, iterations=1, near=LEFT)
    samples, _ = uniform_in(region.A, region.b, 2000, np.random.default_rng(0))
    branch = Robot.BRANCHES.index(scene.robot.branch_of(LEFT))
    joints = scene.robot.ik_all_batch([chart.pose(y) for y in samples])[:, branch]
    is_reached = np.isfinite(joints[:, 0]) & (np.hypot(*samples[:, 4:].T) <= 0.2)
    assert scene.is_free(joints[is_reached]).sum() > 0.985 * len(samples)
    assert np.ptp(samples[:, :3], axis=0).min() > 0.1


def test_what_is_refused(scene):
    for arguments, words in [
        ({"q": [0] * 5}, "q"),
        ({"q": [LEFT] * 3}, "two ends of a line"),
        ({"max_colliding": 1}, "max_colliding is a fraction"),
        ({"confidence": 95}, "confidence must be"),
        ({"iterations": 1.5}, "iterations must be"),
        ({"bounds": [LEFT + 0.1, LEFT + 1]}, "outside the bounds"),
        ({"bounds": [LEFT, LEFT]}, "needs some room"),
        ({"chart": "upright"}, "must be a Chart"),
    ]:
        with pytest.raises(InputError, match=words):
            grow_region(scene, **{"q": LEFT, **arguments})
    for q, words in [([0, 1, 0, 0, 0, 0], "at q, .* too close to the keep-out box"), ([LEFT, RIGHT], "is not clear")]:
        with pytest.raises(MoveError, match=words) as refusal:
            grow_region(scene, q)
        assert refusal.value.code == Code.KEEP_OUT
    square = np.vstack([np.eye(2), -np.eye(2)])
    for arguments, words in [
        ((square, [1] * 4, [2, 0]), "seed must be inside"),
        ((square[:2], [1, 1], [0, 0]), "from 3 to"),
        ((square, [1] * 3, [0, 0]), "b"),
    ]:
        with pytest.raises(InputError, match=words):
            Region(*arguments)
