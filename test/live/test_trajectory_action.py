"""follow_joint_trajectory on the real node, found as MoveIt finds it."""

import numpy as np
import pytest
import yaml

pytest.importorskip("control_msgs", reason="control_msgs is not installed")

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from joint_trajectories import distance_from_path, goal_of, time_optimal, waypoints
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from support import ROOT, H
from ur5e_ik.action import MoveJ
from ur5e_ik.msg import Status

Result = FollowJointTrajectory.Result
SHIPPED = yaml.safe_load((ROOT / "config/moveit/moveit_controllers.yaml").read_text())
MANAGER = SHIPPED["moveit_simple_controller_manager"]
(CONTROLLER,) = MANAGER["controller_names"]
NAMES = MANAGER[CONTROLLER]["joints"]
WRIST = np.eye(6)[5]


@pytest.fixture
def client(peer):
    name = "/".join(filter(None, [CONTROLLER, MANAGER[CONTROLLER]["action_ns"]]))
    made = ActionClient(peer.node, FollowJointTrajectory, name)
    yield made
    made.destroy()


def send(peer, client, goal, **options):
    peer.until(client.server_is_ready)
    return peer.resolve(client.send_goal_async(goal, **options))


def ending(peer, handle):
    """The final state, the code and the text."""
    response = peer.resolve(handle.get_result_async())
    return response.status, response.result.error_code, response.result.error_string


def under_way(peer, client):
    peer.catch_up()
    start = peer.q
    handle = send(peer, client, goal_of(time_optimal([start, start + 3 * WRIST], 0.3, 5.0), NAMES))
    peer.until(lambda: peer.q[5] > start[5] + 0.01)
    return handle


def test_goals_end_as_with_the_stock_controller(peer, client):
    peer.start()
    given = time_optimal([H, H + 0.2, H + 0.2 * WRIST], 2.0, 4.0)
    feedback = []
    handle = send(peer, client, goal_of(given, NAMES, slice(None, None, -1)), feedback_callback=feedback.append)
    assert ending(peer, handle) == (GoalStatus.STATUS_SUCCEEDED, Result.SUCCESSFUL, "arrived")
    peer.catch_up()
    assert peer.q == pytest.approx(given.positions[-1])
    assert distance_from_path(given, peer.commands()) < 0.003
    assert feedback[-1].feedback.joint_names == NAMES
    assert distance_from_path(given, [each.feedback.desired.positions for each in feedback]) < 0.003

    assert not send(peer, client, goal_of(given, NAMES, slice(5))).accepted
    peer.until(lambda: "must name exactly" in peer.status.message)
    into_floor = waypoints([3.0], [H + 1.5 * np.eye(6)[1]])
    elsewhere = waypoints([0.0, 1.0], [H + 1.0, H])
    for refused, code, words in (
        (into_floor, Result.INVALID_GOAL, "floor"),
        (elsewhere, Result.PATH_TOLERANCE_VIOLATED, "does not begin where the arm is"),
    ):
        *end, text = ending(peer, send(peer, client, goal_of(refused, NAMES)))
        assert end == [GoalStatus.STATUS_ABORTED, code]
        assert words in text
    assert peer.q == pytest.approx(given.positions[-1])

    handle = under_way(peer, client)
    assert peer.resolve(handle.cancel_goal_async()).goals_canceling
    assert ending(peer, handle)[:2] == (GoalStatus.STATUS_CANCELED, Result.SUCCESSFUL)
    for interrupt in (
        lambda: peer.call(Trigger, "stop", Trigger.Request()),
        lambda: peer.move(MoveJ.Goal(joints=peer.q + 0.05 * WRIST)),
    ):
        handle = under_way(peer, client)
        interrupt()
        assert ending(peer, handle)[:2] == (GoalStatus.STATUS_ABORTED, Result.INVALID_GOAL)


@pytest.mark.alone
def test_a_robots_lag_meets_the_default_tolerances_and_not_a_tight_one(peer, client):
    peer.run("sim")
    peer.start(output="stream_controller", depth=1)
    peer.until(lambda: peer.status.state == Status.IDLE)
    out = goal_of(time_optimal([H, H + 0.5 * WRIST], 1.0, 5.0), NAMES)
    assert ending(peer, send(peer, client, out))[:2] == (GoalStatus.STATUS_SUCCEEDED, Result.SUCCESSFUL)
    tight = [JointTolerance(name=NAMES[5], position=0.005)]
    back = goal_of(time_optimal([H + 0.5 * WRIST, H - WRIST], 1.0, 5.0), NAMES, path_tolerance=tight)
    assert ending(peer, send(peer, client, back))[:2] == (GoalStatus.STATUS_ABORTED, Result.PATH_TOLERANCE_VIOLATED)
