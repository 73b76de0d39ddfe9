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
from ur5e_ik.formats.files import to_number

MAX_RECORDING = 2**30  # bytes
MAX_LINE = 16 * 2**20  # characters
LAST_HEADER_LINE = 1000
VELOCITY = "/velocity"

_NEEDED = ("time", "x", "y", "z", "position_error", "orientation_error")
_DELIMITERS = ",;\t"
# A name with apostrophes of its own before the formula gains one too, so that reading can always take one off.
_FORMULA = re.compile(r"['\s]*[=+\-@\t\r]")
_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class _Header(NamedTuple):
    """`line` counts from 0, and `cells` are as the file has them."""

    line: int
    delimiter: str
    cells: list[str]


def as_text_cell(name: str) -> str:
    """The name, behind an apostrophe if a spreadsheet would take it for a formula.

    What would drive a terminal that shows the file is spelt out.
    """
    name = _TERMINAL_CONTROL.sub(lambda control: repr(control[0])[1:-1], name)
    return f"'{name}" if _FORMULA.match(name) else name


def read_recording(path: Path) -> dict[str, np.ndarray]:
    """The columns that are drawn, by name. An unknown velocity is NaN. A last row that was cut short is left out.

    The file is read a row at a time, and only these columns are kept.
    """
    try:
        with open(os.path.expanduser(path), "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            # A spreadsheet's "Unicode text" is UTF-16.
            is_utf16 = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            with io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig", "replace", newline="") as text:
                return _read_columns(_lines(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except csv.Error as error:
        raise InputError(f"{path}: is not CSV: {error}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{str(path)[:200]}: cannot be read: {getattr(error, 'strerror', error)}") from None


def _check_size(size: int) -> None:
    if size > MAX_RECORDING:
        raise InputError(f"is larger than {MAX_RECORDING // 2**20} MiB, the most that is accepted")


def _lines(text: TextIO) -> Iterator[str]:
    size = 0  # counted here too, since a pipe does not tell its size beforehand
    while line := text.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise InputError(f"is not CSV: it has a line of over {MAX_LINE // 2**20} MiB")
        size += len(line)
        _check_size(size)
        yield line


def _read_columns(lines: Iterator[str]) -> dict[str, np.ndarray]:
    head = list(itertools.islice(lines, LAST_HEADER_LINE))
    header = _find_header(head)
    columns = _drawn_columns(header.cells)
    values = array("d")
    rows = _rows(itertools.chain(head[header.line :], lines), header)
    for number, (line, row) in enumerate(rows, start=1):
        if number == 1 and _is_row_of_units(row, columns):
            continue
        try:
            values.fromlist(_numbers(row, columns))
        except ValueError as error:
            raise InputError(f"line {line}: row {number}, {error}") from None
    table = np.frombuffer(values).reshape(-1, len(columns))
    if len(table) < 2:
        raise InputError("has under two rows")
    return dict(zip(columns, table.T, strict=True))


def _find_header(head: list[str]) -> _Header:
    """The first row that names every needed column. What is above it, such as a title or `sep=;`, is passed over."""
    fewest_missing = list(_NEEDED)
    for line, delimiter in itertools.product(range(len(head)), _DELIMITERS):
        with contextlib.suppress(csv.Error):  # a title need not be CSV
            cells = next(csv.reader(head[line:], delimiter=delimiter, skipinitialspace=True))
            columns = _drawn_columns(cells)
            missing = [name for name in _NEEDED if name not in columns]
            if not missing:
                return _Header(line, delimiter, cells)
            fewest_missing = min(fewest_missing, missing, key=len)
    raise InputError(f"has no column {fewest_missing[0]}; `ur5e_ik record` writes what this draws")


def _drawn_columns(cells: list[str]) -> dict[str, int]:
    """The index of each needed column, and then of each joint's velocity. Case matters only in joints' names."""
    names = [_from_text_cell(cell.strip()) for cell in cells]
    indices = {re.sub(r"[\s-]+", "_", name.lower()): index for index, name in enumerate(names)}
    indices |= {name: index for index, name in enumerate(names)}  # a column `X` beside our `x` is the user's own
    columns = {name: indices[name] for name in _NEEDED if name in indices}
    for index, name in enumerate(names):
        if name.lower().endswith(VELOCITY):
            columns[name[: -len(VELOCITY)] + VELOCITY] = index
    return columns


def _from_text_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _rows(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row of data, as wide as the header at least, with its line counted from 1. `lines` start at the header."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    width = len(header.cells)
    short_row = None  # held back until another row shows that it is not the last
    for row in reader:
        if row == header.cells or not any(map(str.strip, row)):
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
    return not any(letter.isdigit() for index in columns.values() for letter in row[index])


def _numbers(row: list[str], columns: dict[str, int]) -> list[float]:
    """The row's value in each column. The ValueError names the column that has none."""
    cells = [row[index] for index in columns.values()]
    try:  # several times quicker than judging each cell, and enough for nearly every row
        numbers = [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]
        if math.isfinite(sum(numbers[: len(_NEEDED)])) and not any(map(math.isinf, numbers)):
            return numbers
    except ValueError:
        pass
    return [_number(cell.strip(), name) for cell, name in zip(cells, columns, strict=True)]


def _number(cell: str, column: str) -> float:
    if column not in _NEEDED and cell.lower() in ("", "nan"):
        return math.nan
    try:
        return to_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"{column:.80}: {cell!r:.60} is not a plain, finite number") from None
