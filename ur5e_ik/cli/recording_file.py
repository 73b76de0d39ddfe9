"""A recording's CSV file: how names are written into it, and how it is read, also once a spreadsheet has saved it."""

import codecs
import contextlib
import csv
import io
import itertools
import math
import os
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.formats.csv_cells import DELIMITERS, cell_number
from ur5e_ik.formats.files import MEBIBYTE, too_large

MAX_RECORDING = 1024 * MEBIBYTE  # bytes
MAX_LINE = 16 * MEBIBYTE  # characters
LAST_HEADER_LINE = 1000  # the header is looked for in so many lines
VELOCITY = "/velocity"  # after a joint's name, it makes the name of a column
WRENCH_COLUMNS = ("force_x", "force_y", "force_z", "torque_x", "torque_y", "torque_z")

_REQUIRED_COLUMNS = ("time", "x", "y", "z", "position_error", "orientation_error")
# What a spreadsheet takes for the start of a formula. A name with apostrophes of its own before that gains one too,
# so that reading can always take one off.
_FORMULA_START = re.compile(r"['\s]*[=+\-@\t\r]")
_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class _Header(NamedTuple):
    """The row of a recording that names its columns."""

    line: int  # counted from 0
    delimiter: str
    cells: list[str]  # as the file has them


def as_text_cell(name: str) -> str:
    """The name, behind an apostrophe if a spreadsheet would take it for a formula.

    Control characters, which would drive a terminal that shows the file, become escape sequences.
    """
    name = _TERMINAL_CONTROL.sub(lambda control: f"\\x{ord(control[0]):02x}", name)
    return f"'{name}" if _FORMULA_START.match(name) else name


def read_recording(path: Path) -> dict[str, np.ndarray]:
    """The columns that are drawn, by name. An unknown velocity or force is NaN.

    A last row that was cut short is left out. The file is read a row at a time, and only these columns are kept.
    """
    try:
        with open(os.path.expanduser(path), "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            # A spreadsheet's "Unicode text" is UTF-16, which has opened since the first release.
            is_utf16 = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            encoding = "utf-16" if is_utf16 else "utf-8-sig"
            with io.TextIOWrapper(file, encoding, errors="replace", newline="") as text:
                return _read_columns(_lines(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except csv.Error as error:
        raise InputError(f"{path}: is not CSV: {error}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path!s:.200}: cannot be read: {reason}") from None


def _check_size(size: int) -> None:
    if size > MAX_RECORDING:
        raise InputError(too_large(MAX_RECORDING))


def _lines(text: TextIO) -> Iterator[str]:
    """The lines of a file, as long as neither a line nor the whole is too large."""
    size = 0  # counted here too, since a pipe does not tell its size beforehand
    while line := text.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise InputError(f"is not CSV: it has a line of over {MAX_LINE // MEBIBYTE} MiB")
        size += len(line)
        _check_size(size)
        yield line


def _read_columns(lines: Iterator[str]) -> dict[str, np.ndarray]:
    """What `read_recording` returns, from the file's lines."""
    first_lines = list(itertools.islice(lines, LAST_HEADER_LINE))
    header = _find_header(first_lines)
    columns = _drawn_columns(header.cells)
    rows = _data_rows(itertools.chain(first_lines[header.line :], lines), header)

    values = array("d")  # row after row; a list would take four times the memory
    for number, (line, row) in enumerate(rows, start=1):
        if number == 1 and _is_row_of_units(row, columns):
            continue
        try:
            values.fromlist(_parse_row(row, columns))
        except ValueError as error:
            raise InputError(f"line {line}: row {number}, {error}") from None

    table = np.frombuffer(values).reshape(-1, len(columns))
    if len(table) < 2:
        raise InputError("has under two rows")
    return dict(zip(columns, table.T, strict=True))


def _find_header(first_lines: list[str]) -> _Header:
    """The first row that names every required column. What is above it, such as a title or `sep=;`, is passed over."""
    fewest_missing = list(_REQUIRED_COLUMNS)
    for line, delimiter in itertools.product(range(len(first_lines)), DELIMITERS):
        with contextlib.suppress(csv.Error):  # a title need not be CSV
            cells = next(csv.reader(first_lines[line:], delimiter=delimiter, skipinitialspace=True))
            columns = _drawn_columns(cells)
            missing = [name for name in _REQUIRED_COLUMNS if name not in columns]
            if not missing:
                return _Header(line, delimiter, cells)
            if len(missing) < len(fewest_missing):
                fewest_missing = missing
    raise InputError(f"has no column {fewest_missing[0]}; `ur5e_ik record` writes what this draws")


def _drawn_columns(cells: list[str]) -> dict[str, int]:
    """The index of each required column, the wrench's and the velocities. Case matters only in joints' names."""
    names = [_from_text_cell(cell.strip()) for cell in cells]
    loose_indices = {re.sub(r"[\s-]+", "_", name.lower()): index for index, name in enumerate(names)}
    exact_indices = {name: index for index, name in enumerate(names)}
    indices = loose_indices | exact_indices  # the exact name wins: a column `X` beside our `x` is the user's own
    columns = {name: indices[name] for name in (*_REQUIRED_COLUMNS, *WRENCH_COLUMNS) if name in indices}
    for index, name in enumerate(names):
        if name.lower().endswith(VELOCITY):
            joint = name[: -len(VELOCITY)]
            columns[joint + VELOCITY] = index
    return columns


def _from_text_cell(cell: str) -> str:
    """The name in a cell, without the apostrophe that `as_text_cell` gave it."""
    return cell.removeprefix("'") if _FORMULA_START.match(cell) else cell


def _data_rows(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row of data, as wide as the header at least, with its line counted from 1. `lines` start at the header."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    width = len(header.cells)
    short_row = None  # held back until another row shows that it is not the last
    for row in reader:
        is_blank = not any(map(str.strip, row))
        if is_blank or row == header.cells:  # recordings that were joined have a header each
            continue
        if short_row is not None:
            yield short_row
            short_row = None
        line = header.line + reader.line_num
        if len(row) < width:
            short_row = (line, row + [""] * (width - len(row)))
        else:
            yield line, row


def _is_row_of_units(row: list[str], columns: dict[str, int]) -> bool:
    """Whether a row has no digit in any of these columns, like one of units that was added under the header."""
    return not any(letter.isdigit() for index in columns.values() for letter in row[index])


def _parse_row(row: list[str], columns: dict[str, int]) -> list[float]:
    """The row's value in each column. The ValueError names the column that has none.

    `columns` has the required ones first, which must be finite. The others may be NaN.
    """
    cells = [row[index] for index in columns.values()]
    try:  # several times quicker than `_parse_cell`, and enough for nearly every row
        numbers = [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]
        required = numbers[: len(_REQUIRED_COLUMNS)]
        if math.isfinite(sum(required)) and not any(map(math.isinf, numbers)):
            return numbers
    except ValueError:
        pass
    return [_parse_cell(cell.strip(), name) for cell, name in zip(cells, columns, strict=True)]


def _parse_cell(cell: str, column: str) -> float:
    """The number in a cell, which may have a decimal comma or a typographic minus. An optional one may be NaN."""
    if column not in _REQUIRED_COLUMNS and cell.lower() in ("", "nan"):
        return math.nan
    try:
        return cell_number(cell)
    except ValueError:
        raise ValueError(f"{column:.80}: {cell!r:.60} is not a plain, finite number") from None
