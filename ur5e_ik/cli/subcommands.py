"""The subcommands of `ur5e_ik`: what each takes, and which function runs it."""

import argparse
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, TypeAlias

from ur5e_ik.formats.files import to_number
from ur5e_ik.motion.moves import JOINT_ACCELERATION, JOINT_SPEED, PATH_TOLERANCE, TOOL_ACCELERATION, TOOL_SPEED
from ur5e_ik.settings.loading import NODE_NAME
from ur5e_ik.settings.parameters import ROBOT_OUTPUTS

XACRO_ARGS = "--xacro-args"
TWIST_AXES = ("x", "y", "z", "rx", "ry", "rz")

# The defaults that a subcommand fills in itself, since they depend on its other options.
JOG_TURN_SPEED = 0.4  # rad/s
WEIGHING_TILT = 0.8  # rad
WEIGHING_SPEED = 0.5  # rad/s
ROADMAP_COVERAGE = 0.9  # of the free space, without a program
HOPPER_TERRAIN = "steps"

_Subcommands: TypeAlias = "argparse._SubParsersAction[Any]"

_DEFAULT_TIMEOUT = 1.6  # s
_TELEOP_TIMEOUT = 5.0  # s
_DEFAULT_PORT = 8080
_MAX_PORT = 65535
_JOG_SPEED = 0.1  # m/s
_DEAD_ZONE = 0.1  # of a stick's travel
_NAME_COLUMN_WIDTH = 17  # characters, in the list of commands


def _port(word: str) -> int:
    """The argparse type of a TCP port."""
    if not (word.isascii() and word.isdigit() and int(word) <= _MAX_PORT):
        raise argparse.ArgumentTypeError(f"'{word}' is not a port from 0 to {_MAX_PORT}")
    return int(word)


def _number(word: str) -> float:
    """The argparse type of a finite number."""
    try:
        return to_number(word)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_subcommands(parser: ArgumentParser) -> None:
    """Add every subcommand, and list them under headings in the parser's epilog, which argparse cannot do."""
    groups = {
        "to begin with": _add_basic_commands,
        "watching the arm": _add_watching_commands,
        "programs and paths": _add_program_commands,
        "jogging and teaching": _add_teaching_commands,
        "without a controller": _add_offline_commands,
        "simulation": _add_simulation_commands,
        "with a force sensor": _add_force_commands,
        "datasets for learning": _add_episode_commands,
    }
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="command", help="one of those below; each has its own --help"
    )
    paragraphs = []
    for heading, add_group in groups.items():
        earlier_count = len(commands.choices)
        add_group(commands)
        added = list(commands.choices.items())[earlier_count:]
        lines = [f"    {name:<{_NAME_COLUMN_WIDTH}}{command.description}" for name, command in added]
        paragraphs.append("\n".join([f"{heading}:", *lines]))
    parser.epilog = "\n\n".join(paragraphs)


# The subcommands


def _add_basic_commands(commands: _Subcommands) -> None:
    controller = _add_command(commands, "controller", "nodes:controller", "run the controller; --view adds its pendant")
    controller.add_argument("--config", help="a configuration file, or a shipped one: default, lab, classic")
    controller.add_argument("--view", action="store_true", help="serve the pendant, a page for the browser, too")
    controller.add_argument("--port", type=_port, help=f"of that page; default {_DEFAULT_PORT}")
    controller.add_argument("--folder", help="where that page keeps programs, cells and meshes; default this one")
    controller.add_argument("--servo", action="store_true", help="have MoveIt Servo's topics and services too")
    _add_urdf_options(controller)

    movej = _add_live_command(commands, "movej", "live:movej", "move in joint space, to joints or to a pose")
    movej.add_argument("joints", nargs="*", type=_number, help="one for each, from the base to the tool, rad")
    movej.add_argument("--position", nargs=3, type=_number, metavar=("X", "Y", "Z"), help="in place of joints, m")
    _add_pace_options(movej, "of the leading joint, rad", JOINT_SPEED, JOINT_ACCELERATION)
    movej.add_argument("--plan-around", action="store_true", help="if the line is blocked, search for a way around")
    movej.add_argument(
        "--max-tilt", type=_number, help="keep the tool this near to how it stands to the vertical; 0 is no limit"
    )
    _add_move_options(movej)

    movel = _add_live_command(commands, "movel", "live:movel", "move the tool along a straight line")
    movel.add_argument("position", nargs=3, type=_number, help="x y z, m; alone, it keeps the tool's orientation")
    movel.add_argument("--relative", action="store_true", help="the pose is an offset from the tool")
    _add_pace_options(movel, "of the tool, m", TOOL_SPEED, TOOL_ACCELERATION)
    movel.add_argument(
        "--linear-speed-only", action="store_true", help="the speed is the tool point's, however it turns"
    )
    movel.add_argument("--until-force", type=_number, metavar="N", help="stop at such a contact; slow by default")
    _add_move_options(movel)

    status = _add_live_command(commands, "status", "live:status", "say where the arm is, and what holds it back")
    _add_degrees_and_frame_options(status)

    _add_live_command(commands, "stop", "live:stop", "brake, and drop every goal and setpoint")


