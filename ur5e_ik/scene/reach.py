"""The arm's reach: a ball that it can never leave, whatever its joints do."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Body, Multibody
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.workcell import Workcell

_KNOWN: "WeakKeyDictionary[ArmShapes, Reach]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Reach:
    """A ball around all that the arm can touch, and the scale of the robot. All are in m, in `world`.

    centre: the first joint's origin, (3,).
    radius: no shape of the arm, its tool or what it holds gets further from `centre`. Infinite on an endless rail.
    arm_length: of the links laid end to end, without the tool or any joint's travel.
    """

    centre: np.ndarray
    radius: float
    arm_length: float

    @classmethod
    def of(cls, cell: Workcell) -> "Reach":
        """The reach of a cell's arm, by the triangle inequality along its links. It is worked out once for an arm."""
        arm = cell.keep_outs.arm
        if arm not in _KNOWN:
            _KNOWN[arm] = cls._of_shapes(cell.multibody, arm)
        return _KNOWN[arm]

    @classmethod
    def _of_shapes(cls, multibody: Multibody, arm: ArmShapes) -> "Reach":
        moving_bodies = multibody.bodies[1:]  # body 0 is all that is fixed in `world`
        centre = moving_bodies[0].origin[:3, 3]

        # For each body, summed along the way from the centre to its origin.
        link_lengths = [0.0]
        joint_travels = [0.0]
        for body in moving_bodies:
            offset = body.origin[:3, 3]
            if body.parent == 0:
                offset = offset - centre
            link_lengths.append(link_lengths[body.parent] + math.hypot(*offset))
            joint_travels.append(joint_travels[body.parent] + _max_travel(multibody, body))

        distances = []
        for shape in arm.parts:
            if shape.body > 0:
                *sphere_centre, sphere_radius = shape.sphere  # it encloses the shape, in its body's frame
                to_origin = link_lengths[shape.body] + joint_travels[shape.body]
                distances.append(to_origin + math.hypot(*sphere_centre) + sphere_radius)
        return cls(centre, radius=max(distances), arm_length=max(link_lengths))


def _max_travel(multibody: Multibody, body: Body) -> float:
    """How far a body's joint can slide it from its origin, in m; 0 unless the joint is prismatic."""
    if body.joint_type != JointType.PRISMATIC or not body.multiplier:
        return 0.0
    return max(map(abs, multibody.range_of(body)))
