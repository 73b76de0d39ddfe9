"""A `Scene` of several arms as the parameters of a controller that has the same robot, limits and keep-outs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ur5e_ik.model.mounting import portable_xml
from ur5e_ik.scene.scene import Scene, workcell_of
from ur5e_ik.settings import KEEP_OUTS, LIMITS, Settings


def controller_parameters(scene: Scene, hands: Mapping[str, str], q: np.ndarray) -> dict[str, Any]:
    """Plain values by their dotted names, for a controller that starts at the joints `q`, in the order of `hands`.

    `hands` has the link at the end of each arm, by the hand's name. The first is the scene's tip. The scene's base
    must be its URDF's root.
    """
    cell = workcell_of(scene)
    defaults = Settings().flat()
    values = cell.settings.flat()
    # The scene's own step clamp stands for none. A controller keeps its default, unless one was asked for.
    shared = {*LIMITS, *KEEP_OUTS, "rest_joints"} - ({"max_joint_step"} - cell.settings.sources.keys())
    parameters: dict[str, Any] = {
        "robot_description": portable_xml(cell.multibody.description),
        "tip_link": next(iter(hands.values())),
        **{f"hands.{name}": link for name, link in hands.items()},
        "initial_joints": q.tolist(),
    }
    for name in {**defaults, **values}:
        value = values.get(name, False)  # which removes a default, such as the floor
        if name.partition(".")[0] in shared and value != defaults.get(name):
            parameters[name] = list(value) if isinstance(value, tuple) else value
    return parameters