def _add_watching_commands(commands: _Subcommands) -> None:
    view = _add_command(commands, "view", "nodes:view", "serve the pendant: move and teach the arm in a browser")
    view.add_argument("namespaces", nargs="*", help="of the controllers to show")
    view.add_argument("--host", default="127.0.0.1", help="whoever can reach this address can move the arm")
    view.add_argument("--port", type=_port, default=_DEFAULT_PORT, help="if it is taken, the next free one")
    view.add_argument("--folder", default=".", help="where it keeps programs, cells and meshes; default this one")
    view.add_argument("--parent", type=int, help=argparse.SUPPRESS)  # the process id of the controller that started it

    _add_command(commands, "handle", "nodes:handle", "serve the interactive marker for RViz")

    record = _add_live_command(commands, "record", "recording:record", "write a CSV row for each tick, until Ctrl-C")
    record.add_argument("file", type=Path)
    record.add_argument("--seconds", type=_number, help="stop after this long")
    record.add_argument("--force", action="store_true", help="overwrite the file")

    plot = _add_offline_command(commands, "plot", "plots:plot", "draw a recording")
    plot.add_argument("file", type=Path)
    plot.add_argument("--output", type=Path, help="a .png, .svg or .pdf; default: the recording's name as a .png")
    plot.add_argument("--flat", action="store_true", help="only the path, from above, and bold where it is lowest")


def _add_program_commands(commands: _Subcommands) -> None:
    run = _add_live_command(commands, "run", "live:run", "run a program, checked whole before its first step")
    run.add_argument("program", type=Path)
    _add_dry_run_option(run)

    movepath = _add_live_command(commands, "movepath", "live:movepath", "move along a CSV file's poses at one speed")
    movepath.add_argument("file", type=Path)
    _add_pace_options(movepath, "of the tool point, m", TOOL_SPEED, TOOL_ACCELERATION, has_duration=False)
    movepath.add_argument(
        "--tolerance", type=_number, help=f"by which the poses may be missed, m; default {PATH_TOLERANCE}"
    )
    _add_move_options(movepath)

    _add_live_command(commands, "pause", "live:pause", "bring the running goal to rest on its path, and keep it")
    _add_live_command(commands, "resume", "live:resume", "go on with a goal that was paused, failed or was stopped")


def _add_teaching_commands(commands: _Subcommands) -> None:
    _add_teleop_command(commands)

    jog = _add_live_command(commands, "jog", "teaching:jog", "move slowly by a step, or to a taught point")
    jog.add_argument("point", nargs="?", help="the name of a point to go to")
    for axis in "xyz":
        jog.add_argument(f"--{axis}", type=_number, default=0.0, help=f"along the frame's {axis} axis, m")
    for axis in "xyz":
        jog.add_argument(f"--r{axis}", type=_number, default=0.0, help=f"about its {axis} axis, at the tool point")
    jog.add_argument("--joint", nargs=2, type=_number, metavar=("N", "ANGLE"), help="turn joint N, from 1 at the base")
    jog.add_argument("--speed", type=_number, default=_JOG_SPEED, help=f"of the tool, m/s; default {_JOG_SPEED}")
    _add_degrees_and_frame_options(jog)
    _add_points_option(jog)

    teach = _add_live_command(commands, "teach", "teaching:teach", "store the tool's present pose as a named point")
    teach.add_argument("name")
    teach.add_argument("--joints", action="store_true", help="store the joints instead, for move_j")
    teach.add_argument("--frame", default="", help="store the pose in this frame, so that it moves with that")
    _add_points_option(teach)

    frame = _add_live_command(commands, "frame", "teaching:frame", "define a frame by three taught points, or numbers")
    frame.add_argument("name")
    given = frame.add_mutually_exclusive_group(required=True)
    given.add_argument("--points", nargs=3, metavar=("ORIGIN", "ON_X", "IN_XY"), help="the names of taught points")
    given.add_argument(
        "--pose", nargs=6, type=_number, metavar=("X", "Y", "Z", "ROLL", "PITCH", "YAW"), help="in `world`"
    )
    frame.add_argument("--degrees", action="store_true", help="angles, given and printed, are in degrees")
    _add_points_option(frame)
    _add_save_option(frame)

    tool = _add_live_command(commands, "tool", "teaching:tool", "use a tool, or with no name list the tools")
    tool.add_argument("name", nargs="?", help="'' is the tool of tcp_offset")
    tool.add_argument("--point", nargs="+", type=_number, help="set its point first: x y z, and roll pitch yaw")
    tool.add_argument("--payload", nargs=4, type=_number, metavar=("KG", "X", "Y", "Z"), help="set its payload first")
    tool.add_argument("--degrees", action="store_true", help="angles are in degrees")
    _add_save_option(tool)


