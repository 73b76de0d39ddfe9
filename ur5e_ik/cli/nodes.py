"""The commands that run a node. Each imports its own, since several need an extra."""

import contextlib
import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

from ur5e_ik.cli.options import model_from
from ur5e_ik.cli.output import Answer
from ur5e_ik.cli.subcommands import HOPPER_TERRAIN
from ur5e_ik.errors import InputError, import_extra, need_ros

# As `python -m ur5e_ik`, but without the working folder on the path, where a checkout would hide the built package.
_RUN_COMMAND = (
    "import sys; sys.path = list(filter(None, sys.path)); from ur5e_ik.cli.main import main; sys.exit(main())"
)


def controller(options: Namespace) -> None:
    """Run the controller, with the options as ROS parameters."""
    from ur5e_ik.ros.node.main import run

    if not options.view and (options.port, options.folder) != (None, None):
        raise InputError("--port and --folder go with --view")
    parameters = {"config": options.config, "servo": options.servo, **model_from(options)}
    arguments = list(options.ros_arguments)
    for name, value in parameters.items():
        if value:
            as_yaml = json.dumps(value, ensure_ascii=False)  # in quotes, so that ROS takes any path for text
            arguments += ["--ros-args", "-p", f"{name}:={as_yaml}"]
    run(arguments, partial(_pendant_beside, options) if options.view else contextlib.nullcontext)


def view(options: Namespace) -> None:
    """Serve the pendant, for the controller in the root namespace unless others are named."""
    import_extra("viser", "view")
    from ur5e_ik.viewer.app import run

    run(options.namespaces or [""], options.host, options.port, options.folder, options.parent)


def handle(options: Namespace) -> None:
    """Serve the interactive marker for RViz."""
    from ur5e_ik.viewer.rviz_marker import run

    run(options.ros_arguments)


def sim(options: Namespace) -> None:
    """Run the simulated robot."""
    from ur5e_ik.sim.node import run

    run(options.config, options.physics, options.ros_arguments, model_from(options), options.peg)


def demo(options: Namespace) -> Answer | None:
    """Run a demo. The text of its answer is JSON too."""
    if options.terrain is not None and options.name != "hopper":
        raise InputError("--terrain goes with the demo hopper")
    if any((*options.can, *options.miss)) and options.name != "pick":
        raise InputError("--can and --miss go with the demo pick")
    result = _hopper_demo(options) if options.name == "hopper" else _arm_demo(options)
    return None if result is None else Answer(result, json.dumps(result), ok=result["outcome"] == "success")


def _arm_demo(options: Namespace) -> dict[str, Any]:
    need_ros()
    from ur5e_ik.sim.avoid import run_avoid
    from ur5e_ik.sim.pick import run_pick

    if options.name == "pick":
        return run_pick(options.can, options.miss, options.output, options.record)
    return run_avoid(options.output, options.record)


def _hopper_demo(options: Namespace) -> dict[str, Any] | None:
    """Into a file with --record, and otherwise in the browser, where it has no result. It needs no ROS."""
    terrain = options.terrain or HOPPER_TERRAIN
    if options.record is not None:
        from ur5e_ik.viewer.hopper_demo.recording import record

        return record(terrain, options.record)
    import_extra("viser", "view")
    from ur5e_ik.viewer.hopper_demo.page import show

    show(terrain, options.port)
    return None


@contextlib.contextmanager
def _pendant_beside(options: Namespace, namespace: str) -> Iterator[None]:
    """Serve the pendant of the controller in `namespace`, from a process of its own that ends when this one does."""
    command = [sys.executable, "-c", _RUN_COMMAND, "view", namespace, f"--parent={os.getpid()}"]
    command += [f"--{name}={value}" for name in ("port", "folder") if (value := getattr(options, name)) is not None]
    pendant = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    try:
        yield
    finally:
        pendant.terminate()
        pendant.wait()
