"""The force sensor's way from the simulated driver to the user: real processes, the command line and the client."""

import csv
import json
import signal
import sys

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import PoseStamped, WrenchStamped
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from ur5e_ik.srv import SetCompliance

import ur5e_ik
from ur5e_ik import Code, MoveError
from ur5e_ik.cli.main import main
from ur5e_ik.cli.plots import draw
from ur5e_ik.cli.recording_file import WRENCH_COLUMNS, read_recording

PENDANT_TCP = [0.05, -0.02, 0.1, 0.4, 1.0, -0.7]
HAND = [3.0, -12.0, 5.0, 0.0, 0.5, 0.0]


@pytest.fixture
def command(peer, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        main([*line.split(), "--json", "--namespace", peer.namespace, "--timeout", "20"])
        return json.loads(capsys.readouterr().out)

    return run


def start(peer, sensor, **parameters):
    peer.run("sim", **sensor)
    peer.start(output="stream_controller", feedback_timeout=2.0, wrench_timeout=1.0, **parameters)
    peer.until(lambda: peer.status.state == "idle" and peer.status.wrench)


def test_a_wrench_at_the_pendants_tcp_is_shown_at_our_tool_point(peer, command, tmp_path):
    start(peer, {"pendant_tcp": PENDANT_TCP, "sensor_noise": 0.0, "sensor_bias": [20.0, 0.0, 0.0, 0.0, 0.0, 1.0]})
    assert "has not been zeroed" in command("movel 0 0 -0.01 --relative --until-force 10")["message"]
    assert command("zero")["ok"]
    messages = peer.listen(WrenchStamped, "tcp_wrench")
    assert peer.set("external_wrench", HAND, "ur5e_sim").successful
    peer.until(lambda: messages and abs(messages[-1].wrench.force.z) > 1 and abs(peer.status.wrench[2]) > 1)

    shown = command("status")
    assert shown["force"] + shown["torque"] == pytest.approx(HAND, abs=1e-6)
    force = messages[-1].wrench.force
    assert messages[-1].header.frame_id == "tcp"
    assert peer.tool[:3, :3] @ (force.x, force.y, force.z) == pytest.approx(HAND[:3], abs=1e-6)
    assert command("record run.csv --seconds 1")["ok"]
    *_, last_row = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    assert [float(last_row[name]) for name in WRENCH_COLUMNS] == pytest.approx(HAND, abs=1e-6)
    force_panel = draw(read_recording(tmp_path / "run.csv")).axes[4]
    assert [line.get_ydata()[-1] for line in force_panel.lines] == pytest.approx(HAND[:3], abs=1e-6)

    assert command("tool long --point 0 0 0.1")["ok"]  # 0.1 m below the hand
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        torque = np.add(HAND[3:], np.cross([0, 0, 0.1], HAND[:3]))
        assert arm.wrench == pytest.approx([*HAND[:3], *torque], abs=1e-6)
        assert peer.set("sensor_fault", "absurd", "ur5e_sim").successful
        peer.until(lambda: not peer.status.wrench)
        with pytest.raises(MoveError, match="absurd") as refusal:
            arm.set_compliance()
        assert refusal.value.code == Code.SENSOR_FAULT


def test_a_frame_that_is_unknown_or_no_sensor_stops_an_arm_with_a_force_limit(peer):
    peer.run("sim")
    parameters = {"output": "stream_controller", "feedback_timeout": 2.0, "wrench_timeout": 1.0, "max_tool_force": 30.0}
    peer.start(force_sensor_pose_topic="elsewhere", **parameters)
    peer.until(lambda: "'tool0_controller' is unknown, since nothing has come on" in peer.status.message)
    assert (peer.status.state, peer.status.reason) == ("blocked", "force_sensor")
    poses = peer.publisher(PoseStamped, "elsewhere")
    # Again and again: a best-effort subscription loses what comes before it has discovered the publisher.
    peer.node.create_timer(0.05, lambda: poses.publish(PoseStamped(header=Header(frame_id="base"))))
    peer.until(lambda: "its position is all zeros" in peer.status.message)
    assert peer.set("sensor_fault", "absurd", "ur5e_sim").successful
    peer.until(lambda: "has given an absurd value" in peer.status.message)
    assert peer.set("sensor_fault", "none", "ur5e_sim").successful
    assert peer.set("force_sensor_pose", [0.0] * 6).successful
    peer.until(lambda: peer.status.state == "idle")
    assert peer.set("sensor_fault", "silent", "ur5e_sim").successful
    peer.until(lambda: "no wrench has come on" in peer.status.message)


def test_the_payload_is_found_and_saved(peer, command, tmp_path):
    start(
        peer, {"payload": [1.2, 0.02, -0.01, 0.08], "pendant_tcp": PENDANT_TCP}, **{"tools.cup.point": [0.0, 0.0, 0.1]}
    )
    assert "has no name" in command("payload --apply")["message"]
    assert command("tool cup --payload 0.5 0 0 0")["ok"]
    found = command("payload --speed 2 --tilt 0.6 --save cell.yaml")
    assert found["mass"] == pytest.approx(1.2, abs=0.05)
    assert found["centre"] == pytest.approx([0.02, -0.01, 0.08], abs=0.004)
    saved = yaml.safe_load((tmp_path / "cell.yaml").read_text())["/**"]["ros__parameters"]
    assert saved["tools"]["cup"]["payload"] == [found["mass"], *found["centre"]]


@pytest.mark.alone
def test_a_guarded_move_and_guiding_by_the_command_line(peer, command):
    start(peer, {"table": [0.48, 10e3]})
    assert command("zero")["ok"]
    found = command("movel 0 0 -0.02 --relative --speed 0.01 --until-force 10")
    assert found["contact"]["position"][2] == pytest.approx(0.48, abs=0.0003)
    assert command("movel 0 0 0.01 --relative --until-force 10")["contact"] is None

    before = command("status")["position"]
    guide = peer.spawn(
        sys.executable, "-m", "ur5e_ik", *f"guide --axes x z --json --namespace {peer.namespace}".split()
    )
    peer.until(lambda: "a hand may guide" in guide.log.read_text())
    assert peer.set("external_wrench", [10.0, 10.0, 0.0, 0.0, 0.0, 0.0], "ur5e_sim").successful
    peer.until(lambda: peer.tool[0, 3] > before[0] + 0.02)
    guide.send_signal(signal.SIGINT)
    code, output = peer.finish(guide)
    left_at = json.loads(output.splitlines()[-1])["position"]
    shown = command("status")
    assert (code, left_at) == (0, pytest.approx(shown["position"], abs=0.001))
    assert abs(left_at[1] - before[1]) < 1e-4
    assert "compliant" not in shown["message"]
    assert "would set off by itself" in command("guide --seconds 0")["message"]

    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        arm.set_compliance()
    peer.until(lambda: "compliant" in peer.status.message)
    assert command("rigid")["ok"]
    peer.until(lambda: "compliant" not in peer.status.message)


def test_a_force_that_was_still_unread_does_not_undo_a_stop(peer, command):
    start(peer, {})
    assert command("zero")["ok"]
    peer.call(Trigger, "stop", Trigger.Request())
    assert peer.call(SetCompliance, "set_compliance", SetCompliance.Request()).error_code == Code.SUCCESS
    pressing = SetCompliance.Request(force=[0.0, 0.0, -5.0, 0.0, 0.0, 0.0])
    with peer.held_up():
        sent = [peer.client(SetCompliance, "set_compliance").call_async(pressing) for _ in range(8)]
        stopped = peer.client(Trigger, "stop").call_async(Trigger.Request())
    peer.resolve(stopped)
    assert {peer.resolve(each).error_code for each in sent} <= {Code.SUCCESS, Code.STOPPED}
    peer.wait(1.0)
    peer.catch_up()
    height = peer.tool[2, 3]
    peer.wait(0.5)
    assert peer.tool[2, 3] == pytest.approx(height, abs=1e-5)
    assert peer.call(SetCompliance, "set_compliance", pressing).error_code == Code.SUCCESS
    peer.until(lambda: peer.tool[2, 3] < height - 0.001)
