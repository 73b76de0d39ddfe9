"""The tab Move: the tool's pose, the target and its moves, the gripper and the force."""

from functools import partial

import numpy as np

from ur5e_ik.numerics.poses import inverse
from ur5e_ik.viewer.page.readouts import add_frame_choice, force_table, pose_table, reference_pose
from ur5e_ik.viewer.page.widgets import Widgets
from ur5e_ik.viewer.pendant import units
from ur5e_ik.viewer.pendant.pendant import Pendant
from ur5e_ik.viewer.pendant.target import Target

_FIRST_WIDTH = 40.0  # mm, in the gripper's input


def add_move_tab(widgets: Widgets, pendant: Pendant) -> None:
    session = pendant.session
    widgets.heading("Tool pose")
    add_frame_choice(widgets, session)
    widgets.html(partial(pose_table, session))
    _add_target(widgets, pendant)
    _add_gripper(widgets, pendant)
    widgets.heading("Force on the tool")
    widgets.html(partial(force_table, session))
    with widgets.shown_if(lambda: session.seen.wrench is not None):
        widgets.button("Zero the sensor", pendant.zero_force)


def _add_target(widgets: Widgets, pendant: Pendant) -> None:
    target = pendant.target
    widgets.heading("Target", "With Follow off, the handle moves only a ghost.")
    widgets.bind(widgets.gui.add_checkbox("Follow", False), lambda: target.follows, target.set_following)
    widgets.row(3)
    widgets.button("Preview MoveJ", partial(target.preview, linear=False))
    widgets.button("Preview MoveL", partial(target.preview, linear=True))
    widgets.button("Clear target", target.drop, enabled=lambda: target.pose is not None)
    widgets.row(3)
    widgets.moving_button("MoveJ", partial(target.move, linear=False))
    widgets.moving_button("MoveL", partial(target.move, linear=True))
    widgets.moving_button("Home", target.move_home)
    with widgets.shown_if(lambda: not target.follows):
        widgets.choice(
            "Posture",
            lambda: [(each.name, each.name + (" (collides)" if each.violation else "")) for each in target.solutions],
            lambda: target.solution and target.solution.name,
            target.choose,
        )
        _add_coordinates(widgets, pendant)
        widgets.remark(partial(_verdict, target))


def _add_coordinates(widgets: Widgets, pendant: Pendant) -> None:
    """The target's, in the chosen frame."""

    def pose() -> np.ndarray:
        return inverse(reference_pose(pendant.session)) @ pendant.target.handle_pose()

    def show(changed: np.ndarray) -> None:
        pendant.target.show(reference_pose(pendant.session) @ changed)

    position = widgets.gui.add_vector3("Position, mm", (0.0, 0.0, 0.0), step=0.1)
    widgets.bind(
        position, lambda: units.in_millimetres(pose()[:3, 3]), lambda xyz: show(units.with_position(pose(), xyz))
    )
    angles = widgets.gui.add_vector3("Angles, °", (0.0, 0.0, 0.0), step=0.1, hint="Roll, pitch and yaw")
    widgets.bind(angles, lambda: units.angles_of(pose()), lambda rpy: show(units.with_angles(pose(), rpy)))


def _verdict(target: Target) -> str:
    if target.pose is None:
        return ""
    if target.solution is None:
        return "The target is out of reach."
    if target.solution.violation:
        return f"In this posture, {target.solution.violation}."
    return f"Within reach. The list has {len(target.solutions)} postures for it."


def _add_gripper(widgets: Widgets, pendant: Pendant) -> None:
    session = pendant.session

    def opening() -> str:
        width = session.seen.gripper_width
        return (
            "No gripper reports." if width is None else f"The opening is {width * units.MILLIMETRES_PER_METRE:.0f} mm."
        )

    widgets.heading("Gripper")
    widgets.remark(opening)
    width = widgets.gui.add_number("Width, mm", _FIRST_WIDTH, min=0.0, step=1.0)
    widgets.row(3)
    widgets.moving_button("Open", partial(pendant.grip, "open"))
    widgets.moving_button("Close", partial(pendant.grip, "close"))
    widgets.moving_button("To the width", lambda: pendant.grip(width.value / units.MILLIMETRES_PER_METRE))
