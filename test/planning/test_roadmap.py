import itertools
import json
import pickle
import runpy

import numpy as np
import pytest
from problems import GRIPPER, WALL, Capsules, length, resampled
from scipy.optimize import minimize
from shelf_carry import POSTURES, grip_error, two_iiwas
from support import ROOT, SEVEN
from test_regions import LEFT, RIGHT, SLIDER

pytest.importorskip("clarabel", reason="the roadmap extra is not installed")

from ur5e_ik import Code, ConfigError, Controller, MoveError, Robot
from ur5e_ik.cli.main import main
from ur5e_ik.errors import InputError
from ur5e_ik.planning import MoveJ, Planner, Region, Roadmap, Scene, State, Upright, plan_path
from ur5e_ik.planning.convex import shortest_path
from ur5e_ik.planning.convex.workcell_roadmap import joints_by_roadmap
from ur5e_ik.scene.scene import workcell_of

ARM = Robot.ur5e()
BEHIND = np.radians([-130, -80, 90, -100, -90, 40])
SQUARE = np.vstack([-np.eye(2), np.eye(2)])
# The ball turns without limits, at a radius from 0.1 to 0.9 m.
TURNTABLE = """<robot name="turntable"><link name="base_link"/>
<link name="rail"><collision><origin xyz="0 0 5"/><geometry><sphere radius="0.1"/></geometry></collision></link>
<link name="tool0"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
<joint name="turn" type="continuous"><parent link="base_link"/><child link="rail"/><axis xyz="0 0 1"/></joint>
<joint name="out" type="prismatic"><parent link="rail"/><child link="tool0"/><origin xyz="0.5 0 0"/><axis xyz="1 0 0"/>
<limit lower="-0.4" upper="0.4" velocity="1" effort="1"/></joint></robot>"""


def box(low, high):
    return Region(SQUARE, np.r_[np.negative(low), high], np.add(low, high) / 2)


def plane(**world):
    return Scene(Robot.from_urdf(SLIDER), **world)


@pytest.fixture(scope="module")
def roadmap():
    return Roadmap.build(Scene(ARM, keep_out_boxes=WALL, link_capsules=GRIPPER), [LEFT, RIGHT, BEHIND])


def best_of_all_sequences(boxes, start, goal):
    """By trying each, with another solver."""
    best = np.inf
    for count in range(1, 5):
        for sequence in map(np.array, itertools.permutations(boxes, count)):
            low = np.maximum(sequence[:-1, 0], sequence[1:, 0])
            high = np.minimum(sequence[:-1, 1], sequence[1:, 1])
            holds_ends = all(
                (end[0] <= q).all() and (q <= end[1]).all()
                for end, q in zip(sequence[[0, -1]], (start, goal), strict=True)
            )
            if not holds_ends or (low > high).any():
                continue
            if count == 1:
                return np.linalg.norm(start - goal)
            cost = lambda x: length(np.vstack([start, x.reshape(-1, 2), goal]))  # noqa: E731
            best = min(best, minimize(cost, (low + high).ravel() / 2, bounds=np.c_[low.ravel(), high.ravel()]).fun)
    return best


def test_the_cost_is_the_best_of_all_sequences_of_regions_and_the_bound_is_below_it():
    rng = np.random.default_rng(0)
    scene = plane()
    corners = 0
    for _ in range(25):
        centres = rng.uniform(-0.5, 0.5, (6, 2))
        halves = np.array([[0.45, 0.08], [0.08, 0.45]] * 3)
        boxes = np.stack([centres - halves, centres + halves], axis=1)
        best = best_of_all_sequences(boxes, *centres[:2])
        if np.isfinite(best):
            route = Roadmap(scene, [box(*each) for each in boxes]).plan(*centres[:2])
            assert route.lower_bound - 1e-3 <= route.cost <= best + 2e-3
            assert route.lower_bound <= best + 1e-3 and (len(route.regions) > 4 or route.cost > best - 2e-3)
            assert route.gap == pytest.approx(route.cost / route.lower_bound - 1)
            corners += len(route.regions) - 1
    assert corners > 15


