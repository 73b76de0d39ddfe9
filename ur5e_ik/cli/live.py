"""The commands that talk to a running controller."""

import contextlib
import dataclasses
import sys
from argparse import Namespace

from ur5e_ik.cli.output import Answer, angles, move_from, pose_facts, table, warn
from ur5e_ik.errors import NoControllerError, WaitTimeoutError
from ur5e_ik.formats.printable import printable
from ur5e_ik.motion.moves import Move, MoveJ, State
from ur5e_ik.motion.program import read_program
from ur5e_ik.numerics.poses import inverse, shape_of
from ur5e_ik.ros.client.client import Client
from ur5e_ik.ros.client.goal_handle import MoveHandle
from ur5e_ik.scene.plausibility import summarised


def connect(options: Namespace) -> Client:
    return Client(options.namespace, None, options.timeout).connected()


def movej(options: Namespace) -> Answer:
    return _move("move_j", options)


def movel(options: Namespace) -> Answer:
    return _move("move_l", options)


def run(options: Namespace) -> Answer:
    program = read_program(options.program)
    warn(options, summarised(program.warnings))
    moves = [_with_explicit_joints(move) for move in program.moves]
    with connect(options) as arm:
        return _follow(arm, arm.move_sequence(moves, dry_run=options.dry_run, wait=False), len(moves), options)


def status(options: Namespace) -> Answer:
    with connect(options) as arm:
        now = arm.status
        facts = {"state": now.state, "reason": now.reason, "message": now.message}
        with contextlib.suppress(WaitTimeoutError):  # a robot may not have reported yet
            pose, q = arm.tool_pose, arm.joints
            if options.frame:
                pose = inverse(arm._robot().fk(q, options.frame)) @ pose
            facts |= {"joints": angles(q, options), **pose_facts(pose, options)}
        _, text = table({**facts, "message": printable(now.message)})
        return facts, text


def stop(options: Namespace) -> Answer:
    # Not `connect`, whose questions would come first.
    with Client(options.namespace, None, options.timeout) as arm:
        arm.stop()
    return {}, "braking; every goal and setpoint is dropped"


def _move(kind: str, options: Namespace) -> Answer:
    move = _with_explicit_joints(move_from(kind, options))
    with connect(options) as arm:
        return _follow(arm, arm._send_one(move, options.dry_run, wait=False), 1, options)


def _with_explicit_joints(move: Move) -> Move:
    """Commands and programs say which they mean, so three or seven joints must never be taken for a pose."""
    if isinstance(move, MoveJ) and not isinstance(move.target, State) and len(shape_of(move.target)) == 1:
        return dataclasses.replace(move, target=State(move.target))
    return move


def _follow(arm: Client, motion: MoveHandle, steps: int, options: Namespace) -> Answer:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True, quiet=options.json or not sys.stderr.isatty())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("checking", total=1.0)
        while True:
            try:
                result = motion.wait(0.1)
            except NoControllerError:
                raise
            except WaitTimeoutError:
                now = arm.status
                doing = f"{motion.time_remaining:.1f} s left" if now.state == now.MOVING else printable(now.message)
                bar.update(task, completed=motion.progress, description=f"step {motion.step}: " * (steps > 1) + doing)
            else:
                return {"error_code": 0, "message": result.message}, printable(result.message)
