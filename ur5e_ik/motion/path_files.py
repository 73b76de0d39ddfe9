"""The poses of a process path, from a CSV file as people, spreadsheets and CAD programs save it."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.formats.csv_cells import DELIMITERS, cell_number
from ur5e_ik.formats.files import PathLike, read_text
from ur5e_ik.formats.units import METRES, RADIANS
from ur5e_ik.motion.moves import MAX_PATH_POSES
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.numerics.poses import from_position_orientation

_POSITION = ("x", "y", "z")
_ORIENTATIONS = {"quaternion": ("qx", "qy", "qz", "qw"), "rpy": ("roll", "pitch", "yaw"), "rotvec": ("rx", "ry", "rz")}
# How other programs give an orientation, each in a convention of its own.
_FOREIGN_ORIENTATIONS = (("a", "b", "c"), ("w", "p", "r"), ("i", "j", "k"), ("nx", "ny", "nz"), ("q1", "q2", "q3"))
_LENGTH_UNITS = {
    **dict.fromkeys(("m", "metre", "meter"), 1.0),
    **dict.fromkeys(("cm", "centimetre", "centimeter"), 0.01),
    **dict.fromkeys(("mm", "millimetre", "millimeter"), 0.001),
    **dict.fromkeys(("in", "inch", "inche"), 0.0254),
}
_ANGLE_UNITS = {
    **dict.fromkeys(("rad", "radian"), 1.0),
    **dict.fromkeys(("deg", "degree", "°"), math.radians(1.0)),
}
_WORD = re.compile(r"[^\W_]+|°")
_SPACED_CELL = re.compile(r"\S+(?:\s+[\[(]\S+)?")  # with any unit in brackets after it
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")  # which is no comment
_MAY_BE_THOUSANDS = re.compile(r"\D?[1-9]([.,])[0-9]{3}")  # such as 1,200; ten thousand mm would be out of reach
_USUAL_DECIMAL_MARKS = {",": ".", " ": ".", ";": ","}  # by the delimiter. Both go with tabs
_NAME_PREFIXES = ("position", "pos", "point", "tcp", "orientation")  # as in "Position X"
_LAST_HEADER_LINE = 100  # the table is looked for in so many lines
_SPACES = " "  # as a delimiter
# Where the file names no unit, a greater value is taken to be in another.
_MAX_PLAIN_LENGTH = 10.0  # m
_MAX_PLAIN_ANGLE = 4.0 * math.pi  # rad
_QUATERNION_NORM_ERROR = 0.05

_Row = tuple[int, list[str]]  # a line's number from 1, and its cells


class _Column(NamedTuple):
    place: int  # among a row's cells
    unit: str  # empty if the file names none


def read_path(path: PathLike) -> np.ndarray:
    """A CSV file's N x 3 positions in m, or its N x 4 x 4 poses if it has orientations. Raises InputError.

    The columns are x y z, and perhaps qx qy qz qw, or roll pitch yaw, or the rotation vector rx ry rz. A header may
    give units, as in `x_mm` or `roll (deg)`. Without a header, a row is x y z, or that and a quaternion.
    """
    lines = io.StringIO(read_text(path, InputError), newline=None)
    try:
        return _read_table(lines)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except csv.Error as error:
        raise InputError(f"{path}: is not CSV: {error}") from None


def _read_table(lines: Iterator[str]) -> np.ndarray:
    first_lines = list(itertools.islice(lines, _LAST_HEADER_LINE))
    start, delimiter = _find_table(first_lines)
    rows = _rows(itertools.chain(first_lines[start:], lines), start, delimiter)
    head = list(itertools.islice(rows, MAX_PATH_POSES + 3))  # a header, its units, and one row too many
    line, first = head[0]
    if _is_header(first):
        columns = _named_columns(first, line)
        body = [row for row in head[1:] if row[1] != first]
        if body and not any(letter.isdigit() for cell in body[0][1] for letter in cell):
            columns = _with_units(columns, body.pop(0)[1])
    else:
        columns = _unnamed_columns(first, line)
        body = head
    if len(body) > MAX_PATH_POSES or next(rows, None):
        raise InputError(f"has over {MAX_PATH_POSES} poses, the most that are accepted")
    if len(body) < 2:
        raise InputError("has under two poses")
    values = np.array([_numbers(row, columns, len(first)) for row in body])
    _check_no_thousands(body, columns, delimiter)
    return _poses(values, columns, [line for line, _ in body])


def _find_table(lines: list[str]) -> tuple[int, str]:
    """The index of the header, or else of the first row of numbers, and the delimiter. A title is passed over."""
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS + _SPACES:
            cells = _cells(line, delimiter)
            if _is_header(cells) and not (delimiter == _SPACES and _is_sentence(cells)):
                return index, delimiter
            if len(cells) >= len(_POSITION) and all(map(_is_number, cells)):
                _check_is_title(lines[:index], delimiter, len(cells))
                return index, delimiter
    where = f", in its first {_LAST_HEADER_LINE} lines" if len(lines) == _LAST_HEADER_LINE else ""
    raise InputError(f"has neither a header with x, y and z, nor rows of three numbers or more{where}")


def _check_is_title(lines: list[str], delimiter: str, width: int) -> None:
    """Refuse what is above the first row of numbers, if it could be a header that was not understood, or a bad row."""
    for line, cells in _rows(iter(lines), 0, delimiter):
        if any(map(_is_number, cells)) and (delimiter != _SPACES or _is_number(cells[0])):
            raise InputError(f"line {line}: {delimiter.join(cells)!r:.60} is not a row of {width} numbers")
        if len(cells) == width and delimiter != _SPACES:
            raise InputError(f"line {line}: the header must name the columns x, y and z")


def _cells(line: str, delimiter: str) -> list[str]:
    """The cells of a line, less empty ones at its end."""
    if delimiter == _SPACES:
        return _SPACED_CELL.findall(line)
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(lines: Iterator[str], lines_before: int, delimiter: str) -> Iterator[_Row]:
    """Each row that is neither blank nor a comment. A header may be behind a #, as numpy writes it."""
    for line, text in enumerate(lines, lines_before + 1):
        if not text.strip(f"{delimiter} \n"):  # quickly, since a spreadsheet may save a million empty rows
            continue
        cells = _cells(text, delimiter)
        if cells and cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cells[0]):
            is_header = line == lines_before + 1 and _is_header(cells)
            cells = _cells(text.replace("#", "", 1) if delimiter == _SPACES else text, delimiter) if is_header else []
        if cells:
            yield line, cells


