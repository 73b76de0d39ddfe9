import copy
import pickle

import numpy as np
import pytest
from cloud_scenes import balls_of, gaps_to_the_arm, on_a_box, on_the_arm
from scipy.spatial import KDTree
from support import H, pose

from ur5e_ik import Controller, InputError, MoveError
from ur5e_ik.planning import Code, MoveJ

PAN = np.eye(6)[0]
LEFT = H + 0.6 * PAN
RIGHT = H - 1.1 * PAN
PADDING = 0.015
MARGIN = 0.005


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def post(rng):
    return on_a_box((0.55, 0.0, 0.3), (0.2, 0.06, 0.6), 3000, rng)


@pytest.mark.parametrize("voxel", [0.004, 0.02, 0.11])
def test_the_balls_cover_every_point_but_the_arms_own_with_the_padding_to_spare(rng, voxel):
    held = [0, 0, 0.05, 0.1, 0, 0.2, 0.03]
    arm = Controller(cloud_voxel_size=voxel, held_objects={"rod": held})
    own = on_the_arm(H, 5000, rng, {"tool0": held})
    points = np.vstack([own + rng.normal(0, 0.015, own.shape), rng.uniform(-0.7, 0.7, (5000, 3))])
    is_own = gaps_to_the_arm(points, [H], {"tool0": held}) < PADDING
    assert 2000 < is_own.sum() < 5000

    arm.set_cloud(points)
    centres, radius = balls_of(arm)
    assert radius == pytest.approx(voxel * 3**0.5 / 2 + PADDING)
    assert KDTree(centres).query(points[~is_own])[0].max() <= radius - PADDING
    arm.set_cloud(points[~is_own])
    assert sorted(map(tuple, balls_of(arm)[0])) == sorted(map(tuple, centres))
    arm.set_cloud(points[is_own])
    assert balls_of(arm) is None


def test_an_array_of_any_type_and_layout_gives_the_same_cloud():
    points = np.array([[1.0, 0, 0], [0, 1, 0], [0, -1, 1]])
    padded = np.zeros((3, 5), np.float32)
    padded[:, 1:4] = points
    arm = Controller()
    for given in (points.astype(int), points.astype(">f4"), np.asfortranarray(points, "f4"), padded[None, :, 1:4]):
        arm.set_cloud(given)
        assert np.array_equal(balls_of(arm)[0], points)


def test_a_held_box_is_removed_and_the_table_under_the_base_holds_nothing_up(rng):
    arm = Controller(held_boxes={"carton": [0, 0, 0.1, 0.3, 0.2, 0.1]})
    carton = on_a_box((0, 0, 0.1), (0.3, 0.2, 0.1), 2000, rng) @ arm.tool_pose[:3, :3].T + arm.tool_pose[:3, 3]
    table = rng.uniform((-0.4, -0.4, -0.003), (0.4, 0.4, 0.003), (20_000, 3))
    arm.set_cloud(np.vstack([carton, table, on_the_arm(H, 5000, rng)]))
    assert balls_of(arm)[0][:, 2].max() < 0.003
    assert arm.status.reason == "none"
    assert arm.move_j(LEFT).message == "arrived"


def test_placeholders_far_points_and_strays_are_dropped():
    arm = Controller()
    lone = [0.5, 0.5, 0.5]
    spread = [[0.501, -0.5, 0.5], [0.521, -0.5, 0.5], [0.511, -0.52, 0.5]]
    junk = [[np.nan, 0.5, 0.5], [0.5, np.inf, 0.5], [0, 0, 0], [1e300, 0, 0], [4, 0, 0]]
    arm.set_cloud([[0, 0, 0], [4, 0, 0]], frame=pose((0.5, 0, 0.8)))
    assert balls_of(arm) is None
    arm.set_cloud([*junk, lone, *spread])
    assert balls_of(arm)[0] == pytest.approx(np.array([lone, *spread]))
    arm.configure({"cloud_min_points": 3})
    arm.set_cloud([*junk, lone, *spread])
    assert balls_of(arm)[0] == pytest.approx(np.array(spread))


def test_an_obstacle_does_not_melt_away_as_the_arm_presses_toward_it(bench, rng):
    b = bench()
    shelf = rng.uniform((0.3, -0.05, 0.25), (0.7, 0.3, 0.25), (2000, 3))
    b.controller.set_pose(pose((0.49, 0.13, 0.1)))
    for _ in range(80):
        b.controller.set_cloud(shelf + rng.normal(0, 0.002, shelf.shape))
        b.tick()
    assert "the point cloud" in b.status().message
    assert PADDING < gaps_to_the_arm(shelf, b.commands).min() < 0.045


def test_moves_are_refused_or_go_around_until_the_cloud_is_removed(bench, post):
    b = bench(initial_joints=LEFT)
    b.controller.set_cloud(post)
    code, message = b.move(MoveJ(RIGHT))
    assert (code, "would hit the point cloud" in message) == (Code.KEEP_OUT, True)
    assert b.move(MoveJ(RIGHT, plan_around=True)) == (Code.SUCCESS, "arrived")
    assert gaps_to_the_arm(post, b.commands[::2]).min() > PADDING + MARGIN
    twin = pickle.loads(pickle.dumps(b.controller))
    assert np.array_equal(balls_of(twin)[0], balls_of(b.controller)[0])
    twin.reset()
    assert balls_of(twin) is None
    b.controller.set_cloud(None)
    assert b.move(MoveJ(LEFT))[0] == Code.SUCCESS


