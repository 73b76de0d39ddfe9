import json
import os
import pty
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, SEVEN, H, distance, pose

from ur5e_ik import ConfigError
from ur5e_ik.cli.main import main
from ur5e_ik.motion.program import load_program

HEADER = "time,x,y,z,a/velocity,b/velocity,position_error,orientation_error,state"


@pytest.fixture
def cli(capsys):
    def run(*words, code=0):
        before = signal.getsignal(signal.SIGTERM)
        assert main([*map(str, words), "--json"]) == code
        signal.signal(signal.SIGTERM, before)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    "joints",
    [
        "0 -90 90 -90 -90 0",
        "0 -9e1 +90. -.9E2 -90 -0",
        "0,-90,90,-90,-90,0",
        "[0, -90, 90, -90, -90, 0]",
        "0 \N{MINUS SIGN}90 90 -90 -90 0",
    ],
)
def test_fk_takes_numbers_as_people_type_them(cli, joints):
    for words in (joints.split(), [joints]):
        assert cli("fk", *words, "--degrees")["position"] == pytest.approx([0.4919, 0.1333, 0.4879])


def test_the_help_begins_with_the_basics_and_lists_every_command(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([])
    listed = re.findall(r"^ {4}([a-z][\w-]*)", capsys.readouterr().err, re.M)
    assert listed[:5] == ["controller", "movej", "movel", "status", "stop"]
    with pytest.raises(SystemExit, match="2"):
        main(["nothing"])
    assert re.findall(r"[\w-]+", capsys.readouterr().err.partition("choose from")[2]) == listed
    manual = (ROOT / "docs" / "commands.md").read_text()
    assert [name for name in listed if f"`{name}`" not in manual] == []


def test_ik_undoes_fk_in_the_pendants_terms(cli):
    q = [20, -80, 100, -100, -70, 30]
    shown = cli("fk", *q, "--degrees", "--frame", "base")
    assert shown["position"][0] < 0
    asked = ("ik", *shown["position"], "--rotvec", *shown["rotvec"], "--degrees", "--frame", "base")
    assert cli(*asked)["joints"] == pytest.approx(q)
    assert len(cli(*asked, "--all")["solutions"]) == 8
    assert cli("ik", 0.4919, 0.1333, 0.4879, "--rpy", np.pi, 0, -np.pi / 2)["joints"] == pytest.approx(H, abs=1e-9)
    assert cli("ik", 2, 0, 0, code=1) == {
        "ok": False,
        "error_code": 3,
        "message": "(2, 0, 0) is out of reach with that orientation",
    }
    assert "6 numbers" in cli("fk", 1, 2, code=1)["message"]


def test_check_tells_files_apart_and_names_faults(cli, tmp_path):
    assert cli("check", SEVEN)["ik"] == "numerical"
    assert cli("check", ROOT / "harness" / "data" / "iiwa.urdf")["ik"] == "closed form and numerical"
    assert "belt" in cli("check", "lab")["obstacles"]
    assert cli("check", ROOT / "examples" / "05_pick.yaml", "--config", "lab")["steps"] == 5
    assert "step 1" in cli("check", ROOT / "examples" / "05_pick.yaml", code=1)["message"]
    (tmp_path / "p.yaml").write_text("- gripper: 5")
    assert "from 0 to 0.085" in cli("check", tmp_path / "p.yaml", code=1)["message"]
    (tmp_path / "c.yaml").write_text("max_tcp_sped: 1")
    assert "did you mean 'max_tcp_speed'" in cli("check", tmp_path / "c.yaml", code=1)["message"]
    (tmp_path / "r.urdf").write_text(SEVEN.read_text().replace("tool0", "hand").replace("base_link", "foot"))
    assert cli("check", tmp_path / "r.urdf")["chain"] == "foot to hand"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "steps: [{move_j: [0]}, {move_l: {postion: [0, 0, 0]}}]",
            "step 1: 'postion' is unknown; did you mean 'position'",
        ),
        ("- movel: [0, 0, 0]", "did you mean 'move_l'"),
        ("- move_l:\n  position: [0, 0, 0]", "fields indented"),
        ("- move_l: {position: [0, 0]}", "position is .* it must be 3 numbers"),
        ("- move_c: [0, 0, 0]", "give via"),
        ("- move_l: {position: [0, 0, 0], rpy: [0, 0, 0], rotvec: [0, 0, 0]}", "one orientation"),
        ("- move_l: {position: [0, 0, 0], speed: 1, duration: 1}", "not both"),
        ("- gripper: shut", "one of open, close"),
        ("version: 3\nnovelty: 1", "newer version"),
        ("", "name: value"),
        ("steps: []", "from 1 to 1000"),
    ],
)
def test_bad_programs_are_refused_by_step(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_program(tmp_path / "p.yaml")


def test_a_program_in_degrees(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "degrees: true\nsteps:\n- move_j: {joints: [180, 90], speed: 90}\n- gripper: 0.02\n"
        "- move_l: {position: [1, 2, 3], rotvec: [0, 0, 90], speed: 0.1}"
    )
    turn, grip, line = load_program(tmp_path / "p.yaml")
    assert (*turn.target, turn.speed, grip.width, line.speed) == pytest.approx((np.pi, np.pi / 2, np.pi / 2, 0.02, 0.1))
    assert line.pose == pytest.approx(pose((1, 2, 3), (0, 0, 1, 1)))


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"{HEADER}\n0,0,0,0,1,,0,0,idle\n1,1,0,0,2,,0,0,idle\n2,1", 2),
        (f"\ufeff{HEADER.replace(',', ';')}\r\n0;0;0;0;1;1;0;0;a\r\n0,5;1;0;0;2;1;0;0;a\r\n\r\n", 2),
        (f"{HEADER}\n0,0,0,0,1,1,0,0,a\n1,x,0,0,2,1,0,0,a", "row 2, x"),
        (HEADER, "under two rows"),
        ("", "no column time"),
    ],
)
def test_plot_reads_recordings_as_spreadsheets_save_them(cli, tmp_path, text, outcome):
    (tmp_path / "run.csv").write_bytes(text.encode())
    if isinstance(outcome, str):
        assert outcome in cli("plot", tmp_path / "run.csv", code=1)["message"]
    else:
        assert cli("plot", tmp_path / "run.csv")["rows"] == outcome


