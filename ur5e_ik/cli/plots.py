"""`ur5e_ik plot`: draws a recording."""

import csv
import io
from argparse import Namespace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ur5e_ik.cli.readout import Answer
from ur5e_ik.errors import InputError
from ur5e_ik.model.files import read_text, to_number

LARGEST_RECORDING = 2**30
_NEEDED = ("time", "x", "y", "z", "position_error", "orientation_error")


def plot(options: Namespace) -> Answer:
    columns, output = read_recording(options.file), options.output or options.file.with_suffix(".png")
    output = output if output.suffix else output.with_suffix(".png")
    time, figure = columns["time"] - columns["time"][0], Figure(figsize=(12, 8), layout="constrained")
    path = figure.add_subplot(2, 2, 1, projection="3d", title="Tool path", xlabel="x, m", ylabel="y, m", zlabel="z, m")
    points = np.array([columns[axis] for axis in "xyz"])
    path.plot(*points)
    half = max(0.5 * np.ptp(points, axis=1).max(), 0.01)
    middles = 0.5 * (points.min(axis=1) + points.max(axis=1))
    path.set(**{f"{axis}lim": (middle - half, middle + half) for axis, middle in zip("xyz", middles, strict=True)})

    panels = {
        "Distance to the setpoint or goal": {
            "mm": 1e3 * columns["position_error"],
            "mrad": 1e3 * columns["orientation_error"],
        },
        "Joint speeds, rad/s": {n.removesuffix("/velocity"): v for n, v in columns.items() if n.endswith("/velocity")},
        "Tick period, ms": {"period": 1e3 * np.r_[np.nan, np.diff(time)]},
    }
    for number, (title, lines) in enumerate(panels.items(), start=2):
        axes = figure.add_subplot(2, 2, number, title=title, xlabel="time, s")
        drawn = [axes.plot(time, values, linewidth=1)[0] for values in lines.values()]
        if len(lines) > 1:
            axes.legend(drawn, [name.replace("$", r"\$") for name in lines], fontsize="small", loc="upper right")
        axes.grid(alpha=0.3)
    if output.exists() and output.samefile(options.file):
        raise InputError(f"{output}: is the recording itself; give another --output")
    try:
        figure.savefig(output, dpi=100)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{output}: cannot be written: {error}") from None
    return {"file": str(output), "rows": len(time)}, f"wrote {output}"


def read_recording(path: Path) -> dict[str, np.ndarray]:
    """The columns that are drawn, by name. A last row that was cut short is left out."""
    text = read_text(path, InputError, LARGEST_RECORDING).strip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        header, *rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if any(row)] or [
            []
        ]
    except csv.Error as error:
        raise InputError(f"{path}: is not CSV: {error}") from None
    header = [name.strip() for name in header]
    if missing := [name for name in _NEEDED if name not in header]:
        raise InputError(f"{path}: has no column {missing[0]}; `ur5e_ik record` writes what this draws")
    rows = rows[:-1] if rows and len(rows[-1]) < len(header) else rows
    if len(rows) < 2:
        raise InputError(f"{path}: has under two rows")
    wanted = {name: index for index, name in enumerate(header) if name in _NEEDED or name.endswith("/velocity")}
    columns = np.empty((len(wanted), len(rows)))
    for number, row in enumerate(rows):
        for column, (name, index) in enumerate(wanted.items()):
            cell = row[index].strip() if index < len(row) else ""
            try:
                is_unknown = cell.lower() in ("", "nan") and name not in _NEEDED
                columns[column, number] = np.nan if is_unknown else to_number(cell.replace(",", "."))
            except ValueError as error:
                raise InputError(f"{path}: row {number + 1}, {name}: {error}") from None
    return dict(zip(wanted, columns, strict=True))
