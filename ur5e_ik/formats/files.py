"""Reading text, numbers and YAML as people's editors save them, within limits on size."""

import codecs
import contextlib
import itertools
import math
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ur5e_ik.errors import Error
from ur5e_ik.formats import decimal_commas

SHIPPED = Path(__file__).parent.parent / "data"  # the folder of the package's own URDFs and configurations
ROS_PARAMETERS = "ros__parameters"  # the key above a node's values in a ROS parameter file

MEBIBYTE = 2**20
MAX_FILE = 16 * MEBIBYTE
MAX_YAML = MEBIBYTE
_MAX_YAML_VALUES = 200_000
_MAX_YAML_DEPTH = 32
_MAX_FLOAT = 1e308  # a larger number counts as infinite

# Digits fit it in only one way, so that text which is no number fails in linear time.
NUMBER_PATTERN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(NUMBER_PATTERN)
_NUMBER_WITH_UNIT = re.compile(r"[+-]?[0-9.]+ ?(mm|cm|m|in|deg|degrees|°|rad|ms|s)(/s.*)?", re.IGNORECASE)
_TAG_PREFIX = "tag:yaml.org,2002:"

PathLike = str | os.PathLike[str]


class Unquoted(str):
    """A scalar that YAML would not read as text, such as 1.10, no or null, kept as the text that it is in the file.

    `meaning` is the number, boolean or None that it stands for. Both are kept, since only the reader of a value knows
    whether it wants a name or a number.
    """

    meaning: Any

    def __repr__(self) -> str:
        return repr(self.meaning)


class WrittenList(list):
    """A YAML list in brackets that keeps its text, from `as_written`, so that decimal commas can be found in it."""

    written: str


class WrittenMapping(dict):
    """A YAML mapping that knows the `line` on which it starts, from 1."""

    line: int


def meaning_of(value: Any) -> Any:
    """The number, boolean or None that an `Unquoted` stands for. Any other value is returned as it is."""
    return value.meaning if isinstance(value, Unquoted) else value


def read_text(path: PathLike, error: type[Error], max_size: int = MAX_FILE) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252.

    Raises `error` if it cannot be read, or has over `max_size` bytes.
    """
    try:
        with open(os.path.expanduser(path), "rb") as file:
            raw = file.read(max_size + 1)
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", cause)
        raise error(f"{str(path)[:200]}: cannot be read: {reason}") from None
    if len(raw) > max_size:
        raise error(f"{path}: {too_large(max_size)}")
    # Files that Windows saved in these encodings have opened since the first release.
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def too_large(max_size: int) -> str:
    """What a message says of a file that has over `max_size` bytes."""
    return f"is larger than {max_size // MEBIBYTE} MiB, the most that is accepted"


def named_from(file: PathLike, name: str) -> Path:
    """The path that a name in this file stands for: from the file's folder, unless it starts with / or ~."""
    return Path(file).parent / os.path.expanduser(name)


def to_number(value: object) -> float:
    """A finite number from a number or its spelling. The ValueError says what is wrong with anything else."""
    value = meaning_of(value)
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        advice = _advice_on(value) if isinstance(value, str) else ""
        raise ValueError(f"{value!r:.60} is not a number{advice}")
    if not abs(value) < _MAX_FLOAT:  # true of NaN too
        raise ValueError("the number is not finite")
    return float(value)


def _advice_on(text: str) -> str:
    """The end of the message about text that is not a number."""
    if re.search(r"\d,", text):
        return f"; {decimal_commas.ADVICE}"
    if _NUMBER_WITH_UNIT.fullmatch(text.strip()):
        return "; give it without a unit, in metres, radians or seconds"
    return ""