def _add_teleop_command(commands: _Subcommands) -> None:
    teleop = _add_command(commands, "teleop", "teleop.command:teleop", "jog the arm by keyboard or gamepad")
    _add_connection_options(teleop, _TELEOP_TIMEOUT)
    teleop.add_argument("--frame", default="", help="whose axes the tool moves along at first; default `world`")
    teleop.add_argument(
        "--speed", type=_number, default=_JOG_SPEED, help=f"of the tool at first, m/s; default {_JOG_SPEED}"
    )
    teleop.add_argument(
        "--turn-speed",
        type=_number,
        default=JOG_TURN_SPEED,
        help=f"of its turns and the joints, rad/s; default {JOG_TURN_SPEED}",
    )
    teleop.add_argument(
        "--joy", nargs="?", const="joy", metavar="TOPIC", help="use sensor_msgs/Joy; default topic `joy`"
    )
    teleop.add_argument(
        "--axis", action="append", default=[], metavar="NAME=N", help="such as z=4, z=-4 to reverse it, or z=none"
    )
    teleop.add_argument("--button", action="append", default=[], metavar="NAME=N", help="such as dead_man=4")
    teleop.add_argument(
        "--dead-zone", type=_number, default=_DEAD_ZONE, help=f"of a stick's travel; default {_DEAD_ZONE}"
    )


def _add_offline_commands(commands: _Subcommands) -> None:
    fk = _add_offline_command(commands, "fk", "kinematics:fk", "find the tool's pose for some joints")
    fk.add_argument("joints", nargs="+", type=_number, help="one for each, from the base to the tool, rad")
    _add_degrees_and_frame_options(fk)
    _add_workcell_options(fk)

    ik = _add_offline_command(commands, "ik", "kinematics:ik", "find the safe joints for a pose of the tool")
    ik.add_argument("position", nargs=3, type=_number, help="x y z, m; alone, it keeps the seed's orientation")
    ik.add_argument("--seed", nargs="+", type=_number, help="the joints to stay near; default: initial_joints")
    ik.add_argument("--all", action="store_true", help="every solution of a UR or 7-joint arm, safe or not")
    _add_degrees_and_frame_options(ik)
    _add_orientation_options(ik)
    _add_workcell_options(ik)

    check = _add_offline_command(commands, "check", "check:check", "check a URDF, a configuration or a program")
    check.add_argument("file", help="or a shipped configuration's name")
    check.add_argument("--plot", type=Path, metavar="FILE", help="draw a program's path: a .png, .svg or .pdf")
    _add_workcell_options(check)

    roadmap = _add_offline_command(commands, "roadmap", "roadmap:roadmap", "build a cell's roadmap, for plan_around")
    roadmap.add_argument("file", type=Path, help="to write, such as roadmap.json")
    roadmap.add_argument("--program", type=Path, action="append", default=[], help="cover its moves; may be repeated")
    roadmap.add_argument(
        "--coverage", type=_number, help=f"of the free space, 0 to 1; default {ROADMAP_COVERAGE}, or 0 with a program"
    )
    roadmap.add_argument("--max-regions", type=int, metavar="N", help="stop at so many, whatever the coverage")
    roadmap.add_argument("--seed", type=int, default=0, help="the same one gives the same roadmap")
    _add_workcell_options(roadmap)


