"""What worked with a release still works. Each folder in released/ holds one release's names and stored files."""

import csv
import json
import runpy
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from launch_source import broken_imports, parsed
from matplotlib.image import imread
from oracle import Oracle, xyz_rpy
from support import DOWN, ROOT, UR5E, H, angle, distance, pose

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import name_lists
import public_names
from ament_index_python.packages import get_package_share_directory
from name_lists import lost
from public_names import PATIENCE
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

import ur5e_ik
from ur5e_ik import Code, MoveError, Robot
from ur5e_ik.planning import DifferentiableIK, Scene

RELEASES = sorted(path.parent for path in ROOT.glob("test/released/*/names.txt"))
DISCOVERY_SECONDS = 15
EXACT = 1e-6  # m or rad
ON_THE_GOAL = 1e-4  # m or rad
NEAR_A_TICK = 0.002  # m; the tool does not stop at an arc's via point


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def names(release):
    return name_lists.read(release / "names.txt")


@pytest.fixture
def cell(release):
    return yaml.safe_load((release / "cell.yaml").read_text())


@pytest.fixture
def expected(release):
    return yaml.safe_load((release / "expected.yaml").read_text())


@pytest.fixture
def client(peer, release):
    """Of a controller that runs the release's configuration."""
    peer.run("controller", "--config", str(release / "cell.yaml"))
    with ur5e_ik.connect(peer.namespace, timeout=PATIENCE) as connected:
        yield connected


def dotted(cell):
    """A configuration's values by their names as ROS parameters."""
    values = {}
    for name, value in cell.items():
        values |= {f"{name}.{key}": each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    return values


def read_rows(recording):
    with recording.open(newline="") as file:
        return list(csv.DictReader(file))


def columns(rows, names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def recorded_poses(rows):
    return np.array([pose(row[:3], row[3:]) for row in columns(rows, ["x", "y", "z", "qx", "qy", "qz", "qw"])])


def tool_poses(cell, joint_names, joints):
    return xyz_rpy(cell["mount"]) @ Oracle(UR5E).fk(joint_names, joints) @ xyz_rpy(cell["tcp_offset"])


def test_no_name_is_lost(names):
    """An older release lacks the newer sections."""
    assert all(names[section] for section in ("library", "messages", "commands", "launch_files"))
    for section in names.keys() & set(public_names.OFFLINE_SECTIONS):
        assert lost(names[section], getattr(public_names, section)()) == [], section


def test_ros2_run_has_every_command():
    found = public_names.commands()
    assert sorted(found["ur5e_ik"]) == found["ros2 run ur5e_ik"]


def test_no_name_of_the_running_nodes_is_lost(ros, names, tmp_path):
    with public_names.Nodes(tmp_path) as nodes:
        assert lost(names["client"], nodes.client()) == []
        assert lost(names["parameters"], nodes.parameters()) == []
        deadline = time.monotonic() + DISCOVERY_SECONDS
        while (losses := lost(names["graph"], nodes.graph())) and time.monotonic() < deadline:
            nodes.wait(0.1)
        assert losses == []


@pytest.mark.parametrize(
    ("today", "losses"),
    [
        (lambda pose, seed=None, *, rest=None: None, []),
        (lambda pose=None, seed=None, rest=None, new=None: None, []),
        (lambda target, seed=None, *, rest=None: None, ["pose", "now needs target"]),
        (lambda pose, new=None, seed=None, *, rest=None: None, ["seed="]),
        (lambda pose, *, seed=None, rest=None: None, ["seed="]),
        (lambda pose, seed, *, rest=None: None, ["seed="]),
        (lambda pose, /, seed=None, *, rest=None: None, ["pose", "now needs _"]),
        (lambda pose, seed=None: None, ["rest="]),
        (lambda pose, seed=None, *, rest=None, new: None, ["now needs new"]),
    ],
)
def test_the_check_sees_each_way_to_break_a_call(today, losses):
    released = {"ik()": ["pose", "seed=", "*", "rest="]}
    assert lost(released, {"ik()": public_names.arguments(today)}) == [f"ik(): {loss}" for loss in losses]


def test_the_check_sees_a_lost_name_and_a_changed_value():
    released = {"Code values": ["SUCCESS=0", "STOPPED=10"], "Robot": ["fk"]}
    assert lost(released, {"Code values": ["SUCCESS=0", "STOPPED=11", "NEW=10"]}) == [
        "Code values: STOPPED=10",
        "Robot",
    ]


def test_the_check_sees_a_broken_launch_file(tmp_path):
    copy = tmp_path / "copy.launch.py"
    copy.write_text("from ur5e_ik.ros.launching import gone, is_on, node\nis_on(1, 2)\nnode(1)\n")
    assert broken_imports(parsed(copy)) == ["gone", "node"]


def test_copies_of_the_launch_files_find_what_they_import(release):
    broken = {path.name: broken_imports(parsed(path)) for path in release.glob("launch/*.launch.py")}
    assert broken
    assert broken == {name: [] for name in broken}


def test_copies_of_the_launch_files_get_their_model(release):
    """As they do it: these names are public only since users copy those files."""
    from ur5e_ik.scene.robot_description import load_description
    from ur5e_ik.settings import Settings, load_config

    for settings in (Settings(), load_config(str(release / "cell.yaml"))):
        assert settings.updated({"urdf": "topic"}, "launch").urdf == "topic"
        assert '<joint name="elbow_joint"' in load_description(settings.updated({}, "launch")).xml()


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("ur5e_ik.launch.py", {"config": "lab"}),
        ("ur_driver.launch.py", {"output": "position_controller"}),
        ("ur_driver.launch.py", {"output": "trajectory_controller"}),
    ],
)
def test_the_launch_files_and_their_copies_start_a_controller(release, file, arguments):
    pytest.importorskip("launch_ros", reason="launch_ros is not installed")
    from launch import LaunchContext

    for folder in (release, get_package_share_directory("ur5e_ik")):
        context = LaunchContext()
        context.launch_configurations.update(arguments)
        description = runpy.run_path(f"{folder}/launch/{file}")["generate_launch_description"]()
        started = [action for entity in description.entities for action in entity.execute(context) or []]
        assert "controller" in [getattr(action, "node_executable", None) for action in started]


