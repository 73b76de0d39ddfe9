"""The `ur5e_ik` command."""

import argparse
import importlib.util
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ur5e_ik.errors import Error


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = argparse.ArgumentParser(prog="ur5e_ik", description="Moves a UR5e. ROS arguments follow --ros-args.")
    commands = parser.add_subparsers(dest="command", required=True)
    controller = commands.add_parser("controller", help="run the controller")
    controller.add_argument("--config", help="a configuration file, or a shipped one: default, lab, classic")
    simulator = commands.add_parser("sim", help="run a simulated robot, with the UR driver's topics")
    simulator.add_argument("--config", help="as for the controller: gives the model, its place and its first joints")
    simulator.add_argument("--physics", action="store_true", help="use MuJoCo")
    demo = commands.add_parser("demo", help="pick a can in physics, and print the result as JSON")
    demo.add_argument("name", choices=["pick"])
    demo.add_argument("--can", nargs=2, type=float, default=(0, 0), metavar=("X", "Y"), help="move the can, m")
    demo.add_argument("--miss", nargs=2, type=float, default=(0, 0), metavar=("X", "Y"), help="aim beside it, m")
    demo.add_argument(
        "--output", choices=["position_controller", "trajectory_controller"], default="position_controller"
    )
    demo.add_argument("--record", type=Path, metavar="FILE", help="a .gif of the run, or a .png of its end")
    options = parser.parse_args(words[:split])
    try:
        if importlib.util.find_spec("rclpy") is None:
            raise Error("this needs ROS 2 Jazzy, which has wheels only for Linux x86-64; the library works without it")
        if options.command == "sim":
            from ur5e_ik.sim import node as sim

            sim.run(options.config, options.physics, words[split:])
        elif options.command == "demo":
            from ur5e_ik.sim.pick import run_pick

            result = run_pick(options.can, options.miss, options.output, options.record)
            print(json.dumps(result))
            return result["outcome"] != "success"
        else:
            from ur5e_ik.ros.node import run

            run(words[split:] + (["--ros-args", "-p", f"config:='{options.config}'"] if options.config else []))
    except Error as error:
        print(f"ur5e_ik: {error}", file=sys.stderr)
        return 1
    return 0