def as_written(sequence: yaml.SequenceNode) -> str | None:
    """The text of a list of scalars in brackets, on one line. None for any other list.

    A comma has a space after it only if it had one in the file.
    """
    items = sequence.value
    if not (sequence.flow_style and items and all(isinstance(item, yaml.ScalarNode) for item in items)):
        return None
    pieces = [items[0].value]
    for before, item in itertools.pairwise(items):
        is_bare_comma = item.start_mark.index == before.end_mark.index + 1
        pieces.append("," if is_bare_comma else ", ")
        pieces.append(item.value)
    return f"[{''.join(pieces)}]"


class _TooLargeError(Exception):
    """A YAML text is beyond a limit on size. The message says which."""


class _OpenCollection(NamedTuple):
    """A YAML list or mapping whose end has not been parsed yet."""

    anchor: str | None  # the name by which aliases refer to it
    count_before: int  # how many values came before it


class _SizeCheck:
    """Counts the values of a YAML text as it is parsed, since a few nested aliases can stand for very many."""

    def __init__(self) -> None:
        self._open: list[_OpenCollection] = []
        self._size_of_anchor: dict[str | None, int] = {}
        self._count = 0

    def add(self, event: yaml.Event) -> None:
        """Raises _TooLargeError. A name counts as a value, and so does a list or a mapping."""
        if isinstance(event, yaml.AliasEvent):
            if any(collection.anchor == event.anchor for collection in self._open):
                raise yaml.YAMLError(f"the alias *{event.anchor:.80} is inside what it stands for")
            self._count += self._size_of_anchor.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            self._count += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            self._open.append(_OpenCollection(event.anchor, self._count))
            self._count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            self._size_of_anchor[closed.anchor] = self._count - closed.count_before
        if self._count > _MAX_YAML_VALUES:
            raise _TooLargeError(f"has over {_MAX_YAML_VALUES} values, the most that is accepted")
        if len(self._open) > _MAX_YAML_DEPTH:
            raise _TooLargeError(f"nests its values over {_MAX_YAML_DEPTH} deep, the most that is accepted")


