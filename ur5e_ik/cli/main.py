"""The entry point of the `ur5e_ik` command: it runs a subcommand, and prints its answer or its error.

Each subcommand's module loads only when it is used, so that none waits for the others' imports.
"""

import json
import pkgutil
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ur5e_ik.cli.arguments import parse
from ur5e_ik.cli.output import Answer, tell
from ur5e_ik.cli.terminal import lost_output_ignored
from ur5e_ik.errors import Error, MoveError, need_ros
from ur5e_ik.formats.printable import printable
from ur5e_ik.ros.dds_profile import our_dds_profile
from ur5e_ik.ros.stop_signals import stop_signals_interrupt

_EXIT_SUCCESS = 0
_EXIT_FAILURE = 1
_EXIT_INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or else the process's own, and return its exit code."""
    if arguments is None:
        arguments = sys.argv[1:]
    with lost_output_ignored(), stop_signals_interrupt(), our_dds_profile():
        return _run(parse(list(arguments)))


def _run(options: Namespace) -> int:
    """Run the subcommand, and return the exit code."""
    try:
        if options.needs_ros:
            need_ros()
        handler = pkgutil.resolve_name(options.handler)
        answer: Answer | None = handler(options)
    except Error as error:
        _print_error(error, options)
        return _EXIT_FAILURE
    except KeyboardInterrupt as interrupt:
        _print_error(interrupt, options)
        return _EXIT_INTERRUPTED
    if answer is None:  # from a node that has ended
        return _EXIT_SUCCESS
    _print_answer(answer, options)
    return _EXIT_SUCCESS if answer.ok else _EXIT_FAILURE


def _print_answer(answer: Answer, options: Namespace) -> None:
    if options.json:
        fields: dict[str, Any] = {"ok": answer.ok}
        if options.warnings:
            fields["warnings"] = options.warnings
        print(json.dumps(fields | answer.fields))
    else:
        print("\n".join(printable(line) for line in answer.text.split("\n")))


def _print_error(error: BaseException, options: Namespace) -> None:
    """Print the error on stderr, and with --json on stdout too."""
    message = str(error) or "interrupted"
    if options.json:
        fields: dict[str, Any] = {"ok": False, "message": message}
        if isinstance(error, MoveError):
            fields["error_code"] = int(error.code)
        if options.warnings:
            fields["warnings"] = options.warnings
        print(json.dumps(fields))
    tell(message)
