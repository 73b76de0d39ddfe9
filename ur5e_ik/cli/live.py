"""The commands that talk to a running controller."""

import contextlib
import dataclasses
from argparse import Namespace
from typing import Any

from ur5e_ik.cli.options import move_from
from ur5e_ik.cli.output import Answer, format_table, pose_fields, shown_angles, warn
from ur5e_ik.control.move_result import MoveResult
from ur5e_ik.control.verbs import start_move
from ur5e_ik.errors import Error, NoControllerError, WaitTimeoutError
from ur5e_ik.formats.printable import printable
from ur5e_ik.motion.moves import Move, MoveJ, State
from ur5e_ik.motion.program import read_program
from ur5e_ik.msg import Status
from ur5e_ik.numerics.checks import shape_of
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.ros.client.client import Client, remote_of
from ur5e_ik.ros.client.goal_handle import MoveHandle
from ur5e_ik.scene.plausibility import summarised

_PROGRESS_PERIOD = 0.1  # s, between two updates of the progress bar


def connect(options: Namespace) -> Client:
    """A client of the controller in --namespace, which has answered."""
    return Client(options.namespace, None, options.timeout).connected()


def movej(options: Namespace) -> Answer:
    """Move in joint space, and wait until the move has ended."""
    return _move("move_j", options)


def movel(options: Namespace) -> Answer:
    """Move the tool along a line, and wait until the move has ended."""
    return _move("move_l", options)


def movepath(options: Namespace) -> Answer:
    """Move the tool along the poses of a CSV file, and wait until the move has ended."""
    return _move("move_path", options)


def run(options: Namespace) -> Answer:
    """Send a program as one goal, and wait until it has ended."""
    program = read_program(options.program)
    warn(options, summarised(program.warnings))
    moves = [with_explicit_joints(move) for move in program.moves]
    with connect(options) as arm:
        handle = arm.move_sequence(moves, dry_run=options.dry_run, wait=False)
        return wait_with_progress_bar(arm, handle, options, show_step=len(moves) > 1)


def pause(options: Namespace) -> Answer:
    """Bring the running goal to rest on its path."""
    # Not `connect`, whose handshake would delay it.
    with Client(options.namespace, None, options.timeout) as arm:
        if not arm.pause():
            raise Error("no goal is running; stop brakes an arm that follows setpoints")
    return Answer({}, "pausing on the path; go on by: ur5e_ik resume")


def resume(options: Namespace) -> Answer:
    """Go on with the goal that was paused or interrupted, and wait until it has ended."""
    with connect(options) as arm:
        return wait_with_progress_bar(arm, arm.resume(), options, show_step=True)


def status(options: Namespace) -> Answer:
    """The controller's status, and where the arm is if that is known."""
    with connect(options) as arm:
        latest = arm.status
        fields = {"state": latest.state, "reason": latest.reason, "message": latest.message}
        if latest.wrench:
            fields |= {"force": list(latest.wrench[:3]), "torque": list(latest.wrench[3:])}
        with contextlib.suppress(WaitTimeoutError):  # a robot may not have reported yet
            fields |= _arm_fields(arm, options)
    # Escaped here, or a line break in the message would pass for another row of the table.
    return Answer(fields, format_table({**fields, "message": printable(latest.message)}))


def stop(options: Namespace) -> Answer:
    """Brake, and drop every goal and setpoint."""
    # Not `connect`, whose handshake would delay the stop.
    with Client(options.namespace, None, options.timeout) as arm:
        arm.stop()
    return Answer({}, "braking; every goal and setpoint is dropped")


def _arm_fields(arm: Client, options: Namespace) -> dict[str, Any]:
    """The arm's joints, and its tool's pose in --frame."""
    pose = arm.tool_pose
    q = arm.joints
    if options.frame:
        frame_in_world = remote_of(arm).frame_pose(options.frame, q)
        pose = inverse(frame_in_world) @ pose
    return {"joints": shown_angles(q, options), **pose_fields(pose, options)}


def _move(kind: str, options: Namespace) -> Answer:
    move = with_explicit_joints(move_from(kind, options))
    with connect(options) as arm:
        handle = start_move(arm, move, dry_run=options.dry_run)
        return wait_with_progress_bar(arm, handle, options, show_step=False)


def with_explicit_joints(move: Move) -> Move:
    """The move, with a list of joints as a `State`, so that three or seven of them are never taken for a pose."""
    if isinstance(move, MoveJ) and not isinstance(move.target, State) and len(shape_of(move.target)) == 1:
        return dataclasses.replace(move, target=State(move.target))
    return move


def wait_with_progress_bar(arm: Client, handle: MoveHandle, options: Namespace, *, show_step: bool) -> Answer:
    """Wait for a goal's result. The bar is shown only on a terminal, and not with --json."""
    # Imported here, so that `stop` does not wait for it.
    from ur5e_ik.cli.progress import progress_bar

    with progress_bar(options) as bar:
        task = bar.add_task("checking", total=1.0)
        while True:
            try:
                result = handle.wait(_PROGRESS_PERIOD)
            except NoControllerError:  # which is a WaitTimeoutError too
                raise
            except WaitTimeoutError:
                description = _describe_progress(arm.status, handle, show_step)
                bar.update(task, completed=handle.progress, description=description)
            else:
                return _answer_of(result, options)


def _answer_of(result: MoveResult, options: Namespace) -> Answer:
    """With the same fields as the result has in Python."""
    fields = {
        "error_code": int(result.error_code),
        "message": result.message,
        "duration": result.duration,
        "step_durations": list(result.step_durations),
        "contact": None if result.contact is None else pose_fields(result.contact, options),
        "contacts": {step: pose_fields(pose, options) for step, pose in result.contacts.items()},
    }
    return Answer(fields, printable(result.message))


def _describe_progress(latest: Status, handle: MoveHandle, show_step: bool) -> str:
    """The words beside the progress bar: the time that is left, or what the controller is doing instead of moving."""
    step = f"step {handle.step}: " if show_step else ""
    if latest.state == Status.MOVING:
        return f"{step}{handle.time_remaining:.1f} s left"
    return step + printable(latest.message)