class _Loader(yaml.SafeLoader):
    """A YAML loader that keeps keys as text, and refuses a repeated one, which PyYAML would silently overwrite."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._size_check = _SizeCheck()

    def get_event(self) -> yaml.Event:
        event = super().get_event()
        self._size_check.add(event)
        return event

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        if not isinstance(node, yaml.MappingNode):  # as after the tag !!map
            raise yaml.MarkedYAMLError(problem="expected 'name: value' lines", problem_mark=node.start_mark)
        self._merge_repeated_keys(node)
        self.flatten_mapping(node)
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a name must be text", problem_mark=key.start_mark)
            mapping[key.value] = self.construct_object(value, deep)
        return mapping

    def _merge_repeated_keys(self, node: yaml.MappingNode) -> None:
        """Merge the sections of a ROS parameter file that have the same key, as ROS does. Refuse any other repeat."""
        pairs: list[tuple[yaml.Node, yaml.Node]] = []
        index_of_key: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):  # `construct_mapping` refuses it
                pairs.append((key, value))
            elif key.value not in index_of_key:
                index_of_key[key.value] = len(pairs)
                pairs.append((key, value))
            else:
                index = index_of_key[key.value]
                _, earlier = pairs[index]
                if not (_is_ros_section(key, earlier) and _is_ros_section(key, value)):
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                pairs[index] = (key, yaml.MappingNode(value.tag, earlier.value + value.value, earlier.start_mark))
        node.value = pairs


def _is_ros_section(key: yaml.Node, value: yaml.Node) -> bool:
    """Whether an entry is a `ros__parameters` mapping, or a node's or a namespace's mapping that leads to one."""
    if not isinstance(value, yaml.MappingNode):
        return False
    if key.value == ROS_PARAMETERS:
        return True
    return any(_is_ros_section(inner_key, inner_value) for inner_key, inner_value in value.value)


def _construct_unquoted(loader: _Loader, node: yaml.ScalarNode) -> Unquoted | None:
    """A scalar that is not plain text, as an `Unquoted`. None for a key that has no value at all."""
    text = Unquoted(loader.construct_scalar(node))
    if node.tag == f"{_TAG_PREFIX}null":
        text.meaning = None
        return text if text else None
    if node.tag == f"{_TAG_PREFIX}bool":
        if text.lower() not in loader.bool_values:  # as after the tag !!bool
            raise yaml.MarkedYAMLError(problem=f"'{text:.40}' is not true or false", problem_mark=node.start_mark)
        text.meaning = loader.construct_yaml_bool(node)
    else:
        # YAML 1.1 would read 010 as eight, 1:30 as ninety and 2024-01-02 as a date.
        text.meaning = float(text) if _NUMBER.fullmatch(text) else str(text)
    return text


def _construct_list(loader: _Loader, node: yaml.SequenceNode) -> list:
    """A list, which is a `WrittenList` if it is scalars in brackets."""
    items = loader.construct_sequence(node)
    written = as_written(node)
    if written is None:
        return items
    written_list = WrittenList(items)
    written_list.written = written
    return written_list


def _construct_mapping(loader: _Loader, node: yaml.MappingNode) -> WrittenMapping:
    mapping = WrittenMapping(loader.construct_mapping(node))
    mapping.line = node.start_mark.line + 1
    return mapping


def _construct_degrees(loader: _Loader, node: yaml.ScalarNode) -> float:
    """The radians of a value such as `!degrees 90`."""
    try:
        return math.radians(to_number(loader.construct_scalar(node)))
    except ValueError as cause:
        raise yaml.MarkedYAMLError(problem=f"!degrees: {cause}", problem_mark=node.start_mark) from None


for _type in ("int", "float", "bool", "null", "timestamp"):
    _Loader.add_constructor(_TAG_PREFIX + _type, _construct_unquoted)
_Loader.add_constructor(f"{_TAG_PREFIX}seq", _construct_list)
_Loader.add_constructor(f"{_TAG_PREFIX}map", _construct_mapping)
_Loader.add_constructor("!degrees", _construct_degrees)


def read_yaml(path: PathLike, error: type[Error]) -> Any:
    """The content of a YAML file, with keys as text, and numbers and booleans as `Unquoted`.

    Raises `error` if the file cannot be read, is too large or is not valid.
    """
    return parse_yaml(read_text(path, error, MAX_YAML), path, error)


def parse_yaml(text: str, source: PathLike, error: type[Error]) -> Any:
    """As `read_yaml`, of a text. `source` says in messages where it came from."""
    try:
        if len(text) > _MAX_YAML_VALUES:
            _check_size_quickly(text)
        return meaning_of(yaml.load(text, _Loader))
    except _TooLargeError as cause:
        raise error(f"{source}: {cause}") from None
    except yaml.MarkedYAMLError as cause:
        line = f"line {cause.problem_mark.line + 1}: " if cause.problem_mark else ""
        raise error(f"{source}: {line}not valid YAML: {cause.problem}{_white_space_hint(text, cause)}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as cause:  # the last two are of an escape such as \U99999999
        raise error(f"{source}: not valid YAML: {' '.join(str(cause).split())}") from None


def _check_size_quickly(text: str) -> None:
    """With libyaml, which takes a twentieth of the time. Raises _TooLargeError, and leaves all else to `_Loader`."""
    check = _SizeCheck()
    with contextlib.suppress(yaml.YAMLError, UnicodeError):
        for event in yaml.parse(text, yaml.CSafeLoader):
            check.add(event)


def _white_space_hint(text: str, cause: yaml.MarkedYAMLError) -> str:
    """The end of a message that points to a tab, or to a no-break space outside a comment, if that is the cause.

    YAML takes neither for a space. Text that was pasted from a web page has no-break spaces.
    """
    if cause.problem_mark and text.startswith("\t", cause.problem_mark.index):
        return "; write spaces in place of the tab"
    for number, line in enumerate(text.splitlines(), 1):
        if "\N{NO-BREAK SPACE}" in line.partition("#")[0]:
            return f"; line {number} has a no-break space, which must be a plain one"
    return ""
