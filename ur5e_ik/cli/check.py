"""`ur5e_ik check`: checks a URDF, a calibration, a configuration or a program, with no controller."""

import os
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from ur5e_ik.cli.check_program import check_program
from ur5e_ik.cli.kinematics import problem_at
from ur5e_ik.cli.options import settings_from
from ur5e_ik.cli.output import Answer, format_table, with_count_of
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.errors import ConfigError, Error, InputError
from ur5e_ik.formats.files import read_text, read_yaml
from ur5e_ik.model.chain_guess import guess_chain
from ur5e_ik.planning.roadmap_checks import roadmap_warnings
from ur5e_ik.robot import has_branches
from ur5e_ik.scene.obstacles import Mesh
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.robot_description import read_urdf
from ur5e_ik.scene.unguarded import unguarded_links, unguarded_warnings
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import namespaces_of
from ur5e_ik.settings.parameter_files import full_name


def check(options: Namespace) -> Answer:
    """Tell from its content what kind of file it is, and check it as that."""
    file = options.file
    if _is_urdf(file):
        _refuse_plot(options)
        return _check_urdf(options)
    # What is not a file may be the name of a shipped configuration.
    content = read_yaml(file, ConfigError) if os.path.isfile(file) else None
    if _is_program(content):
        return check_program(options, content)
    _refuse_plot(options)
    if _is_calibration(content):
        return _check_calibration(options)
    return _check_configuration(options)


def _refuse_plot(options: Namespace) -> None:
    if options.plot is not None:
        raise InputError(f"--plot draws a program, and {options.file} is none")


def _is_urdf(file: str) -> bool:
    starts_with_a_tag = os.path.isfile(file) and read_text(file, ConfigError).lstrip().startswith("<")
    return starts_with_a_tag or file.endswith((".urdf", ".xacro"))


def _is_program(content: object) -> bool:
    if isinstance(content, dict):
        return not content.keys().isdisjoint(("steps", "points", "version"))
    return isinstance(content, list)


def _is_calibration(content: object) -> bool:
    return isinstance(content, dict) and "kinematics" in content


def _check_urdf(options: Namespace) -> Answer:
    """Without a configuration, a URDF is checked from its base to its flange, whatever it calls them."""
    options.urdf = options.file
    description = read_urdf(settings_from(options, options.namespace))
    if options.config is None:
        base_link, tip_link = guess_chain(description, options.base_link or None)
        options.base_link = base_link
        if not options.tip_link:
            options.tip_link = tip_link
    return _check_cell(options, options.namespace, options.file)


def _check_calibration(options: Namespace) -> Answer:
    options.kinematics_file = options.file
    return _check_cell(options, options.namespace, options.file)


def _check_configuration(options: Namespace) -> Answer:
    """Check the controller that --namespace names, or else every one that the file sets up."""
    options.config = options.file
    if options.namespace is None:
        namespaces = namespaces_of(options.file, options.node)
        if len(namespaces) > 1:
            return _check_each_controller(options, namespaces)
    return _check_cell(options, options.namespace, options.file)


def _check_each_controller(options: Namespace, namespaces: list[str]) -> Answer:
    """Check a parameter file for several controllers. The fields of the first stand at the top level too."""
    fields_by_node = {}
    texts = []
    warnings = []
    for namespace in namespaces:
        node = full_name(namespace, options.node)
        try:
            answer = _check_cell(options, namespace, f"{options.file}, for {node},")
        except Error as error:
            raise ConfigError(f"for {node}: {error}") from None
        fields_by_node[node] = answer.fields
        texts.append(answer.text)
        warnings += [f"for {node}: {warning}" for warning in answer.fields["warnings"]]
    first_fields = next(iter(fields_by_node.values()))
    return Answer({**first_fields, "nodes": fields_by_node, "warnings": warnings}, "\n\n".join(texts))


def _check_cell(options: Namespace, namespace: str | None, title: str) -> Answer:
    """Build the workcell of the controller in `namespace`, and describe it. `title` is what the text calls it."""
    cell = Workcell.from_settings(settings_from(options, namespace))
    fields: dict[str, Any] = {
        "chain": f"{cell.settings.base_link} to {cell.settings.tip_link}",
        "joints": ", ".join(cell.robot.joint_names),
        "ik": "closed form and numerical" if has_branches(cell.robot) else "numerical",
        "shapes": _names_of(cell.keep_outs.arm.solids),
        "rods": _names_of(cell.keep_outs.arm.fallback_capsules),
        "obstacles": _names_of(cell.keep_outs.obstacles),
    }
    meshes = [mesh for mesh in (*cell.world, *cell.keep_outs.furniture) if isinstance(mesh, Mesh)]
    if meshes:
        fields["meshes"] = ", ".join(f"{mesh.body.name} ({len(mesh.tree.elements)} triangles)" for mesh in meshes)
    fields |= _gaps_in_the_guard(cell)
    table = format_table(fields)

    warnings = [*warnings_about(cell), *unguarded_warnings(cell), *roadmap_warnings(cell)]
    problem = problem_at(cell, cell.initial_joints())
    if problem:
        fields["warning"] = f"at the start, {problem}"
        warnings.append(fields["warning"])
    fields["warnings"] = warnings

    verdict = f"loads, {with_count_of(warnings)}" if warnings else "is sound"
    warning_lines = [format_table({"warning": warning}) for warning in warnings]
    return Answer(fields, "\n".join([f"{title} {verdict}", table, *warning_lines]))


def _gaps_in_the_guard(cell: Workcell) -> dict[str, str]:
    """Those of these fields that have anything to say."""
    arm = cell.keep_outs.arm
    fields = {
        "unguarded": ", ".join(unguarded_links(cell)),
        "unchecked": ", ".join(f"{one} with {other}" for one, other in arm.always_touching),
        "cramped": ", ".join(f"{one} with {other}" for one, other in arm.often_touching),
        "loose": ", ".join(f"{link} by {1000 * excess:.0f} mm" for link, excess in arm.loose.items()),
    }
    return {name: text for name, text in fields.items() if text}


def _names_of(bodies: Iterable[CollisionBody]) -> str:
    return ", ".join(dict.fromkeys(body.name for body in bodies)) or "none"
