"""Reading text, numbers and YAML as people's editors save them."""

import codecs
import itertools
import math
import os
import re
from pathlib import Path
from typing import Any

import yaml

from ur5e_ik.errors import Error
from ur5e_ik.formats import decimal_commas

SHIPPED = Path(__file__).parent.parent / "data"
MAX_FILE = 16 * 2**20
MAX_YAML = 2**20
ROS_PARAMETERS = "ros__parameters"
_MAX_YAML_VALUES = 200_000
_DEEPEST_YAML = 32
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_WITH_UNIT = re.compile(r"[+-]?[0-9.]+ ?(mm|cm|m|in|deg|degrees|°|rad|ms|s)(/s.*)?", re.IGNORECASE)
_TAG = "tag:yaml.org,2002:"

PathLike = str | os.PathLike[str]


class Unquoted(str):
    """Text that YAML would turn into something else, such as 1.10, no or null. That something is its `meaning`.

    Only the reader of a value knows whether it wants a name or a number.
    """

    meaning: Any

    def __repr__(self) -> str:
        return repr(self.meaning)


class WrittenList(list):
    """A list in brackets. In `written`, a comma has a space after it only if it had one in the file."""

    written: str


def meaning_of(value: Any) -> Any:
    """For a reader that wants no text."""
    return value.meaning if isinstance(value, Unquoted) else value


def read_text(path: PathLike, error: type[Error], largest: int = MAX_FILE) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            raw = file.read(largest + 1)
    except (OSError, ValueError) as cause:
        raise error(f"{str(path)[:200]}: cannot be read: {getattr(cause, 'strerror', cause)}") from None
    if len(raw) > largest:
        raise error(f"{path}: is larger than {largest // 2**20} MiB, the most that is accepted")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def to_number(value: object) -> float:
    """A finite number from a number or its spelling. The ValueError says what is wrong with anything else."""
    value = meaning_of(value)
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"{value!r:.60} is not a number{_advice_on(value) if isinstance(value, str) else ''}")
    if not abs(value) < 1e308 or math.isnan(value):
        raise ValueError("the number is not finite")
    return float(value)


def _advice_on(text: str) -> str:
    """The end of the message about text that is not a number."""
    if re.search(r"\d,", text):
        return f"; {decimal_commas.ADVICE}"
    if _WITH_UNIT.fullmatch(text.strip()):
        return "; give it without a unit, in metres, radians or seconds"
    return ""


def as_written(sequence: yaml.SequenceNode) -> str | None:
    """A list of plain values in brackets, on one line, with its spacing after commas. None for any other list."""
    items = sequence.value
    if not (sequence.flow_style and items and all(isinstance(item, yaml.ScalarNode) for item in items)):
        return None
    pieces = [items[0].value]
    for before, item in itertools.pairwise(items):
        is_tight = item.start_mark.index == before.end_mark.index + 1
        pieces += ["," if is_tight else ", ", item.value]
    return f"[{''.join(pieces)}]"


class _Loader(yaml.SafeLoader):
    """Keeps keys as text, and refuses a repeated one, which YAML would silently overwrite."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        self._join_repeats(node)
        self.flatten_mapping(node)
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a name must be text", problem_mark=key.start_mark)
            mapping[key.value] = self.construct_object(value, deep)
        return mapping

    def _join_repeats(self, node: yaml.MappingNode) -> None:
        """Only a node's section in a ROS parameter file may come twice: ROS reads the two as one."""
        places: dict[str, int] = {}
        pairs: list[tuple[yaml.Node, yaml.Node]] = []
        for key, value in node.value:
            place = places.setdefault(key.value, len(pairs)) if isinstance(key, yaml.ScalarNode) else len(pairs)
            if place == len(pairs):
                pairs.append((key, value))
                continue
            earlier = pairs[place][1]
            if not (_is_section(key, earlier) and _is_section(key, value)):
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            pairs[place] = (key, yaml.MappingNode(value.tag, earlier.value + value.value))
        node.value = pairs


def _is_section(key: yaml.Node, value: yaml.Node) -> bool:
    if not isinstance(value, yaml.MappingNode):
        return False
    return key.value == ROS_PARAMETERS or any(_is_section(*pair) for pair in value.value)


def _construct_unquoted(loader: _Loader, node: yaml.ScalarNode) -> Unquoted | None:
    text = Unquoted(loader.construct_scalar(node))
    if node.tag == f"{_TAG}null":
        text.meaning = None
        return text or None
    if node.tag == f"{_TAG}bool":
        text.meaning = loader.construct_yaml_bool(node)
    else:
        # YAML 1.1 would read 010 as eight, 1:30 as ninety and 2024-01-02 as a date.
        text.meaning = float(text) if _NUMBER.fullmatch(text) else str(text)
    return text


def _construct_list(loader: _Loader, node: yaml.SequenceNode) -> list:
    items = loader.construct_sequence(node)
    written = as_written(node)
    if written is None:
        return items
    spelled = WrittenList(items)
    spelled.written = written
    return spelled


for _type in ("int", "float", "bool", "null", "timestamp"):
    _Loader.add_constructor(_TAG + _type, _construct_unquoted)
_Loader.add_constructor(f"{_TAG}seq", _construct_list)
_Loader.add_constructor("!degrees", lambda _, node: math.radians(to_number(node.value)))


def read_yaml(path: PathLike, error: type[Error]) -> Any:
    """A file's content. Its keys are text, and its numbers and switches are `Unquoted`."""
    text = read_text(path, error, MAX_YAML)
    try:
        _check_size(text)
        return meaning_of(yaml.load(text, _Loader))
    except yaml.MarkedYAMLError as cause:
        line = f"line {cause.problem_mark.line + 1}: " if cause.problem_mark else ""
        raise error(f"{path}: {line}not valid YAML: {cause.problem}{_no_break_space_hint(text)}") from None
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError, OverflowError) as cause:
        raise error(f"{path}: not valid YAML: {' '.join(str(cause).split())}") from None


def _no_break_space_hint(text: str) -> str:
    """Text that was pasted from a web page has them, and YAML does not take them for spaces."""
    for number, line in enumerate(text.splitlines(), 1):
        if "\N{NO-BREAK SPACE}" in line.partition("#")[0]:
            return f"; line {number} has a no-break space, which must be a plain one"
    return ""


def _check_size(text: str) -> None:
    """Count values and depth with aliases expanded, before anything is built from them."""
    open_collections: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in open_collections)
            total += _MAX_YAML_VALUES if inside_itself else anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchored[anchor] = total - before
        total += 1
        if total > _MAX_YAML_VALUES or len(open_collections) > _DEEPEST_YAML:
            raise ValueError(f"more than {_MAX_YAML_VALUES} values, or nested deeper than {_DEEPEST_YAML}")
