"""Sending the tool above a point."""

import numpy as np
import pytest
from support import H

from ur5e_ik.scene.hover import HOVER_HEIGHT, pose_above
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

POINT = np.array([0.4, -0.2, 0.1])
SIDEWAYS = np.zeros(6)  # the tool's z is level, and its y points up


@pytest.mark.parametrize(
    ("settings", "q", "overhang"),
    [
        (Settings(tcp_offset=(0, 0, 0.2, 0, 0, 0)), H, 0.005),  # a tool with no shape counts as a thin rod
        (Settings(link_capsules={"tcp": (0, 0, 0, 0, 0, 0.15, 0.02)}), H, 0.17),
        (Settings(link_capsules={"tcp": (0, 0, 0.1, 0, -0.1, 0.1, 0.02)}), SIDEWAYS, 0.12),
        (Settings(held_boxes={"carton": (0, 0, 0.1, 0.3, 0.3, 0.2)}), H, 0.2),
        (Settings(held_boxes={"carton": (0, 0, 0.1, 0.1, 0.3, 0.2)}), SIDEWAYS, 0.15),
    ],
)
def test_the_lowest_part_of_the_tool_and_its_load_clears_the_point(settings, q, overhang):
    cell = Workcell.from_settings(settings)
    pose = pose_above(cell, q, POINT)
    assert pose[:3, :3] == pytest.approx(cell.robot.fk(q)[:3, :3])
    assert pose[:3, 3] - POINT == pytest.approx([0, 0, overhang + HOVER_HEIGHT], abs=0.0011)
