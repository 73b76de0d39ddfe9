"""A seeded fuzzer for every reader of the package: its mutators, a case for each reader, and the run under caps.

A damaged input must give a result, or a `ur5e_ik.Error` that names the cause. Anything else is a fault: another
exception, an error in Python's own words, a warning of numpy's, a crash, or more memory or CPU time than the caps.
An input depends only on the seed, the reader's name and its number, so `input_of` makes a faulty one again.
"""

import contextlib
import copy
import importlib.util
import io
import json
import logging
import math
import multiprocessing
import os
import random
import re
import resource
import shutil
import signal
import struct
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from support import ROOT, SEVEN, UR5E, H, expect_a_driver, step_with

from ur5e_ik import Controller, Error, Robot
from ur5e_ik.c_interface import server
from ur5e_ik.c_interface.arm_service import ArmService
from ur5e_ik.cli import typed_numbers
from ur5e_ik.cli.recording_file import read_recording
from ur5e_ik.cli.teleop.gamepad_layout import Layout
from ur5e_ik.collision.fitting.cache import cached
from ur5e_ik.control.gripper import IdealGripper
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.formats.meshes import find_mesh, read_triangles
from ur5e_ik.model.srdf import read_srdf
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion import path_files, steps
from ur5e_ik.motion.points import load_points, save_point
from ur5e_ik.motion.program import read_program
from ur5e_ik.planning.convex.roadmap_file import read_roadmap
from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config, namespaces_of
from ur5e_ik.settings.saving import save_parameters

MAX_CPU_SECONDS = 5.0  # for one input
MAX_EXTRA_MEMORY = 2**30  # bytes of address space, beyond what the process had after the clean sample
_MAX_WALL_SECONDS = 60.0  # for an input that waits, and so uses no CPU
_MAX_MESSAGE = 3000  # characters, besides any very long word of the input that it quotes
_PYTHONS_OWN_WORDS = re.compile(
    r"object (has no|is not|cannot)|NoneType|unhashable|unsupported operand|not supported between|values to unpack"
    r"|index out of range|indices must be|positional argument|zip\(\)|: $"
)

# Mutators. Each takes a sample and a `random.Random`, and gives a damaged copy.

_LONG = 30_000  # characters; enough for quadratic time to show
_NUMBERS = ["0", "-0", "-1", "1", "2", "0.5", "90", "1000", "1e6", "-1e6", "1e9", "1e300", "1e999", "1e-320", "nan"]
_NUMBERS += ["inf", ".inf", "1,5", "1_0", "0x1F", "1:30", "010", "4294967296", "9" * 400, "\N{ARABIC-INDIC DIGIT ONE}"]
_YAML = ["null", "true", "false", "no", "[]", "{}", "[[1]]", "[{}]", "{a: 1}", "''", "&a [*a]", "*a", "? [1]", "<<: 1"]
_YAML += [
    "!!binary eA==",
    "!!set {1}",
    "!!omap [a: 1]",
    "!!bool x",
    "!degrees 90",
    "!degrees [1]",
    "2001-02-30",
    "1: 1",
]
_YAML += [
    '"\\0"',
    '"\\ud800"',
    '"~\\0"',
    "[" * 500,
    "\n---\n",
    "- ",
    '"\\U99999999"',
    "!!map [1]",
    "!!seq x",
    "!!str {}",
]
_SIGNS = ["", " ", "\n", "\r", "\t", "\0", "\u2028", "\xa0", "\ufeff", "é", '"', "<", ":", ",", ";", "#", "%s", "{0}"]
_NAMES = ["tool0", "base_link", "world", "tcp", "floor", "floating", "prismatic", "box", "ros__parameters", "config"]
_NAMES += ["self", "name", "steps", "a.b", "/**", "~", "~nobody_at_all/a", ".", "/", "package://a/b.stl", "${1}"]
_RUNS = ["1" * _LONG + "x", "a" * _LONG, "a" + " " * _LONG + "b", "11," * 40 + "x", "[" + "1" * _LONG + "]"]
_WORDS = _NUMBERS + _YAML + _SIGNS + _NAMES + _RUNS
_PIECES = [r"[\w.+-]+|.", r"[\w.+-]+|.", r"\[[^]]*]|\{[^}]*}|<[^>]*>|[\w.+-]+|.", r"[^\n]*\n|.+"]
_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.01, 1e3, 1e6, -1e6, 1e30, 1e300, 1e-320, math.inf, -math.inf, math.nan]
_INTEGERS = [0, 1, 2, 3, 4, 7, 8, 16, 255, 1000, 2**15, 2**24, 2**31 - 1, 2**31, 2**32 - 1]
_JSON = [None, True, "", "a", "\0", "{0}", "{chunk_index:9999999999d}", [], {}, [[]], [None], {"a": 1}, -1, 10**400]
_JSON += _FLOATS + _INTEGERS


def damaged_text(text: str, rng: random.Random) -> str:
    """With one or two words, brackets or lines replaced, moved or doubled. Half of the numbers stay numbers."""
    pieces = re.findall(rng.choice(_PIECES), text, re.DOTALL) or [""]
    spots = [index for index, piece in enumerate(pieces) if re.search(r"\w", piece)]
    if not spots or rng.random() < 0.15:
        spots = list(range(len(pieces)))
    for spot in rng.choices(spots, k=rng.randint(1, 2)):
        if re.fullmatch(r"-?[\d.]+", pieces[spot]) and rng.random() < 0.5:
            pieces[spot] = rng.choice(_NUMBERS)
        else:
            word = rng.choice(_WORDS)
            pieces[spot] = rng.choice([word, word, word, pieces[rng.choice(spots)], 2 * pieces[spot], ""])
    return "".join(pieces)


