import contextlib
import gc
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import H, distance, pose, shifted

import ur5e_ik
from ur5e_ik import Code, ConfigError, InputError, MoveError, NoControllerError, WaitTimeoutError
from ur5e_ik.planning import Grip, MoveJ, MoveL

TURNED = [1, *H[1:].tolist()]


def test_every_action_and_service(peer):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        assert arm.joints == pytest.approx(H)
        result = arm.move_j(H + 0.1, speed=2, acceleration=5)
        assert (result.error_code, result.message) == (result.SUCCESS, "arrived")
        assert (result.step_durations, result.contact, result.contacts) == ([result.duration], None, {})
        assert arm.joints == pytest.approx(H + 0.1, abs=1e-12)
        arm.move_j(pose((0.45, 0.1, 0.45)), acceleration=5)
        arm.move_l([0, 0, 0.03], relative=True, frame="tcp")
        arm.move_c([0.47, 0.08, 0.42], [0.45, 0.06, 0.42, 1, -1, 0, 0])
        assert arm.tool_pose == pytest.approx(pose((0.45, 0.06, 0.42)), abs=1e-6)
        assert arm.solve_ik([0.4919, 0.1333, 0.4879]) == pytest.approx(H, abs=1e-6)
        assert "can be made" in arm.move_l([0.3, 0.3, 0.3], dry_run=True).message
        assert (arm.gripper("open").width, arm.gripper(0.02).width) == (0.085, 0.02)
        motion = arm.move_sequence([MoveL(pose((0.45, 0.1, 0.45))), Grip(np.inf), MoveJ(H)], wait=False)
        peer.until(lambda: motion.step == 2 and 0 < motion.progress < 1)
        motion.wait(20)
        assert arm.joints == pytest.approx(H, abs=1e-12)

        arm.configure(
            {"keep_out_spheres": {"ball": [0.3, 0.4, 0.4, 0.05]}, "whole_body_planes": [], "max_tcp_speed": 1}
        )
        with pytest.raises(MoveError, match="keep-out sphere 'ball'") as refusal:
            arm.move_l([0.3, 0.4, 0.4])
        assert refusal.value.code == Code.KEEP_OUT
        arm.configure({"keep_out_spheres.ball": False})
        arm.move_l([0.3, 0.4, 0.4], dry_run=True)
        with pytest.raises(ConfigError, match="restart"):
            arm.configure({"rate": 100})
        for bad in (
            lambda: arm.move_j([1, 2]),
            lambda: arm.move_l([1, 2, np.nan]),
            lambda: arm.move_l([0, 0, 1], sped=1),
        ):
            with pytest.raises(InputError):
                bad()


def test_a_closed_client_leaves_the_graph_though_it_is_still_referred_to(peer):
    def clients():
        nodes = peer.node.get_node_names_and_namespaces()
        return [name for name, namespace in nodes if namespace == peer.namespace and "client" in name]

    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        peer.until(clients)
    peer.until(lambda: not clients(), 10)
    with pytest.raises(ur5e_ik.Error, match="closed"):
        arm.move_j(H)


def test_every_stream_from_inside_the_callers_own_node(peer):
    peer.start()
    with ur5e_ik.connect(node=peer.node, timeout=20) as arm:
        home = arm.tool_pose
        targets = [shifted(home, (0, 0, -0.02 * k)) for k in range(4)]
        for target, send in [
            (targets[1], lambda: arm.set_pose(targets[1])),
            (targets[3], lambda: arm.follow_poses([0.2, 0.4], targets[2:])),
            (home, lambda: arm.follow_joints([0.5], [H], start=arm.now() + 0.1)),
            (targets[1], lambda: arm.set_pose(targets[1][:3, 3])),
        ]:
            send()
            peer.until(lambda target=target: distance(arm.tool_pose, target) < 1e-4)
        peer.until(lambda: arm.set_twist([0, 0.1, 0, 0, 0, 0]) or arm.tool_pose[1, 3] > 0.15)
        results = []
        timer = peer.node.create_timer(0.01, lambda: timer.cancel() or results.append(arm.move_j(H)))
        assert peer.until(lambda: results)[0].error_code == 0


def test_waits_end(peer):
    with pytest.raises(NoControllerError, match="ur5e_ik controller"):
        ur5e_ik.connect(peer.namespace, timeout=0.3)
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=3) as arm:
        arm.move_j(TURNED, dry_run=True)  # the planning process may still be starting
        with pytest.raises(WaitTimeoutError):
            arm.move_j(TURNED, speed=0.1, timeout=1.5)
        peer.until(lambda: arm.status.state == "idle" and arm.joints[0] > 0)
        assert arm.joints[0] < 0.9
        motion = arm.move_j(TURNED, wait=False, speed=0.05)
        with pytest.raises(WaitTimeoutError):
            motion.wait(0.1)
        arm.stop()
        with pytest.raises(MoveError, match="stopped"):
            motion.wait()
        motion = arm.move_j(TURNED, wait=False, speed=0.05)
        peer.process.kill()
        with pytest.raises(NoControllerError):
            motion.wait()


