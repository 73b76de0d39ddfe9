"""A cell as an integrator sets it up and runs it: real processes, the command line and the client."""

import json

import numpy as np
import pytest
import yaml
from support import H, distance, pose

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from pallet_run import PALLET, SLOTS, PalletRun
from peer import stamped
from std_srvs.srv import Trigger
from ur5e_ik.action import MoveL, MoveSequence
from ur5e_ik.msg import MoveStep

import ur5e_ik
from ur5e_ik import Code, ConfigError, MoveError
from ur5e_ik.cli.main import main
from ur5e_ik.planning import Attach, Detach, MoveJ, Remove, SetOutput, SetTool, Wait, WaitInput
from ur5e_ik.ros.client.client import remote_of


@pytest.mark.alone
def test_cartons_are_placed_on_the_simulator_through_a_protective_stop(peer, tmp_path):
    (tmp_path / "two.yaml").write_text(PALLET.read_text().replace("[3, 4, 2]", "[2, 1, 1]"))
    run = PalletRun(peer)
    process = run.start("run", "two.yaml")
    peer.until(run.is_carrying_high)
    run.stop_protectively()
    assert run.answer(process)["error_code"] == Code.ROBOT_FAULT
    assert "was interrupted at step" in peer.status.message
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        resumed = arm.resume()
        peer.until(resumed.done)
        assert len(resumed.wait().step_durations) == 27
        assert (arm.read_input(0), arm.read_input(1)) == (True, False)
        cartons = [remote_of(arm).parameter(f"keep_out_boxes.{name}") for name in ("carton", "carton_2")]
    assert len(run.releases) == 2
    assert np.array([box[:2] for box in cartons]) == pytest.approx(np.array(SLOTS)[:2, :2], abs=1e-9)
    assert [line.split()[-2] for line in run.simulator.log.read_text().splitlines() if "payload" in line][-2:] == [
        "1",
        "0.6",
    ]


def test_teaching_by_the_command_line(peer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    peer.start()

    def command(line):
        main([*line.split(), "--json", "--namespace", peer.namespace, "--timeout", "20"])
        return json.loads(capsys.readouterr().out)

    assert command("tool pin --point 0 0 0.1 --save cell.yaml")["tools"] == ["pin"]
    for name, jog in (("origin", ""), ("on_x", "--y 0.01"), ("in_xy", "--x -0.01")):
        assert (not jog or command(f"jog {jog}")["ok"]) and command(f"teach {name}")["ok"]
    frame = command("frame jig --points origin on_x in_xy --save cell.yaml --degrees")
    assert frame["position"] + frame["rotvec"] == pytest.approx([0.4919, 0.1333, 0.3879, 0, 0, 90])
    assert command("teach inside --frame jig")["position"] == pytest.approx([0.01, 0.01, 0])
    assert command("jog --joint 6 2 --degrees")["ok"]
    assert command("frame jig --pose 0.49 0.13 0.39 0 0 90 --degrees")["ok"]
    assert command("jog inside")["ok"]
    assert command("status")["position"] == pytest.approx([0.48, 0.14, 0.39])
    assert "did you mean 'inside'" in command("jog insde")["message"]
    assert "no goal is running" in command("pause")["message"]
    saved = yaml.safe_load((tmp_path / "cell.yaml").read_text())["/**"]["ros__parameters"]
    assert (saved["tool"], saved["frames"]["jig"][5]) == ("pin", pytest.approx(np.pi / 2))


def test_a_sequence_changes_the_nodes_parameters_and_is_paused_and_resumed(peer):
    peer.start(**{"tools.cup.point": [0.0, 0.0, 0.1], "frames.jig": [0.45, 0.1, 0.3]})
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        steps = [SetTool("cup"), Attach("a", [0.02] * 3), SetOutput(1), MoveJ(H + 0.3), Detach(), Wait(0.1), MoveJ(H)]
        motion = arm.move_sequence(steps, wait=False)
        peer.until(lambda: motion.step == 3)
        with pytest.raises(ConfigError, match="while a goal runs"):
            arm.set_tool("")
        assert arm.pause()
        peer.until(lambda: peer.status.state == "paused")
        arm.move_l([0, 0, 0.01], relative=True)
        assert not motion.done()
        assert peer.call(Trigger, "resume", Trigger.Request()).success
        result = motion.wait()  # a new tool is no restart of the controller
        assert (len(result.step_durations), result.duration) == (7, pytest.approx(sum(result.step_durations)))
        node = remote_of(arm).node()
        assert set(node.parameters_under(["tool", "held_boxes", "keep_out_boxes"])) == {"tool", "keep_out_boxes.a"}
        assert distance(remote_of(arm).robot().fk(H), pose((0.4919, 0.1333, 0.3879))) < 1e-9

        arm.move_sequence([Remove("a"), Remove("a")])
        arm.configure({"tool": "", "tools.cup": False})
        assert arm.tool_pose[2, 3] == pytest.approx(0.4879)
        with pytest.raises(MoveError, match="nothing to resume"):
            arm.resume()
        waiting = arm.move_sequence([WaitInput(0, timeout=0.1)], wait=False)
        with pytest.raises(MoveError, match="without a robot there are no inputs") as failure:
            waiting.wait()
        assert failure.value.code == Code.IO_FAULT

    assert peer.move(MoveL.Goal(pose=stamped((0, 0, 0.15), frame="jig"))).duration > 0.2
    peer.catch_up()
    assert peer.tool[:3, 3] == pytest.approx([0.45, 0.1, 0.45])
    refused = peer.move(MoveSequence.Goal(steps=[MoveStep(type="set_output", pin=40, name="glue on")]))
    assert refused.message.startswith("step 0 (glue on): pin is 40")
