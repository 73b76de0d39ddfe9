"""`ur5e_ik plot`: draws a recording."""

import math
from argparse import Namespace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ur5e_ik.cli.output import Answer
from ur5e_ik.cli.recording_file import VELOCITY, WRENCH_COLUMNS, read_recording
from ur5e_ik.errors import InputError
from ur5e_ik.formats.printable import printable

GRID_OPACITY = 0.3

# Matplotlib keeps several copies of a line, so a long one is decimated to the extremes of this many bins of rows.
_BINS_OVER_TIME = 2000  # several to a pixel
_BINS_OF_PATH = 30_000
_POINTS_RENDERED_AT_ONCE = 1000

_PANEL_WIDTH = 6  # inches
_PANEL_HEIGHT = 4  # inches
_DOTS_PER_INCH = 100
_MAX_LABEL_LENGTH = 60  # characters
_MIN_HALF_WIDTH = 0.01  # m, of the view of the path
_TO_MILLI = 1e3

_PEN_DOWN_HEIGHT = 0.002  # m above the path's lowest point, up to which the flat view draws it in bold
_BELOW_THE_AXES = (0.5, -0.2)  # in their widths and heights; Jazzy's matplotlib has no "outside" places
_PEN_WIDTH = 4  # points


def plot(options: Namespace) -> Answer:
    """Draw a recording into a picture file."""
    columns = read_recording(options.file)
    output = _output_path(options.file, options.output)
    figure = draw_flat(columns) if options.flat else draw(columns)
    save_figure(figure, output)
    return Answer({"file": str(output), "rows": len(columns["time"])}, f"wrote {output}")


def save_figure(figure: Figure, output: Path) -> None:
    """In the format that the file's suffix names. Raises InputError."""
    try:
        with matplotlib.rc_context({"agg.path.chunksize": _POINTS_RENDERED_AT_ONCE}):
            figure.savefig(output, dpi=_DOTS_PER_INCH)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{output}: cannot be written: {error}") from None


def draw(columns: dict[str, np.ndarray]) -> Figure:
    """The panels of a recording, from the columns that `read_recording` gives: four, and two more for a wrench."""
    wrench = {name: columns[name] for name in WRENCH_COLUMNS if name in columns and not np.isnan(columns[name]).all()}
    rows = 3 if wrench else 2
    figure = Figure(figsize=(2 * _PANEL_WIDTH, rows * _PANEL_HEIGHT), layout="constrained")
    _draw_path(figure.add_subplot(rows, 2, 1, projection="3d"), columns)
    _draw_errors(figure.add_subplot(rows, 2, 2), columns)
    _draw_joint_speeds(figure.add_subplot(rows, 2, 3), columns)
    _draw_tick_periods(figure.add_subplot(rows, 2, 4), columns["time"])
    if wrench:
        _draw_components(
            figure.add_subplot(rows, 2, 5, title="Force on the tool, N"), columns["time"], wrench, "force_"
        )
        _draw_components(figure.add_subplot(rows, 2, 6, title="Torque, N m"), columns["time"], wrench, "torque_")
    return figure


def draw_flat(columns: dict[str, np.ndarray]) -> Figure:
    """The tool's path from above, to scale. Its lowest parts are bold, as a pen would leave them on paper."""
    rows = _decimate([columns["x"], columns["y"], columns["z"]], _BINS_OF_PATH)
    x = columns["x"][rows]
    y = columns["y"][rows]
    z = columns["z"][rows]
    lowest = z.min()
    is_down = z <= lowest + _PEN_DOWN_HEIGHT

    figure = Figure(figsize=(_PANEL_WIDTH, _PANEL_HEIGHT), layout="constrained")
    axes = figure.add_subplot(title="Tool path, from above", xlabel="x, m", ylabel="y, m")
    axes.plot(x, y, color="tab:gray", linewidth=1, linestyle=":", label="higher")
    pen_y = np.where(is_down, y, np.nan)  # a NaN breaks the line
    axes.plot(x, pen_y, linewidth=_PEN_WIDTH, solid_capstyle="round", label=f"at z = {lowest:.3f} m")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=GRID_OPACITY)
    axes.legend(loc="upper center", bbox_to_anchor=_BELOW_THE_AXES, ncols=2, fontsize="small")
    return figure


def _output_path(recording: Path, given: Path | None) -> Path:
    """Where the picture goes: the path that was given, or else the recording's. Without a suffix it is a .png."""
    if given is None:
        output = recording.with_suffix(".png")
    elif not given.suffix:
        output = given.with_suffix(".png")
    else:
        output = given
    if output.exists() and output.samefile(recording):
        raise InputError(f"{output}: is the recording itself; give another --output")
    return output


