"""The tool in use: its point, its shape and its payload, from the parameters `tool` and `tools`.

F is the frame of `tip_link`, which is the flange, and T the tool point. X_FT is the pose of T in F.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.collision.link_shape import LinkShape
from ur5e_ik.collision.shapes import CAPSULE_ROW_SIZE
from ur5e_ik.errors import InputError, choices
from ur5e_ik.model.mounting import TCP
from ur5e_ik.numerics.poses import from_xyz_rpy, inverse
from ur5e_ik.settings import Settings


class Payload(NamedTuple):
    """All that the flange carries: its `mass` in kg, and the `centre` of that in m in the flange's frame."""

    mass: float
    centre: tuple[float, float, float]


class Tool(NamedTuple):
    """What tells one tool from another."""

    name: str
    point: tuple[float, ...]

    @classmethod
    def in_use(cls, settings: Settings) -> "Tool":
        return cls(settings.tool, tool_point(settings))


def tool_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys(member.partition(".")[0] for member in settings.tools))


def check_tool_name(settings: Settings, name: str) -> None:
    """Raises InputError unless there is such a tool. There is always the one with an empty name."""
    names = tool_names(settings)
    if name and name not in names:
        known = choices(name, names) if names else f"describe it by tools.{name:.80}.point"
        raise InputError(f"there is no tool '{name:.80}'; {known}")


def tool_point(settings: Settings) -> tuple[float, ...]:
    """X_FT, as x, y, z, roll, pitch and yaw."""
    return settings.tools.get(f"{settings.tool}.point", settings.tcp_offset)


def shapes_of_links(settings: Settings) -> dict[str, Any]:
    """The parameter `link_capsules`, with the shape of the tool in use as that of `tcp`."""
    if not settings.tool:
        return settings.link_capsules
    X_TF = inverse(from_xyz_rpy(*tool_point(settings)))
    shape = settings.tools.get(f"{settings.tool}.shape")
    if shape is not None:
        return {**settings.link_capsules, TCP: moved_capsules(X_TF, shape)}
    if TCP in settings.link_capsules:
        from_plain_tool = X_TF @ from_xyz_rpy(*settings.tcp_offset)
        return {**settings.link_capsules, TCP: moved_capsules(from_plain_tool, settings.link_capsules[TCP])}
    return settings.link_capsules


def payload_of(settings: Settings) -> Payload | None:
    """That of the tool in use and the workpieces that it holds. None if the tool's own is not known."""
    own = settings.tools.get(f"{settings.tool}.payload")
    if own is None:
        return None
    mass = own[0]
    moment = mass * np.array(own[1:])
    X_FT = from_xyz_rpy(*tool_point(settings))
    for name, workpiece_mass in settings.workpieces.items():
        centre = _held_centre(settings, name)
        if centre is not None:
            mass += workpiece_mass
            moment += workpiece_mass * (X_FT[:3, :3] @ centre + X_FT[:3, 3])
    x, y, z = (moment / mass).tolist() if mass > 0.0 else own[1:]
    return Payload(mass, (x, y, z))


def moved_capsules(X_AB: np.ndarray, capsules: Sequence[float]) -> tuple[float, ...]:
    """The numbers of capsules in the frame A, from those in B."""
    return tuple(LinkShape.of(capsules).moved(X_AB).capsules.ravel().tolist())


def _held_centre(settings: Settings, name: str) -> np.ndarray | None:
    """The middle of a held object, in m in T. None if nothing of that name is held."""
    if name in settings.held_boxes:
        return np.array(settings.held_boxes[name][:3])
    if name in settings.held_objects:
        rows = np.reshape(settings.held_objects[name], (-1, CAPSULE_ROW_SIZE))
        return rows[:, :6].reshape(-1, 3).mean(axis=0)
    return None