def _add_simulation_commands(commands: _Subcommands) -> None:
    sim = _add_command(commands, "sim", "nodes:sim", "run a simulated robot, with the UR driver's topics")
    sim.add_argument("--config", help="as for the controller: gives the model, its place and its first joints")
    sim.add_argument("--physics", action="store_true", help="use MuJoCo")
    sim.add_argument("--peg", action="store_true", help="in MuJoCo, with a peg on the flange and a hole for it")
    _add_urdf_options(sim)

    demo = _add_command(commands, "demo", "nodes:demo", "run a demo, and print the result as JSON", needs_ros=False)
    demo.add_argument(
        "name",
        choices=["pick", "avoid", "hopper"],
        help="pick a can; go around what a depth camera sees; a hopping robot that chases a handle in the browser",
    )
    demo.add_argument(
        "--terrain", choices=["flat", "steps", "slope", "gap"], help=f"the hopper's; default {HOPPER_TERRAIN}"
    )
    demo.add_argument("--port", type=_port, default=_DEFAULT_PORT, help="of the hopper's page")
    demo.add_argument("--can", nargs=2, type=_number, default=(0, 0), metavar=("X", "Y"), help="move the can, m")
    demo.add_argument("--miss", nargs=2, type=_number, default=(0, 0), metavar=("X", "Y"), help="aim beside it, m")
    demo.add_argument("--output", choices=ROBOT_OUTPUTS, default="stream_controller", help="as the parameter")
    demo.add_argument("--record", type=Path, metavar="FILE", help="a .gif of the run, or a .png of its end")


def _add_force_commands(commands: _Subcommands) -> None:
    _add_live_command(commands, "zero", "force:zero", "zero the force sensor, at rest and touching nothing")

    payload = _add_live_command(commands, "payload", "force:payload", "find the tool's mass and centre, by tilting it")
    payload.add_argument(
        "--tilt", type=_number, help=f"of each wrist joint, to both sides; default {WEIGHING_TILT} rad"
    )
    payload.add_argument("--speed", type=_number, help=f"of the joints; default {WEIGHING_SPEED} rad/s")
    payload.add_argument("--degrees", action="store_true", help="the tilt and the speed are in degrees")
    payload.add_argument(
        "--robot-payload",
        nargs=4,
        type=_number,
        metavar=("KG", "X", "Y", "Z"),
        help="what is set on the robot's own pendant, if the tool has none of its own; default 0",
    )
    payload.add_argument("--apply", action="store_true", help="make it the payload of the tool in use")
    payload.add_argument("--save", type=Path, metavar="FILE", help="apply it, and write it into this configuration")

    guide = _add_live_command(commands, "guide", "force:guide", "let a hand guide the tool, until Ctrl-C")
    guide.add_argument("--axes", nargs="+", choices=TWIST_AXES, default=TWIST_AXES, help="the free ones; default all")
    guide.add_argument("--frame", default="", help="of those axes; default `world`")
    guide.add_argument("--seconds", type=_number, help="end after this long")

    _add_live_command(commands, "rigid", "force:rigid", "end any compliance, and take setpoints again")


def _add_episode_commands(commands: _Subcommands) -> None:
    record = _add_live_command(commands, "record-episodes", "episodes:record", "add episodes to a LeRobot dataset")
    record.add_argument("folder", type=Path)
    record.add_argument("--task", default="", help="the text that describes each episode")
    record.add_argument("--fps", type=int, help="default: the folder's, or else the controller's rate")
    record.add_argument("--action", choices=["joints", "pose"], help="default: the folder's, or else joints")
    record.add_argument("--camera", action="append", metavar="NAME=TOPIC", help="an image topic; repeat it for more")
    ending = record.add_mutually_exclusive_group()
    ending.add_argument("--seconds", type=_number, help="end the episode after this long, and not at Ctrl-C")
    ending.add_argument("--interactive", action="store_true", help="start, save and discard episodes by keys")

    listing = _add_offline_command(commands, "episodes", "episode_list:episodes", "list the episodes of a dataset")
    listing.add_argument("folder", type=Path)

    replay = _add_live_command(commands, "replay", "episodes:replay", "move to an episode's start, and play it")
    replay.add_argument("folder", type=Path)
    replay.add_argument("episode", type=int, help="its index, from 0; -1 is the last")
    replay.add_argument("--speed-scale", type=_number, default=1.0, help="a factor on the recorded pace")
    replay.add_argument("--no-gripper", action="store_true", help="leave the gripper as it is")