def test_the_library_takes_the_words_that_no_signature_shows(cell):
    arm = Robot.ur5e()
    guards = ("max_joint_", "max_tcp_", "keep_out_", "whole_body_", "held_", "allowed_", "self_collision")
    keywords = {name: value for name, value in cell.items() if name.startswith(guards)}
    assert Scene(arm, link_capsules={"tool0": cell["link_capsules"]["tcp"]}, **keywords).clearance(H) > 0

    for regularisation in ("zero", "pseudoinverse", "constant", "threshold", "residual", "anisotropic", "newton"):
        solution = DifferentiableIK(arm, arm.branch_of(H), regularisation)(arm.fk(H))
        assert solution.q == pytest.approx(H, abs=EXACT)
    for reachability in ("direct", "probing", "boundary"):
        values, _ = solution.reachability(reachability)
        assert values.min() >= -EXACT


def test_the_clients_moves_take_the_fields_of_their_actions(client):
    common = {"speed": 0.2, "acceleration": 1.0, "duration": 0.0, "keep_orientation": True, "frame": "world"}
    waiting = {"dry_run": True, "wait": True, "timeout": PATIENCE}
    search = {"plan_around": True, "max_tilt": 0.0, "planning_time": 10.0, "seed": 1}
    results = [
        client.move_j([0.45, 0.1, 0.45], **common, **waiting, **search),
        client.move_l([0, 0, 0.02], relative=True, **common, **waiting),
        client.move_c([0.02, 0.02, 0], [0, 0.04, 0], relative=True, **common, **waiting),
    ]
    assert [result.error_code for result in results] == [Code.SUCCESS] * len(results)


def test_the_configuration_arrives_and_guards(peer, client, cell, expected):
    values = dotted(cell)
    answer = peer.call(GetParameters, "ur5e_ik/get_parameters", GetParameters.Request(names=list(values)))
    arrived = dict(zip(values, map(parameter_value_to_python, answer.values), strict=True))
    for name, value in values.items():
        is_removed = value is False and "." in name and arrived[name] is None
        assert is_removed or np.ravel(arrived[name]).tolist() == np.ravel(value).tolist(), name
    assert client.joints == pytest.approx(cell["initial_joints"])
    assert distance(client.tool_pose, tool_poses(cell, client.joint_names, client.joints)) < EXACT

    assert client.move_j([*expected["allowed"], *DOWN], dry_run=True).error_code == Code.SUCCESS
    for obstacle, position in expected["forbidden"].items():
        with pytest.raises(MoveError, match=obstacle.partition(".")[2]) as refusal:
            client.move_l([*position, *DOWN], dry_run=True)
        assert refusal.value.code == Code.KEEP_OUT
        client.configure({obstacle: False})
        assert client.move_l([*position, *DOWN], dry_run=True).error_code == Code.SUCCESS


def test_the_program_runs_and_is_recorded_in_the_same_columns(peer, client, release, cell, expected, tmp_path):
    recording = tmp_path / "today.csv"
    end = xyz_rpy([*expected["ends"]["position"], *np.radians(expected["ends"]["rpy"])])
    recorder = peer.run("record", str(recording), "--timeout", str(PATIENCE))
    peer.until(lambda: recording.exists() and read_rows(recording))
    code, printed = peer.command("run", str(release / "program.yaml"), "--timeout", str(PATIENCE))
    assert code == 0, printed
    ended = client.now()
    reached = tool_poses(cell, client.joint_names, client.joints)
    assert distance(reached, end) < ON_THE_GOAL
    assert angle(reached, end) < ON_THE_GOAL

    peer.until(lambda: float(read_rows(recording)[-2]["time"]) > ended)  # the last row may be half written
    recorder.send_signal(signal.SIGINT)
    assert peer.finish(recorder)[0] == 0
    today = read_rows(recording)
    places = columns(today, "xyz")
    for place in expected["passes"]:
        assert np.linalg.norm(places - place, axis=1).min() < NEAR_A_TICK, place

    stored = read_rows(release / "recording.csv")
    assert stored[0].keys() <= today[0].keys()
    for rows in (stored[-1:], today[-1:]):
        joints = columns(rows, [f"{name}/position" for name in client.joint_names])
        for recorded in (recorded_poses(rows), tool_poses(cell, client.joint_names, joints)):
            assert distance(recorded, end) < ON_THE_GOAL
            assert angle(recorded, end) < ON_THE_GOAL


def test_the_recording_is_plotted(release, tmp_path):
    recording = release / "recording.csv"
    picture = tmp_path / "plot.png"
    command = [sys.executable, "-m", "ur5e_ik", "plot", recording, "--output", picture, "--json"]
    answer = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert answer["rows"] == len(read_rows(recording))
    assert np.ptp(imread(picture)[..., :3], axis=-1).max() > 0  # the lines are the only colour
