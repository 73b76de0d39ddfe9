"""ROS's command-line arguments, mended before ROS reads them."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import MAX_FILE, read_text
from ur5e_ik.ros import overrides


@contextlib.contextmanager
def with_float_lists(arguments: list[str]) -> Iterator[list[str]]:
    """Gives the arguments, and the files that they name, respelt where ROS would refuse or misread them."""
    mended = list(arguments)
    for index, argument in (*values_after("-p", arguments), *values_after("--param", arguments)):
        name, separator, value = argument.partition(":=")
        mended[index] = name + separator + overrides.respelt_value(name, value)
    with tempfile.TemporaryDirectory() as folder:
        for index, path in values_after("--params-file", arguments):
            text = read_text(path, ConfigError, MAX_FILE)
            if (respelt := overrides.respelt_file(text)) != text:
                mended[index] = str(Path(folder, f"{index}.yaml"))
                Path(mended[index]).write_text(respelt, encoding="utf-8")
        yield mended


def values_after(flag: str, arguments: Sequence[str]) -> list[tuple[int, str]]:
    """The arguments that follow a flag, each with its index."""
    pairs = enumerate(itertools.pairwise(arguments), start=1)
    return [(index, argument) for index, (before, argument) in pairs if before == flag]
