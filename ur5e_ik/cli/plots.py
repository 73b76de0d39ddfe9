"""`ur5e_ik plot`: draws a recording."""

import math
from argparse import Namespace

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ur5e_ik.cli.output import Answer
from ur5e_ik.cli.recording_file import VELOCITY, read_recording
from ur5e_ik.errors import InputError
from ur5e_ik.formats.printable import printable

# Matplotlib keeps several copies of a line, so a long one is thinned to the extremes of this many stretches of rows.
_STRETCHES_OVER_TIME = 2000  # several to a pixel
_STRETCHES_OF_PATH = 30_000
_POINTS_RENDERED_AT_ONCE = 1000
_MAX_LABEL = 60  # characters
_MIN_HALF_WIDTH = 0.01  # m, of the view of the path
_TO_MILLI = 1e3


def plot(options: Namespace) -> Answer:
    columns = read_recording(options.file)
    output = options.output or options.file.with_suffix(".png")
    output = output if output.suffix else output.with_suffix(".png")
    if output.exists() and output.samefile(options.file):
        raise InputError(f"{output}: is the recording itself; give another --output")
    figure = draw(columns)
    try:
        with matplotlib.rc_context({"agg.path.chunksize": _POINTS_RENDERED_AT_ONCE}):
            figure.savefig(output, dpi=100)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{output}: cannot be written: {error}") from None
    return {"file": str(output), "rows": len(columns["time"])}, f"wrote {output}"


def draw(columns: dict[str, np.ndarray]) -> Figure:
    """The four panels of a recording, from the columns that `read_recording` gives."""
    figure = Figure(figsize=(12, 8), layout="constrained")
    time = columns["time"]
    _draw_path(figure, [columns[axis] for axis in "xyz"])

    axes = figure.add_subplot(2, 2, 2, title="Distance to the setpoint or goal")
    _draw_over_time(axes, time, [columns["position_error"], columns["orientation_error"]], _TO_MILLI)
    _add_legend(axes, ["mm", "mrad"])

    axes = figure.add_subplot(2, 2, 3, title="Joint speeds, rad/s")
    speeds = {name.removesuffix(VELOCITY): values for name, values in columns.items() if name.endswith(VELOCITY)}
    _draw_over_time(axes, time, list(speeds.values()))
    if speeds:
        _add_legend(axes, list(speeds))

    axes = figure.add_subplot(2, 2, 4, title="Tick period, ms")
    periods = np.full(len(time), np.nan)
    np.subtract(time[1:], time[:-1], out=periods[1:])
    _draw_over_time(axes, time, [periods], _TO_MILLI)
    return figure


def _draw_path(figure: Figure, coordinates: list[np.ndarray]) -> None:
    axes = figure.add_subplot(2, 2, 1, projection="3d", title="Tool path", xlabel="x, m", ylabel="y, m", zlabel="z, m")
    rows = _rows_to_draw(coordinates, _STRETCHES_OF_PATH)
    points = np.array([values[rows] for values in coordinates])
    axes.plot(*points)
    half = max(0.5 * np.ptp(points, axis=1).max(), _MIN_HALF_WIDTH)
    middles = 0.5 * (points.min(axis=1) + points.max(axis=1))
    axes.set(**{f"{axis}lim": (middle - half, middle + half) for axis, middle in zip("xyz", middles, strict=True)})


def _draw_over_time(axes: Axes, time: np.ndarray, lines: list[np.ndarray], scale: float = 1.0) -> None:
    for values in lines:
        rows = _rows_to_draw([values], _STRETCHES_OVER_TIME)
        axes.plot(time[rows] - time[0], scale * values[rows], linewidth=1)
    axes.set_xlabel("time, s")
    axes.grid(alpha=0.3)


def _rows_to_draw(columns: list[np.ndarray], stretches: int) -> np.ndarray:
    """The first and last row, and where each column is least and greatest in each stretch: no spike is lost."""
    count = len(columns[0])
    length = math.ceil(count / stretches)
    if length <= 2:
        return np.arange(count)
    is_drawn = np.zeros(count, bool)
    is_drawn[[0, -1]] = True
    for values in columns:
        for start in range(0, count, length):
            stretch = values[start : start + length]
            is_unknown = np.isnan(stretch)
            is_drawn[start + np.where(is_unknown, np.inf, stretch).argmin()] = True
            is_drawn[start + np.where(is_unknown, -np.inf, stretch).argmax()] = True
    return np.flatnonzero(is_drawn)


def _add_legend(axes: Axes, names: list[str]) -> None:
    """Names are set afterwards, or Matplotlib would hide one that starts with _ and read $ as mathematics."""
    legend = axes.legend(axes.lines, ["name"] * len(names), fontsize="small", loc="upper right")
    legend.set_in_layout(False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        label = printable(name)
        text.set_text(label if len(label) <= _MAX_LABEL else "..." + label[-_MAX_LABEL:])
        text.set_parse_math(False)
