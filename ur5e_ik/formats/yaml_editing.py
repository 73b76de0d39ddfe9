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
    target = Path(os.path.realpath(os.path.expanduser(path)))
    text = read_text(target, ConfigError, MAX_YAML) if os.path.exists(target) else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    content = load_for_editing(text, path) or load_for_editing(f"{text}\n{new_text}".lstrip(), path)
    if not isinstance(content, MutableMapping):
        raise ConfigError(f"{path}: cannot be edited, since it does not hold 'name: value' lines")
    yield content
    write_atomically(target, edited_text(content).replace("\n", newline).encode(), ConfigError, check)


def load_for_editing(text: str, source: PathLike) -> Any:
    """The content of a YAML text, in ruamel's types, which keep its comments. Raises ConfigError."""
    from ruamel.yaml import YAMLError

    try:
        return _round_trip_yaml().load(text)
    except YAMLError as error:
        raise ConfigError(f"{source}: cannot be edited: {' '.join(str(error).split())}") from None
    except (ValueError, OverflowError, LookupError, TypeError) as error:  # as of the name 2001-02-30, which is no date
        raise ConfigError(
            f"{source}: cannot be edited, for a name that looks like another type; put it in quotes ({error!s:.100})"
        ) from None


def edited_text(content: Any) -> str:
    """The text of content from `load_for_editing`."""
    output = io.StringIO()
    _round_trip_yaml().dump(content, output)
    return output.getvalue()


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


def _round_trip_yaml() -> Any:
    from ruamel.yaml import YAML  # imported here, since few programs save anything

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = _NO_WRAPPING
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
