"""A governor, with what drives it, can be copied and pickled in mid-motion, and carries on to the bit."""

import copy
import pickle

import numpy as np
import pytest
from problems import GRIPPER
from support import H, pose, shifted

from ur5e_ik.control.evasive_stop import evade
from ur5e_ik.motion.moves import MoveJ
from ur5e_ik.motion.playback import Playback
from ur5e_ik.motion.trajectory import SPACING, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.tracking.elbow import make_tracker
from ur5e_ik.tracking.pose_buffer import PoseBuffer

CLUTTER = {
    "keep_out_boxes": {"block": [0.5, -0.1, 0.1, 0.5, 0.9, 0.2], "sheet": [0.5, -0.2, 0.4, 0.3, 0.0, 0.3]},
    "keep_out_spheres": {"ball": [0.3, 0.45, 0.5, 0.08]},
    "link_capsules": GRIPPER,
}


@pytest.fixture(params=[copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))], ids=["deepcopy", "pickle"])
def duplicate(request):
    return request.param


class Arm:
    """The compiled parts of a controller, and what they share."""

    def __init__(self, q, **values):
        self.cell = Workcell.from_settings(Settings().updated(values, "the test"))
        self.governor = Governor(self.cell.keep_outs.collision_model, self.cell.limits, q)
        self.tracker = make_tracker(self.cell, self.governor)
        self.tracker.restart()
        self.playback = Playback(self.governor, self.cell.limits.jerk, SPACING, 1.0)

    def set(self, values):
        self.cell = self.cell.updated(self.cell.settings.updated(values, "the test"))
        evade(self.governor, self.cell.limits, self.cell.keep_outs)
        self.governor.set_collision_model(self.cell.keep_outs.collision_model)
        self.governor.set_limits(self.cell.limits)
        self.tracker.forget_active_constraint()

    def follow(self, before, now):
        self.tracker.follow(before, now, False, 1.0)

    def follow_joints(self, goal):
        self.tracker.follow_joints(goal, goal, 1.0, np.inf)

    def play(self, rate):
        self.playback.advance(rate)

    def brake(self):
        self.governor.brake()

    def observe(self):
        governor = self.governor
        arrays = (governor.q, governor.velocity, governor.acceleration, governor.tool_pose, governor.stop_rows())
        return {
            "arrays": [array.tobytes() for array in arrays],
            "tool_step": governor.tool_step,
            "constraints": (governor.active_constraint, self.tracker.active_constraint),
            "settled": self.tracker.settled,
            "playback": (self.playback.time, self.playback.rate, self.playback.duration),
        }


def check_copies_keep_up(arm, script, duplicate, every):
    """Run the arm beside a twin that is replaced by its own copy again and again. Returns what both did."""
    twin = duplicate(arm)
    seen = []
    for tick, (verb, *arguments) in enumerate(script):
        getattr(arm, verb)(*arguments)
        getattr(twin, verb)(*arguments)
        if tick % every == 0 or verb == "set":
            twin = duplicate(twin)
        seen.append(arm.observe())
        assert twin.observe() == seen[-1], (tick, verb)
    return seen


def random_script(rng):
    for _ in range(8):
        goal = shifted(pose((0.5, 0.0, 0.3)), rng.normal(0, 0.2, 3), rng.normal(0, 0.6, 3))
        drift = rng.normal(0, 0.002, 3)
        for tick in range(40):
            yield "follow", shifted(goal, tick * drift), shifted(goal, (tick + 1) * drift)
            if tick == 15:
                ball = [*rng.normal((0.5, 0.0, 0.6), 0.2), 0.03]
                yield "set", {"keep_out_spheres.new": ball, "max_joint_acceleration": rng.uniform(1.0, 8.0)}
        yield from [("brake",)] * 3
        yield from [("follow_joints", H + rng.normal(0, 0.4, 6))] * 15


@pytest.mark.parametrize("seed", range(2))
def test_tracking_among_changing_obstacles_and_limits(duplicate, seed):
    seen = check_copies_keep_up(Arm(H, **CLUTTER), random_script(np.random.default_rng(seed)), duplicate, every=5)
    for source in range(2):
        assert any(each["constraints"][source] is not None for each in seen)


def test_an_escape_from_a_singularity(duplicate):
    upright = np.array([0.0, -np.pi / 2, 0.0, -np.pi / 2, 0.0, 0.0])
    arm = Arm(upright)
    goal = shifted(arm.governor.tool_pose, (0.0, 0.0, -0.2))
    check_copies_keep_up(arm, [("follow", goal, goal)] * 80, duplicate, every=1)
    assert arm.governor.tool_pose[2, 3] < goal[2, 3] + 0.1


def test_playback_at_a_changing_rate(duplicate):
    arm = Arm(H, **CLUTTER)
    trajectory = plan(arm.cell, State(H), [MoveJ(H + np.array([0.0, -0.6, -0.3, 0.5, 0.5, 2.0]))])
    arm.playback.load(trajectory.control_points, 0.0)
    script = [("play", rate) for rate in np.repeat([1.0, 0.2, 0.0, 1.0], [20, 20, 20, 130])]
    check_copies_keep_up(arm, script, duplicate, every=3)
    assert arm.playback.time == arm.playback.duration


def test_a_pose_buffer_that_has_overflowed(duplicate):
    rng = np.random.default_rng(0)
    buffer = PoseBuffer(4)
    twin = duplicate(buffer)
    for time in range(7):
        sample = shifted(np.eye(4), rng.normal(size=3), rng.normal(size=3))
        buffer.append(time, sample)
        twin.append(time, sample)
        twin = duplicate(twin)
        assert twin.count == buffer.count
        for earlier in rng.uniform(time - 5, time + 1, 10):
            assert np.array_equal(twin.sample(earlier, 0.5), buffer.sample(earlier, 0.5))


def test_what_two_workcells_share_stays_shared(duplicate):
    cell = Arm(H, **CLUTTER).cell
    assert cell.keep_outs.first_violation(np.array([H, H + 0.01])) is None
    cells = [cell, cell.updated(cell.settings.updated({"speed_override": 50}, "the test"))]
    one, other = duplicate(cells)
    assert one.limits is other.limits
    assert one.keep_outs is other.keep_outs
    assert one.query is one.keep_outs.query is not cell.query
    assert one.updated(other.settings).keep_outs is one.keep_outs
    assert one.keep_outs.first_violation(np.array([H, H + 0.01])) is None
