"""`ur5e_ik fk` and `ur5e_ik ik`: forward and inverse kinematics, with no controller."""

from argparse import Namespace

import numpy as np

from ur5e_ik.cli.options import cell_from, move_from, warn_about_move
from ur5e_ik.cli.output import (
    Answer,
    format_numbers,
    format_table,
    pose_fields,
    shown_angles,
    warnings_added_to_errors,
)
from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.self_motion import JOINT_COUNT
from ur5e_ik.motion.goal_poses import goal_pose
from ur5e_ik.motion.hand_moves import safe_goal_of_hand
from ur5e_ik.motion.moves import MoveJ
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.scene.workcell import Workcell


def fk(options: Namespace) -> Answer:
    """The tool's pose in --frame, with a warning if the joints break a limit or a keep-out."""
    with warnings_added_to_errors(options):
        cell = cell_from(options)
        q = _joints_from("joints", options, cell)
        world_in_frame = inverse(cell.frame_pose(options.frame, q))
        fields = pose_fields(world_in_frame @ cell.robot.fk(q), options)
        problem = problem_at(cell, q)
        if problem:
            fields["warning"] = problem
        return Answer(fields, format_table(fields))


def ik(options: Namespace) -> Answer:
    """The joints at which a MoveJ from the seed to the pose would end, or with --all every solution."""
    with warnings_added_to_errors(options):
        cell = cell_from(options)
        move = move_from("move_j", options, cell)
        assert isinstance(move, MoveJ)
        seed = _joints_from("seed", options, cell) if options.seed else cell.initial_joints()
        if options.all:
            if move.free_orientation or move.free_spin:
                raise InputError("--all needs a whole pose: with a free orientation or spin, the solutions are endless")
            return _all_solutions(cell, goal_pose(cell, move, move.target, seed), seed, options)
        joints = shown_angles(safe_goal_of_hand(cell, move, seed), options)
        return Answer({"joints": joints, "joint_names": cell.robot.joint_names}, format_numbers(joints))


def problem_at(cell: Workcell, q: np.ndarray) -> str | None:
    """A sentence about the limits and keep-outs that the joints `q` break, or None if they break none."""
    violation = cell.keep_outs.violation(q)
    if violation is None:
        return None
    _, sentence = violation
    return sentence


def _all_solutions(cell: Workcell, pose: np.ndarray, seed: np.ndarray, options: Namespace) -> Answer:
    """Every solution, with what is wrong with those that are not safe. Seven joints keep the seed's psi."""
    solutions = []
    lines = []
    psi = cell.robot.self_motion(seed) if len(seed) == JOINT_COUNT else None
    for q in cell.robot.ik_all(pose, seed, psi=psi):
        joints = shown_angles(q, options)
        problem = problem_at(cell, q)
        solutions.append({"joints": joints, "problem": problem})
        comment = f"  # {problem}" if problem else ""
        lines.append(format_numbers(joints) + comment)
    if not solutions:
        raise MoveError(Code.UNREACHABLE, "the pose is out of reach")
    return Answer({"solutions": solutions, "joint_names": cell.robot.joint_names}, "\n".join(lines))


def _joints_from(option: str, options: Namespace, cell: Workcell) -> np.ndarray:
    """The joints in the option of this name, in rad. It warns if they seem to be in the wrong unit."""
    values = getattr(options, option)
    joints = finite_vector(values, len(cell.robot.joint_names), "the joints")
    warn_about_move("move_j", {option: values}, options, cell)
    return np.radians(joints) if options.degrees else joints