def test_a_cloud_can_be_given_a_margin_and_contacts_before_it_comes(post):
    arm = Controller(initial_joints=LEFT.tolist(), keep_out_margins={"cloud": 0.05})
    arm.set_cloud(post)
    with pytest.raises(MoveError, match="too close to the point cloud"):
        arm.move_j(H + 0.15 * PAN)
    arm = Controller(allowed_contacts={"cloud": ["tool0"]}, link_capsules={"tool0": [0, 0, 0, 0, 0, 0.2, 0.02]})
    arm.set_cloud([arm.tool_pose[:3, 3] - (0, 0, 0.27)])
    assert arm.move_l([0, 0, -0.1], relative=True).message == "arrived"


def test_a_late_cloud_from_the_wrist_is_placed_and_cleaned_by_the_posture_at_its_stamp(rng, post):
    arm = Controller(initial_joints=LEFT.tolist())
    arm.move_j(LEFT + 2 * PAN, wait=False)
    arm.sleep(0.9)
    stamp = arm.now()
    X = arm.tool_pose
    seen = (np.vstack([post, on_the_arm(arm.joints, 3000, rng)]) - X[:3, 3]) @ X[:3, :3]
    arm.sleep(0.3)
    unstamped = copy.copy(arm)
    arm.set_cloud(seen, frame="tool0", stamp=stamp)
    assert KDTree(post).query(balls_of(arm)[0])[0].max() < 0.018
    unstamped.set_cloud(seen, frame="tool0")
    assert KDTree(post).query(balls_of(unstamped)[0])[0].max() > 0.1


def test_the_arm_holds_on_its_path_while_a_camera_is_silent(bench, post):
    b = bench(initial_joints=LEFT, cloud_timeout=0.3)
    arm = b.controller
    goal = arm.submit([MoveJ(LEFT + 2 * PAN)])
    for _ in range(5):
        b.tick(2)
        arm.set_cloud(post, stamp=arm.now())
    b.tick(14)
    assert b.status().state == "moving"
    b.tick(2)
    b.settle()
    status = b.status()
    assert (status.state, status.reason, "older than cloud_timeout" in status.message) == ("paused", "timeout", True)
    assert balls_of(arm) is not None
    assert 0 < goal.progress < 0.5

    arm.set_cloud(post, stamp=arm.now() - 0.5)
    b.tick(2)
    assert b.status().state == "paused"
    arm.set_cloud(post, stamp=arm.now())
    b.tick(2)
    assert b.status().state == "moving"
    b.settle()
    arm.set_cloud(post)
    assert b.finish(goal) == (Code.SUCCESS, "arrived")


def test_a_stale_cloud_holds_a_real_robot_without_a_fault(rig, post):
    rig.set(cloud_timeout=0.2)
    goal = rig.under_way(seconds=0.4)
    rig.controller.use_cloud(None, 0.0)
    rig.controller.use_cloud(None, 0.0)
    rig.run(1.5)
    assert (rig.status().state, goal.outcome) == ("paused", None)
    assert np.ptp(rig.hardware[-50:], axis=0).max() == 0
    rig.set(cloud_timeout=0)
    assert rig.finish(goal)[0] == Code.SUCCESS


def test_single_clouds_and_snapshots_never_go_stale(post):
    arm = Controller(initial_joints=LEFT.tolist(), cloud_timeout=0.2)
    for is_stamped in (False, False, True, True):
        arm.sleep(0.5 if is_stamped else 0.02)
        arm.set_cloud(post, stamp=arm.now() if is_stamped else 0.0)
    assert arm.move_j(LEFT + PAN, timeout=5).message == "arrived"
    assert balls_of(arm) is not None


@pytest.mark.parametrize(
    ("points", "options", "words"),
    [
        (np.ones((3, 5)), {}, "shape (3, 5)"),
        ([[1, 2, 3], [1, 2]], {}, "N x 3 numbers"),
        ("table.pcd", {}, "N x 3 numbers"),
        (np.broadcast_to(1.0, (4_000_001, 3)), {}, "at most 4,000,000"),
        (np.full((4, 4, 3), np.nan), {}, "none of the cloud's 16 points has a depth"),
        ([[500, 0, 300], [0, 0, 0]], {}, "not millimetres"),
        (np.random.default_rng(0).uniform(-0.8, 0.8, (350_000, 3)), {}, "raise cloud_voxel_size"),
        ([[1, 1, 1]], {"stamp": 1.7e9}, "controller's clock"),
        ([[1, 1, 1]], {"stamp": 0.1}, "at most 5 s"),
        ([[1, 1, 1]], {"stamp": -1}, "stamp is -1"),
        ([[1, 1, 1]], {"frame": "camera"}, "the frame 'camera' is unknown"),
    ],
)
def test_a_bad_cloud_is_refused_and_the_last_stays(post, points, options, words):
    arm = Controller(rate=10)
    arm.sleep(6)
    arm.set_cloud(post)
    world = arm.workcell.world
    with pytest.raises(MoveError if "frame" in options else InputError) as refusal:
        arm.set_cloud(points, **options)
    assert words in str(refusal.value)
    assert arm.workcell.world is world


def test_a_cloud_that_changes_on_every_tick_does_not_keep_the_scan_from_looking_far_ahead(rng, post):
    arm = Controller(initial_joints=(LEFT + 0.5 * PAN).tolist())
    move = arm.move_j(RIGHT, speed=0.08, wait=False)
    arm.step()
    for _ in range(60):
        arm.set_cloud(post + rng.normal(0, 0.001, post.shape))
        arm.step()
    assert move.outcome.code == Code.KEEP_OUT  # of what is over 10 s ahead
    assert move.outcome.message.startswith("the keep-outs changed, and now")