def _is_number(cell: str) -> bool:
    try:
        cell_number(cell)
    except ValueError:
        return False
    return True


def _name_and_unit(cell: str) -> tuple[str, str]:
    """Such as ("x", "mm") for "X [mm]"."""
    words = _WORD.findall(cell.lower())
    if len(words) > 1 and words[0] in _NAME_PREFIXES:
        words = words[1:]
    if len(words) > 2 and words[1] == "in":
        del words[1]
    return (words[0] if words else ""), " ".join(words[1:])


def _is_header(cells: list[str]) -> bool:
    return set(_POSITION) <= {_name_and_unit(cell)[0] for cell in cells}


def _is_sentence(words: list[str]) -> bool:
    """Whether words between spaces are a title that speaks of x, y and z, and not a header that starts with them."""
    names = [_name_and_unit(word)[0] for word in words if word != "#"]
    return tuple(names[:3]) != _POSITION


def _named_columns(header: list[str], line: int) -> dict[str, _Column]:
    """The columns of the position, and then those of any orientation. Others, such as a time, are left out."""
    found: dict[str, list[_Column]] = {}
    for place, cell in enumerate(header):
        name, unit = _name_and_unit(cell)
        found.setdefault(name, []).append(_Column(place, unit))
    forms = [names for names in _ORIENTATIONS.values() if found.keys() & names]
    if len(forms) > 1:
        raise InputError(f"line {line}: it has both {' '.join(forms[0])} and {' '.join(forms[1])}; keep one of them")
    for names in _FOREIGN_ORIENTATIONS:
        if not forms and found.keys() >= set(names):
            known = ", or ".join(" ".join(form) for form in _ORIENTATIONS.values())
            raise InputError(f"line {line}: the convention of {' '.join(names)} is unknown; give {known}")

    columns = {}
    for name in itertools.chain(_POSITION, *forms):
        candidates = found.get(name, [])
        if len(candidates) > 1:  # such as x and x_error
            candidates = [column for column in candidates if _scale(name, column.unit) is not None]
        if len(candidates) != 1:
            raise InputError(f"line {line}: it must have one column {name}, and has {len(found.get(name, []))}")
        columns[name] = candidates[0]
    return columns


def _with_units(columns: dict[str, _Column], cells: list[str]) -> dict[str, _Column]:
    """The columns, with the units that a row under the header gives."""
    units = {place: " ".join(_WORD.findall(cell.lower())) for place, cell in enumerate(cells)}
    return {name: _Column(place, units.get(place) or unit) for name, (place, unit) in columns.items()}


