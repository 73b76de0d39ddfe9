"""The tab Jog: a pair of buttons for each axis of the tool, and for each joint."""

from functools import partial
from typing import Any

from ur5e_ik.viewer.page.readouts import add_frame_choice, joint_gauge, pose_table
from ur5e_ik.viewer.page.widgets import Widgets, as_options, mark
from ur5e_ik.viewer.pendant.jog import CONTINUOUS, HOLD_RATE, STEPS, Direction
from ur5e_ik.viewer.pendant.pendant import Pendant

_AXES = ("X", "Y", "Z", "RX", "RY", "RZ")
_SIGNS = {-1: "\N{MINUS SIGN}", 1: "+"}


def add_jog_tab(widgets: Widgets, pendant: Pendant) -> None:
    jog = pendant.jog
    session = pendant.session
    widgets.heading("Jog", "The arm moves while you hold a button.")
    widgets.choice(
        "Each press", lambda: as_options([CONTINUOUS, *STEPS]), lambda: jog.step, partial(setattr, jog, "step")
    )
    widgets.field(widgets.gui.add_slider("Jog speed, %", 1, 100, 1, jog.speed, marks=()), jog, "speed")
    add_frame_choice(widgets, session)
    widgets.html(partial(pose_table, session))
    for axes in (range(3), range(3, 6)):
        for sign in (1, -1):
            widgets.row(3)
            for axis in axes:
                _add_button(widgets, pendant, f"{_AXES[axis]} {_SIGNS[sign]}", Direction(False, axis, sign))

    widgets.heading("Joints")
    for joint in range(len(session.seen.joints)):
        with widgets.shown_if(partial(_is_listed, pendant, joint)):
            mark(widgets.gui, "joint")
            widgets.html(partial(joint_gauge, session, joint))
            for sign, symbol in _SIGNS.items():
                _add_button(widgets, pendant, f"J{joint + 1} {symbol}", Direction(True, joint, sign))


def _is_listed(pendant: Pendant, joint: int) -> bool:
    """All joints are, but those of the other hands."""
    cell = pendant.session.cell
    others = [hand for hand in cell.hands.values() if hand is not cell.hand(pendant.session.hand)]
    return not any(joint in hand.joints for hand in others)


def _add_button(widgets: Widgets, pendant: Pendant, label: str, direction: Direction) -> None:
    button = widgets.moving_button(label, partial(pendant.jog.click, direction), quietly=True)

    async def hold(_: Any) -> None:
        pendant.jog.hold(direction)

    async def release(_: Any) -> None:
        pendant.jog.release()

    button.on_hold(hold, callback_hz=HOLD_RATE)
    button.on_click(release)
