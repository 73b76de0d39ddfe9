"""The commands that need no controller."""

import functools
import os
from argparse import Namespace
from collections.abc import Callable

import numpy as np

from ur5e_ik.cli.output import Answer, angles, model_from, move_from, pose_facts, row, table, warn
from ur5e_ik.errors import Code, ConfigError, Error, MoveError
from ur5e_ik.formats.files import read_text, read_yaml
from ur5e_ik.model.chain_guess import guess_chain
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion.goal_poses import goal_pose
from ur5e_ik.motion.move_j import safe_goal
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.motion.program import read_program
from ur5e_ik.numerics.poses import finite_vector, inverse
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.plausibility import summarised, warnings_about, warnings_about_move
from ur5e_ik.scene.workcell import Workcell, read_urdf
from ur5e_ik.settings import Settings, load_config, namespaces_of
from ur5e_ik.settings.parameter_files import full_name


def _with_warnings(command: Callable[[Namespace], Answer]) -> Callable[[Namespace], Answer]:
    """Adds a command's warnings to its answer, or to its error, of which they are the likely cause."""

    @functools.wraps(command)
    def run(options: Namespace) -> Answer:
        try:
            facts, text = command(options)
        except Error as error:
            message = "; ".join([str(error), *options.warnings])
            raise (MoveError(error.code, message) if isinstance(error, MoveError) else Error(message)) from None
        return ({**facts, "warnings": options.warnings} if options.warnings else facts), text

    return run


@_with_warnings
def fk(options: Namespace) -> Answer:
    cell = _cell(options)
    q = _joints("joints", cell, options)
    facts: dict = pose_facts(inverse(cell.frame_pose(options.frame, q)) @ cell.robot.fk(q), options)
    if broken := cell.keep_outs.violation(q):
        facts["warning"] = broken[1]
    return table(facts)


@_with_warnings
def ik(options: Namespace) -> Answer:
    cell = _cell(options)
    move = move_from("move_j", options, cell)
    assert isinstance(move, MoveJ)
    seed = _joints("seed", cell, options) if options.seed else cell.initial_joints()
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
    file = options.file
    is_file = os.path.isfile(file)
    if (is_file and read_text(file, ConfigError).lstrip().startswith("<")) or file.endswith((".urdf", ".xacro")):
        options.urdf = file
        _guess_chain(options, read_urdf(_settings(options, options.namespace)))
        return _check_cell(options, options.namespace, file)
    content = read_yaml(file, ConfigError) if is_file else None
    if _is_program(content):
        return _check_program(options)
    if isinstance(content, dict) and "kinematics" in content:
        options.kinematics_file = file
        return _check_cell(options, options.namespace, file)
    options.config = file
    namespaces = namespaces_of(file, options.node) if options.namespace is None else []
    return _check_each(options, namespaces) if len(namespaces) > 1 else _check_cell(options, options.namespace, file)


@_with_warnings
def _check_program(options: Namespace) -> Answer:
    cell = _cell(options)
    program = read_program(options.file, cell)
    warn(options, summarised(program.warnings))
    duration = plan(cell, State(cell.initial_joints()), program.moves).duration
    facts = {"steps": len(program.moves), "duration": duration, "warnings": options.warnings}
    summary = f"{options.file}: {len(program.moves)} steps, {duration:.2f} s from initial_joints"
    return facts, f"{summary}, {_count_of(options.warnings)}" if options.warnings else summary


def _check_each(options: Namespace, namespaces: list[str]) -> Answer:
    """A parameter file for several controllers. The facts of the first stand at the top level too."""
    nodes = {}
    texts = []
    for namespace in namespaces:
        node = full_name(namespace, options.node)
        try:
            nodes[node], text = _check_cell(options, namespace, f"{options.file}, for {node},")
        except Error as error:
            raise ConfigError(f"for {node}: {error}") from None
        texts.append(text)
    warnings = [f"for {node}: {warning}" for node, facts in nodes.items() for warning in facts["warnings"]]
    return {**next(iter(nodes.values())), "nodes": nodes, "warnings": warnings}, "\n\n".join(texts)


def _check_cell(options: Namespace, namespace: str | None, title: str) -> Answer:
    cell = Workcell.from_settings(_settings(options, namespace))
    facts = {
        "chain": f"{cell.settings.base_link} to {cell.settings.tip_link}",
        "joints": ", ".join(cell.robot.joint_names),
        "ik": "closed form and numerical" if cell.is_ur else "numerical",
        "shapes": ", ".join(part.name for part in cell.keep_outs.arm.solids) or "none",
        "rods": ", ".join(part.name for part in cell.keep_outs.arm.fallback_capsules) or "none",
        "obstacles": ", ".join(part.name for part in cell.keep_outs.obstacles) or "none",
    }
    lines = [table(facts)[1]]
    warnings = warnings_about(cell)
    if broken := cell.keep_outs.violation(cell.initial_joints()):
        facts["warning"] = f"at the start, {broken[1]}"
        warnings.append(facts["warning"])
    lines += [table({"warning": warning})[1] for warning in warnings]
    verdict = f"loads, {_count_of(warnings)}" if warnings else "is sound"
    return {**facts, "warnings": warnings}, "\n".join([f"{title} {verdict}", *lines])


def _count_of(warnings: list[str]) -> str:
    return "with a warning" if len(warnings) == 1 else f"with {len(warnings)} warnings"


def _is_program(content: object) -> bool:
    return isinstance(content, list) or (isinstance(content, dict) and bool({"steps", "version"} & content.keys()))


def _guess_chain(options: Namespace, description: Description) -> None:
    """Without a configuration, a URDF is checked from its base to its flange, whatever it calls them."""
    if options.config is None:
        options.base_link, tip = guess_chain(description, options.base_link or None)
        options.tip_link = options.tip_link or tip


def _settings(options: Namespace, namespace: str | None) -> Settings:
    settings = load_config(options.config, options.node, namespace) if options.config else Settings()
    settings = settings.updated(model_from(options), "the command line")
    return settings.updated({"urdf": ""} if settings.urdf == "topic" else {}, "the UR5e standing in")


def _cell(options: Namespace) -> Workcell:
    cell = Workcell.from_settings(_settings(options, options.namespace))
    warn(options, warnings_about(cell))
    return cell


def _joints(name: str, cell: Workcell, options: Namespace) -> np.ndarray:
    """From the option of this name, in radians."""
    values = getattr(options, name)
    joints = finite_vector(values, len(cell.robot.joint_names), "the joints")
    warn(options, warnings_about_move("move_j", {name: values}, options.degrees, "--degrees", cell))
    return np.radians(joints) if options.degrees else joints