# The kinds of subcommand


def _add_command(
    commands: _Subcommands, name: str, handler: str, summary: str, *, needs_ros: bool = True
) -> ArgumentParser:
    """Add a subcommand, and return its parser. `handler` is the `module:function` in this package that runs it."""
    parser = commands.add_parser(name, description=summary)
    parser.set_defaults(handler=f"ur5e_ik.cli.{handler}", needs_ros=needs_ros, json=False, degrees=False)
    return parser


def _add_live_command(commands: _Subcommands, name: str, handler: str, summary: str) -> ArgumentParser:
    """Add a subcommand that talks to a running controller."""
    parser = _add_command(commands, name, handler, summary)
    _add_json_option(parser)
    _add_connection_options(parser, _DEFAULT_TIMEOUT)
    return parser


def _add_offline_command(commands: _Subcommands, name: str, handler: str, summary: str) -> ArgumentParser:
    """Add a subcommand that works without ROS."""
    parser = _add_command(commands, name, handler, summary, needs_ros=False)
    _add_json_option(parser)
    return parser


# The options that several subcommands share


def _add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_connection_options(parser: ArgumentParser, timeout: float) -> None:
    group = parser.add_argument_group("finding the controller")
    group.add_argument("--namespace", default="", help="its ROS namespace")
    group.add_argument("--timeout", type=_number, default=timeout, help=f"for its answer, s; default {timeout:g}")


def _add_dry_run_option(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="check it and draw its path, without moving")


def _add_degrees_and_frame_options(parser: ArgumentParser) -> None:
    parser.add_argument("--degrees", action="store_true", help="angles, given and printed, are in degrees")
    parser.add_argument("--frame", default="", help="of the pose: `base` is that of a UR's pendant; default `world`")


def _add_orientation_options(parser: ArgumentParser) -> None:
    one_of = parser.add_mutually_exclusive_group()
    one_of.add_argument("--quaternion", nargs=4, type=_number, metavar=("X", "Y", "Z", "W"), help="the orientation")
    one_of.add_argument(
        "--rotvec", nargs=3, type=_number, metavar=("RX", "RY", "RZ"), help="as a UR's pendant shows it"
    )
    one_of.add_argument("--rpy", nargs=3, type=_number, metavar=("ROLL", "PITCH", "YAW"), help="about fixed x, y and z")
    parser.add_argument("--free-orientation", action="store_true", help="only the position counts")
    parser.add_argument("--free-spin", action="store_true", help="the tool may turn about its own z axis")


def _add_pace_options(
    parser: ArgumentParser, subject: str, speed: float, acceleration: float, *, has_duration: bool = True
) -> None:
    """`subject` says what moves, and ends in its unit of distance. The numbers are the controller's defaults."""
    parser.add_argument("--speed", type=_number, help=f"{subject}/s; default {speed}")
    parser.add_argument("--acceleration", type=_number, help=f"{subject}/s^2; default {acceleration}")
    if has_duration:
        parser.add_argument("--duration", type=_number, help="in place of a speed, s")


def _add_move_options(parser: ArgumentParser) -> None:
    _add_degrees_and_frame_options(parser)
    _add_orientation_options(parser)
    parser.add_argument("--hand", default="", help="of a robot with several, the one that goes to the pose")
    _add_dry_run_option(parser)


def _add_points_option(parser: ArgumentParser) -> None:
    help_text = "the program, or file of points; default points.yaml"
    parser.add_argument("--file", type=Path, default=Path("points.yaml"), help=help_text)


def _add_save_option(parser: ArgumentParser) -> None:
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the tools and frames into this configuration")


def _add_urdf_options(parser: ArgumentParser) -> None:
    parser.add_argument("--urdf", help="as the parameter")
    parser.add_argument(XACRO_ARGS, action="append", metavar="NAME:=VALUE", help="one or more, for a xacro file")


def _add_workcell_options(parser: ArgumentParser) -> None:
    """Add the options from which an offline command builds its workcell."""
    parser.add_argument("--config", help="a configuration file, or a shipped one's name")
    parser.add_argument("--namespace", help="of the controller, in a parameter file for several")
    parser.add_argument("--node", default=NODE_NAME, help="the controller's name in it, if that was changed")
    _add_urdf_options(parser)
    parser.add_argument("--base-link", help="as the parameter")
    parser.add_argument("--tip-link", help="as the parameter")