def _unnamed_columns(cells: list[str], line: int) -> dict[str, _Column]:
    for names in (_POSITION, _POSITION + _ORIENTATIONS["quaternion"]):
        if len(cells) == len(names):
            return {name: _Column(place, "") for place, name in enumerate(names)}
    raise InputError(
        f"line {line}: {len(cells)} numbers in a row need a header that names them, such as x,y,z,roll,pitch,yaw"
    )


def _numbers(row: _Row, columns: dict[str, _Column], width: int) -> list[float]:
    """The row's value in each column, as it is written. `width` is that of the table's first row."""
    line, cells = row
    if any(map(_is_number, cells[width:])):
        raise InputError(
            f"line {line}: it has {len(cells)} cells, and the first row {width}; is a comma a decimal one?"
        )
    numbers = []
    for name, (place, _) in columns.items():
        cell = cells[place] if place < len(cells) else ""
        try:
            numbers.append(cell_number(cell))
        except ValueError:
            problem = f"{cell!r:.60} is not a plain, finite number" if cell else "it is missing"
            raise InputError(f"line {line}: {name}: {problem}") from None
    return numbers


def _check_no_thousands(body: list[_Row], columns: dict[str, _Column], delimiter: str) -> None:
    """Refuse a length in mm such as 1,200, unless the delimiter or another number shows that its mark is decimal."""
    decimal_marks = set(_USUAL_DECIMAL_MARKS.get(delimiter, ""))
    first_doubts: dict[str, str] = {}  # by their marks
    for line, cells in body:
        for name, (place, unit) in columns.items():
            grouped = _MAY_BE_THOUSANDS.fullmatch(cells[place])
            if not grouped:
                decimal_marks.update(mark for mark in ".," if mark in cells[place])
            elif _scale(name, unit) == _LENGTH_UNITS["mm"]:
                first_doubts.setdefault(grouped[1], f"line {line}: {name}: the '{grouped[1]}' in {cells[place]}")
    for mark, doubt in first_doubts.items():
        if mark not in decimal_marks:
            raise InputError(f"{doubt} may mark thousands or decimals; leave it out, or give a fourth decimal")


def _scale(name: str, unit: str) -> float | None:
    """What one of a column's unit is in m or rad. None if it is no unit for that column."""
    if not unit:
        return 1.0
    return (_LENGTH_UNITS if name in _POSITION else _ANGLE_UNITS).get(unit.removesuffix("s"))


def _in_si_units(values: np.ndarray, columns: dict[str, _Column], lines: list[int]) -> np.ndarray:
    """The values of a position's columns, or of three angles, in m or rad."""
    is_length = tuple(columns) == _POSITION
    with_unit = [name for name, column in columns.items() if column.unit]
    scales = []
    for name, column in columns.items():
        if with_unit and not column.unit:
            raise InputError(f"the column {with_unit[0]} has a unit, so {name} needs one too")
        scales.append(_scale(name, column.unit))
        if scales[-1] is None:
            known = "m, cm, mm or in" if is_length else "rad or deg"
            raise InputError(f"the unit '{column.unit:.40}' of the column {name} is unknown; it may be {known}")

    greatest_plain = _MAX_PLAIN_LENGTH if is_length else _MAX_PLAIN_ANGLE
    greatest = MAX_VALUE if with_unit else greatest_plain
    too_large = np.argwhere(abs(values) > greatest)
    if len(too_large):
        row, place = too_large[0]
        name = list(columns)[place]
        unit, suffix = (METRES, "mm") if is_length else (RADIANS, "deg")
        header = ",".join(f"{each}_{suffix}" for each in columns)
        problem = "is too large" if with_unit else f"{unit.mistake()}; name the unit in a header, as in {header}"
        raise InputError(f"line {lines[row]}: {name} is {values[row, place]:g}, which {problem}")
    return values * np.array(scales)


def _poses(values: np.ndarray, columns: dict[str, _Column], lines: list[int]) -> np.ndarray:
    """What `read_path` returns, from a row of `values` for each of the `lines`."""
    positions = _in_si_units(values[:, :3], {name: columns[name] for name in _POSITION}, lines)
    form = next((form for form, names in _ORIENTATIONS.items() if names[0] in columns), None)
    if form is None:
        return positions
    turns = values[:, 3:]
    if form == "quaternion":
        for line, turn in zip(lines, turns.tolist(), strict=True):
            if abs(math.hypot(*turn) - 1.0) > _QUATERNION_NORM_ERROR:
                raise InputError(f"line {line}: qx qy qz qw has the length {math.hypot(*turn):.3g}, and not 1")
    else:
        turns = _in_si_units(turns, {name: columns[name] for name in _ORIENTATIONS[form]}, lines)
    pairs = zip(positions, turns, strict=True)
    return np.array([from_position_orientation(position, **{form: turn}) for position, turn in pairs])
