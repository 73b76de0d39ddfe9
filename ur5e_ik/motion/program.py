"""Programs in YAML. Reading one resolves its points and unrolls its loops, into a plain list of steps."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ur5e_ik.errors import ConfigError, InputError, choices
from ur5e_ik.formats.files import MAX_YAML, PathLike, named_from, parse_yaml, read_text
from ur5e_ik.motion.moves import MAX_PATH_POSES, MAX_STEPS, Move, MoveCarry, MovePath
from ur5e_ik.motion.points import POINT_FIELDS, Point, grid_points, point_named, read_point, read_points, shifted
from ur5e_ik.motion.program_format import STEP_TYPES_OF_VERSION_1, STEPS, read_top_level, require_version_2
from ur5e_ik.motion.steps import MAX_NAME_LENGTH, STEP_TYPES, check_move
from ur5e_ik.motion.written_steps import (
    ORIENTATIONS,
    FieldTypes,
    in_radians,
    make_move,
    read_fields,
    require_fields,
    warnings_about_fields,
    with_place,
)
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import value_types

_COUNT = value_types.integer(1, MAX_STEPS)
_LOOP_FIELDS: dict[str, FieldTypes] = {
    "repeat": {"times": _COUNT, "steps": STEPS},
    "grid": {
        "counts": value_types.one_or_more(_COUNT),
        "spacing": value_types.one_or_more(value_types.COORDINATE),
        "point": value_types.NAME,
        **{name: kind for name, kind in POINT_FIELDS.items() if name != "joints"},
        "as": value_types.NAME,
        "steps": STEPS,
    },
}
_POINT_REFERENCE = {"point": value_types.NAME, "offset": value_types.numbers(3)}
_MAX_CARRY_NUMBERS = 240_000  # two of the longest carries of twelve joints
_GRID_POINT = "slot"  # what a grid's steps call its present point, unless `as` says otherwise
_MAX_OWN_NAME = 80  # characters of a step's name that its label keeps

Points = Mapping[str, Point]


class Program(NamedTuple):
    """A program's moves, and a sentence for each value in it that is valid but suspect.

    `origins` has, for each move, the step of the file that it is from, in words. A loop's rounds share them.
    """

    moves: list[Move]
    warnings: list[str]
    origins: list[str]


def load_program(path: PathLike) -> list[Move]:
    """The steps of a program file, for `move_sequence`. Raises ConfigError."""
    return read_program(path).moves


def read_program(path: PathLike, cell: Workcell | None = None) -> Program:
    """The steps of a program file, with warnings: about that arm too, if there is a `cell`. Raises ConfigError."""
    return parse_program(read_text(path, ConfigError, MAX_YAML), path, cell)


def parse_program(text: str, path: PathLike, cell: Workcell | None = None) -> Program:
    """As `read_program`, of the text that a file at `path` has or would have."""
    content = parse_yaml(text, path, ConfigError)
    with with_place(str(path)):
        top_level = read_top_level(content)
        if not 0 < len(top_level.get("steps", ())) <= MAX_STEPS:
            raise InputError(f"it must have from 1 to {MAX_STEPS} steps")
    points, warnings = read_points(path, top_level, cell)
    reader = _Reader(path, top_level, cell)
    reader.read_steps(top_level["steps"], points, ())
    return Program(reader.moves, list(dict.fromkeys(warnings + reader.warnings)), reader.origins)


class _Reader:
    """Reads the steps of one file. `rounds` are those of the loops about a step, in words, the outermost first."""

    def __init__(self, path: PathLike, top_level: Mapping[str, Any], cell: Workcell | None) -> None:
        self.moves: list[Move] = []
        self.warnings: list[str] = []
        self.origins: list[str] = []
        self._path = path
        self._version = top_level["version"]
        self._degrees = top_level.get("degrees", False)
        self._cell = cell
        self._pose_count = 0
        self._carry_size = 0

    def read_steps(self, entries: list, points: Points, rounds: tuple[str, ...]) -> None:
        for entry in entries:
            origin = _origin_of(entry)
            place = f"step {len(self.moves)}" if self._version < 2 else origin or f"step {len(self.moves)}"
            with with_place(f"{self._path}: {place}"):
                kind, fields = self._kind_and_fields(entry)
                if kind in _LOOP_FIELDS:
                    self._read_loop(kind, read_fields(fields, _LOOP_FIELDS[kind]), points, rounds)
                    continue
                name = "" if self._version < 2 else ", ".join([origin, *rounds])[:MAX_NAME_LENGTH]
                move, warnings = self._read_step(kind, fields, points, name)
                self._add(move)
            self.origins.append(origin)
            self.warnings += [f"{place}: {warning}" for warning in warnings]

    def _kind_and_fields(self, entry: Any) -> tuple[str, Any]:
        """The type of one entry of `steps`, and what is written under that, without any `name`."""
        kinds = [*STEP_TYPES, *_LOOP_FIELDS]
        if not isinstance(entry, dict) or len(entry.keys() - {"name"}) != 1:
            raise InputError(f"it must be one of {', '.join(kinds)}, with its fields indented under it")
        kind = next(key for key in entry if key != "name")
        if kind not in kinds:
            raise InputError(f"'{kind!s:.40}' is unknown; {choices(str(kind), kinds)}")
        if kind not in STEP_TYPES_OF_VERSION_1:
            require_version_2(kind, self._version)
        fields = entry[kind]
        for mapping in (entry, fields):
            if isinstance(mapping, dict) and "name" in mapping:
                require_version_2("name", self._version)
                value_types.NAME.checked("name", mapping["name"])
        if isinstance(fields, dict):
            return kind, {name: value for name, value in fields.items() if name != "name"}
        if kind in _LOOP_FIELDS:
            return kind, fields
        if fields is None and kind not in STEP_TYPES_OF_VERSION_1:
            return kind, {}
        if "position" in STEP_TYPES[kind].file_fields and self._version >= 2 and _is_name(fields):
            return kind, {"point": fields}
        return kind, {STEP_TYPES[kind].short_form(fields): fields}

    def _read_loop(self, kind: str, fields: dict[str, Any], points: Points, rounds: tuple[str, ...]) -> None:
        require_fields(fields, ("times", "steps") if kind == "repeat" else ("counts", "spacing", "steps"))
        if not fields["steps"]:
            raise InputError("it has no steps")
        count = fields["times"] if kind == "repeat" else math.prod(fields["counts"])
        _check_step_count(len(self.moves) + count * len(fields["steps"]))
        if kind == "repeat":
            for index in range(count):
                self.read_steps(fields["steps"], points, (*rounds, f"round {index + 1} of {count}"))
            return
        name = fields.get("as", _GRID_POINT)
        first = self._first_of_grid(fields, points)
        for index, point in enumerate(grid_points(first, fields["counts"], fields["spacing"])):
            self.read_steps(fields["steps"], {**points, name: point}, (*rounds, f"{name} {index + 1} of {count}"))

    def _first_of_grid(self, fields: Mapping[str, Any], points: Points) -> Point:
        own = {name: value for name, value in fields.items() if name in POINT_FIELDS}
        if "point" not in fields:
            require_fields(own, ["position"])
            return read_point(own, self._degrees)
        return _with_point(in_radians("grid", own) if self._degrees else own, point_named(fields["point"], points))

    def _read_step(self, kind: str, written: dict[str, Any], points: Points, name: str) -> tuple[Move, list[str]]:
        """One step as a move, with the warnings about it."""
        types = dict(STEP_TYPES[kind].file_fields)
        if "position" in types:
            for field in written.keys() & _POINT_REFERENCE.keys():
                require_version_2(field, self._version)
            types |= _POINT_REFERENCE
        via_name = written.get("via") if "via" in types and self._version >= 2 else None
        if _is_name(via_name):
            types["via"] = value_types.NAME
        values = read_fields(written, types)
        numbers = {field: value for field, value in written.items() if types[field] is not value_types.NAME}
        warnings = warnings_about_fields(kind, numbers, types, self._degrees, self._cell)
        try:
            fields = _resolved(kind, in_radians(kind, values) if self._degrees else values, points)
            if "file" in fields:
                fields["file"] = named_from(self._path, fields["file"])
            move = make_move(kind, fields | {"name": name})
            check_move(move)
        except (InputError, ConfigError) as error:
            raise InputError("; ".join([str(error), *warnings])) from None
        return move, warnings

    def _add(self, move: Move) -> None:
        self.moves.append(move)
        _check_step_count(len(self.moves))
        if isinstance(move, MoveCarry):
            self._carry_size += len(move.positions)  # type: ignore[arg-type]
        if self._carry_size > _MAX_CARRY_NUMBERS:
            raise InputError(
                f"the program's carries have over {_MAX_CARRY_NUMBERS} numbers together, the most that are accepted"
            )
        if isinstance(move, MovePath):
            self._pose_count += len(move.poses)  # type: ignore[arg-type]
        if self._pose_count > MAX_PATH_POSES:
            raise InputError(
                f"the program's paths have over {MAX_PATH_POSES} poses together, the most that are accepted"
            )


def _origin_of(entry: Any) -> str:
    """Such as "place, line 12", or for a step without a name "move_l, line 12". Empty if it is no mapping."""
    if not isinstance(entry, dict) or not entry:
        return ""
    kind = next((key for key in entry if key != "name"), "name")
    fields = entry[kind]
    name = entry.get("name") or (isinstance(fields, dict) and fields.get("name")) or kind
    return f"{name!s:.{_MAX_OWN_NAME}}, line {entry.line}"  # type: ignore[attr-defined]


def _is_name(value: Any) -> bool:
    """Whether it is text, and not a list in quotes."""
    return isinstance(value, str) and not value.lstrip().startswith("[")


def _resolved(kind: str, fields: dict[str, Any], points: Points) -> dict[str, Any]:
    """A step's fields, with the values of the points that they name in the place of those."""
    resolved = {name: value for name, value in fields.items() if name not in _POINT_REFERENCE}
    if "point" in fields:
        point = point_named(fields["point"], points)
        if "joints" in point and kind != "move_j":
            raise InputError(f"the point '{fields['point']:.80}' is joints, and only a move_j can go to those")
        resolved = _with_point(resolved, point)
    if "offset" in fields:
        resolved = shifted(resolved, fields["offset"])
    if isinstance(fields.get("via"), str):
        via = point_named(fields["via"], points)
        if "position" not in via or via.get("frame", "") != resolved.get("frame", ""):
            raise InputError(f"the point '{fields['via']:.80}' must be a position in the same frame as the arc's end")
        resolved["via"] = via["position"]
    return resolved


def _with_point(fields: Mapping[str, Any], point: Point) -> dict[str, Any]:
    """The fields, and the point's. An orientation among them takes the place of the point's own."""
    for name in ("joints", "position", "frame", "relative"):
        if fields.get(name):
            raise InputError(f"a point says where it is, so leave out {name}; offset shifts it")
    has_own_orientation = any(name in fields for name in ORIENTATIONS)
    kept = {name: value for name, value in point.items() if not (has_own_orientation and name in ORIENTATIONS)}
    return {**fields, **kept}


def _check_step_count(count: int) -> None:
    if count > MAX_STEPS:
        raise InputError(f"with its loops unrolled, the program has over {MAX_STEPS} steps, the most that are accepted")
