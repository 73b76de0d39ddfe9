"""What the `ur5e_ik` command takes."""

import argparse
import re
from pathlib import Path
from typing import Any

from ur5e_ik.model.files import to_number

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NUMBERS = re.compile(rf"[\[(]?\s*({_NUMBER}([\s,]+{_NUMBER})*)[\s,]*[\])]?")
_MINUS = "\N{MINUS SIGN}"


def parse(words: list[str]) -> argparse.Namespace:
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(prog="ur5e_ik", description="Moves a UR5e. ROS arguments follow --ros-args.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="command")
    for add in (_add_nodes, _add_live, _add_offline):
        add(commands)
    options = parser.parse_args([piece for word in words[:split] for piece in _spread(word)])
    for name, value in vars(options).items():
        setattr(options, name, value.strip() if isinstance(value, str) and _NUMBERS.fullmatch(value) else value)
    options.ros_arguments = words[split:]
    return options


def _spread(word: str) -> list[str]:
    """Takes -1e-3, 1,2,3 and [1, 2, 3]. A space before a minus keeps argparse from seeing an option."""
    found = _NUMBERS.fullmatch(word.replace(_MINUS, "-"))
    return [re.sub("^-", " -", number) for number in re.split(r"[\s,]+", found[1])] if found else [word]


def _number(word: str) -> float:
    try:
        return to_number(word)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _command(commands: Any, name: str, module: str, summary: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(module=module)
    if module != "nodes":
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    if module in ("live", "recording"):
        parser.add_argument("--namespace", default="", help="of the controller")
        parser.add_argument("--timeout", type=_number, default=1.6, help="how long it may take to answer, s")
    return parser


def _add_angles(parser: argparse.ArgumentParser, *, with_pose: bool = True) -> None:
    parser.add_argument("--degrees", action="store_true", help="angles, given and printed, are in degrees")
    parser.add_argument("--frame", default="", help="of the pose: `base` is the teach pendant's; default `world`")
    if with_pose:
        turn = parser.add_mutually_exclusive_group()
        turn.add_argument("--quaternion", nargs=4, type=_number, metavar=("X", "Y", "Z", "W"))
        turn.add_argument("--rotvec", nargs=3, type=_number, metavar=("RX", "RY", "RZ"), help="as the pendant shows")
        turn.add_argument("--rpy", nargs=3, type=_number, metavar=("ROLL", "PITCH", "YAW"))


def _add_nodes(commands: Any) -> None:
    controller = _command(commands, "controller", "nodes", "run the controller")
    controller.add_argument("--config", help="a configuration file, or a shipped one: default, lab, classic")
    controller.add_argument("--view", action="store_true", help="start the viewer too")
    view = _command(commands, "view", "nodes", "show the arm in a browser, with a handle to drag")
    view.add_argument("namespaces", nargs="*", help="of the controllers to show")
    view.add_argument("--host", default="127.0.0.1", help="whoever can reach this address can move the arm")
    view.add_argument("--port", type=int, default=8080, help="if it is taken, the next free one")
    _command(commands, "handle", "nodes", "serve the interactive marker for RViz")
    simulator = _command(commands, "sim", "nodes", "run a simulated robot, with the UR driver's topics")
    simulator.add_argument("--config", help="as for the controller: gives the model, its place and its first joints")
    simulator.add_argument("--physics", action="store_true", help="use MuJoCo")
    demo = _command(commands, "demo", "nodes", "pick a can in physics, and print the result as JSON")
    demo.add_argument("name", choices=["pick"])
    demo.add_argument("--can", nargs=2, type=_number, default=(0, 0), metavar=("X", "Y"), help="move the can, m")
    demo.add_argument("--miss", nargs=2, type=_number, default=(0, 0), metavar=("X", "Y"), help="aim beside it, m")
    outputs = ["stream_controller", "trajectory_controller", "position_controller"]
    demo.add_argument("--output", choices=outputs, default=outputs[0], help="as the parameter")
    demo.add_argument("--record", type=Path, metavar="FILE", help="a .gif of the run, or a .png of its end")


def _add_live(commands: Any) -> None:
    movej = _command(commands, "movej", "live", "move in joint space, to joints or to a pose")
    movej.add_argument("joints", nargs="*", type=_number)
    movej.add_argument("--position", nargs=3, type=_number, metavar=("X", "Y", "Z"), help="in place of joints, m")
    movej.add_argument("--plan-around", action="store_true", help="if the line is blocked, search for a way around")
    movej.add_argument(
        "--max-tilt", type=_number, help="keep the tool this near to how it stands to the vertical; 0 is no limit"
    )
    movel = _command(
        commands, "movel", "live", "move the tool along a line; with no orientation given, it keeps its own"
    )
    movel.add_argument("position", nargs=3, type=_number, help="x y z, m")
    movel.add_argument("--relative", action="store_true", help="the pose is an offset from the tool")
    for move in (movej, movel):
        _add_angles(move)
        for name in ("speed", "acceleration", "duration"):
            move.add_argument(f"--{name}", type=_number)
    run = _command(commands, "run", "live", "run a program, checked whole before its first step")
    run.add_argument("program", type=Path)
    for moving in (movej, movel, run):
        moving.add_argument("--dry-run", action="store_true", help="check it and draw its path, without moving")
    _add_angles(_command(commands, "status", "live", "say where the arm is, and what holds it back"), with_pose=False)
    _command(commands, "stop", "live", "brake, and drop every goal and setpoint")
    record = _command(commands, "record", "recording", "write a CSV row for each tick, until Ctrl-C")
    record.add_argument("file", type=Path)
    record.add_argument("--seconds", type=_number, help="stop after this long")
    record.add_argument("--force", action="store_true", help="overwrite the file")


def _add_offline(commands: Any) -> None:
    plot = _command(commands, "plot", "plots", "draw a recording")
    plot.add_argument("file", type=Path)
    plot.add_argument("--output", type=Path, help="a .png, .svg or .pdf; default: the recording's name as a .png")
    fk = _command(commands, "fk", "offline", "the tool's pose for some joints")
    fk.add_argument("joints", nargs="+", type=_number)
    ik = _command(commands, "ik", "offline", "the safe joints for a pose; with no orientation given, the seed's")
    ik.add_argument("position", nargs=3, type=_number, help="x y z, m")
    ik.add_argument("--seed", nargs="+", type=_number, help="the joints to stay near; default: initial_joints")
    ik.add_argument("--all", action="store_true", help="every branch of a UR arm, safe or not")
    check = _command(commands, "check", "offline", "check a URDF, a configuration or a program")
    check.add_argument("file", help="or a shipped configuration's name")
    _add_angles(fk, with_pose=False)
    _add_angles(ik)
    for parser in (fk, ik, check):
        parser.add_argument("--config", help="a configuration file, or a shipped one's name")
        for name in ("urdf", "base-link", "tip-link"):
            parser.add_argument(f"--{name}", help="as the parameter")