def test_moving_recording_and_plotting(peer, cli, tmp_path):
    patient = ("--timeout", "20")
    recorder = peer.start().run("record", "run.csv", *patient)
    peer.until(lambda: (tmp_path / "run.csv").exists() and (tmp_path / "run.csv").stat().st_size > 1000)
    assert peer.command("movej", "10", "-90", "90", "-90", "-90", "-1e1", "--degrees", *patient) == (0, "arrived\n")
    assert np.degrees(peer.q) == pytest.approx([10, -90, 90, -90, -90, -10])
    assert peer.command("movel", "-0.45", "-0.2", "0.45", "--frame", "base", *patient)[0] == 0
    assert distance(peer.tool, pose((0.45, 0.2, 0.45))) < 1e-6
    status = json.loads(peer.command("status", "--json", "--frame", "base", *patient)[1])
    assert (status["state"], status["position"]) == ("idle", pytest.approx([-0.45, -0.2, 0.45]))
    code, output = peer.command("movel", "2", "0", "0", *patient)
    assert (code, "leaves the arm's reach" in output) == (1, True)
    (tmp_path / "p.yaml").write_text("- move_l: [0.4, 0.2, 0.45]\n- move_l: [2, 0, 0]")
    assert "step 1" in peer.command("run", "p.yaml", *patient)[1]
    assert distance(peer.tool, pose((0.45, 0.2, 0.45))) < 1e-6

    recorder.send_signal(signal.SIGINT)
    assert peer.finish(recorder)[0] == 0
    table = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True, deletechars="")
    rows = np.column_stack([table[f"{name}/position"] for name in peer.states[0].name])
    assert np.median(np.diff(table["time"])) == pytest.approx(0.02, abs=0.002)
    assert {tuple(row) for row in rows} <= {tuple(row) for row in peer.commands()}
    assert table["x"][-1] == pytest.approx(0.45)
    assert cli("plot", tmp_path / "run.csv")["rows"] == len(table)
    assert "--force" in peer.command("record", "run.csv", *patient)[1]


def test_a_terminal_gets_a_progress_bar_and_stop_fails_the_move(peer, tmp_path):
    peer.start()
    ours, theirs = pty.openpty()
    words = [
        "movel",
        "0",
        "0",
        "-0.3",
        "--relative",
        "--speed",
        "0.02",
        "--namespace",
        peer.namespace,
        "--timeout",
        "20",
    ]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-m", "ur5e_ik", *words], stderr=theirs, cwd=tmp_path, env=environment
    ) as executor:
        shown = b""
        while b"s left" not in shown:
            shown += os.read(ours, 4096)
        assert peer.command("stop", "--timeout", "20")[0] == 0
        assert executor.wait(30) == 1
    assert b"%" in shown


def test_with_no_controller_each_command_says_how_to_start_one(peer):
    program = str(ROOT / "examples" / "05_pick.yaml")
    commands = ["status"], ["stop"], ["movej", *"000000"], ["movel", *"001"], ["run", program], ["record", "r.csv"]
    for process in [peer.run(*words, "--timeout", "0.2") for words in commands]:
        code, output = peer.finish(process)
        assert (code, "start one with `ur5e_ik controller`" in output) == (1, True)


# The collector may finalise an executor's guard first. An executor that was never shut down then prints a traceback.
GUARDS_FIRST = """
import atexit, gc, runpy
from rclpy.executors import Executor
from rclpy.signals import SignalHandlerGuardCondition

@atexit.register
def finalise():
    gc.unfreeze()
    for kind in (SignalHandlerGuardCondition, Executor):
        for each in gc.get_objects():
            if issubclass(type(each), kind):
                each.__del__()
    print("finalised")

gc.disable()
runpy.run_module("ur5e_ik", run_name="__main__")
"""


@pytest.mark.parametrize("command", ["controller", "sim", "status"])
def test_a_command_ends_quietly_in_any_order_of_finalising(peer, command):
    from sensor_msgs.msg import JointState

    states = peer.start().states if command == "status" else peer.listen(JointState, "joint_states")
    process = peer.spawn(sys.executable, "-c", GUARDS_FIRST, command, "--ros-args", "-r", f"__ns:={peer.namespace}")
    if command != "status":
        peer.until(lambda: states)
        process.terminate()
    code, output = peer.finish(process)
    assert (code, output.splitlines()[-1]) == (0, "finalised")


def test_check_goes_from_a_fixed_base_to_the_flange(cli, tmp_path):
    sensor = '<link name="a"/><joint name="a" type="fixed"><parent link="flange"/><child link="a"/></joint></robot>'
    (tmp_path / "arm.urdf").write_text(SEVEN.read_text().replace("tool0", "flange").replace("</robot>", sensor))
    assert cli("check", tmp_path / "arm.urdf")["chain"] == "base_link to flange"