def damaged_bytes(content: bytes, rng: random.Random) -> bytes:
    """With a byte, a length or a float overwritten, or with a part cut out, doubled or lost at the end."""
    start = rng.randrange(len(content))
    kind = rng.choice(["byte", "byte", "integer", "integer", "float", "double", "cut", "repeat", "end"])
    if kind == "end":
        return content[:start]
    if kind in ("cut", "repeat"):
        part = content[start : start + rng.randint(1, 64)]
        return content[:start] + (2 * part if kind == "repeat" else b"") + content[start + len(part) :]
    if kind == "byte":
        new = rng.randbytes(1)
    else:
        start -= start % 4
        with np.errstate(over="ignore"):
            value = np.uint32(rng.choice(_INTEGERS)) if kind == "integer" else np.float64(rng.choice(_FLOATS))
            new = (np.float32(value) if kind == "float" else value).tobytes()
    return content[:start] + new + content[start + len(new) :]


def damaged_file(content: bytes, rng: random.Random) -> bytes:
    """A text file, whose words are damaged, and now and then its bytes."""
    if rng.random() < 0.1:
        return damaged_bytes(content, rng)
    return damaged_text(content.decode(), rng).encode()


def damaged_values(values: Any, rng: random.Random) -> Any:
    """Nested lists and dicts, with one entry at any depth replaced, removed or doubled."""
    damaged = copy.deepcopy(values)
    parent = damaged
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.8):
            break
        parent = parent[key]
    if rng.random() < 0.15:
        del parent[key]
    elif rng.random() < 0.1 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[key] = rng.choice(_JSON)
    return damaged


