"""Seeded damage to each kind of file: it must load and work, or raise our own error."""

import re

import numpy as np
import pytest
from support import ROOT, SEVEN, UR5E, expect_a_driver, step_with

from ur5e_ik import Error, Robot
from ur5e_ik.cli.plots import read_recording
from ur5e_ik.control.gripper import IdealGripper
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.motion.program import load_program
from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config

WORDS = [
    "",
    "0",
    "-1",
    "1e999",
    "1e-320",
    "1e6",
    "nan",
    ".inf",
    "null",
    "true",
    "false",
    "[]",
    "{}",
    "[[1]]",
    "{a: 1}",
    "''",
]
WORDS += [
    "&a [*a]",
    "*a",
    "!!binary x",
    "!!set {1}",
    "? [1]",
    "2001-02-30",
    "2001-02-03",
    "9" * 400,
    "\0",
    "\u2028",
    "é",
    "<",
    ":",
]
WORDS += [
    "- ",
    "\n",
    "\t",
    '"',
    "tool0",
    "world",
    "tcp",
    "floor",
    "floating",
    "prismatic",
    "box",
    "<<: 1",
    "1: 1",
    "ros__parameters",
]
CALIBRATION = """kinematics:
  shoulder: {x: 0, y: 0, z: 0.1625, roll: 0, pitch: 0, yaw: 0}
  upper_arm: {x: 0, y: 0, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  forearm: {x: -0.425, y: 0, z: 0, roll: 0, pitch: 0, yaw: 0}
  wrist_1: {x: -0.3922, y: 0, z: 0.1333, roll: 0, pitch: 0, yaw: 0}
  wrist_2: {x: 0, y: -0.0997, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  wrist_3: {x: 0, y: 0.0996, z: 0, roll: -1.5708, pitch: 0, yaw: 0}
"""
MORE = """    whole_body_planes: [table]
    keep_out_margins: {belt: 0.01}
    held_objects: {can: [[0, 0, 0.1, 0, 0, 0.2, 0.03]]}
    allowed_contacts: {can: [belt]}
    max_joint_speed: [1, 1, 1, 2, 2, 2]
    tip_link: tool0
    rate: 50
"""
BOX = '<collision><origin xyz="0 0 0.1"/><geometry><box size="0.1 0.02 0.2"/></geometry></collision>'
SHAPED = f'<link name="link3">{BOX}</link>'
RECORDING = "time,x,y,z,a/velocity,position_error,orientation_error\n" + "0.5,1,2,3,4,5,6\n" * 3


def drive(settings):
    controller = HostedController.from_workcell(Workcell.from_settings(settings), InlinePlanRunner(), IdealGripper())
    controller.set_pose((0.3, 0.2, 0.4))
    assert all(np.isfinite(controller.step().joints).all() for _ in range(2))
    if settings.has_robot():
        expect_a_driver(controller)
        assert step_with(controller, RobotState()) is None
    assert controller.status.message


def use_urdf(path):
    robot = Robot.from_urdf(path, None, None)
    assert all(np.isfinite(robot.fk(robot.neutral, link)).all() for link in robot.link_names)
    drive(Settings(urdf=str(path)))


READERS = {
    "urdf": (
        re.sub("<visual>.*?</visual>|<material.*?</material>|<!--.*?-->", "", UR5E.read_text(), flags=re.S),
        use_urdf,
    ),
    "shaped urdf": (SEVEN.read_text().replace('<link name="link3"/>', SHAPED), use_urdf),
    "calibration": (CALIBRATION, lambda path: (arm := Robot.ur5e(kinematics_file=path)).ik_all(arm.fk(np.ones(6)))),
    "configuration": ((ROOT / "config" / "lab.yaml").read_text() + MORE, lambda path: drive(load_config(str(path)))),
    "program": ((ROOT / "examples" / "05_pick.yaml").read_text(), load_program),
    "recording": (RECORDING, read_recording),
}


def damaged(text, rng):
    pieces = re.findall(rng.choice([r"[\w.+-]+|.", r"\[[^]]*]|\{[^}]*}|[\w.+-]+|.", r"[^\n]*\n"]), text, re.S)
    spots = [
        index for index, piece in enumerate(pieces) if len(piece.strip()) > (rng.random() < 0.8) or piece.isdigit()
    ]
    for spot in rng.choice(spots, rng.integers(1, 3)):
        pieces[spot] = [WORDS[rng.integers(len(WORDS))], pieces[rng.choice(spots)], 2 * pieces[spot]][
            rng.choice([0, 0, 0, 1, 2])
        ]
    raw = bytearray("".join(pieces).encode())
    if rng.random() < 0.1:
        raw[rng.integers(len(raw))] = rng.integers(256)
    return raw[: rng.integers(len(raw))] if rng.random() < 0.03 else raw


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", READERS)
def test_every_input_loads_or_raises_our_error(kind, tmp_path, count=250):
    (text, use), rng, path, refused = READERS[kind], np.random.default_rng(0), tmp_path / "file", 0
    path.write_text(text)
    use(path)
    for _ in range(count):
        path.write_bytes(damaged(text, rng))
        try:
            use(path)
        except Error as error:
            assert 0 < len(str(error)) < 3000
            refused += 1
    assert 0 < refused < count


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace("0.05", "5e-2").replace("0.22", "'0.22'").replace("true", '"True"'),
    ],
)
def test_a_program_reads_the_same_however_it_was_saved(tmp_path, save):
    clean = ROOT / "examples" / "05_pick.yaml"
    (tmp_path / "p.yaml").write_bytes(save(clean.read_text()).encode())
    assert repr(load_program(tmp_path / "p.yaml")) == repr(load_program(clean))
