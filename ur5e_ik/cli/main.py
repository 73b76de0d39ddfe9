"""The `ur5e_ik` command. Each subcommand's module loads only when it is used, so that none waits for the others'."""

import importlib
import json
import signal
import sys
from collections.abc import Sequence

from ur5e_ik.cli.arguments import parse
from ur5e_ik.errors import Error, MoveError, need_ros

_INTERRUPTED = 128 + signal.SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """A subcommand gives what --json prints and what people read, or nothing."""
    options = parse(list(sys.argv[1:] if arguments is None else arguments))
    as_json = getattr(options, "json", False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.module not in ("offline", "plots"):
            need_ros()
        answer = getattr(importlib.import_module(f"ur5e_ik.cli.{options.module}"), options.command)(options)
    except (Error, KeyboardInterrupt) as error:
        message = str(error) or "interrupted"
        if as_json:
            code = {"error_code": int(error.code)} if isinstance(error, MoveError) else {}
            print(json.dumps({"ok": False, "message": message, **code}))
        print(f"ur5e_ik: {_printable(message)}", file=sys.stderr)
        return 1 if isinstance(error, Error) else _INTERRUPTED
    if answer is None:
        return 0
    facts, text = answer
    print(json.dumps({"ok": True, **facts}) if as_json else _printable(text))
    return 0 if facts.get("ok", True) else 1


def _printable(text: str) -> str:
    """Names from files and messages must not drive the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text)
