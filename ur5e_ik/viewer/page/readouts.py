"""The arm's numbers as HTML, in millimetres, degrees and newtons."""

import math

import numpy as np

from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.viewer.page.widgets import Widgets, as_options, escaped
from ur5e_ik.viewer.pendant.session import Session
from ur5e_ik.viewer.pendant.units import angles_of, in_millimetres, joint_unit

_AXES = ("X", "Y", "Z", "Roll", "Pitch", "Yaw")
_UNITS = ("mm", "mm", "mm", "°", "°", "°")
_NEAR_LIMIT = 0.03  # of a joint's range
_MAX_LISTED_FRAMES = 200


def add_frame_choice(widgets: Widgets, session: Session) -> None:
    """Wherever it appears, it is the one choice."""

    def names() -> list[str]:
        every = [WORLD, *session.cell.settings.frames, TCP, *session.cell.multibody.links]
        return list(dict.fromkeys(every))[:_MAX_LISTED_FRAMES]

    def choose(name: str) -> None:
        session.frame = name

    widgets.choice("Frame", lambda: as_options(names()), lambda: session.frame, choose)


def reference_pose(session: Session) -> np.ndarray:
    """That of the frame that poses are shown in: the chosen one, but `world` for the tool's own."""
    return np.eye(4) if session.frame == TCP else session.frame_pose()


def pose_table(session: Session) -> str:
    pose = inverse(reference_pose(session)) @ session.tool_pose()
    values = (*in_millimetres(pose[:3, 3]), *angles_of(pose))
    cells = [_cell(axis, f"{value:.1f}", unit) for axis, value, unit in zip(_AXES, values, _UNITS, strict=True)]
    remark = '<div class="pendant-remark">The pose is in world.</div>' if session.frame == TCP else ""
    return f'<div class="pendant-numbers" aria-label="Tool pose">{"".join(cells)}</div>{remark}'


def force_table(session: Session) -> str:
    """Along the chosen frame's axes."""
    if session.seen.wrench is None:
        return '<div class="pendant-remark">No force sensor reports.</div>'
    force, torque = session.seen.wrench.reshape(2, 3) @ session.frame_pose()[:3, :3]
    cells = [_cell(f"F{axis}", f"{round(value)}", "N") for axis, value in zip("xyz", force, strict=True)]
    cells += [_cell(f"T{axis}", f"{round(value, 1) + 0.0}", "N m") for axis, value in zip("xyz", torque, strict=True)]
    return f'<div class="pendant-numbers" aria-label="Force">{"".join(cells)}</div>'


def joint_gauge(session: Session, index: int) -> str:
    """A joint's name and value, and a bar that shows where that is between its limits."""
    robot = session.cell.robot
    unit = joint_unit(session.cell, index)
    value = session.seen.joints[index] * unit.per_si
    lower = robot.lower[index] * unit.per_si
    upper = robot.upper[index] * unit.per_si
    name = robot.joint_names[index].removesuffix("_joint").replace("_", " ")
    bar = "<small>no limits</small>"
    if math.isfinite(upper - lower) and upper > lower:
        fraction = min(max((value - lower) / (upper - lower), 0.0), 1.0)
        near = " pendant-near" if min(fraction, 1.0 - fraction) < _NEAR_LIMIT else ""
        dot = f'<span class="pendant-bar{near}"><i style="left: {100 * fraction:.0f}%"></i></span>'
        bar = f"<small>{lower:.0f}</small>{dot}<small>{upper:.0f}</small>"
    reading = f"<span>{escaped(name)}</span><b>{round(value, 1) + 0.0:.1f} {unit.symbol}</b>"
    return f'<div class="pendant-gauge"><div>{reading}</div><div>{bar}</div></div>'


def _cell(name: str, value: str, unit: str) -> str:
    return f"<div><small>{name}</small><b>{value}</b><small>{unit}</small></div>"
