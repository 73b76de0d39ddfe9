"""Joint setpoints, chunks and `teleop()`, through the real node."""

import signal

import numpy as np
import pytest
from support import H, distance, shifted

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from peer import LATCHED
from sensor_msgs.msg import JointState
from ur5e_ik.msg import Chunk, ChunkState

import ur5e_ik
from ur5e_ik import Code, InputError, MoveError

PAN = np.eye(6)[0]


@pytest.fixture
def arm(peer):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as client:
        yield client


def rests(peer, arm):
    """The joints, once the arm stands."""
    peer.until(lambda: not arm.observe().velocities.any() and arm.observe().status.state == "idle")
    return arm.observe().joints


def test_joint_setpoints_on_the_topic(peer, arm):
    names = arm.joint_names
    for message, wanted in [
        (JointState(name=names[::-1], position=(H + 0.05 * np.arange(6))[::-1].tolist()), H + 0.05 * np.arange(6)),
        (JointState(position=H.tolist(), velocity=[1.0] * 6), H),
        (JointState(name=["leader_finger", names[0]], position=[9.0, 0.1]), H + 0.1 * PAN),
    ]:
        peer.publish("setpoint_joints", message)
        peer.until(lambda wanted=wanted: np.abs(arm.joints - wanted).max() < 1e-6)
    assert "'leader_finger' is no joint" in peer.process.log.read_text()

    for message, words in [
        (JointState(name=["elbow"], position=[1.0]), "'elbow' is not a joint"),
        (JointState(name=names[:1], position=[np.nan]), "the joints must be finite"),
        (JointState(name=names[:1], velocity=[np.inf]), "the velocities must be finite"),
        (JointState(name=names[:2], position=[0.0]), "1 positions for 2 joints"),
        (JointState(name=names[:1] * 2, position=[0.0, 1.0]), "twice"),
        (JointState(), "0 velocities"),
    ]:
        peer.publish("setpoint_joints", message)
        peer.until(lambda words=words: words in arm.observe().status.message)
        assert arm.joints == pytest.approx(H + 0.1 * PAN, abs=1e-6)

    jog = JointState(name=names[5:], velocity=[0.3])
    peer.until(lambda: peer.publish("setpoint_joints", jog) or arm.joints[5] > 0.05)
    assert rests(peer, arm)[:5] == pytest.approx((H + 0.1 * PAN)[:5], abs=1e-6)


def test_the_clients_joint_verbs_and_clear_setpoint(peer, arm):
    arm.set_joints({"wrist_3_joint": 0.1})
    peer.until(lambda: np.abs(arm.joints - H - 0.1 * np.eye(6)[5]).max() < 1e-6)
    peer.until(lambda: arm.set_joint_velocities(-0.3 * PAN) or arm.joints[0] < -0.03)
    peer.until(lambda: arm.status.reason == "timeout")
    for bad in ({"elbow": 1.0}, [0.0] * 5, H * np.nan):
        with pytest.raises(InputError):
            arm.set_joints(bad)

    arm.configure({"max_joint_speed": 0.2})
    arm.set_joints(H + 2 * PAN)
    peer.until(lambda: arm.joints[0] > 0)
    arm.clear_setpoint()
    assert rests(peer, arm)[0] < 1


def test_teleop_follows_a_hand_and_holds_when_it_jumps(peer, arm):
    home = arm.tool_pose
    with arm.teleop(scale=0.5) as hand:
        for y in [*np.linspace(0, 0.06, 15), 0.06, 0.06]:
            hand.update([5, y, 1])
            arm.sleep(0.03)
        reached = hand.setpoint
        peer.until(lambda: hand.update([5, 0.06, 1]) or arm.sleep(0.02) or distance(arm.tool_pose, reached) < 1e-3)
        assert distance(reached, shifted(home, (0, 0.03, 0))) < 0.01  # a stall of the test would re-anchor it
        hand.update([5, 0.56, 1])
        assert hand.is_held
        assert "jumped" in hand.message
        rests(peer, arm)
    assert distance(arm.tool_pose, reached) < 0.005


