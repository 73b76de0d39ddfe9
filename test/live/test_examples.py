import subprocess
import sys

import pytest
from support import ROOT, H, distance, pose, shifted

import ur5e_ik
from ur5e_ik.planning import load_program

EXAMPLES = {path.name[:2]: path for path in (ROOT / "examples").glob("[0-9]*")}
LIFTED = pose((0.244, -0.794, 0.881))


def test_every_example_is_run_here():
    assert sorted(EXAMPLES) == [f"{number:02}" for number in range(1, 15)]  # from 09, in other folders


@pytest.mark.parametrize("number", ["01", "07"])
def test_library_examples(number, tmp_path):
    assert subprocess.run([sys.executable, EXAMPLES[number]], cwd=tmp_path, capture_output=True, check=True).stdout


def test_the_stream_offline(tmp_path):
    run = subprocess.run([sys.executable, EXAMPLES["03"], "--offline"], cwd=tmp_path, capture_output=True, check=True)
    assert b"following the setpoint" in run.stdout


def test_one_script_ends_alike_offline_and_live(peer):
    def script(arm):
        arm.configure({"keep_out_spheres.ball": [0.3, 0.4, 0.4, 0.05]})
        results = [arm.move_j(joints=H + 0.1), arm.move_l([0, 0, -0.05], relative=True), arm.gripper(0.02)]
        with pytest.raises(ur5e_ik.MoveError) as refusal:
            arm.move_l([0.3, 0.4, 0.4])
        arm.set_pose(shifted(arm.tool_pose, (0.02, 0, 0)))
        arm.sleep(1.0)
        words = [(result.error_code, result.message) for result in results]
        return arm.joints, [*words, str(refusal.value), arm.status.state, arm.status.message]

    offline_joints, offline_words = script(ur5e_ik.Controller())
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        live_joints, live_words = script(arm)
    assert live_words == offline_words
    assert live_joints == pytest.approx(offline_joints, abs=1e-6)


def test_moves_and_streams(peer):
    peer.start()
    assert "refused with UNREACHABLE" in peer.finish(peer.script(EXAMPLES["02"]))[1]
    assert peer.finish(peer.script(EXAMPLES["03"]))[0] == 0


def test_the_pick_as_a_program():
    arm = ur5e_ik.Controller("lab")
    motion = arm.move_sequence(load_program(EXAMPLES["05"]), wait=False)
    heights = []
    while not motion.done():
        heights.append(arm.step().tool_pose[2, 3])
    assert motion.wait().message == "arrived"
    assert distance(arm.tool_pose, LIFTED) < 1e-6
    assert min(heights) == pytest.approx(0.661, abs=1e-6)


def test_the_pick_as_a_script_then_the_wall(peer):
    peer.start("--config", "lab")
    assert peer.finish(peer.script(EXAMPLES["04"]))[0] == 0
    assert distance(peer.tool, LIFTED) < 1e-6
    assert min(message.pose.position.z for message in peer.poses) == pytest.approx(0.661, abs=1e-6)
    code, output = peer.finish(peer.script(EXAMPLES["06"]))
    assert (code, "the keep-out box 'wall'" in output, output.count("arrived")) == (0, True, 2)


def test_two_arms(tmp_path):
    run = subprocess.run([sys.executable, EXAMPLES["08"]], cwd=tmp_path, capture_output=True, check=True, text=True)
    assert run.stdout == "paused, with the grip 0.0 mm off\nended 0.000000 rad from the goal\n"
