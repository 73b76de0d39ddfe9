"""A ball that the arm can never leave, whatever its joints do."""

import math
from dataclasses import dataclass

import numpy as np

from ur5e_ik.model.kinematics import JointType
from ur5e_ik.scene.workcell import Workcell


@dataclass(frozen=True, eq=False)
class Reach:
    """All in metres, in the cell's base.

    centre: the first joint's origin.
    radius: no shape of the arm, its tool or what it holds gets further from `centre`. Infinite on an endless rail.
    arm_length: of the links laid end to end, without the tool or any joint's travel: the scale of the robot.
    """

    centre: np.ndarray
    radius: float
    arm_length: float

    @classmethod
    def of(cls, cell: Workcell) -> "Reach":
        """It takes time in proportion to the links, whatever the obstacles."""
        multibody = cell.multibody
        centre = multibody.bodies[1].origin[:3, 3]
        lengths = [0.0]  # by body, to its origin
        travels = [0.0]
        for body in multibody.bodies[1:]:
            offset = body.origin[:3, 3] - (centre if body.parent == 0 else 0.0)
            travel = 0.0
            if body.motion == JointType.PRISMATIC and body.multiplier:
                ends = (multibody.lower[body.coordinate], multibody.upper[body.coordinate])
                travel = max(abs(body.multiplier * end + body.offset) for end in ends)
            lengths.append(lengths[body.parent] + math.hypot(*offset))
            travels.append(travels[body.parent] + travel)
        radius = max(
            lengths[part.body] + travels[part.body] + math.hypot(*part.sphere[:3]) + part.sphere[3]
            for part in cell.keep_outs.arm.parts
            if part.body > 0
        )
        return cls(centre, radius, max(lengths))
