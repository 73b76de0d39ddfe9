"""The commands that need no controller."""

import os
from argparse import Namespace

import numpy as np

from ur5e_ik.cli.readout import Answer, angles, move_from, pose_facts, row, table
from ur5e_ik.errors import Code, ConfigError, MoveError
from ur5e_ik.model.files import read_text, read_yaml
from ur5e_ik.model.poses import finite_vector, inverse
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion.cell import Cell
from ur5e_ik.motion.legs import goal_pose, safe_goal
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.motion.program import load_program
from ur5e_ik.planning.plan import plan
from ur5e_ik.settings import Settings, load_config


def fk(options: Namespace) -> Answer:
    cell = _cell(options)
    q = _joints(options.joints, cell, options)
    facts: dict = pose_facts(inverse(cell.frame_pose(options.frame, q)) @ cell.robot.fk(q), options)
    if broken := cell.keep_outs.violation(q):
        facts["warning"] = broken[1]
    return table(facts)


def ik(options: Namespace) -> Answer:
    cell, move = _cell(options), move_from("move_j", options)
    assert isinstance(move, MoveJ)
    seed = _joints(options.seed, cell, options) if options.seed else cell.initial_joints()
    if not options.all:
        joints = angles(safe_goal(cell, move, seed), options)
        return {"joints": joints, "joint_names": cell.robot.joint_names}, row(joints)
    found = cell.robot.ik_all(goal_pose(cell, move, move.target, seed), seed)
    if not len(found):
        raise MoveError(Code.UNREACHABLE, "the pose is out of reach")
    solutions: list[dict] = [
        {"joints": angles(q, options), "problem": (cell.keep_outs.violation(q) or (0, None))[1]} for q in found
    ]
    lines = [row(each["joints"]) + (f"  # {each['problem']}" if each["problem"] else "") for each in solutions]
    return {"solutions": solutions, "joint_names": cell.robot.joint_names}, "\n".join(lines)


def check(options: Namespace) -> Answer:
    file, content = options.file, None
    if (os.path.isfile(file) and read_text(file, ConfigError).lstrip().startswith("<")) or file.endswith(
        (".urdf", ".xacro")
    ):
        _guess_chain(options, Description.load(file))
        options.urdf = file
    elif os.path.isfile(file) and _is_program(content := read_yaml(file, ConfigError)):
        cell, moves = _cell(options), load_program(file)
        duration = plan(cell, State(cell.initial_joints()), moves).duration
        return {
            "steps": len(moves),
            "duration": duration,
        }, f"{file}: {len(moves)} steps, {duration:.2f} s from initial_joints"
    else:
        setattr(options, "kinematics_file" if isinstance(content, dict) and "kinematics" in content else "config", file)
    cell = _cell(options)
    facts = {
        "chain": f"{cell.settings.base_link} to {cell.settings.tip_link}",
        "joints": ", ".join(cell.robot.joint_names),
        "ik": "closed form and numerical" if cell.is_ur else "numerical",
        "shapes": ", ".join(part.name for part in cell.keep_outs.arm.solids) or "none",
        "rods": ", ".join(part.name for part in cell.keep_outs.arm.sticks) or "none",
        "obstacles": ", ".join(part.name for part in cell.keep_outs.obstacles) or "none",
    }
    if broken := cell.keep_outs.violation(cell.initial_joints()):
        facts["warning"] = f"at the start, {broken[1]}"
    return facts, f"{file} is sound\n{table(facts)[1]}"


def _is_program(content: object) -> bool:
    return isinstance(content, list) or (isinstance(content, dict) and bool({"steps", "version"} & content.keys()))


def _guess_chain(options: Namespace, description: Description) -> None:
    """A URDF without the usual names is checked from its root to its deepest link."""
    if options.config is None and "base_link" not in description.links:
        options.base_link = options.base_link or description.root
    if options.config is None and "tool0" not in description.links:
        options.tip_link = options.tip_link or max(
            description.links, key=lambda link: len(description.joints_down_to(link))
        )


def _cell(options: Namespace) -> Cell:
    given = {name: getattr(options, name, None) for name in ("urdf", "base_link", "tip_link", "kinematics_file")}
    settings = load_config(options.config) if options.config else Settings()
    settings = settings.updated({name: value for name, value in given.items() if value}, "the command line")
    return Cell.from_settings(
        settings.updated({"urdf": ""} if settings.urdf == "topic" else {}, "the UR5e standing in")
    )


def _joints(values: list[float], cell: Cell, options: Namespace) -> np.ndarray:
    joints = finite_vector(values, len(cell.robot.joint_names), "the joints")
    return np.radians(joints) if options.degrees else joints