def test_the_short_way_round_is_found_where_the_middles_of_overlaps_suggest_the_long_one():
    regions = [
        box((-0.3, -0.2), (-0.2, 1)),
        box((0.2, -0.2), (0.3, 1)),
        box((-0.3, 0.1), (0.3, 1)),
        box((-0.3, -0.2), (0.3, -0.15)),
    ]
    route = Roadmap(plane(), regions).plan([-0.25, 0], [0.25, 0])
    assert (route.regions, route.is_repaired) == ([0, 2, 1], False)
    assert route.cost == pytest.approx(0.4 + 2 * np.hypot(0.05, 0.1), abs=1e-5)
    assert 0.5 <= route.lower_bound <= route.cost
    assert Roadmap(plane(), regions[:3]).plan([-0.25, 0], [0.25, 0]).gap < 1e-3


def test_among_many_overlapping_regions_the_way_is_short_and_no_large_relaxation_is_solved(monkeypatch):
    """Boxes all round a square hole, of which the shortest way touches two corners."""
    rng = np.random.default_rng(0)
    regions = []
    for number in range(32):
        low = rng.uniform(-1, -0.5, 2)
        high = rng.uniform(0.5, 1, 2)
        axis = number % 2
        gap = 0.2 if number >= 28 else rng.uniform(0.3, 0.45)
        low[axis], high[axis] = (gap, 1) if number % 4 < 2 else (-1, -gap)
        regions.append(box(low, high))
    roadmap = Roadmap(plane(), regions)
    sizes = []
    relax = shortest_path._Query._relax
    monkeypatch.setattr(shortest_path._Query, "_relax", lambda q, edges: sizes.append(len(edges)) or relax(q, edges))
    route = roadmap.plan([-0.6, 0.05], [0.6, 0.05])
    assert route.lower_bound <= route.cost == pytest.approx(0.4 + 2 * np.hypot(0.4, 0.15), abs=1e-4)
    assert max(sizes, default=0) <= 200


def test_continuous_joints_go_the_short_way_round_however_often_they_have_turned(tmp_path):
    robot = Robot.from_urdf(TURNTABLE)
    world = {"keep_out_spheres": {"post": [-0.8, 0, 0, 0.1]}}
    start, goal = np.array([[2.6, 0.3], [-2.6, 0.3]])
    roadmap = Roadmap.build(Scene(robot, **world), [start, goal])
    roadmap.save(tmp_path / "cell.json")
    turn = np.array([2 * np.pi, 0])
    route = roadmap.plan(start, goal)
    assert route.joints[-1] == pytest.approx(goal + turn) and route.cost < 1.5
    assert roadmap.plan(goal, start).joints[-1] == pytest.approx(start - turn)
    assert roadmap.joins(start + 3 * turn, goal - turn)
    assert roadmap.plan(start + 3 * turn, goal - turn).joints - 3 * turn == pytest.approx(route.joints, abs=1e-4)
    cell = workcell_of(Scene(robot, **world, roadmap=str(tmp_path / "cell.json")))
    rows = joints_by_roadmap(cell, start - 2 * turn, [goal - turn])
    assert rows + 2 * turn == pytest.approx(route.joints, abs=1e-4)


def test_a_robot_without_a_tip_has_a_fingerprint_too(tmp_path):
    Roadmap(Scene(Robot.from_urdf(SLIDER, tip=None)), [box((-1, -1), (1, 1))]).save(tmp_path / "tree.json")
    assert Roadmap.load(tmp_path / "tree.json", Scene(Robot.from_urdf(SLIDER, tip=None))).joins([0, 0], [1, 1])
    mirrored = Robot.from_urdf(SLIDER.replace('"0 1 0"', '"0 -1 0"'), tip=None)
    with pytest.raises(InputError, match="another scene"):
        Roadmap.load(tmp_path / "tree.json", Scene(mirrored))


def test_a_way_that_its_regions_are_wrong_about_is_repaired():
    scene = plane(keep_out_spheres={"post": [0, 0.02, 0, 0.1]})
    roadmap = Roadmap(scene, [box((-1, -1), (1, 1))])
    route = roadmap.plan([-0.8, 0], [0.8, 0])
    assert route.is_repaired and route.cost == pytest.approx(1.6)
    assert np.linalg.norm(resampled(route.joints) - (0, 0.02), axis=1).min() > 0.205
    assert length(route.joints) < 1.75
    with pytest.raises(MoveError, match="no repair was found"):
        Roadmap(plane(keep_out_boxes={"wall": [0, 0, 0, 0.1, 9, 1]}), roadmap.regions).plan(
            [-0.8, 0], [0.8, 0], planning_time=0.01
        )


