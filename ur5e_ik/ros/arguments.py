"""ROS's command-line arguments, respelt before ROS reads them. `overrides` says how, and why."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import MAX_FILE, read_text
from ur5e_ik.ros import overrides


@contextlib.contextmanager
def respelt_arguments(arguments: list[str]) -> Iterator[list[str]]:
    """Gives the arguments, with their parameters respelt where ROS would refuse or misread them.

    A parameter file that needs it is replaced by a respelt copy, which lasts until the end of the `with` block.
    """
    respelt = list(arguments)
    for index, assignment in values_after("-p", arguments) + values_after("--param", arguments):
        name, separator, value = assignment.partition(":=")
        respelt[index] = name + separator + overrides.respelt_value(name, value)
    with tempfile.TemporaryDirectory() as folder:
        for index, path in values_after("--params-file", arguments):
            text = read_text(path, ConfigError, MAX_FILE)
            respelt_text = overrides.respelt_file(text)
            if respelt_text != text:
                copy = Path(folder, f"{index}.yaml")
                copy.write_text(respelt_text, encoding="utf-8")
                respelt[index] = str(copy)
        yield respelt


def values_after(flag: str, arguments: Sequence[str]) -> list[tuple[int, str]]:
    """The index and text of each argument that follows `flag`."""
    return [(index, arguments[index]) for index in range(1, len(arguments)) if arguments[index - 1] == flag]
