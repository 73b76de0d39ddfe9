"""The `ur5e_ik` command. Each subcommand's module loads only when it is used, so that none waits for the others'."""

import importlib
import json
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

from ur5e_ik.cli.arguments import parse
from ur5e_ik.cli.terminal import lost_output_ignored
from ur5e_ik.errors import Error, MoveError, need_ros
from ur5e_ik.formats.printable import printable
from ur5e_ik.ros.stop_signals import stop_signals_interrupt

_INTERRUPTED = 128 + signal.SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit code."""
    with lost_output_ignored(), stop_signals_interrupt():
        return _run(parse(list(sys.argv[1:] if arguments is None else arguments)))


def _run(options: Namespace) -> int:
    """A subcommand gives what --json prints and what people read, or nothing."""
    as_json = getattr(options, "json", False)
    try:
        if options.module not in ("offline", "plots"):
            need_ros()
        answer = getattr(importlib.import_module(f"ur5e_ik.cli.{options.module}"), options.command)(options)
    except (Error, KeyboardInterrupt) as error:
        message = str(error) or "interrupted"
        if as_json:
            code = {"error_code": int(error.code)} if isinstance(error, MoveError) else {}
            print(json.dumps({"ok": False, "message": message, **code, **_warned(options)}))
        print(f"ur5e_ik: {printable(message)}", file=sys.stderr)
        return 1 if isinstance(error, Error) else _INTERRUPTED
    if answer is None:
        return 0
    facts, text = answer
    if as_json:
        print(json.dumps({"ok": True, **_warned(options), **facts}))
    else:
        print("\n".join(map(printable, text.split("\n"))))
    return 0 if facts.get("ok", True) else 1


def _warned(options: Namespace) -> dict:
    return {"warnings": options.warnings} if options.warnings else {}