def test_routes_between_the_points_are_clear_smooth_short_and_the_same_every_time(roadmap):
    for start, goal in itertools.combinations([LEFT, RIGHT, BEHIND], 2):
        route = roadmap.plan(start, goal)
        assert route.joints[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-12)
        capsules = Capsules(resampled(route.joints, 0.005))
        assert capsules.to_boxes(WALL).min() > 0.005 and capsules.to_each_other().min() > 0
        steps = np.diff(route.joints, axis=0)
        directions = steps / np.linalg.norm(steps, axis=1)[:, None]
        assert np.linalg.norm(np.diff(directions, axis=0), axis=1).max() < 0.25
        searched = np.median([length(plan_path(roadmap.scene, start, goal, seed=seed)) for seed in range(9)])
        assert length(route.joints) <= searched + 1e-6
        assert np.array_equal(pickle.loads(pickle.dumps(roadmap)).plan(start, goal).joints, route.joints)
    assert roadmap.plan(LEFT, LEFT).joints == pytest.approx(np.tile(LEFT, (len(roadmap.plan(LEFT, LEFT).joints), 1)))


def test_regions_are_added_until_they_cover_the_free_space():
    scene = plane(keep_out_spheres={"post": [0, 0, 0, 0.3]})
    reports = []
    roadmap = Roadmap.build(scene, [0.8, 0], coverage=0.9, progress=lambda *report: reports.append(report))
    samples = np.random.default_rng(1).uniform(-1, 1, (4000, 2))
    free = samples[np.linalg.norm(samples, axis=1) > 0.405]
    covered = np.any([region.contains(free) for region in roadmap.regions], axis=0).mean()
    assert covered == pytest.approx(roadmap.coverage, abs=0.03) and roadmap.coverage >= 0.9
    assert roadmap.plan([0.8, 0], [-0.8, 0]).cost > 1.8
    assert "of the free space" in reports[-1][1] and all(0 <= fraction <= 1 for fraction, _ in reports)
    assert len(Roadmap.build(scene, [0.8, 0], coverage=1, max_regions=2).regions) == 2


def test_on_a_chart_the_constraint_holds_and_the_file_knows_its_chart(roadmap, tmp_path):
    scene = roadmap.scene
    chart = Upright(ARM, LEFT, max_tilt=0.05)
    ends = [chart.coordinates(q) for q in (LEFT, RIGHT)]
    Roadmap.build(scene, ends, chart, near=LEFT, max_colliding=0.05).save(tmp_path / "upright.json")
    route = Roadmap.load(tmp_path / "upright.json", scene, chart).plan(*ends, near=LEFT)
    assert route.joints[[0, -1]] == pytest.approx(np.array([LEFT, RIGHT]), abs=1e-6)
    assert np.arccos(-ARM.fk_batch(route.joints)[:, 2, 2].clip(-1, 1)).max() <= 0.05 + 1e-9
    assert Capsules(resampled(route.joints, 0.005)).to_boxes(WALL).min() > 0.005
    for other in (None, Upright(ARM, LEFT + 0.1, max_tilt=0.05)):
        with pytest.raises(InputError, match="is for another chart"):
            Roadmap.load(tmp_path / "upright.json", scene, other)


