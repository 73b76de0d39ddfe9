"""Which three points fix the arc of a MoveC."""

import numpy as np
import pytest
from support import H, shifted

from ur5e_ik.planning import Code, MoveC, MoveError, MoveL, Scene, State
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import workcell_of


def tool_path(arm, *moves):
    """In mm from where the tool starts."""
    trajectory = plan(workcell_of(Scene(arm)), State(H), moves)
    rows = [trajectory.position(t) for t in np.linspace(0, trajectory.duration, 400)]
    return 1000 * (arm.fk_batch(rows)[:, :3, 3] - arm.fk(H)[:3, 3])


def arc(arm, via, end, relative=False):
    """The points are in mm from where the tool starts."""
    start = np.eye(4) if relative else arm.fk(H)
    return MoveC(start[:3, 3] + np.divide(via, 1000), shifted(start, np.divide(end, 1000)), relative=relative)


def on_circle(radius, degrees):
    return radius * np.array([np.cos(np.radians(degrees)) - 1, np.sin(np.radians(degrees)), 0])


@pytest.mark.parametrize(
    ("via", "end", "words"),
    [
        ((50, -50, -0.02), (0, 0, -0.02), "ends 0.02 mm from where it starts"),
        ((50, -50, 0), (0.6, 0.3, -0.8), "ends 1.04 mm from where it starts"),
        ((1, -1, 0), (0, 0, -0.02), "ends 0.02 mm from where it starts"),
        ((0, 0, 0.02), (0, 100, 0), "via is 0.02 mm from the arc's start"),
        ((0.3, 100, 0), (0, 100, 0), "via is 0.3 mm from the arc's end"),
        ((0.5, 20, 0), (0, 10, 0), "almost in line"),
        ((0.01, -50, 0), (0, 100, 0), "almost in line"),
    ],
)
def test_points_that_fix_no_circle_are_refused(arm, via, end, words):
    with pytest.raises(MoveError, match=f"{words}.* no circle") as refusal:
        tool_path(arm, arc(arm, via, end))
    assert refusal.value.code == Code.INVALID_GOAL


@pytest.mark.parametrize(
    ("radius", "via", "end"),
    [(0.2, 90, 180), (1, 135, 270), (5, 180, 350), (50, 180, 358), (100, 180, 359), (100, 1, 90), (5000, 0.5, 1)],
)
def test_small_flat_lopsided_and_nearly_full_arcs_run(arm, radius, via, end):
    points = tool_path(arm, arc(arm, on_circle(radius, via), on_circle(radius, end)))
    assert np.linalg.norm(points - [-radius, 0, 0], axis=1) == pytest.approx(radius, abs=0.02)
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() == pytest.approx(radius * np.radians(end), rel=0.01)


def test_an_arc_may_close_further_if_the_program_fixes_its_start(arm):
    points = on_circle(50, 180), on_circle(50, 359)
    for moves in ([arc(arm, *points, relative=True)], [MoveL(arm.fk(H)), arc(arm, *points)]):
        assert tool_path(arm, *moves)[:, 0].min() == pytest.approx(-100, abs=0.1)
    with pytest.raises(MoveError, match="no circle"):
        tool_path(arm, arc(arm, (50, -50, 0), (0, 0, -0.02), relative=True))
