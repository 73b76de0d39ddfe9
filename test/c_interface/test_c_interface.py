"""The C library and its C# binding, from real programs. What those print must be what Python gives."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from c_library import SOURCE, build_library, build_program
from scipy.spatial.transform import Rotation
from support import H, pose

from ur5e_ik import Controller, unity
from ur5e_ik.planning import MoveJ, MoveL, State
from ur5e_ik.planning.pipeline import plan

pytest.importorskip("casadi", reason="the hopper extra is not installed")

from ur5e_ik.hopper import BodyState, HeightMap, Hopper

HERE = Path(__file__).parent
ASIDE = np.array([1.0, -1.2, 1.3, -1.4, -1.5, 0.3])
TIMEOUT = 200  # s


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not all(map(shutil.which, ["cmake", "cc", "c++"])):
        pytest.skip("CMake or a compiler is not installed")
    return build_library(tmp_path_factory.mktemp("c_interface"))


def run(command, **environment):
    """What it prints. It runs in the repository's root, whose uncompiled sources must not hide the package."""
    ended = subprocess.run(
        command, cwd=SOURCE.parent, env=os.environ | environment, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def tables(output):
    rows = defaultdict(list)
    for line in output.splitlines():
        name, *numbers = line.split()
        rows[name].append(list(map(float, numbers)))
    return {name: np.array(table) for name, table in rows.items()}


def assert_pose(row, X):
    assert pose(row[:3], row[3:]) == pytest.approx(X, abs=1e-9)


def assert_hop(rows, hop):
    assert set(rows[:, 1]) == {0.0, 1.0}
    for t, contact, *values in rows:
        *arrays, is_standing = hop.sample(t)
        assert values == pytest.approx(np.concatenate(arrays), abs=1e-4)
        assert contact == is_standing


def assert_move(rows, cell, move):
    trajectory = plan(cell, State(H), [move])
    assert rows[-1, 0] == pytest.approx(trajectory.duration)
    for t, *values in rows:
        state = trajectory.sample(t)
        assert values == pytest.approx([*state.position, *state.velocity], abs=1e-7)


def assert_what_both_hosts_print(printed):
    hop = Hopper(HeightMap([[0, 0], [0, 0], [0.1, 0.14]], 1.0, (-0.7, -0.4))).plan(
        BodyState([0.01, 0.02, 0.5], [0.1, 0.05, -0.02], [0.03, -0.04, 0.1], [0.06, 0.07, -0.08]),
        BodyState([0.9, 0.3, 0.56], [0.15, -0.06, 0.04], [-0.02, 0.05, 0.3], [-0.05, 0.09, 0.11]),
        2.0,
        foot=[0.03, 0, 0],
        via=[[0.45, 0.25, 0.52]],
    )
    assert_hop(printed["full"], hop)

    arm = Controller(max_tcp_speed=0.5)
    assert_pose(printed["tool"][0], arm.robot.fk(ASIDE))
    assert_move(printed["move_j"], arm.workcell, MoveJ(ASIDE, speed=0.5, acceleration=1.0, plan_around=True))

    arm.configure({"keep_out_boxes.crate": [0.5, 0.1, 0.1, 0.3, 0.3, 0.2]})
    arm.reset(H)
    arm.set_pose([0.5, 0.1, 0.1, np.sqrt(0.5), -np.sqrt(0.5), 0, 0])
    results = [arm.step() for _ in range(100)]
    arm.set_twist([0, 0, 0.1, 0, 0, 0.2])
    results += [arm.step() for _ in range(5)]
    arm.set_joints(ASIDE)
    results += [arm.step() for _ in range(10)]
    arm.stop()
    results += [arm.step() for _ in range(10)]
    for row, result in zip(printed["step"], results, strict=True):
        assert row[:12] == pytest.approx([*result.joints, *result.velocities], abs=1e-9)
        assert_pose(row[12:], result.tool_pose)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_c_host_with_threads_gets_what_python_gives_and_leaves_no_process(prefix, tmp_path):
    children = tmp_path / "children"
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\necho $$ >> "{children}"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    printed = tables(run([build_program(HERE / "host.c", prefix), children], UR5E_IK_PYTHON=str(python)))

    assert_what_both_hosts_print(printed)
    assert_hop(printed["plain"], Hopper().plan([0, 0, 0.5], [1, 0, 0.5], 2.0))
    arm = Controller(max_tcp_speed=0.5)
    assert_pose(printed["forearm"][0], arm.robot.fk(ASIDE, "forearm_link"))
    assert_move(printed["move_l"], arm.workcell, MoveL(arm.robot.fk(ASIDE), speed=0.2))

    processes = children.read_text().split()
    assert len(processes) >= 4  # a solver, its replacement and two arms; a busy computer replaces it more often
    deadline = time.monotonic() + 30
    while any(map(is_running, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_example_runs_with_the_python_of_the_build(prefix):
    lines = run([build_program(SOURCE / "examples" / "hop.c", prefix)], UR5E_IK_PYTHON="").splitlines()
    assert lines[-1] == "2.000 s: x = 1.00 m, standing"
    assert any("flying" in line for line in lines)


def test_the_binding_declares_each_function_of_the_header_with_a_one_byte_bool():
    header = re.findall(r"^(bool|int|double|const char \*) (\w+)\(", (SOURCE / "include/ur5e_ik.h").read_text(), re.M)
    binding = re.findall(r"(I1\)\])?\s+public static extern \w+ (\w+)\(", (SOURCE / "csharp/Native.cs").read_text())
    assert {name: bool(one_byte) for one_byte, name in binding} == {name: kind == "bool" for kind, name in header}
    assert len(header) == 28


@pytest.mark.skipif(not (shutil.which("mcs") and shutil.which("mono")), reason="Mono and its mcs are not installed")
def test_a_csharp_host_gets_the_same_and_converts_as_python_does(prefix):
    sources = [*prefix.glob("share/ur5e_ik/csharp/*.cs"), SOURCE / "examples" / "HopperBehaviour.cs", HERE / "Host.cs"]
    program = prefix / "lib" / "Host.exe"  # Mono looks for the library beside it
    run(["mcs", "-warnaserror", "-codepage:utf8", f"-out:{program}", *sources])
    printed = tables(run(["mono", program, sys.executable], UR5E_IK_PYTHON="/overruled/by/set_python"))
    assert_what_both_hosts_print(printed)

    v = [0.1, 0.2, 0.3]
    q = [0.1, 0.2, 0.3, 0.4]
    assert printed["to_unity"][0].tolist() == [*unity.twist_to_unity(v + v), *unity.quaternion_to_unity(q)]
    assert printed["from_unity"][0].tolist() == [*unity.twist_from_unity(v + v), *unity.quaternion_from_unity(q)]

    # Unity's Euler angles turn about z, then x, then y.
    x, y, z = printed["to_unity"][0, 3:6]
    turned = Rotation.from_quat(unity.quaternion_to_unity(Rotation.from_euler("xyz", v).as_quat()))
    assert Rotation.from_euler("zxy", [z, x, y]).as_matrix() == pytest.approx(turned.as_matrix())

    spacing, origin_x, origin_y, *heights = printed["terrain"][0]
    terrain = HeightMap(np.reshape(heights, (2, 3)), spacing, (origin_x, origin_y))
    for (row, column), share in np.ndenumerate([[0, 0.125, 0.25], [0.5, 0.75, 1]]):
        point = unity.position_from_unity([10 + 0.5 * column, 20 + 2 * share, 30 + 0.5 * row])
        assert terrain.height_at(point) == pytest.approx(point[2])