def damaged_json(content: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.2:
        return damaged_file(content, rng)
    return json.dumps(damaged_values(json.loads(content), rng)).encode()


def damaged_message(message: Any, rng: random.Random) -> Any:
    """A ROS message with up to three fields changed, to values that their types can hold."""
    damaged = copy.deepcopy(message)
    for _ in range(rng.randint(1, 3)):
        _damage_a_field(damaged, rng)
    return damaged


def _damage_a_field(message: Any, rng: random.Random) -> None:
    name, ros_type = rng.choice(list(message.get_fields_and_field_types().items()))
    value = getattr(message, name)
    if hasattr(value, "get_fields_and_field_types"):
        _damage_a_field(value, rng)
    elif isinstance(value, bytes | str) or not hasattr(value, "__len__"):
        setattr(message, name, _odd_value(ros_type, rng))
    elif len(value):
        index = rng.randrange(len(value))
        if ros_type.startswith("sequence") and rng.random() < 0.3:
            setattr(message, name, value[:index] if rng.random() < 0.7 else value + value[:1])
        elif hasattr(value[index], "get_fields_and_field_types"):
            _damage_a_field(value[index], rng)
        else:
            value[index] = _odd_value(ros_type, rng)


def _odd_value(ros_type: str, rng: random.Random) -> Any:
    if integer := re.search(r"(u?)int(\d+)", ros_type):
        span = 2 ** int(integer[2])
        lowest = 0 if integer[1] else -span // 2
        return (rng.choice(_INTEGERS) - lowest) % span + lowest
    if "string" in ros_type:
        return rng.choice(_NAMES + _SIGNS + _RUNS + ["x", "mono16", "32FC1", "16UC1", "yuyv", "bayer_rggb8", "wait"])
    if "boolean" in ros_type:
        return rng.random() < 0.5
    if "octet" in ros_type:
        return bytes([rng.randrange(6)])
    return rng.choice([value for value in _FLOATS if "double" in ros_type or abs(value) != 1e300])


# The cases. Each function sets one up in an empty folder.


class Case(NamedTuple):
    """A valid input of a reader, the mutator that suits it, and a call that reads an input and uses the result."""

    sample: Any
    damage: Callable[[Any, random.Random], Any]
    read: Callable[[Any], object]


class Reader(NamedTuple):
    """How to set up a reader's case, and the optional packages that this needs."""

    set_up: Callable[[Path], Case]
    needs: tuple[str, ...] = ()
    is_slow: bool = False  # whether an input takes milliseconds

    def missing(self) -> list[str]:
        return [name for name in self.needs if importlib.util.find_spec(name) is None]


READERS: dict[str, Reader] = {}


def _reader(name: str, *needs: str, is_slow: bool = False) -> Callable:
    def register(set_up: Callable[[Path], Case]) -> Callable[[Path], Case]:
        READERS[name] = Reader(set_up, needs, is_slow)
        return set_up

    return register


def _file_case(
    path: Path, sample: str | bytes, read: Callable[[Path], object], damage: Callable = damaged_file
) -> Case:
    def save_and_read(content: bytes) -> None:
        path.write_bytes(content)
        read(path)

    return Case(sample.encode() if isinstance(sample, str) else sample, damage, save_and_read)


CONFIGURATION = (ROOT / "config" / "lab.yaml").read_text()
CONFIGURATION += """    whole_body_planes: [table]
    keep_out_margins: {belt: 0.01}
    keep_out_spheres: {lamp: [0.9, 0, 1.5, 0.1]}
    held_objects: {can: [[0, 0, 0.1, 0, 0, 0.2, 0.03]]}
    held_boxes: {tray: [0, 0, 0.3, 0.1, 0.1, 0.01]}
    allowed_contacts: {can: [belt]}
    tools: {cup: {point: [0, 0, 0.12], payload: [0.6, 0, 0, 0.05]}}
    frames: {pallet: [0.3, 0.1, 0.04]}
    max_joint_speed: [1, 1, 1, 2, 2, 2]
    tip_link: tool0
    rate: 50
"""
PARAMETER_FILE = """/**:
  ros__parameters: {max_tcp_speed: 0.5, config: lab, urdf: '', use_sim_time: false}
left:
  ur5e_ik:
    ros__parameters:
      mount: [0, 0.6, 0, 0, 0, 0]  # on the bench
      kinematics_file: left.yaml
      xacro_args: [name:=left, xyz:=0 0 1]
      keep_out_meshes.fixture: fixture.stl
      keep_out_planes: {table: false}
      wrench_topic: left/wrench
/*/other:
  ros__parameters: {gains: [1, 2.5]}
"""
PROGRAM = """version: 2
degrees: true
points:
  home: {joints: [0, -90, 90, -90, -90, 0]}
  pick: {position: [0.4, 0, 0.3], rpy: [180, 0, -90], frame: world}
  side: [0.45, 0.05, 0.3]
steps:
  - move_j: home  # first
  - grid:
      point: pick
      as: hole
      counts: [2, 1]
      spacing: [0.05, 0.04]
      steps:
        - move_l: {point: hole, offset: [0, 0, 0.03], blend_radius: 0.01, name: drill}
  - repeat: {times: 2, steps: [gripper: close, wait: 0.5]}
  - move_j: {position: [0.4, 0, 0.4], quaternion: [1, 0, 0, 0], plan_around: true, seed: 1}
  - move_c: {via: side, position: [0.5, 0, 0.3], speed: 0.1}
  - move_path: {file: path.csv, tolerance: 0.001}
  - move_path: {positions: [[0, 0, 0], [0.1, 0, 0]], rotvec: [0, 180, 0], frame: tcp}
  - move_carry: {joints: [0, 0, 0, 0, 0, 0], duration: 1}
  - set_output: {pin: 0, value: true}
  - wait_input: {pin: 1, timeout: 3}
  - attach: {object: carton, box: [0.1, 0.1, 0.1], mass: 0.4}
  - detach: carton
"""
PATH = """Bead 4
x [mm];y [mm];z [mm];roll (deg);pitch (deg);yaw (deg)
400;0;300,5;180;0;-90
410;10;300,5;180;0;-80
420;30;300,5;180;5;-70
"""
CALIBRATION = """kinematics:
  shoulder: {x: 0, y: 0, z: 0.1625, roll: 0, pitch: 0, yaw: 0}
  upper_arm: {x: 0, y: 0, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  forearm: {x: -0.425, y: 0, z: 0, roll: 0, pitch: 0, yaw: 0}
  wrist_1: {x: -0.3922, y: 0, z: 0.1333, roll: 0, pitch: 0, yaw: 0}
  wrist_2: {x: 0, y: -0.0997, z: 0, roll: 1.5708, pitch: 0, yaw: 0}
  wrist_3: {x: 0, y: 0.0996, z: 0, roll: -1.5708, pitch: 0, yaw: 0}
"""
XACRO = """<robot name="slide" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.5"/>
  <xacro:macro name="slide" params="length">
    <joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/>
      <origin xyz="${2 * length} 0 0"/></joint>
  </xacro:macro>
  <link name="base_link"/><link name="tool0"/><xacro:slide length="$(arg length)"/>
</robot>
"""
SRDF = """<robot name="ur5e">
  <disable_collisions link1="base_link" link2="upper_arm_link" reason="Never"/>
  <disable_default_collisions link="wrist_3_link"/>
  <enable_collisions link1="wrist_3_link" link2="base_link"/>
</robot>
"""
OBJ = "v 0 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 0\nv 0 0 3\nvn 0 0 1\no part\nf 1//1 2//1 3//1 4//1\nf 1//1 2//1 5//1\n"
STL = """solid wedge
facet normal 0 0 1
 outer loop
  vertex 0 0 0.5
  vertex 1.25 0 0.5
  vertex 0 2 0.5
 endloop
endfacet
endsolid wedge
"""
# A square of 100 mm, moved 50 mm up by its node. Its material does not exist.
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="mm" meter="0.001"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="12">0 0 0 100 0 0 100 100 0 0 100 0</float_array>
<technique_common><accessor source="#a" count="4" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p>
</polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><translate>0 0 50</translate><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="m" target="#gone"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>
"""
RECORDING = "time,x,y,z,a/velocity,position_error,orientation_error\n" + "0.5,1,2,3,4,5,6\n" * 3
_JOINT_NAMES = list("abcdef")


def _drive(settings: Settings) -> None:
    cell = Workcell.from_settings(settings)
    warnings_about(cell)
    controller = HostedController.from_workcell(cell, InlinePlanRunner(), IdealGripper())
    controller.set_pose((0.3, 0.2, 0.4))
    assert all(np.isfinite(controller.step().joints).all() for _ in range(2))
    if settings.has_robot():
        expect_a_driver(controller)
        assert step_with(controller, RobotState()) is None
    assert controller.status.message


def _use_urdf(path: Path) -> None:
    robot = Robot.from_urdf(path, None, None)
    assert all(np.isfinite(robot.fk(robot.neutral, link)).all() for link in robot.link_names)
    _drive(Settings(urdf=str(path)))


def _assert_finite(values: np.ndarray) -> None:
    assert len(values) and np.isfinite(values).all()


@_reader("configuration", is_slow=True)
def _configuration(folder):
    return _file_case(folder / "cell.yaml", CONFIGURATION, lambda path: _drive(load_config(str(path))))


@_reader("parameter file", is_slow=True)
def _parameter_file(folder):
    def read(path):
        for namespace in [None, *namespaces_of(str(path))]:
            load_config(str(path), namespace=namespace)

    return _file_case(folder / "cell.yaml", PARAMETER_FILE, read)


@_reader("parameter file, respelt for ROS", is_slow=True)
def _respelt_parameters(folder):
    from ur5e_ik.ros import overrides

    def read(text):
        overrides.respelt_file(text)
        overrides.respelt_value("mount", text)
        overrides.warnings_about_file(text, "/left/ur5e_ik")

    return Case(PARAMETER_FILE, damaged_text, read)


@_reader("parameter file, edited", is_slow=True)
def _edited_parameters(folder):
    values = {"frames.pallet": [0.3, 0.1, 0.0, 0.0, 0.0, 0.0], "keep_out_planes.wall": [1.0, 0.0, 0.0, -0.8]}
    return _file_case(folder / "cell.yaml", PARAMETER_FILE, lambda path: save_parameters(path, values, "/left/ur5e_ik"))


@_reader("program", is_slow=True)
def _program(folder):
    cell = Workcell.from_settings(Settings())
    (folder / "path.csv").write_text(PATH)

    def read(path):
        for move in read_program(path, cell).moves:
            steps.encode(move, len(H))

    return _file_case(folder / "program.yaml", PROGRAM, read)


@_reader("points, taught", is_slow=True)
def _points(folder):
    def read(path):
        save_point(path, "new", {"joints": H.tolist()})
        assert "new" in load_points(path)

    return _file_case(folder / "points.yaml", PROGRAM.partition("steps:")[0], read)


@_reader("the pendant's program text", is_slow=True)
def _program_text(folder):
    from ur5e_ik.viewer.pendant.program_text import ProgramText

    def read(text):
        program = ProgramText(text, folder / "program.yaml")
        assert len(program.steps_in_words) == len(program.steps)
        program.steps_using("pick")
        program.with_point("pick", {"joints": H.tolist()}).with_step(0, "wait", 1.0)

    return Case(PROGRAM.partition("  - move_j: {position")[0], damaged_text, read)


@_reader("path file")
def _path_file(folder):
    return _file_case(folder / "path.csv", PATH, lambda path: _assert_finite(path_files.read_path(path)))


@_reader("URDF", is_slow=True)
def _urdf(folder):
    text = re.sub("<visual>.*?</visual>|<material.*?</material>|<!--.*?-->", "", UR5E.read_text(), flags=re.DOTALL)
    return _file_case(folder / "arm.urdf", text, _use_urdf)


@_reader("URDF with shapes", is_slow=True)
def _shaped_urdf(folder):
    box = '<collision><origin xyz="0 0 0.1"/><geometry><box size="0.1 0.02 0.2"/></geometry></collision>'
    ball = '<collision><geometry><sphere radius="0.05"/></geometry></collision>'
    mesh = '<collision><geometry><mesh filename="gone.stl" scale="1 1 1"/></geometry></collision>'
    text = SEVEN.read_text()
    for link, shape in (("link1", mesh), ("link3", box), ("link5", ball)):
        text = text.replace(f'<link name="{link}"/>', f'<link name="{link}">{shape}</link>')
    return _file_case(folder / "arm.urdf", text, _use_urdf)


@_reader("xacro", "xacro", is_slow=True)
def _xacro(folder):
    return _file_case(folder / "arm.xacro", XACRO, Robot.from_urdf)


@_reader("SRDF")
def _srdf(folder):
    description = Description.load(UR5E)
    return _file_case(folder / "arm.srdf", SRDF, lambda path: read_srdf(path, description, {}, ""))


@_reader("calibration", is_slow=True)
def _calibration(folder):
    def read(path):
        robot = Robot.ur5e(kinematics_file=path)
        _assert_finite(robot.ik_all(robot.fk(np.ones(6))))

    return _file_case(folder / "calibration.yaml", CALIBRATION, read)


def _mesh_case(path: Path, sample: str | bytes, damage: Callable = damaged_file) -> Case:
    return _file_case(path, sample, lambda path: _assert_finite(read_triangles(path)), damage)


def _exported_box(file_type: str) -> bytes:
    return importlib.import_module("trimesh").creation.box().export(file_type=file_type)


@_reader("STL, as text", "trimesh")
def _text_stl(folder):
    return _mesh_case(folder / "mesh.stl", STL)


@_reader("STL, binary", "trimesh")
def _binary_stl(folder):
    return _mesh_case(folder / "mesh.stl", _exported_box("stl"), damaged_bytes)


@_reader("OBJ", "trimesh")
def _obj(folder):
    return _mesh_case(folder / "mesh.obj", OBJ)


@_reader("DAE", "collada")
def _dae(folder):
    return _mesh_case(folder / "mesh.dae", DAE)


@_reader("GLB", "trimesh")
def _glb(folder):
    def damage(content, rng):
        """Mostly its first chunk, which is JSON."""
        if rng.random() < 0.3:
            return damaged_bytes(content, rng)
        header = struct.Struct("<4sIII4s")
        magic, version, _, size, chunk_type = header.unpack_from(content)
        text = damaged_json(content[header.size : header.size + size], rng)
        text += b" " * (-len(text) % 4)
        rest = text + content[header.size + size :]
        return header.pack(magic, version, header.size + len(rest), len(text), chunk_type) + rest

    return _mesh_case(folder / "mesh.glb", _exported_box("glb"), damage)


@_reader("a mesh's URI")
def _mesh_uri(folder):
    (folder / "arm").mkdir()
    (folder / "arm" / "link.stl").touch()

    def damage(uri, rng):
        return damaged_text(rng.choice([uri, "file://$(find arm)/link.stl", "arm/link.stl"]), rng)

    return Case("package://arm/link.stl", damage, lambda uri: find_mesh(uri, folder))


@_reader("recording")
def _recording(folder):
    return _file_case(folder / "recording.csv", RECORDING, lambda path: _assert_finite(read_recording(path)["time"]))


@_reader("roadmap")
def _roadmap(folder):
    square = {"A": [[1, 0], [0, 1], [-1, 0], [0, -1]], "max_colliding": 0.01, "confidence": 0.95}
    content = {
        "format": "ur5e_ik roadmap",
        "version": 1,
        "joint_names": ["a", "b"],
        "fingerprint": "0",
        "seed_joints": [[0.5, 0.5], [1.0, 1.0]],
        "regions": [
            {**square, "b": [1, 1, 0, 0], "seed_point": [0.5, 0.5], "overlaps": []},
            {**square, "b": [2, 2, 0, 0], "seed_point": [1.0, 1.0], "overlaps": [[0, [0.5, 0.5]]]},
        ],
    }
    return _file_case(folder / "roadmap.json", json.dumps(content), read_roadmap, damaged_json)


@_reader("shape cache")
def _shape_cache(folder):
    result = {"capsules": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.1, 0.02]], "proud": 0.004}

    def read(_):
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
            assert cached("key", lambda: result) == result

    read(None)
    (path,) = folder.rglob("*.json")
    return _file_case(path, path.read_bytes(), read, damaged_json)


def _record(folder: Path, has_camera: bool) -> None:
    arm = Controller()
    cameras = {"top": lambda: np.zeros((16, 16, 3), np.uint8)} if has_camera else {}
    with arm.record(folder, task="reach", cameras=cameras):
        arm.set_joints(H + 0.01)
        arm.sleep(0.08)


def _dataset_case(folder: Path, pattern: str, damage: Callable) -> Case:
    """One file of a dataset, of which everything is read."""
    from ur5e_ik.episodes import Dataset

    def read(_):
        dataset = Dataset(folder)
        assert all(isinstance(task, str) for task in dataset.tasks)
        assert math.isfinite(sum(dataset.lengths) / dataset.fps)
        for episode in dataset:
            assert len(episode.states) == len(episode)
            episode.names("action")
            for camera in episode.cameras:
                assert len(episode.images(camera)) == len(episode)

    _record(folder, has_camera=True)
    (path,) = folder.glob(pattern)
    return _file_case(path, path.read_bytes(), read, damage)


def damaged_table(content: bytes, rng: random.Random) -> bytes:
    """A Parquet file with other values or types in it, as another program might write it, or with other bytes."""
    import pyarrow.parquet

    rows = pyarrow.parquet.ParquetFile(io.BytesIO(content)).read(use_threads=False).to_pylist()
    rows = [{name: value for name, value in row.items() if not name.startswith("stats/")} for row in rows]
    if rng.random() < 0.3:
        name = rng.choice(list(rows[0]))
        value = rng.choice(_JSON)
        rows = [row | {name: value} for row in rows]
    else:
        rows = damaged_values(rows, rng)
    output = io.BytesIO()
    try:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), output)
    except (pyarrow.ArrowException, OverflowError, TypeError, AttributeError):  # no table holds such values
        return damaged_bytes(content, rng)
    return output.getvalue()


@_reader("a dataset's info.json", "pyarrow", "av", is_slow=True)
def _dataset_info(folder):
    return _dataset_case(folder, "meta/info.json", damaged_json)


@_reader("a dataset's episodes", "pyarrow", "av", is_slow=True)
def _dataset_episodes(folder):
    return _dataset_case(folder, "meta/episodes/*/*", damaged_table)


@_reader("a dataset's frames", "pyarrow", "av", is_slow=True)
def _dataset_frames(folder):
    return _dataset_case(folder, "data/*/*", damaged_table)


@_reader("a dataset's video", "pyarrow", "av", is_slow=True)
def _dataset_video(folder):
    return _dataset_case(folder, "videos/*/*/*", damaged_bytes)


@_reader("a dataset that is added to", "pyarrow", is_slow=True)
def _dataset_added_to(folder):
    clean = folder / "clean"
    _record(clean, has_camera=False)
    staged_info = ".ur5e_ik/saved/meta/info.json"  # as a recorder that was killed leaves it
    files = {name: (clean / name).read_bytes() for name in ("meta/info.json", "meta/stats.json", "meta/tasks.parquet")}
    files[staged_info] = files["meta/info.json"]

    def damage(files, rng):
        name = rng.choice(list(files))
        return files | {name: (damaged_json if name.endswith(".json") else damaged_table)(files[name], rng)}

    def read(files):
        shutil.rmtree(folder / "copy", ignore_errors=True)
        dataset = Path(shutil.copytree(clean, folder / "copy"))
        (dataset / staged_info).parent.mkdir(parents=True)
        for name, content in files.items():
            (dataset / name).write_bytes(content)
        _record(dataset, has_camera=False)

    return Case(files, damage, read)


@_reader("gamepad layout")
def _gamepad_layout(folder):
    def read(text):
        axes, _, buttons = text.partition("|")
        Layout(axes.split(), buttons.split()).axes_in_use(is_turning=True)

    return Case("x=-1 y=0 yaw=none | dead_man=4 stop=6", damaged_text, read)


@_reader("typed numbers")
def _typed_numbers(folder):
    def read(text):
        words = text.split("|")
        typed_numbers.first_decimal_comma(words)
        for word in typed_numbers.split_numbers(words):
            typed_numbers.without_padding(word)

    return Case(
        "movel|[0.4, -0.1, 3e-1]|--rpy|180,0,\N{MINUS SIGN}90|--speed|0,1|--seed|0 -1.5 1.5", damaged_text, read
    )


def _c_request_case(service: object, requests: list[tuple[list[str], list[float]]]) -> Case:
    """Requests of the C interface, as words and numbers. The library sees to how many there are of each."""

    def damage(requests, rng):
        words, numbers = copy.deepcopy(rng.choice(requests))
        if numbers and (len(words) == 1 or rng.random() < 0.5):
            numbers[rng.randrange(len(numbers))] = rng.choice(_FLOATS)
        else:
            words[-1] = damaged_text(words[-1], rng).partition("\0")[0]
        return [requests[0], (words, numbers)]

    def read(requests):
        for words, numbers in requests:
            text = "".join(f"{word}\0" for word in words).encode()
            reply = server._reply_to(service, text, np.array(numbers, float).tobytes())
            error = reply[server._HEADER.size :].partition(b"\0")[0].decode()
            assert not re.match(r"[A-Za-z]+(Error|Exception): ", error), error
            if error:
                raise Error(error)

    return Case(requests, damage, read)


@_reader("the C interface's requests", is_slow=True)
def _c_interface(folder):
    pose = [0.4, 0.1, 0.4, 1.0, 0.0, 0.0, 0.0]
    parameters = "max_tcp_speed: 0.5\nkeep_out_spheres: {ball: [1, 0, 1, 0.1]}"
    requests = [
        (["load_arm", "", ""], []),
        (["load_arm", "", parameters], []),
        (["arm_configure", parameters], []),
        (["arm_fk", "tool0"], H.tolist()),
        (["arm_ik"], pose + H.tolist()),
        (["arm_set_pose"], pose),
        (["arm_set_twist"], [0.1] * 6),
        *[([name], H.tolist()) for name in ("arm_reset", "arm_set_joints", "arm_step")],
    ]
    return _c_request_case(ArmService(), requests)


def _serialised_case(message: Any, read: Callable[[bytes], object]) -> Case:
    from rclpy.serialization import serialize_message

    def damage(content, rng):
        if rng.random() < 0.5:
            return damaged_bytes(content, rng)
        return serialize_message(damaged_message(message, rng))

    return Case(serialize_message(message), damage, read)


def _trajectory_message() -> Any:
    from ur5e_ik.ros.convert import to_joint_trajectory

    return to_joint_trajectory(_JOINT_NAMES[::-1], np.array([0.5, 1.0]), np.array([H, H + 0.1]), np.zeros((2, 6)))


@_reader("CDR of a Path", "rclpy")
def _cdr_path(folder):
    from nav_msgs.msg import Path as PathMessage

    from ur5e_ik.ros.convert import to_stamped
    from ur5e_ik.ros.long_messages import read_path

    def read(content):
        path = read_path(content, lambda header: np.eye(4))
        assert path is None or np.isfinite(path.poses).all()

    return _serialised_case(PathMessage(poses=[to_stamped(np.eye(4), frame) for frame in ("", "a", "a")]), read)


@_reader("CDR of a JointTrajectory", "rclpy")
def _cdr_trajectory(folder):
    from ur5e_ik.ros.long_messages import read_joint_trajectory

    return _serialised_case(_trajectory_message(), lambda content: read_joint_trajectory(content, _JOINT_NAMES))


def _tick_message_case(message: Any, function_name: str) -> Case:
    from ur5e_ik.ros import cdr, tick_messages

    return _serialised_case(message, lambda content: getattr(tick_messages, function_name)(cdr.CdrReader(content)))


@_reader("CDR of a JointState", "rclpy")
def _cdr_joint_state(folder):
    from sensor_msgs.msg import JointState

    return _tick_message_case(JointState(name=_JOINT_NAMES, position=H.tolist()), "read_joint_positions")


@_reader("CDR of a WrenchStamped", "rclpy")
def _cdr_wrench(folder):
    from geometry_msgs.msg import WrenchStamped

    return _tick_message_case(WrenchStamped(), "read_wrench")


@_reader("CDR of a StreamState", "rclpy")
def _cdr_stream_state(folder):
    from ur5e_ik.msg import StreamState

    return _tick_message_case(StreamState(positions=H.tolist(), refusal="late"), "read_stream_state")


@_reader("CDR of a trajectory controller's state", "rclpy", "control_msgs")
def _cdr_trajectory_state(folder):
    from control_msgs.msg import JointTrajectoryControllerState

    first, second = _trajectory_message().points
    message = JointTrajectoryControllerState(joint_names=_JOINT_NAMES, reference=first, output=second)
    return _tick_message_case(message, "read_trajectory_state")


@_reader("CDR of a TFMessage", "rclpy")
def _cdr_tf(folder):
    from ur5e_ik.ros.node.tf_thinning import Thinner

    # Packed here, since tf2_msgs may not be installed: the header, and one transform's stamp, frames and pose.
    message = struct.pack("<4sIiII8sI12s7d", b"\0\1", 1, 5, 0, 6, b"world", 9, b"camera_1", 0, 0, 1, 0, 0, 0, 1)
    return Case(message, damaged_bytes, lambda content: Thinner().add(content))


@_reader("PointCloud2", "rclpy")
def _cloud(folder):
    from ur5e_ik.ros.cloud_messages import points_of, to_cloud_message

    arm = Controller()
    message = to_cloud_message(np.linspace(0.6, 0.9, 18).reshape(2, 3, 3))
    return Case(message, damaged_message, lambda message: arm.set_cloud(points_of(message)))


@_reader("Image", "rclpy", "av")
def _image(folder):
    from sensor_msgs.msg import Image

    from ur5e_ik.ros.client.image_topic import to_pixels

    def damage(message, rng):
        message = damaged_message(message, rng)
        message.encoding = rng.choice([message.encoding, "mono16", "32FC1", "yuyv", "bayer_rggb8"])
        return message

    return Case(Image(height=4, width=4, step=16, encoding="bgr8", data=bytes(range(64))), damage, to_pixels)


@_reader("CompressedImage", "rclpy", "av", "PIL")
def _compressed_image(folder):
    import PIL.Image
    from sensor_msgs.msg import CompressedImage

    from ur5e_ik.ros.client.image_topic import to_pixels

    def encoded(file_type):
        output = io.BytesIO()
        PIL.Image.linear_gradient("L").resize((16, 16)).convert("RGB").save(output, file_type)
        return output.getvalue()

    files = [encoded("png"), encoded("jpeg")]

    def damage(_, rng):
        return CompressedImage(format=rng.choice(["jpeg", "16UC1"]), data=damaged_bytes(rng.choice(files), rng))

    return Case(CompressedImage(format="png", data=files[0]), damage, to_pixels)


@_reader("MoveStep", "rclpy")
def _move_step(folder):
    from ur5e_ik.msg import MoveStep

    from ur5e_ik.ros.step_messages import fill_message, read_message

    (folder / "path.csv").write_text(PATH)
    (folder / "program.yaml").write_text(PROGRAM)
    moves = read_program(folder / "program.yaml").moves
    messages = [fill_message(MoveStep(), steps.encode(move, len(H))) for move in moves]

    def read(message):
        move = steps.decode(read_message(message.type, message, lambda header: header.frame_id))
        steps.encode(move, len(H))

    return Case(messages[0], lambda _, rng: damaged_message(rng.choice(messages), rng), read)


@_reader("FollowJointTrajectory's goal", "rclpy", "control_msgs")
def _trajectory_goal(folder):
    from control_msgs.action import FollowJointTrajectory
    from control_msgs.msg import JointTolerance

    from ur5e_ik.ros.trajectory_goals import read_tolerances, read_waypoints

    def read(goal):
        _assert_finite(read_waypoints(goal, _JOINT_NAMES, now=100.0).positions)
        read_tolerances(goal, _JOINT_NAMES)

    goal = FollowJointTrajectory.Goal(trajectory=_trajectory_message(), path_tolerance=[JointTolerance(name="a")])
    return Case(goal, damaged_message, read)


@_reader("MoveIt's CollisionObject", "rclpy", "moveit_msgs", is_slow=True)
def _collision_object(folder):
    from geometry_msgs.msg import Point, Point32, Pose
    from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
    from shape_msgs.msg import Mesh, MeshTriangle, Plane, SolidPrimitive

    from ur5e_ik.control.scene_objects import SceneObjects
    from ur5e_ik.ros.scene_messages import read_attached_object, read_collision_object

    message = CollisionObject(id="shelf", pose=Pose(position=Point(x=1.0)), primitive_poses=[Pose()])
    message.primitives = [SolidPrimitive(type=kind, dimensions=[0.1, 0.2, 0.3]) for kind in range(1, 6)]
    message.primitives[-1].polygon.points = [Point32(), Point32(x=0.5), Point32(y=0.25)]
    corners = [Point(), Point(x=0.1), Point(y=0.2)]
    message.meshes = [Mesh(vertices=corners, triangles=[MeshTriangle(vertex_indices=[0, 1, 2])])]
    message.planes = [Plane(coef=[1.0, 0.0, 0.0, 0.0])]

    def read(message):
        arm = HostedController()
        scene = SceneObjects(arm)
        scene.apply(read_collision_object(message))
        held = CollisionObject(id="held", primitives=message.primitives, meshes=message.meshes)
        held.header.frame_id = "tool0"
        scene.apply(read_attached_object(AttachedCollisionObject(link_name="tool0", object=held)))
        _assert_finite(arm.step().joints)

    return Case(message, damaged_message, read)


@_reader("a controller's announcement", "rclpy")
def _announcement(folder):
    from ur5e_ik.ros.node.claim import Announcement

    text = json.dumps(Announcement("1", "/ur5e_ik", ["/joint_states"], 10.0, True)._asdict())
    return Case(text.encode(), damaged_json, lambda content: Announcement.parse(content.decode(errors="replace")))


# The run


@dataclass
class Tally:
    """How the inputs of one reader ended."""

    accepted: int = 0
    refused: int = 0
    faults: dict[int, str] = field(default_factory=dict)  # what went wrong, by the input's number
    cpu_seconds: float = 0.0
    slowest: float = 0.0  # CPU seconds of one input

    def __len__(self) -> int:
        return self.accepted + self.refused + len(self.faults)


class _Outcome(NamedTuple):
    is_accepted: bool
    fault: str  # empty if there was none
    cpu_seconds: float


def input_of(case: Case, name: str, seed: int, number: int) -> Any:
    return case.damage(case.sample, random.Random(f"{seed} {name} {number}"))


def fuzz(name: str, count: int, seed: int = 0, cpu_seconds: float = math.inf) -> Tally:
    """Give a reader `count` inputs, or as many as `cpu_seconds` allow. Raises RuntimeError if its clean sample fails.

    They run in a forked process that has the caps. When an input kills that, another goes on with the next. So call
    this where no library has started threads: a video's decoder would wait for ever for those that the fork lacks.
    """
    for package in READERS[name].needs:
        importlib.import_module(package)  # once, and not in every fork
    tally = Tally()
    while len(tally) < count and tally.cpu_seconds < cpu_seconds:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        with tempfile.TemporaryDirectory() as folder, receiver:
            arguments = (name, Path(folder), seed, range(len(tally), count), cpu_seconds - tally.cpu_seconds, sender)
            process = multiprocessing.get_context("fork").Process(target=_try_under_caps, args=arguments)
            process.start()
            sender.close()
            has_started = False
            with contextlib.suppress(EOFError):
                has_started = receiver.recv()
                while True:
                    _count(tally, receiver.recv())
            process.join()
        if not has_started:
            raise RuntimeError(f"the clean sample of '{name}' was not read")
        if process.exitcode == -signal.SIGPROF:
            _count(tally, _Outcome(False, f"it took over {MAX_CPU_SECONDS:g} s of CPU", MAX_CPU_SECONDS))
        elif process.exitcode:
            _count(tally, _Outcome(False, f"the process ended with {process.exitcode}", 0.0))
    return tally


def _count(tally: Tally, outcome: _Outcome) -> None:
    if outcome.fault:
        tally.faults[len(tally)] = outcome.fault
    elif outcome.is_accepted:
        tally.accepted += 1
    else:
        tally.refused += 1
    tally.cpu_seconds += outcome.cpu_seconds
    tally.slowest = max(tally.slowest, outcome.cpu_seconds)


def _try_under_caps(name: str, folder: Path, seed: int, numbers: range, cpu_seconds: float, sender: Any) -> None:
    """Sends True once the clean sample has been read, and then an `_Outcome` for each input.

    The timers' signals kill the process, which also ends a loop in compiled code.
    """
    logging.disable()
    for each in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(each, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _MAX_WALL_SECONDS)
    case = READERS[name].set_up(folder)
    case.read(case.sample)
    sender.send(True)

    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + MAX_EXTRA_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    for number in numbers:
        damaged = input_of(case, name, seed, number)
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _MAX_WALL_SECONDS)
        outcome = _try(case, damaged)
        sender.send(outcome)
        cpu_seconds -= outcome.cpu_seconds
        if cpu_seconds <= 0.0:
            return


def _try(case: Case, damaged: Any) -> _Outcome:
    start = _cpu_time()
    is_accepted = False
    fault = ""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", RuntimeWarning)
        try:
            case.read(damaged)
            is_accepted = True
        except Error as error:
            message = re.sub(r"(.)\1{100,}", r"\1", str(error))
            if not 0 < len(message) <= _MAX_MESSAGE or _PYTHONS_OWN_WORDS.search(message):
                fault = f"its message names no cause, or is too long: {error!r:.200}"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{Path(place.filename).name}:{place.lineno}: {error!r:.200}"
    if caught and not fault:
        fault = f"{Path(caught[0].filename).name}:{caught[0].lineno}: {caught[0].message!r:.200}"
    return _Outcome(is_accepted, fault, _cpu_time() - start)


def _cpu_time() -> float:
    """In s, with that of processes that have ended, such as xacro's."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
