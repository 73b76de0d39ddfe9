"""Reading the goals of follow_joint_trajectory."""

import numpy as np
import pytest

pytest.importorskip("control_msgs", reason="control_msgs is not installed")

from builtin_interfaces.msg import Duration
from control_msgs.msg import JointTolerance
from joint_trajectories import goal_of, time_optimal
from support import H
from trajectory_msgs.msg import MultiDOFJointTrajectoryPoint

from ur5e_ik.errors import InputError
from ur5e_ik.ros.trajectory_goals import read_tolerances, read_waypoints

NAMES = list("abcdef")
GIVEN = time_optimal([H, H + np.arange(6) / 10], speed=1.0, acceleration=2.0)
NOW = 100.0  # s


def test_joints_come_in_any_order_and_times_count_from_the_stamp():
    goal = goal_of(GIVEN, NAMES, [2, 0, 1, 5, 3, 4])
    for read, given in zip(read_waypoints(goal, NAMES, NOW), GIVEN, strict=True):
        assert read == pytest.approx(given, abs=1e-9)
    goal.trajectory.header.stamp.sec = 102
    goal.trajectory.points[1].velocities = []
    read = read_waypoints(goal, NAMES, NOW)
    assert read.times == pytest.approx(GIVEN.times + 2.0)
    assert np.flatnonzero(np.isnan(read.velocities[:, 0])).tolist() == [1]


@pytest.mark.parametrize(
    ("part", "field", "value", "words"),
    [
        ("trajectory", "points", [], "0 points"),
        ("trajectory", "points", goal_of(GIVEN, NAMES).trajectory.points[:1] * 10_001, "10001 points"),
        ("trajectory", "joint_names", [], "no joints"),
        ("trajectory", "joint_names", list("abcde"), "must name exactly"),
        ("trajectory", "joint_names", list("abcdee"), "must name exactly"),
        ("multi_dof", "points", [MultiDOFJointTrajectoryPoint()], "multi_dof"),
        ("stamp", "sec", 90, "ended 9 s ago"),
        (2, "positions", [], "point 2 has 0 positions"),
        (2, "velocities", [0.0], "point 2 has 1 velocities"),
        (2, "accelerations", [np.nan] * 6, "accelerations of point 2 must be finite"),
        (2, "effort", [0.0] * 6, "efforts"),
        (2, "time_from_start", Duration(nanosec=10**8), "point 2 is not after"),
        (-1, "velocities", [0.0, 1e-3, 0.0, 0.0, 0.0, 0.0], "last velocity of b"),
    ],
)
def test_a_malformed_goal_is_rejected_with_its_cause(part, field, value, words):
    goal = goal_of(GIVEN, NAMES)
    trajectory = goal.trajectory
    parts = {"trajectory": trajectory, "multi_dof": goal.multi_dof_trajectory, "stamp": trajectory.header.stamp}
    setattr(parts[part] if part in parts else trajectory.points[part], field, value)
    with pytest.raises(InputError, match=words):
        read_waypoints(goal, NAMES, NOW)


def test_a_tolerance_of_zero_is_the_default_and_minus_one_is_none():
    entries = [JointTolerance(name="b", position=-1.0, velocity=0.5), JointTolerance(name="a", velocity=-1.0)]
    goal = goal_of(GIVEN, NAMES, path_tolerance=entries, goal_tolerance=entries, goal_time_tolerance=Duration(sec=1))
    path, at_goal, goal_time = read_tolerances(goal, NAMES)
    assert path[:, :3].tolist() == [[0.2, np.inf, 0.2], [np.inf, 0.5, np.inf]]
    assert at_goal[:, :3].tolist() == [[0.1, np.inf, 0.1], [np.inf, 0.5, 0.2]]
    assert goal_time == 1.0
    for bad in (JointTolerance(name="z"), JointTolerance(name="a", acceleration=-2.0)):
        with pytest.raises(InputError, match="goal_tolerance"):
            read_tolerances(goal_of(GIVEN, NAMES, goal_tolerance=[bad]), NAMES)
