"""Parses the command line of `ur5e_ik`, with numbers as people type them."""

import argparse
from argparse import ArgumentParser
from typing import NoReturn

from ur5e_ik.cli import typed_numbers
from ur5e_ik.cli.output import warn
from ur5e_ik.cli.subcommands import XACRO_ARGS, add_subcommands
from ur5e_ik.formats import decimal_commas

_DESCRIPTION = """\
Moves a UR5e. Start `ur5e_ik controller --view`, and in another terminal try
`ur5e_ik movel 0 0 -0.1 --relative`. ROS arguments follow --ros-args."""
_EXIT_USAGE = 2  # as argparse has it


def parse(words: list[str]) -> argparse.Namespace:
    """The options in a command line. For one that cannot be parsed, it prints the usage and exits.

    Besides the subcommand's own options, the result has:
        handler: the function that runs the subcommand, as `module:function`.
        needs_ros: whether that module imports ROS.
        ros_arguments: the words from --ros-args on.
        warnings: about how the numbers were typed. The subcommand adds its own.
    """
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    own_words = words[:split]
    warnings = []
    decimal_comma = typed_numbers.first_decimal_comma(own_words)
    if decimal_comma:
        warnings.append(decimal_commas.explanation(decimal_comma))

    parser = _build_parser()
    if not own_words:
        parser.exit(_EXIT_USAGE, parser.format_help())
    try:
        options = parser.parse_args(typed_numbers.split_numbers(_repeat_xacro_flag(own_words)))
    except _UsageError as error:
        error.parser.exit_with_usage("; ".join([error.message, *warnings]))

    for name, value in vars(options).items():
        if isinstance(value, str):
            setattr(options, name, typed_numbers.without_padding(value))
    options.ros_arguments = words[split:]
    options.warnings = []
    warn(options, warnings)
    return options


class _Parser(ArgumentParser):
    """A parser that raises what it cannot parse, so that the likely cause can be added to the message."""

    def error(self, message: str) -> NoReturn:
        raise _UsageError(self, message)

    def exit_with_usage(self, message: str) -> NoReturn:
        """What argparse does by itself on an error."""
        super().error(message)


class _UsageError(Exception):
    """A command line that cannot be parsed. `parser` is that of the subcommand whose usage should be shown."""

    def __init__(self, parser: _Parser, message: str) -> None:
        self.parser = parser
        self.message = message


def _repeat_xacro_flag(words: list[str]) -> list[str]:
    """The words with --xacro-args before each name:=value after it, so that the option ends at the first other word."""
    flagged: list[str] = []
    for word in words:
        follows_an_assignment = len(flagged) >= 2 and flagged[-2] == XACRO_ARGS
        if follows_an_assignment and ":=" in word and not word.startswith("-"):
            flagged.append(XACRO_ARGS)
        flagged.append(word)
    return flagged


def _build_parser() -> _Parser:
    parser = _Parser(prog="ur5e_ik", description=_DESCRIPTION, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_subcommands(parser)
    return parser
