"""The parameter `soft_joint_limits`, which honours a URDF's <safety_controller>."""

import math
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from support import UR5E, H

from ur5e_ik.errors import Code, ModelError
from ur5e_ik.motion.moves import MoveJ, MoveL
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

PAN = "shoulder_pan_joint"
HARD = 2 * math.pi  # rad, the pan's limit either way
SOFT = 0.5  # rad


def with_safety(urdf, joint, **limits):
    robot = ElementTree.fromstring(urdf)
    attributes = {f"soft_{side}_limit": str(value) for side, value in limits.items()}
    ElementTree.SubElement(robot.find(f"joint[@name='{joint}']"), "safety_controller", k_velocity="2", **attributes)
    return ElementTree.tostring(robot, encoding="unicode")


def with_side_joint(parent, inside):
    """The UR5e, with one more joint that is not on the way to the tool."""
    joint = f'<joint name="side" type="revolute"><parent link="{parent}"/><child link="flap"/>{inside}</joint>'
    return UR5E.read_text().replace("</robot>", f'<link name="flap"/>{joint}</robot>')


def cell_of(urdf, soft=True):
    return Workcell.from_settings(
        Settings().updated({"robot_description": urdf, "soft_joint_limits": soft}, "the test")
    )


def pan_limits(cell):
    return pytest.approx((cell.robot.lower[0], cell.robot.upper[0]))


def panned(angle):
    return np.array([angle, *H[1:]])


@pytest.fixture
def urdf(tmp_path):
    path = tmp_path / "soft.urdf"
    path.write_text(with_safety(UR5E.read_text(), PAN, lower=-SOFT, upper=SOFT))
    return path


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"lower": -1, "upper": 2}, (-1, 2)),
        ({"lower": -100, "upper": 100}, (-HARD, HARD)),
        ({"lower": 1}, (1, HARD)),
        ({"lower": "", "upper": -1}, (-HARD, -1)),
        ({}, (-HARD, HARD)),
    ],
)
def test_soft_limits_only_narrow(given, expected):
    assert pan_limits(cell_of(with_safety(UR5E.read_text(), PAN, **given))) == expected


@pytest.mark.parametrize(
    "given", [{"lower": 1, "upper": -1}, {"lower": 0, "upper": 0}, {"lower": 7}, {"upper": "nan"}, {"upper": "wide"}]
)
def test_nonsense_is_refused_only_with_the_parameter_on(given):
    urdf = with_safety(UR5E.read_text(), PAN, **given)
    assert pan_limits(cell_of(urdf, soft=False)) == (-HARD, HARD)
    with pytest.raises(ModelError, match=f"{PAN}.*safety_controller.*soft_joint_limits"):
        cell_of(urdf)


def test_a_continuous_joint_stays_unbounded():
    endless = UR5E.read_text().replace(f'"{PAN}" type="revolute"', f'"{PAN}" type="continuous"')
    assert pan_limits(cell_of(with_safety(endless, PAN, lower=0.15, upper=-0.15))) == (-math.inf, math.inf)


def test_a_joint_that_the_arm_does_not_move_is_not_judged():
    urdf = with_side_joint("tool0", '<limit lower="0" upper="1"/>')
    assert pan_limits(cell_of(with_safety(urdf, "side", lower=1, upper=0))) == (-HARD, HARD)


def test_a_mimic_joint_narrows_its_leader_and_never_frees_it():
    urdf = with_side_joint("base_link", f'<limit lower="-4" upper="4"/><mimic joint="{PAN}" multiplier="-2"/>')
    assert pan_limits(cell_of(with_safety(urdf, "side", lower=-1, upper=3))) == (-1.5, 0.5)
    with pytest.raises(ModelError, match=f"{PAN}.*mimic"):
        cell_of(with_safety(urdf, PAN, lower=3, upper=4))


def test_copies_of_the_cell_keep_them_and_the_robots_own_description_does_not(urdf):
    cell = cell_of(urdf.read_text())
    assert pan_limits(pickle.loads(pickle.dumps(cell))) == (-SOFT, SOFT)
    assert pan_limits(cell.updated(cell.settings.updated({"max_tcp_speed": 0.5}, "the test"))) == (-SOFT, SOFT)
    assert pan_limits(cell_of(cell.urdf(), soft=False)) == (-HARD, HARD)


def test_they_are_ignored_by_default(bench, urdf):
    assert bench(urdf=urdf).move(MoveJ(panned(1.0)))[0] == Code.SUCCESS


def test_moves_and_ik_keep_within_them(bench, urdf):
    run = bench(urdf=urdf, soft_joint_limits=True)
    beyond = run.robot.fk(panned(SOFT + 0.1))
    code, message = run.move(MoveJ(panned(SOFT + 0.1)))
    assert code == Code.JOINT_LIMIT
    assert "upper limit of 0.5" in message
    assert run.move(MoveL(beyond))[0] == Code.JOINT_LIMIT
    assert run.controller.workcell.nearest_solution(beyond, H) is None
    assert run.move(MoveJ(panned(SOFT - 0.01)))[0] == Code.SUCCESS


def test_the_governor_stops_a_stream_at_them(bench, urdf):
    run = bench(urdf=urdf, soft_joint_limits=True)
    run.controller.follow_joints(np.array([1.0]), panned(1.0)[None], None)
    run.tick(100)
    assert SOFT - 0.01 < max(q[0] for q in run.commands) <= SOFT


@pytest.mark.parametrize("way_back", ["move_j", "move_l", "plan_around", "setpoint"])
def test_an_arm_that_starts_outside_may_only_come_back(bench, urdf, way_back):
    run = bench(urdf=urdf, soft_joint_limits=True, initial_joints=panned(SOFT + 0.1))
    assert run.move(MoveJ(panned(SOFT + 0.2)))[0] == Code.JOINT_LIMIT
    if way_back == "setpoint":
        run.controller.set_pose(run.robot.fk(H))
        run.settle()
    else:
        move = MoveL(run.robot.fk(H)) if way_back == "move_l" else MoveJ(H, plan_around=way_back == "plan_around")
        assert run.move(move)[0] == Code.SUCCESS
    assert run.q == pytest.approx(H, abs=1e-3)


def test_the_offline_commands_take_them_from_a_configuration(urdf):
    (urdf.parent / "cell.yaml").write_text(f"urdf: {urdf.name}\nsoft_joint_limits: true\n")
    command = [sys.executable, "-m", "ur5e_ik", "fk", "--config", "cell.yaml", *map(str, panned(1.0))]
    assert "upper limit of 0.5" in subprocess.run(command, cwd=urdf.parent, capture_output=True, text=True).stdout
