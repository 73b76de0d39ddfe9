"""The cases of files. Each function sets one up in an empty folder."""

import importlib.util
import json
import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from support import SEVEN, UR5E, H, expect_a_driver, step_with

from fuzzer.case import Case, assert_finite, file_case, reader
from fuzzer.mutators import (
    damaged_bytes,
    damaged_file,
    damaged_json,
    damaged_text,
)
from fuzzer.sample_files import (
    CALIBRATION,
    CONFIGURATION,
    DAE,
    OBJ,
    PARAMETER_FILE,
    PATH,
    PROGRAM,
    RECORDING,
    SRDF,
    STL,
    XACRO,
)
from ur5e_ik import Robot
from ur5e_ik.cli.recording_file import read_recording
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
    return file_case(folder / "cell.yaml", CONFIGURATION, lambda path: drive(load_config(str(path))))


@reader("parameter file", is_slow=True)
def _parameter_file(folder):
    def read(path):
        for namespace in [None, *namespaces_of(str(path))]:
            load_config(str(path), namespace=namespace)

    return file_case(folder / "cell.yaml", PARAMETER_FILE, read)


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
    return file_case(folder / "cell.yaml", PARAMETER_FILE, lambda path: save_parameters(path, values, "/left/ur5e_ik"))


@reader("program", is_slow=True)
def _program(folder):
    cell = Workcell.from_settings(Settings())
    (folder / "path.csv").write_text(PATH)

    def read(path):
        for move in read_program(path, cell).moves:
            steps.encode(move, len(H))

    return file_case(folder / "program.yaml", PROGRAM, read)


@reader("points, taught", is_slow=True)
def _points(folder):
    def read(path):
        save_point(path, "new", {"joints": H.tolist()})
        assert "new" in load_points(path)

    return file_case(folder / "points.yaml", PROGRAM.partition("steps:")[0], read)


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
    return file_case(folder / "path.csv", PATH, lambda path: assert_finite(path_files.read_path(path)))


@reader("URDF", is_slow=True)
def _urdf(folder):
    text = re.sub("<visual>.*?</visual>|<material.*?</material>|<!--.*?-->", "", UR5E.read_text(), flags=re.DOTALL)
    return file_case(folder / "arm.urdf", text, _use_urdf)


@reader("URDF with shapes", is_slow=True)
def _shaped_urdf(folder):
    box = '<collision><origin xyz="0 0 0.1"/><geometry><box size="0.1 0.02 0.2"/></geometry></collision>'
    ball = '<collision><geometry><sphere radius="0.05"/></geometry></collision>'
    mesh = '<collision><geometry><mesh filename="gone.stl" scale="1 1 1"/></geometry></collision>'
    text = SEVEN.read_text()
    for link, shape in (("link1", mesh), ("link3", box), ("link5", ball)):
        text = text.replace(f'<link name="{link}"/>', f'<link name="{link}">{shape}</link>')
    return file_case(folder / "arm.urdf", text, _use_urdf)


@reader("xacro", "xacro", is_slow=True)
def _xacro(folder):
    return file_case(folder / "arm.xacro", XACRO, Robot.from_urdf)


@reader("SRDF")
def _srdf(folder):
    description = Description.load(UR5E)
    return file_case(folder / "arm.srdf", SRDF, lambda path: read_srdf(path, description, {}, ""))


@reader("calibration", is_slow=True)
def _calibration(folder):
    def read(path):
        robot = Robot.ur5e(kinematics_file=path)
        assert_finite(robot.ik_all(robot.fk(np.ones(6))))

    return file_case(folder / "calibration.yaml", CALIBRATION, read)


def _mesh_case(path: Path, sample: str | bytes, damage: Callable = damaged_file) -> Case:
    return file_case(path, sample, lambda path: assert_finite(read_triangles(path)), damage)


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
    return file_case(folder / "recording.csv", RECORDING, lambda path: assert_finite(read_recording(path)["time"]))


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
    return file_case(folder / "roadmap.json", json.dumps(content), read_roadmap, damaged_json)


@reader("shape cache")
def _shape_cache(folder):
    result = {"capsules": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.1, 0.02]], "proud": 0.004}

    def read(_):
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
            assert cached("key", lambda: result) == result

    read(None)
    (path,) = folder.rglob("*.json")
    return file_case(path, path.read_bytes(), read, damaged_json)
