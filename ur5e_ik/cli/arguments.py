"""What the `ur5e_ik` command takes."""

import argparse
import itertools
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from ur5e_ik.formats import decimal_commas
from ur5e_ik.formats.files import to_number

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NUMBERS = re.compile(rf"[\[(]?\s*({_NUMBER}([\s,]+{_NUMBER})*)[\s,]*[\])]?")
_MINUS = "\N{MINUS SIGN}"
_TAKE_TWO_NUMBERS = ("--can", "--miss", "--seed")
_XACRO_ARGS = "--xacro-args"


class _Parser(argparse.ArgumentParser):
    """Raises what it cannot parse, so that the likely cause can be added."""

    def error(self, message: str) -> NoReturn:
        raise _UsageError(self, message)


class _UsageError(Exception):
    def __init__(self, parser: argparse.ArgumentParser, message: str) -> None:
        self.parser = parser
        self.message = message


def parse(words: list[str]) -> argparse.Namespace:
    """Besides the options, the result has `ros_arguments`, and `warnings` about how the numbers were typed."""
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = _Parser(prog="ur5e_ik", description="Moves a UR5e. ROS arguments follow --ros-args.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="command")
    for add in (_add_nodes, _add_live, _add_offline):
        add(commands)
    own = words[:split]
    warnings = [decimal_commas.explanation(piece) for piece in _decimal_commas(own)[:1]]
    try:
        options = parser.parse_args([piece for word in _with_xacro_flags(own) for piece in _spread(word)])
    except _UsageError as error:
        argparse.ArgumentParser.error(error.parser, "; ".join([error.message, *warnings]))
    for warning in warnings:
        print(f"ur5e_ik: warning: {warning}", file=sys.stderr)
    for name, value in vars(options).items():
        setattr(options, name, value.strip() if isinstance(value, str) and _NUMBERS.fullmatch(value) else value)
    options.ros_arguments = words[split:]
    options.warnings = warnings
    return options


def _decimal_commas(words: list[str]) -> list[str]:
    """The words, such as 0,3, that are taken as two numbers but look like one."""
    pieces = []
    before = ""
    plain = (word.replace(_MINUS, "-") for word in words)
    for is_numeric, group in itertools.groupby(plain, lambda word: bool(_NUMBERS.fullmatch(word))):
        text = " ".join(group)
        if not is_numeric:
            before = text.rpartition(" ")[2]
            continue
        numbers = decimal_commas.words_of(text)
        is_a_pair = len(numbers) == 1 and (before in _TAKE_TWO_NUMBERS or not before.startswith("-"))
        if telltale := decimal_commas.telltale(text):
            pieces.append(telltale)
        elif decimal_commas.with_points(text) and not is_a_pair:
            pieces += filter(decimal_commas.is_decimal, numbers)
    return pieces


def _with_xacro_flags(words: list[str]) -> list[str]:
    """Gives each name:=value after the option a flag of its own, so that the option ends at the first other word."""
    flagged: list[str] = []
    for word in words:
        if flagged[-2:-1] == [_XACRO_ARGS] and ":=" in word and not word.startswith("-"):
            flagged.append(_XACRO_ARGS)
        flagged.append(word)
    return flagged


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


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--urdf", help="as the parameter")
    parser.add_argument(_XACRO_ARGS, action="append", metavar="NAME:=VALUE", help="one or more, for a xacro file")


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
    _add_model(controller)
    _add_model(simulator)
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
        parser.add_argument("--namespace", help="of the controller, in a parameter file for several")
        parser.add_argument("--node", default="ur5e_ik", help="the controller's name in it, if that was changed")
        _add_model(parser)
        for name in ("base-link", "tip-link"):
            parser.add_argument(f"--{name}", help="as the parameter")
