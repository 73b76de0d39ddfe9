"""Draws a planned program: the tool's path from above and from the side, among the obstacles, and its speed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull, QhullError

from ur5e_ik.cli.plots import GRID_OPACITY, save_figure
from ur5e_ik.motion.actions import CellChange
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.path import chord_lengths
from ur5e_ik.motion.trajectory import SPACING, Trajectory, knot_positions
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.workcell import Workcell

_FIGURE_SIZE = (12, 8)  # inches
_MAX_POINTS = 20_000  # of the path that are drawn
_BOX_OPACITY = 0.25
_LINE_WIDTH = 0.8  # points
_OUTLINE_WIDTH = 0.5  # points
_VIEWS = {"From above": (0, 1), "From the side": (1, 2), "From the front": (0, 2)}  # with their axes of `world`
_UNIT_CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


class _Stretch(NamedTuple):
    """A part of the motion with one tool."""

    times: np.ndarray  # s of motion
    positions: np.ndarray  # of the tool point, in m


def plot_path(file: Path, cell: Workcell, moves: Sequence[Move], trajectory: Trajectory) -> Path:
    """Write the picture, and return its file. The boxes that it shows are those at the program's end."""
    stretches, last_cell = _tool_path(cell, moves, trajectory)
    figure = Figure(figsize=_FIGURE_SIZE, layout="constrained")
    for index, (title, axes_shown) in enumerate(_VIEWS.items(), 1):
        _draw_view(figure.add_subplot(2, 2, index, title=title), list(axes_shown), stretches, last_cell)
    _draw_speed(figure.add_subplot(2, 2, 4, title="The tool point's speed"), stretches)
    output = file if file.suffix else file.with_suffix(".png")
    save_figure(figure, output)
    return output


def _tool_path(cell: Workcell, moves: Sequence[Move], trajectory: Trajectory) -> tuple[list[_Stretch], Workcell]:
    """The stretches between the steps that change the workcell, and that as the last of them leaves it."""
    joints = knot_positions(trajectory.control_points)
    stride = max(len(joints) // _MAX_POINTS, 1)
    stretches = []
    first = 0
    for index, move in enumerate(moves):
        last = round(trajectory.step_ends[index] / SPACING)
        if isinstance(move, CellChange) or index == len(moves) - 1:
            knots = np.append(np.arange(first, last, stride), last)
            stretches.append(_Stretch(knots * SPACING, cell.query.tool_positions(joints[knots])))
            first = last
        if isinstance(move, CellChange):
            cell = move.applied_to(cell, joints[last])
    moving = [stretch for stretch in stretches if chord_lengths(stretch.positions).any()]
    return moving or stretches, cell


def _draw_view(axes: Axes, shown: list[int], stretches: list[_Stretch], cell: Workcell) -> None:
    axes.add_collection(LineCollection([stretch.positions[:, shown] for stretch in stretches], linewidths=_LINE_WIDTH))
    axes.plot(*stretches[0].positions[0, shown], "o", color="tab:green", label="start")
    axes.plot(*stretches[-1].positions[-1, shown], "x", color="tab:red", label="end")
    for name, outline in _box_outlines(cell, shown):
        colour = "tab:orange" if name in cell.settings.workpieces else "tab:gray"
        axes.fill(*outline.T, facecolor=colour, edgecolor="black", alpha=_BOX_OPACITY, linewidth=_OUTLINE_WIDTH)
    axes.set(xlabel=f"{'xyz'[shown[0]]}, m", ylabel=f"{'xyz'[shown[1]]}, m")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=GRID_OPACITY)
    axes.legend()


def _box_outlines(cell: Workcell, shown: list[int]) -> Iterator[tuple[str, np.ndarray]]:
    for name, box in cell.settings.keep_out_boxes.items():
        pose = from_xyz_rpy(*box[:3], *box[6:])
        corners = ((_UNIT_CUBE * box[3:6]) @ pose[:3, :3].T + pose[:3, 3])[:, shown]
        try:
            yield name, corners[ConvexHull(corners).vertices]
        except QhullError:  # it is flat, and seen edge on
            yield name, corners


def _draw_speed(axes: Axes, stretches: list[_Stretch]) -> None:
    for times, positions in stretches:
        axes.plot(times[1:], chord_lengths(positions) / np.diff(times), color="tab:blue", linewidth=_LINE_WIDTH)
    axes.set(xlabel="s of motion, without the waits", ylabel="m/s")
    axes.grid(alpha=GRID_OPACITY)
