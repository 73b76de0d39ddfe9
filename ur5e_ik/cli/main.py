"""The `ur5e_ik` command."""

import argparse
import importlib.util
import sys
from collections.abc import Sequence

from ur5e_ik.errors import Error


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(prog="ur5e_ik", description="Moves a UR5e. ROS arguments follow --ros-args.")
    commands = parser.add_subparsers(dest="command", required=True)
    controller = commands.add_parser("controller", help="run the controller")
    controller.add_argument("--config", help="a configuration file, or a shipped one: default, lab, classic")
    options = parser.parse_args(words[:split])
    try:
        if importlib.util.find_spec("rclpy") is None:
            raise Error("this needs ROS 2 Jazzy, which has wheels only for Linux x86-64; the library works without it")
        from ur5e_ik.ros.node import run

        run(words[split:] + (["--ros-args", "-p", f"config:='{options.config}'"] if options.config else []))
    except Error as error:
        print(f"ur5e_ik: {error}", file=sys.stderr)
        return 1
    return 0