def test_a_saved_roadmap_gives_the_same_routes_and_only_in_its_own_scene(roadmap, tmp_path):
    path = tmp_path / "cell.json"
    roadmap.save(path)
    reordered = Scene(
        Robot.ur5e(), keep_out_boxes=dict(reversed(WALL.items())), link_capsules=GRIPPER, max_tcp_speed=0.1
    )
    assert np.array_equal(Roadmap.load(path, reordered).plan(LEFT, RIGHT).joints, roadmap.plan(LEFT, RIGHT).joints)
    for change in ({"keep_out_margin": 0.01}, {"keep_out_spheres": {"ball": [2, 0, 0, 0.1]}}, {"link_capsules": {}}):
        other = Scene(ARM, **{"keep_out_boxes": WALL, "link_capsules": GRIPPER, **change})
        with pytest.raises(InputError, match="built for another scene"):
            Roadmap.load(path, other)
        assert Roadmap.load(path, other, any_scene=True).plan(LEFT, RIGHT).cost > 1.57
    with pytest.raises(InputError, match="is for a robot with the joints"):
        Roadmap.load(path, Scene(Robot.from_urdf(SEVEN)), any_scene=True)
    with pytest.raises(InputError, match="cannot be written"):
        roadmap.save(tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["cell.json"]


def test_a_damaged_file_is_refused_or_still_gives_a_clear_route(tmp_path):
    scene = plane()
    path = tmp_path / "roadmap.json"
    Roadmap(scene, [box((-1, -1), (0.1, 0)), box((0, -1), (1, 1))]).save(path)
    text = path.read_text()

    def damaged(value):
        """The value with one of its parts replaced or left out, in every way."""
        yield from (None, "x", [], {}, -1, 0.5, 1e300, float("nan"), [[1]], True)
        members = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
        for key, member in members:
            for new in damaged(member):
                yield {**value, key: new} if isinstance(value, dict) else [*value[:key], new, *value[key + 1 :]]
            yield {k: v for k, v in value.items() if k != key} if isinstance(value, dict) else value[1:]

    refusals = []
    for content in [
        "",
        text[:99],
        "[" * 100_000,
        text.replace('"version": 1', '"version": 2'),
        *map(json.dumps, damaged(json.loads(text))),
    ]:
        path.write_text(content)
        try:
            assert Roadmap.load(path, scene).plan([-0.5, -0.5], [0.5, 0.9]).joints[-1] == pytest.approx([0.5, 0.9])
        except (InputError, MoveError) as error:
            refusals.append(str(error))
    assert len(refusals) > 300
    path.write_text(json.dumps(json.loads(text, parse_int=float)))  # as some JSON tools write it
    assert Roadmap.load(path, scene).joins([-0.5, -0.5], [0.5, 0.9])
    assert "of version 2, and this release reads version 1" in refusals[3]


def test_what_is_refused(roadmap):
    apart = Roadmap(plane(), [box((-1, -1), (-0.5, 1)), box((0.5, -1), (1, 1))])
    for goal, code, words in [
        ([0, 0], Code.NO_PATH, "the goal is in none of the roadmap's regions"),
        ([0.7, 0], Code.NO_PATH, "no overlapping regions"),
        ([2, 0], Code.JOINT_LIMIT, "at the goal"),
    ]:
        with pytest.raises(MoveError, match=words) as refusal:
            apart.plan([-0.7, 0], goal)
        assert refusal.value.code == code
    with pytest.raises(InputError, match="a list of Regions"):
        Roadmap(roadmap.scene, roadmap.regions[0])
    with pytest.raises(InputError, match="confidence is 95"):
        Region(SQUARE, np.ones(4), [0, 0], 0.01, 95)
    with pytest.raises(InputError, match="a Region in 6 coordinates"):
        Roadmap(roadmap.scene, apart.regions)
    for arguments, words in [
        ({"pairs": [(0, 2)]}, "indices"),
        ({"max_regions": 0}, "max_regions"),
        ({"coverage": 60}, "coverage"),
        ({"pairs": zip([0], [2], strict=True)}, "indices"),
        ({"max_regions": np.array([1, 2])}, "max_regions"),
        ({"progress": True}, "progress must be a function"),
        ({"bounds": np.c_[LEFT - 3, LEFT + 3]}, "two rows of 6"),
        ({"bounds": [[0] * 6, [1]]}, "differ in length"),
    ]:
        with pytest.raises(InputError, match=words):
            Roadmap.build(roadmap.scene, [LEFT, RIGHT], **arguments)
    with pytest.raises(MoveError, match="1 regions are too few"):
        Roadmap.build(roadmap.scene, [LEFT, RIGHT], max_regions=1)


def test_the_command_builds_a_roadmap_that_a_controller_uses_where_it_reaches(
    tmp_path, monkeypatch, capsys, caplog, bench
):
    monkeypatch.chdir(tmp_path)
    cell = {"keep_out_boxes": WALL, "initial_joints": LEFT.tolist(), "roadmap": "cell.json"}
    (tmp_path / "cell.yaml").write_text(json.dumps(cell))
    steps = [{"move_j": {"joints": q.tolist(), "plan_around": True}} for q in (RIGHT, LEFT)]
    (tmp_path / "job.yaml").write_text(json.dumps({"version": 1, "steps": steps}))
    with pytest.raises(ConfigError, match=r"roadmap.*cell\.json"):
        Controller("cell.yaml")
    assert main(["roadmap", "job.yaml"]) == 1 and "is no roadmap" in capsys.readouterr().err
    assert main(["roadmap", "cell.json", "--config", "cell.yaml", "--program", "job.yaml", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["moves"] == 1
    assert main(["check", "cell.yaml"]) == 0 and "is sound" in capsys.readouterr().out

    def durations(arm, goal):
        return {arm.move_j(joints=goal, plan_around=True, seed=seed, dry_run=True).duration for seed in range(5)}

    arm = Controller("cell.yaml")
    assert len(durations(arm, RIGHT)) == 1 < len(durations(Controller("cell.yaml", roadmap=""), RIGHT))
    assert len(durations(arm, RIGHT + np.array([0, 0, 0, 0, 2 * np.pi, 0]))) > 1  # beyond the regions
    assert not caplog.records

    middle = Roadmap.load("cell.json", Scene(ARM), any_scene=True).plan(LEFT, RIGHT).joints.mean(axis=0)
    b = bench("cell.yaml", keep_out_spheres={"ball": [*ARM.fk(middle)[:3, 3].tolist(), 0.05]})
    assert b.move(MoveJ(RIGHT, plan_around=True))[0] == Code.SUCCESS
    Controller("cell.yaml", keep_out_margin=0.006)
    assert "the roadmap was built for other obstacles" in caplog.text


def test_the_command_leaves_out_a_move_that_only_another_tool_can_make(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slider.urdf").write_text(SLIDER)
    cell = {
        "urdf": "slider.urdf",
        "initial_joints": [-0.7, 0.5],
        "keep_out_planes": {},
        "keep_out_boxes": {"left": [0, 0.9, 0, 0.1, 1.4, 1], "right": [0, -0.9, 0, 0.1, 1.4, 1]},
        "tools": {"wide": {"shape": [0, 0, 0, 0, 0, 0.01, 0.3]}, "thin": {"point": [0, 0, 0.01]}},
        "tool": "wide",
    }
    (tmp_path / "cell.yaml").write_text(json.dumps(cell))
    steps = [{"set_tool": "thin"}, {"move_j": {"joints": [0.7, 0.5], "plan_around": True, "planning_time": 0.05}}]
    (tmp_path / "job.yaml").write_text(json.dumps({"version": 2, "steps": steps}))
    assert main(["roadmap", "cell.json", "--config", "cell.yaml", "--program", "job.yaml"]) == 0
    assert "is left out, since it has no way with the first tool" in capsys.readouterr().err
    (tmp_path / "cell.yaml").write_text(json.dumps(cell | {"initial_joints": [0, 0.5]}))
    assert main(["roadmap", "cell.json", "--config", "cell.yaml"]) == 1
    assert "at initial_joints" in capsys.readouterr().err


def test_a_planner_takes_a_roadmap_into_its_process(roadmap, tmp_path):
    with pytest.raises(ConfigError, match=r"cell\.json: cannot be read"):
        Planner(ARM, roadmap=str(tmp_path / "cell.json"))
    roadmap.save(tmp_path / "cell.json")
    with Planner(ARM, keep_out_boxes=WALL, link_capsules=GRIPPER, roadmap=str(tmp_path / "cell.json")) as planner:
        trajectory = planner.submit(State(LEFT), MoveJ(RIGHT, plan_around=True)).wait(timeout=60)
    assert length(trajectory.control_points) == pytest.approx(length(roadmap.plan(LEFT, RIGHT).joints), rel=1e-3)


def test_the_example_runs(capsys):
    runpy.run_path(ROOT / "examples" / "13_roadmap.py")
    assert capsys.readouterr().out.count("rad, at most") == 3


def test_two_iiwas_carry_by_a_roadmap_on_their_chart_and_search_beyond_it(roadmap):
    arms = two_iiwas()
    ends = [arms.coordinates(POSTURES[name]) for name in ("middle", "high")]
    shelves = Roadmap.build(arms.scene, ends, arms, near=POSTURES["middle"], max_colliding=0.05)
    carries = [arms.plan(ends[1], POSTURES["middle"], roadmap=shelves, seed=seed).positions for seed in (0, 1)]
    assert np.array_equal(*carries) and arms.scene.is_free(carries[0]).all() and grip_error(carries[0]) < 1e-9
    assert carries[0][-1] == pytest.approx(POSTURES["high"], abs=1e-6)
    empty = Roadmap(arms.scene, [], arms)
    assert arms.plan(POSTURES["low"], roadmap=empty).positions[-1] == pytest.approx(POSTURES["low"], abs=1e-6)
    with pytest.raises(InputError, match="on this very chart"):
        arms.plan(ends[1], roadmap=roadmap)