def _draw_path(axes: Axes, columns: dict[str, np.ndarray]) -> None:
    """Draw the tool's path in 3D, inside a cube, so that all three axes have one scale."""
    axes.set(title="Tool path", xlabel="x, m", ylabel="y, m", zlabel="z, m")
    coordinates = [columns["x"], columns["y"], columns["z"]]
    rows = _decimate(coordinates, _BINS_OF_PATH)
    points = np.array([values[rows] for values in coordinates])  # (3, rows)
    axes.plot(*points)

    half_width = max(0.5 * np.ptp(points, axis=1).max(), _MIN_HALF_WIDTH)
    centre = 0.5 * (points.min(axis=1) + points.max(axis=1))
    xlim, ylim, zlim = [(middle - half_width, middle + half_width) for middle in centre]
    axes.set(xlim=xlim, ylim=ylim, zlim=zlim)


def _draw_errors(axes: Axes, columns: dict[str, np.ndarray]) -> None:
    axes.set_title("Distance to the setpoint or goal")
    _draw_over_time(axes, columns["time"], [columns["position_error"], columns["orientation_error"]], _TO_MILLI)
    _add_legend(axes, ["mm", "mrad"])


def _draw_joint_speeds(axes: Axes, columns: dict[str, np.ndarray]) -> None:
    axes.set_title("Joint speeds, rad/s")
    speeds = {name.removesuffix(VELOCITY): values for name, values in columns.items() if name.endswith(VELOCITY)}
    _draw_over_time(axes, columns["time"], list(speeds.values()))
    if speeds:
        _add_legend(axes, list(speeds))


def _draw_tick_periods(axes: Axes, time: np.ndarray) -> None:
    axes.set_title("Tick period, ms")
    periods = np.full(len(time), np.nan)  # the first row has none
    np.subtract(time[1:], time[:-1], out=periods[1:])  # in place, since a recording may fill much of the memory
    _draw_over_time(axes, time, [periods], _TO_MILLI)


def _draw_components(axes: Axes, time: np.ndarray, columns: dict[str, np.ndarray], prefix: str) -> None:
    """Draw the columns whose names begin with `prefix`."""
    lines = {name.removeprefix(prefix): values for name, values in columns.items() if name.startswith(prefix)}
    _draw_over_time(axes, time, list(lines.values()))
    if lines:
        _add_legend(axes, list(lines))


def _draw_over_time(axes: Axes, time: np.ndarray, lines: list[np.ndarray], scale: float = 1.0) -> None:
    """Draw each of `lines`, multiplied by `scale`, against the seconds since the first row."""
    for values in lines:
        rows = _decimate([values], _BINS_OVER_TIME)
        axes.plot(time[rows] - time[0], scale * values[rows], linewidth=1)
    axes.set_xlabel("time, s")
    axes.grid(alpha=GRID_OPACITY)


def _decimate(columns: list[np.ndarray], bins: int) -> np.ndarray:
    """The indices of the rows to draw, by min-max decimation, which loses no spike.

    They are the first, the last, and those where each column is least and greatest in each bin.
    """
    row_count = len(columns[0])
    bin_length = math.ceil(row_count / bins)
    if bin_length <= 2:  # the two extremes would be the whole bin
        return np.arange(row_count)
    is_drawn = np.zeros(row_count, bool)
    is_drawn[0] = True
    is_drawn[-1] = True
    for values in columns:
        for start in range(0, row_count, bin_length):
            in_bin = values[start : start + bin_length]
            is_unknown = np.isnan(in_bin)
            least = np.where(is_unknown, np.inf, in_bin).argmin()
            greatest = np.where(is_unknown, -np.inf, in_bin).argmax()
            is_drawn[start + least] = True
            is_drawn[start + greatest] = True
    return np.flatnonzero(is_drawn)


def _add_legend(axes: Axes, names: list[str]) -> None:
    """Add a legend with a name for each line. A name may be any text."""
    # The names are set afterwards, or Matplotlib would hide one that starts with _ and read $ as mathematics.
    legend = axes.legend(axes.lines, ["name"] * len(names), fontsize="small", loc="upper right")
    legend.set_in_layout(False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        label = printable(name)
        if len(label) > _MAX_LABEL_LENGTH:
            label = "..." + label[-_MAX_LABEL_LENGTH:]
        text.set_text(label)
        text.set_parse_math(False)
