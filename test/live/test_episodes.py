"""Episodes of a controller in another process, from a client and from the command line."""

import io
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

pytest.importorskip("pyarrow", reason="the episodes extra is not installed")

from episode_checks import check_dataset, number_in, numbered_image
from peer import stamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from support import H

import ur5e_ik
from ur5e_ik.cli.main import main
from ur5e_ik.episodes import Dataset, RequestKind


def test_a_client_records_its_moves_and_the_setpoints_of_others_and_replays_them(peer, tmp_path, caplog):
    folder = tmp_path / "demos"
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        with pytest.raises(ur5e_ik.InputError, match="geometry_msgs/msg/PoseStamped"):
            arm.record(folder, cameras={"top": "tcp_pose"})
        with arm.record(folder, task="both", action="pose") as recorder:
            arm.move_j(joints=H + 0.1)
            arm.gripper(0.03)
            peer.publish("setpoint_pose", stamped((0.45, 0.15, 0.4)))
            peer.until(lambda: np.allclose(peer.tool[:3, 3], (0.45, 0.15, 0.4), atol=1e-4))
            recorder.save()

            episode = Dataset(folder)[0]
            kinds = episode["asked.kind"]
            assert [kind for kind in dict.fromkeys(kinds) if kind] == [RequestKind.MOVE, RequestKind.POSE]
            assert episode.states[0] == pytest.approx([*H, 0.085])
            assert episode.actions[np.argmax(kinds == RequestKind.POSE), [0, 1, 2, 7]] == pytest.approx(
                [0.45, 0.15, 0.4, 0.03]
            )
            # The node's own joint states are the oracle.
            times = [state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec for state in peer.states]
            is_seen = episode["clock"] < times[-1]
            expected = np.column_stack([np.interp(episode["clock"], times, joint) for joint in peer.commands().T])
            assert episode.states[is_seen, :6] == pytest.approx(expected[is_seen], abs=1e-5)

            arm.move_j(joints=H - 0.05, speed=3, acceleration=8)
            arm.gripper("open")
            arm.replay(episode)
            assert arm.joints == pytest.approx(episode["commanded.joints"][-1], abs=1e-3)
            assert arm.observe().gripper_width == pytest.approx(0.03)

            recorder.start("until the controller ends")
            peer.process.send_signal(signal.SIGINT)
            peer.until(lambda: not recorder.is_recording)
    assert "the controller has fallen silent" in caplog.text
    assert check_dataset(folder) == 2


def test_the_commands_record_a_camera_list_and_replay(peer, tmp_path, monkeypatch, capsys):
    peer.start()
    camera = peer.node.create_publisher(Image, "image", qos_profile_sensor_data)
    sent_at = []

    def send_image():
        pixels = numbered_image(len(sent_at) % 256)[:, :, ::-1]
        camera.publish(Image(height=32, width=48, encoding="bgr8", step=144, data=pixels.tobytes()))
        sent_at.append(1e-9 * peer.node.get_clock().now().nanoseconds)

    peer.node.create_timer(0.04, send_image)
    record = ["record-episodes", "demos", "--camera", "top=image", "--timeout", "20"]
    process = peer.run(*record, "--task", "wave", "--fps", "10")
    peer.until(lambda: "recording" in process.log.read_text())
    peer.publish("setpoint_pose", stamped((0.49, 0.1, 0.48)))
    peer.wait(1.0)
    process.send_signal(signal.SIGINT)
    assert peer.finish(process)[0] == 0
    episode = Dataset(tmp_path / "demos")[0]
    shown = np.array([number_in(image) for image in episode.images("top")])
    lags = (np.searchsorted(sent_at, episode["clock"]) - 1 - shown + 128) % 256 - 128  # in images
    assert abs(np.median(lags)) <= 1

    def command(*words):
        """In this process, which saves starting one. The camera goes on meanwhile."""
        has_ended = threading.Event()
        with ThreadPoolExecutor() as thread:
            thread.submit(peer.until, has_ended.is_set)
            try:
                return main(words), capsys.readouterr().out
            finally:
                has_ended.set()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("\nd\n\n\nq\n"))  # one is discarded, and one saved
    code, printed = command(*record, "--interactive", "--json", "--namespace", peer.namespace)
    assert (code, json.loads(printed)["episodes"]) == (0, [1])
    assert check_dataset(tmp_path / "demos") == 2

    code, printed = command("episodes", "demos", "--json")
    assert (code, [each["task"] for each in json.loads(printed)["episodes"]]) == (0, ["wave", ""])
    peer.publish("setpoint_pose", stamped((0.49, 0.11, 0.48)))
    assert command("replay", "demos", "0", "--timeout", "20", "--namespace", peer.namespace) == (
        0,
        "played episode 0\n",
    )
    peer.catch_up()
    assert peer.q == pytest.approx(episode["commanded.joints"][-1], abs=1e-3)