def test_chunks_tell_how_they_end(peer, arm):
    home = arm.tool_pose
    lower = shifted(home, (0, 0, -0.03))
    first = arm.follow_joints([20.0], [H + PAN])
    peer.until(lambda: first.progress > 0)
    assert (first.result, 10 < first.time_remaining < 20) == (None, True)
    burst = [arm.follow_poses([0.3], [lower], gripper=0.03) for _ in range(30)]
    assert burst[-1].wait(20).message == "arrived"
    assert distance(arm.tool_pose, lower) < 1e-4
    assert arm.observe().gripper_width == 0.03
    assert {chunk.result.error_code for chunk in [first, *burst[:-1]]} == {Code.PREEMPTED}

    def code_of(chunk):
        with pytest.raises(MoveError) as error:
            chunk.wait(20)
        return error.value.code

    long = np.linspace(0.1, 30, 2000)
    for end, code in [(lambda chunk: chunk.cancel(), Code.CANCELED), (lambda _: arm.stop(), Code.STOPPED)]:
        chunk = arm.follow_joints(long, H + np.outer(long / 100, PAN))
        peer.until(lambda chunk=chunk: chunk.progress > 0)
        end(chunk)
        assert code_of(chunk) == code
    chunk = arm.follow_joints(long, H + np.outer(long / 100, PAN))
    chunk.cancel()
    assert code_of(chunk) == Code.CANCELED
    assert code_of(arm.follow_poses([0.1], [home], frame="nowhere")) == Code.UNKNOWN_FRAME
    assert code_of(arm.follow_joints([1.0], [H], start=1.0)) == Code.INVALID_GOAL
    with pytest.raises(InputError, match="point 0"):
        arm.follow_joints([1.0], [H], gripper=[1.0])

    arm.configure({"keep_out_planes.wall": [0, 1, 0, -0.26]})
    assert code_of(arm.follow_joints([0.5], [H + 0.6 * PAN])) == Code.KEEP_OUT
    arm.move_j(H - PAN, speed=0.01, wait=False)
    peer.until(lambda: arm.status.state == "moving")
    assert code_of(arm.follow_joints([0.5], [H])) == Code.PREEMPTED


def test_an_unfit_chunk_is_answered_and_ctrl_c_cancels_one(peer, tmp_path):
    peer.start()
    states = peer.listen(ChunkState, "chunk_state", LATCHED)
    for number, (fields, words) in enumerate(
        [
            ({}, "0 points"),
            ({"times": [1.0]}, "either poses or positions"),
            ({"times": [1.0], "positions": [0.0] * 5}, "5 numbers in positions"),
            ({"times": [1.0], "poses": [0.4] * 3 + [0.0] * 4}, "pose 0"),
            ({"times": [np.nan], "positions": H.tolist()}, "time"),
            ({"times": [1.0], "positions": H.tolist(), "gripper_widths": [0.0, 0.0]}, "widths"),
        ]
    ):
        peer.publish("setpoint_chunk", Chunk(id=number, **fields))
        state = peer.until(lambda number=number: states[number:])[0]
        assert (state.id, state.done, state.error_code) == (number, True, Code.INVALID_GOAL)
        assert words in state.message

    (tmp_path / "script.py").write_text(
        f"import ur5e_ik\ntry: ur5e_ik.connect(timeout=20).follow_joints([60], [{(H + PAN).tolist()}]).wait()\n"
        "except KeyboardInterrupt: print('interrupted')"
    )
    script = peer.script("script.py")
    peer.until(lambda: states[-1].progress > 0.003)
    script.send_signal(signal.SIGINT)
    assert peer.finish(script) == (0, "interrupted\n")
    peer.until(lambda: states[-1].error_code == Code.CANCELED)
