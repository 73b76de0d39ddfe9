"""A round peg on the flange, and a plate with a hole for it, in MuJoCo. Neither has a chamfer."""

import math

import numpy as np

from ur5e_ik.sim.physics import PhysicalBody, mujoco

PEG_DIAMETER = 0.02  # m
PEG_TIP = 0.24  # m along the flange's z axis
PLAY = 0.0005  # m by which the hole is wider
HOLE = (0.45, 0.1, 0.2)  # m in `world`, of the centre of its mouth
HOLE_DEPTH = 0.03  # m

_PEG_LENGTH = 0.15  # m
# MuJoCo's shapes are convex, so the plate is a ring of boxes, each of which touches the hole's circle.
_SIDES = 24
_RIM_WIDTH = 0.03  # m
_FRICTION = (0.2, 0.0, 0.0)  # sliding, torsional and rolling
_STIFF_CONTACT = (0.004, 1.0)  # MuJoCo's `solref`: a time constant in s, and a damping ratio
# MuJoCo's `solimp`. The force rises from nothing over 0.1 mm: with a step in it, a sliding contact would chatter.
_GRADUAL_CONTACT = (0.01, 0.95, 0.0001, 0.5, 1.0)
_PEG_COLOUR = (0.75, 0.6, 0.2, 1.0)
_PLATE_COLOUR = (0.55, 0.58, 0.62, 1.0)


class PegBody(PhysicalBody):
    """The hole's axis is vertical."""

    def place_hole(self, centre: np.ndarray) -> None:
        """Put the centre of its mouth at this point of `world`."""
        self.data.mocap_pos[0] = centre

    def _add_more(self, spec: mujoco.MjSpec) -> None:
        shapes = mujoco.mjtGeom
        peg = spec.body(self.flange).add_geom(
            type=shapes.mjGEOM_CYLINDER,
            size=(PEG_DIAMETER / 2, _PEG_LENGTH / 2, 0.0),
            pos=(0.0, 0.0, PEG_TIP - _PEG_LENGTH / 2),
            rgba=_PEG_COLOUR,
            conaffinity=0,
        )
        peg.priority = 1  # so that its friction and stiffness decide
        peg.friction = _FRICTION
        peg.solref = _STIFF_CONTACT
        peg.solimp = _GRADUAL_CONTACT

        plate = spec.worldbody.add_body(name="plate", pos=HOLE, mocap=True)
        radius = (PEG_DIAMETER + PLAY) / 2
        half_side = (radius + _RIM_WIDTH) * math.tan(math.pi / _SIDES)
        distance = radius + _RIM_WIDTH / 2
        for angle in np.linspace(0.0, math.tau, _SIDES, endpoint=False):
            plate.add_geom(
                type=shapes.mjGEOM_BOX,
                size=(_RIM_WIDTH / 2, half_side, HOLE_DEPTH / 2),
                pos=(distance * math.cos(angle), distance * math.sin(angle), -HOLE_DEPTH / 2),
                quat=(math.cos(angle / 2), 0.0, 0.0, math.sin(angle / 2)),
                rgba=_PLATE_COLOUR,
            )
        bottom = (0.0, 0.0, -1.5 * HOLE_DEPTH)
        plate.add_geom(
            type=shapes.mjGEOM_BOX, size=(distance, distance, HOLE_DEPTH / 2), pos=bottom, rgba=_PLATE_COLOUR
        )
