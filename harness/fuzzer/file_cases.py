"""The cases of files, of typed text and of the C interface. Each function sets one up in an empty folder."""

import copy
import importlib.util
import json
import math
import os
import re
import shutil
import struct
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from support import ROOT, SEVEN, UR5E, H, expect_a_driver, step_with

from fuzzer.case import Case, assert_finite, reader
from fuzzer.mutators import (
    FLOATS,
    damaged_bytes,
    damaged_file,
    damaged_json,
    damaged_table,
    damaged_text,
)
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


def drive(settings: Settings) -> None:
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
    drive(Settings(urdf=str(path)))


@reader("configuration", is_slow=True)
def _configuration(folder):
    return _file_case(folder / "cell.yaml", CONFIGURATION, lambda path: drive(load_config(str(path))))


@reader("parameter file", is_slow=True)
def _parameter_file(folder):
    def read(path):
        for namespace in [None, *namespaces_of(str(path))]:
            load_config(str(path), namespace=namespace)

    return _file_case(folder / "cell.yaml", PARAMETER_FILE, read)


@reader("parameter file, respelt for ROS", is_slow=True)
def _respelt_parameters(folder):
    from ur5e_ik.ros import overrides

    def read(text):
        overrides.respelt_file(text)
        overrides.respelt_value("mount", text)
        overrides.warnings_about_file(text, "/left/ur5e_ik")

    return Case(PARAMETER_FILE, damaged_text, read)


@reader("parameter file, edited", is_slow=True)
def _edited_parameters(folder):
    values = {"frames.pallet": [0.3, 0.1, 0.0, 0.0, 0.0, 0.0], "keep_out_planes.wall": [1.0, 0.0, 0.0, -0.8]}
    return _file_case(folder / "cell.yaml", PARAMETER_FILE, lambda path: save_parameters(path, values, "/left/ur5e_ik"))


@reader("program", is_slow=True)
def _program(folder):
    cell = Workcell.from_settings(Settings())
    (folder / "path.csv").write_text(PATH)

    def read(path):
        for move in read_program(path, cell).moves:
            steps.encode(move, len(H))

    return _file_case(folder / "program.yaml", PROGRAM, read)


@reader("points, taught", is_slow=True)
def _points(folder):
    def read(path):
        save_point(path, "new", {"joints": H.tolist()})
        assert "new" in load_points(path)

    return _file_case(folder / "points.yaml", PROGRAM.partition("steps:")[0], read)


@reader("the pendant's program text", is_slow=True)
def _program_text(folder):
    from ur5e_ik.viewer.pendant.program_text import ProgramText

    def read(text):
        program = ProgramText(text, folder / "program.yaml")
        assert len(program.steps_in_words) == len(program.steps)
        program.steps_using("pick")
        program.with_point("pick", {"joints": H.tolist()}).with_step(0, "wait", 1.0)

    return Case(PROGRAM.partition("  - move_j: {position")[0], damaged_text, read)


@reader("path file")
def _path_file(folder):
    return _file_case(folder / "path.csv", PATH, lambda path: assert_finite(path_files.read_path(path)))


@reader("URDF", is_slow=True)
def _urdf(folder):
    text = re.sub("<visual>.*?</visual>|<material.*?</material>|<!--.*?-->", "", UR5E.read_text(), flags=re.DOTALL)
    return _file_case(folder / "arm.urdf", text, _use_urdf)


@reader("URDF with shapes", is_slow=True)
def _shaped_urdf(folder):
    box = '<collision><origin xyz="0 0 0.1"/><geometry><box size="0.1 0.02 0.2"/></geometry></collision>'
    ball = '<collision><geometry><sphere radius="0.05"/></geometry></collision>'
    mesh = '<collision><geometry><mesh filename="gone.stl" scale="1 1 1"/></geometry></collision>'
    text = SEVEN.read_text()
    for link, shape in (("link1", mesh), ("link3", box), ("link5", ball)):
        text = text.replace(f'<link name="{link}"/>', f'<link name="{link}">{shape}</link>')
    return _file_case(folder / "arm.urdf", text, _use_urdf)


@reader("xacro", "xacro", is_slow=True)
def _xacro(folder):
    return _file_case(folder / "arm.xacro", XACRO, Robot.from_urdf)


@reader("SRDF")
def _srdf(folder):
    description = Description.load(UR5E)
    return _file_case(folder / "arm.srdf", SRDF, lambda path: read_srdf(path, description, {}, ""))


@reader("calibration", is_slow=True)
def _calibration(folder):
    def read(path):
        robot = Robot.ur5e(kinematics_file=path)
        assert_finite(robot.ik_all(robot.fk(np.ones(6))))

    return _file_case(folder / "calibration.yaml", CALIBRATION, read)


def _mesh_case(path: Path, sample: str | bytes, damage: Callable = damaged_file) -> Case:
    return _file_case(path, sample, lambda path: assert_finite(read_triangles(path)), damage)


def _exported_box(file_type: str) -> bytes:
    return importlib.import_module("trimesh").creation.box().export(file_type=file_type)


@reader("STL, as text", "trimesh")
def _text_stl(folder):
    return _mesh_case(folder / "mesh.stl", STL)


@reader("STL, binary", "trimesh")
def _binary_stl(folder):
    return _mesh_case(folder / "mesh.stl", _exported_box("stl"), damaged_bytes)


@reader("OBJ", "trimesh")
def _obj(folder):
    return _mesh_case(folder / "mesh.obj", OBJ)


@reader("DAE", "collada")
def _dae(folder):
    return _mesh_case(folder / "mesh.dae", DAE)


@reader("GLB", "trimesh")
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


@reader("a mesh's URI")
def _mesh_uri(folder):
    (folder / "arm").mkdir()
    (folder / "arm" / "link.stl").touch()

    def damage(uri, rng):
        return damaged_text(rng.choice([uri, "file://$(find arm)/link.stl", "arm/link.stl"]), rng)

    return Case("package://arm/link.stl", damage, lambda uri: find_mesh(uri, folder))


@reader("recording")
def _recording(folder):
    return _file_case(folder / "recording.csv", RECORDING, lambda path: assert_finite(read_recording(path)["time"]))


@reader("roadmap")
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


@reader("shape cache")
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


@reader("a dataset's info.json", "pyarrow", "av", is_slow=True)
def _dataset_info(folder):
    return _dataset_case(folder, "meta/info.json", damaged_json)


@reader("a dataset's episodes", "pyarrow", "av", is_slow=True)
def _dataset_episodes(folder):
    return _dataset_case(folder, "meta/episodes/*/*", damaged_table)


@reader("a dataset's frames", "pyarrow", "av", is_slow=True)
def _dataset_frames(folder):
    return _dataset_case(folder, "data/*/*", damaged_table)


@reader("a dataset's video", "pyarrow", "av", is_slow=True)
def _dataset_video(folder):
    return _dataset_case(folder, "videos/*/*/*", damaged_bytes)


@reader("a dataset that is added to", "pyarrow", is_slow=True)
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


@reader("gamepad layout")
def _gamepad_layout(folder):
    def read(text):
        axes, _, buttons = text.partition("|")
        Layout(axes.split(), buttons.split()).axes_in_use(is_turning=True)

    return Case("x=-1 y=0 yaw=none | dead_man=4 stop=6", damaged_text, read)


@reader("typed numbers")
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
            numbers[rng.randrange(len(numbers))] = rng.choice(FLOATS)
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


@reader("the C interface's requests", is_slow=True)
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
