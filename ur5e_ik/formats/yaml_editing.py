"""Changing some values of a YAML file that a person wrote, and keeping its comments."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator, MutableMapping
from pathlib import Path
from typing import Any

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.atomic_write import write_atomically
from ur5e_ik.formats.files import MAX_YAML, PathLike, read_text

_DECIMALS = 9  # a nanometre
_NO_WRAPPING = 10_000  # columns


@contextlib.contextmanager
def edited_yaml(path: PathLike, new_text: str, check: Callable[[Path], object]) -> Iterator[MutableMapping]:
    """Gives the file's content to change, and then saves it. A file that is missing or blank starts as `new_text`.

    `check` reads the result before it takes the file's place. If anything raises, the file stays as it was.
    """
    # Imported here, since few programs save anything.
    from ruamel.yaml import YAML, YAMLError

    target = Path(os.path.realpath(os.path.expanduser(path)))
    text = read_text(target, ConfigError, MAX_YAML) if target.exists() else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = _NO_WRAPPING
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        content = yaml.load(text) or yaml.load(f"{text}\n{new_text}".lstrip())
    except YAMLError as error:
        raise ConfigError(f"{path}: cannot be edited: {' '.join(str(error).split())}") from None
    if not isinstance(content, MutableMapping):
        raise ConfigError(f"{path}: cannot be edited, since it does not hold 'name: value' lines")
    yield content

    output = io.StringIO()
    yaml.dump(content, output)
    write_atomically(target, output.getvalue().replace("\n", newline).encode(), ConfigError, check)


def on_one_line(value: Any) -> Any:
    """A value to put into edited content: a list is written in brackets, a mapping in braces, and numbers rounded."""
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    if isinstance(value, float):
        return round(value, _DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    collection: Any
    if isinstance(value, dict):
        collection = CommentedMap({name: on_one_line(item) for name, item in value.items()})
    elif isinstance(value, list | tuple):
        collection = CommentedSeq(on_one_line(item) for item in value)
    else:
        return value
    collection.fa.set_flow_style()
    return collection
