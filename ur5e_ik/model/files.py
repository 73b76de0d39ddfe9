"""Reading text, numbers and YAML as people's editors save them."""

import codecs
import math
import os
import re
from pathlib import Path
from typing import Any

import yaml

from ur5e_ik.errors import Error

SHIPPED = Path(__file__).parent.parent / "data"
LARGEST_FILE = 16 * 2**20
LARGEST_YAML = 2**20
_MOST_YAML_VALUES = 200_000
_DEEPEST_YAML = 32
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")

PathLike = str | os.PathLike[str]


def read_text(path: PathLike, error: type[Error], largest: int = LARGEST_FILE) -> str:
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
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        comma = isinstance(value, str) and re.search(r"\d,", value)
        raise ValueError(f"{value!r:.60} is not a number" + ("; write decimals with a point" if comma else ""))
    if not abs(value) < 1e308 or math.isnan(value):
        raise ValueError("the number is not finite")
    return float(value)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which YAML would silently overwrite."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 010 as eight and 1:30 as ninety. Keep the spelling, for `to_number` to judge.
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: _spelled_number(node))
_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: _spelled_number(node))
_Loader.add_constructor("!degrees", lambda _, node: math.radians(to_number(node.value)))


def _spelled_number(node: yaml.Node) -> float | str:
    text = str(node.value)
    return float(text) if _NUMBER.fullmatch(text) else text


def read_yaml(path: PathLike, error: type[Error]) -> Any:
    text = read_text(path, error, LARGEST_YAML)
    try:
        _check_size(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as cause:
        line = f"line {cause.problem_mark.line + 1}: " if cause.problem_mark else ""
        raise error(f"{path}: {line}not valid YAML: {cause.problem}") from None
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError, OverflowError) as cause:
        raise error(f"{path}: not valid YAML: {' '.join(str(cause).split())}") from None


def _check_size(text: str) -> None:
    """Count values and depth with aliases expanded, before anything is built from them."""
    open_collections: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in open_collections)
            total += _MOST_YAML_VALUES if inside_itself else anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchored[anchor] = total - before
        total += 1
        if total > _MOST_YAML_VALUES or len(open_collections) > _DEEPEST_YAML:
            raise ValueError(f"more than {_MOST_YAML_VALUES} values, or nested deeper than {_DEEPEST_YAML}")
