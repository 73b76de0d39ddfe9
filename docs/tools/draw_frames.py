"""Draws docs/images/frames.svg from the shipped UR5e. Run it from this folder, with the package built."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ur5e_ik import Robot

JOINTS = np.radians([0, -75, 80, -95, -90, 0])
TOOL_LENGTH = 0.2  # m
AXIS_LENGTH = 0.12  # m
AXIS_COLOURS = {"x": "#d32f2f", "y": "#2e7d32", "z": "#1565c0"}
PROJECTION = np.array([[1.0, 0.55, 0.0], [0.0, 0.45, 1.0]])  # oblique: x to the right, y into the page, z up


def draw_frame(axes: Axes, pose: np.ndarray, caption: str, offset: tuple[float, float]) -> None:
    """Three arrows at a 4x4 pose, and a caption at `offset` from them on the page."""
    origin = PROJECTION @ pose[:3, 3]
    for direction, (name, colour) in zip(pose[:3, :3].T, AXIS_COLOURS.items(), strict=True):
        arrow = AXIS_LENGTH * PROJECTION @ direction
        style = {"arrowstyle": "-|>", "color": colour, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", origin + arrow, origin, arrowprops=style)
        label_place = origin + arrow + 0.018 * arrow / np.linalg.norm(arrow)
        axes.text(*label_place, name, color=colour, ha="center", va="center")
    axes.annotate(caption, origin, origin + offset, va="center", arrowprops={"arrowstyle": "-", "color": "gray"})


def shifted(x: float, y: float, z: float) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, 3] = x, y, z
    return pose


def main() -> None:
    robot = Robot.ur5e()
    flange = robot.fk(JOINTS)
    tool = flange @ shifted(0, 0, TOOL_LENGTH)
    links = np.vstack([np.zeros(3), robot.joint_centres(JOINTS)])
    pallet = np.array([[0.75, -0.2, 0], [1.1, -0.2, 0], [1.1, 0.1, 0], [0.75, 0.1, 0]])

    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlim=(-0.62, 1.3), ylim=(-0.28, 0.68))
    axes.set_axis_off()
    axes.fill(*PROJECTION @ pallet.T, color="#efe0c5")
    axes.plot(*PROJECTION @ links.T, color="#cfd8dc", linewidth=20, solid_capstyle="round", solid_joinstyle="round")
    axes.plot(*PROJECTION @ links[1:-1].T, "o", color="#90a4ae", markersize=9)
    axes.plot(*PROJECTION @ np.array([flange[:3, 3], tool[:3, 3]]).T, color="#ffe0b2", linewidth=9)
    draw_frame(axes, np.eye(4), "world and base_link:\nthe same place, unless\nyou set mount", (-0.6, 0.13))
    draw_frame(axes, flange, "tool0: the flange,\nwith z pointing out of it", (0.2, 0.1))
    draw_frame(axes, tool, "tcp: the tool point, here with\na tool that is 0.2 m long", (0.2, 0.03))
    draw_frame(axes, shifted(*pallet[0]), "pallet: a frame of your own", (-0.1, -0.13))
    axes.text(-0.6, -0.13, "base, the frame of a UR's own pendant,\nis base_link turned half a turn about z", va="top")
    with matplotlib.rc_context({"svg.hashsalt": "frames"}):  # the same file each time
        figure.savefig(Path(__file__).parents[1] / "images" / "frames.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
