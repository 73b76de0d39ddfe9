"""The commands that run a node. Each imports its own, since several need an extra."""

import contextlib
import importlib.util
import json
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator

from ur5e_ik.cli.output import Answer, model_from
from ur5e_ik.errors import Error

_NO_VISER = "the viewer needs viser: install the view extra, with pip install '.[view]' in a clone"


def controller(options: Namespace) -> None:
    from ur5e_ik.ros.node.main import run

    given = {"config": options.config, **model_from(options)}
    arguments = list(options.ros_arguments)
    for name, value in given.items():
        if value:
            arguments += ["--ros-args", "-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    run(arguments, _viewer_beside if options.view else contextlib.nullcontext)


def view(options: Namespace) -> None:
    if importlib.util.find_spec("viser") is None:
        raise Error(_NO_VISER)
    from ur5e_ik.viewer.app import run

    run(options.namespaces or [""], options.host, options.port)


def handle(options: Namespace) -> None:
    from ur5e_ik.viewer.rviz_marker import run

    run(options.ros_arguments)


def sim(options: Namespace) -> None:
    from ur5e_ik.sim.node import run

    run(options.config, options.physics, options.ros_arguments, model_from(options))


def demo(options: Namespace) -> Answer:
    from ur5e_ik.sim.pick import run_pick

    result = run_pick(options.can, options.miss, options.output, options.record)
    return {"ok": result["outcome"] == "success"}, json.dumps(result)


@contextlib.contextmanager
def _viewer_beside(namespace: str) -> Iterator[None]:
    # From /, since a checkout as the working folder would hide the built package.
    viewer = subprocess.Popen([sys.executable, "-m", "ur5e_ik", "view", namespace], cwd="/", stdin=subprocess.DEVNULL)
    try:
        yield
    finally:
        viewer.terminate()
        viewer.wait()
