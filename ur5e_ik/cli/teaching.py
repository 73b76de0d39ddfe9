"""`ur5e_ik jog`, `teach`, `frame` and `tool`: the commands that set up a cell, and teach it points."""

from argparse import Namespace

import numpy as np

from ur5e_ik.cli.live import connect, wait_with_progress_bar, with_explicit_joints
from ur5e_ik.cli.options import warn_about_move
from ur5e_ik.cli.output import Answer, format_table, pose_fields
from ur5e_ik.cli.subcommands import JOG_TURN_SPEED
from ur5e_ik.control.verbs import start_move
from ur5e_ik.errors import InputError
from ur5e_ik.motion.moves import Move, MoveJ, MoveL, State
from ur5e_ik.motion.points import Point, load_points, point_named, save_point
from ur5e_ik.motion.written_steps import make_move
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.robot import multibody_of
from ur5e_ik.ros.client.client import Client, remote_of
from ur5e_ik.scene.tools import tool_names
from ur5e_ik.settings import TOOLS, Settings
from ur5e_ik.viewer.pendant.taught_points import is_standing_still, point_in_frame


def jog(options: Namespace) -> Answer:
    """Move slowly by a step, or to a point."""
    shift = [options.x, options.y, options.z]
    turn = [options.rx, options.ry, options.rz]
    ways = [options.point is not None, options.joint is not None, any(shift + turn)]
    if not any(ways):
        raise InputError("give a point, or --joint, or a step such as --z 0.01; to jog by keys, run: ur5e_ik teleop")
    if sum(ways) > 1:
        raise InputError("give a point, or --joint, or a step of the tool, and only one of them")
    point = None if options.point is None else point_named(options.point, load_points(options.file))
    with connect(options) as arm:
        if point is not None:
            move = _move_to(point, options)
        elif options.joint is not None:
            move = _turn_of_joint(arm, options)
        else:
            warn_about_move("move_l", {"position": shift, "rotvec": turn}, options, None)
            rotvec = np.radians(turn) if options.degrees else turn
            move = MoveL(shift, rotvec=rotvec, relative=True, frame=options.frame, speed=options.speed)
        return wait_with_progress_bar(arm, start_move(arm, move), options, show_step=False)


def teach(options: Namespace) -> Answer:
    """Store where the arm stands."""
    if not options.name.strip() or options.name.lstrip().startswith("["):
        raise InputError("a point's name may not be empty, or start with a bracket")
    if options.joints and options.frame:
        raise InputError("--frame goes with a pose, not with --joints")
    with connect(options) as arm:
        seen = arm.observe()
        if not is_standing_still(seen):
            raise InputError("the arm is moving; teach a point once it stands still")
        point: Point = {"joints": seen.joints.tolist()}
        if not options.joints:
            multibody = multibody_of(remote_of(arm).robot())
            point = point_in_frame(seen.tool_pose, options.frame, _frame_pose(arm, options.frame), multibody)
    file = save_point(options.file, options.name, point)
    return Answer({"name": options.name, "file": str(file), **point}, f"stored '{options.name}' in {file}")


def frame(options: Namespace) -> Answer:
    """Define a frame in the running controller."""
    taught = None if options.points is None else load_points(options.file)
    with connect(options) as arm:
        if taught is not None:
            positions = [_position_of(arm, point_named(name, taught)) for name in options.points]
            pose = arm.define_frame(options.name, *positions)
        else:
            numbers = _in_radians(options.pose, options)
            arm.configure({f"frames.{options.name}": numbers})
            pose = from_xyz_rpy(*numbers)
        fields = pose_fields(pose, options)
        return Answer(fields, "\n".join([format_table(fields), *save_if_asked(arm, options)]))


def tool(options: Namespace) -> Answer:
    """Put a tool in use, after describing it if the options do. Either way, list the tools."""
    if not options.name and (options.point or options.payload):
        raise InputError("--point and --payload need the tool's name")
    with connect(options) as arm:
        if options.name is not None:
            values = {"tool": options.name}
            if options.point:
                values[f"tools.{options.name}.point"] = _in_radians(options.point, options)
            if options.payload:
                values[f"tools.{options.name}.payload"] = options.payload
            arm.configure(values)
        settings = tool_settings(arm)
        names = tool_names(settings)
        table = format_table({"in use": settings.tool or "that of tcp_offset", "tools": ", ".join(names) or "none"})
        return Answer({"tool": settings.tool, "tools": names}, "\n".join([table, *save_if_asked(arm, options)]))


def tool_settings(arm: Client) -> Settings:
    """The controller's parameters that describe its tools."""
    remote = remote_of(arm)
    values = remote.node().parameters_under(TOOLS) | {"tcp_offset": remote.parameter("tcp_offset")}
    return Settings().updated(values, "the controller")


def save_if_asked(arm: Client, options: Namespace) -> list[str]:
    """Save the tools and frames if --save asks for that. Returns the lines that say so."""
    if options.save is None:
        return []
    arm.save_tools_and_frames(options.save)
    return [f"saved the tools and frames in {options.save}"]


def _move_to(point: Point, options: Namespace) -> Move:
    """The tool goes along a line, so that the way is plain to whoever stands beside it."""
    if "joints" in point:
        return with_explicit_joints(make_move("move_j", point | {"speed": JOG_TURN_SPEED, "plan_around": True}))
    return make_move("move_l", point | {"speed": options.speed})


def _turn_of_joint(arm: Client, options: Namespace) -> Move:
    number, angle = options.joint
    joints = arm.observe().commanded_joints.copy()
    if number not in range(1, len(joints) + 1):
        raise InputError(f"the joint is {number:g}; it must be from 1 to {len(joints)}")
    joints[int(number) - 1] += np.radians(angle) if options.degrees else angle
    return MoveJ(State(joints), speed=JOG_TURN_SPEED)


def _frame_pose(arm: Client, name: str) -> np.ndarray:
    """4x4, in `world`."""
    return remote_of(arm).frame_pose(name, arm.joints) if name else np.eye(4)


def _position_of(arm: Client, point: Point) -> np.ndarray:
    """In `world`."""
    if "joints" in point:
        return remote_of(arm).robot().fk(point["joints"])[:3, 3]
    return (_frame_pose(arm, point.get("frame", "")) @ from_xyz_rpy(*point["position"]))[:3, 3]


def _in_radians(xyz_rpy: list[float], options: Namespace) -> list[float]:
    return [*xyz_rpy[:3], *np.radians(xyz_rpy[3:]).tolist()] if options.degrees else xyz_rpy