@pytest.mark.parametrize("own_rclpy", ["", "import rclpy; rclpy.init()"])
@pytest.mark.parametrize("wait", [True, False])
def test_ctrl_c_cancels_the_move(peer, tmp_path, own_rclpy, wait):
    (tmp_path / "script.py").write_text(
        f"import time, ur5e_ik\n{own_rclpy}\ntry:\n"
        f"  with ur5e_ik.connect(timeout=20) as arm:\n    arm.move_j({TURNED}, speed=0.1, wait={wait})\n"
        "    time.sleep(30)\n"
        "except KeyboardInterrupt: print('interrupted')"
    )
    script = peer.start().script("script.py")
    peer.until(lambda: peer.q[0] > 0.05)
    script.send_signal(signal.SIGINT)
    assert peer.finish(script) == (0, "interrupted\n")
    peer.until(lambda: peer.status.state == "idle")
    assert peer.q[0] < 0.9


def test_a_mistake_raises_our_error_before_anything_moves(peer):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        for mistake in [
            lambda: arm.move_j(TURNED, timeout=np.nan),
            lambda: arm.move_j(TURNED, speed=None),
            lambda: arm.move_j(TURNED, max_tilt="0.1"),
            lambda: arm.move_l(None),
            lambda: arm.move_l([0.4, 0, 0.4], frame=None),
            lambda: arm.move_sequence([Grip("open")]),
            lambda: arm.gripper(None),
            lambda: arm.set_twist([0.1] * 6, frame=None),
            lambda: arm.follow_poses([1], None),
            lambda: arm.follow_joints([1], [TURNED], start=np.nan),
            lambda: arm.configure(None),
        ]:
            with pytest.raises(ur5e_ik.Error):
                mistake()
        arm.configure({"keep_out_spheres.far": np.array([2, 2, 2, 0.1], np.float32)})
        assert arm.move_sequence([MoveL([0.4, 0, 0.4]), MoveJ([0.4, 0, 0.3, 1, 0, 0, 0])], dry_run=True, timeout=None)
        assert arm.joints == pytest.approx(H)


def test_a_restart_ends_the_wait_and_a_script_need_not_close(peer, tmp_path):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        motion = arm.move_j(TURNED, speed=0.01, wait=False)
        peer.process.kill()
        second = peer.run("controller")
        with pytest.raises(NoControllerError, match="restarted"):
            motion.wait(30)
        assert motion.done()

        chunk = arm.follow_joints([50.0], [TURNED])
        assert not chunk.done()
        second.kill()
        peer.run("controller")
        peer.until(chunk.done)
        with pytest.raises(NoControllerError, match="restarted"):
            chunk.wait()
    (tmp_path / "script.py").write_text("import ur5e_ik; ur5e_ik.connect(timeout=20).set_twist([0] * 6)")
    assert [peer.finish(script) for script in [peer.script("script.py") for _ in range(3)]] == [(0, "")] * 3


def test_connecting_asks_again_if_the_first_answer_is_lost(peer):
    """The controller here is the test itself."""
    from rclpy.callback_groups import ReentrantCallbackGroup
    from rclpy.task import Future
    from ur5e_ik.srv import SolveIK

    from ur5e_ik.ros.client.connection import Connection
    from ur5e_ik.ros.client.remote_controller import RemoteController

    requests = []

    async def answer(request, response):
        requests.append(request)
        if len(requests) == 1:
            await Future()  # for ever
        response.joint_names = ["only"]
        return response

    def connect():
        with contextlib.closing(Connection(peer.namespace, None, timeout=20)) as connection:
            remote = RemoteController(connection)
            remote.handshake()
            return remote.joint_names

    peer.node.create_service(SolveIK, "solve_ik", answer, callback_group=ReentrantCallbackGroup())
    with ThreadPoolExecutor() as pool:
        assert peer.resolve(pool.submit(connect)) == ["only"]


def test_a_move_whose_acceptance_is_lost_is_canceled(peer, monkeypatch):
    from rclpy.task import Future

    from ur5e_ik.ros.client.goal_handle import MoveHandle

    request = MoveHandle._request

    async def unanswered(handle):
        await request(handle)
        await Future()  # for ever

    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=5) as arm:
        monkeypatch.setattr(MoveHandle, "_request", unanswered)
        with pytest.raises(NoControllerError):
            arm.move_j(TURNED, speed=0.02)
        peer.until(lambda: arm.status.state == "idle", 10)
        assert 0.0 < arm.joints[0] < 0.9


def test_a_stop_cancels_the_move_of_another_thread_that_it_has_overtaken(peer, monkeypatch):
    from rclpy.action import ActionClient
    from rclpy.task import Future

    send_goal = ActionClient.send_goal_async
    delays = []

    async def send_late(client, *arguments):
        delays.append(Future(executor=arm._connection.node.executor))
        await delays[0]
        return await send_goal(client, *arguments)

    peer.start()
    monkeypatch.setattr(ActionClient, "send_goal_async", send_late)
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm, ThreadPoolExecutor() as threads:
        move = threads.submit(arm.move_j, TURNED, speed=0.02)
        peer.until(lambda: delays)
        arm.stop()
        delays[0].set_result(None)
        arm._connection.node.executor.wake()  # on Kilted, a waiting task resumes only when the executor wakes
        with pytest.raises(MoveError) as ending:
            move.result()
        assert ending.value.code == Code.CANCELED
        assert abs(arm.joints[0] - H[0]) < 0.2


def test_a_client_keeps_nothing_of_the_answers_that_it_has_had(peer):
    calls = 30
    peer.process = peer.run("controller")
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        object_counts = []
        for _ in range(2):
            for _ in range(calls):
                arm.stop()
            gc.collect()
            object_counts.append(len(gc.get_objects()))
    assert object_counts[1] - object_counts[0] < calls / 2
