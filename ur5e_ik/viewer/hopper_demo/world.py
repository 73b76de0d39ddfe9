"""The demo's terrains, and the hopper's looks."""

import numpy as np

from ur5e_ik.hopper import HeightMap, Hopper, HopperState
from ur5e_ik.numerics.poses import from_xyz_rpy

HALF_WIDTH = 3.0  # m, of the ground that is shown
BODY_SIZE = np.array([0.3, 0.22, 0.14])  # m
GROUND_COLOUR = (196, 202, 190)
BODY_COLOUR = (40, 110, 200)
LEG_COLOUR = (50, 50, 55)
FORCE_COLOUR = (240, 150, 20)
TARGET_COLOUR = (215, 40, 60)

_SPACING = 0.025  # m
_STEP_HEIGHT = 0.08  # m
_STEP_LENGTH = 0.9  # m
_SLOPE = 0.2
_GAP = (0.7, 0.95)  # m along x
_GAP_DEPTH = 0.5  # m
_METRES_PER_NEWTON = 0.001  # of the force as it is drawn
_BONE_SHARE = 0.72  # of the leg's length, for each of the thigh and the shin


def hopper_on(terrain: str) -> Hopper:
    """On "flat", "steps", "slope" or "gap". Each varies along x, and is at the height 0 at the origin."""
    x = np.arange(-HALF_WIDTH, HALF_WIDTH + _SPACING / 2.0, _SPACING)
    heights = {
        "flat": np.zeros_like(x),
        "steps": _STEP_HEIGHT * np.round(x / _STEP_LENGTH),
        "slope": _SLOPE * x,
        "gap": np.where((_GAP[0] < x) & (x < _GAP[1]), -_GAP_DEPTH, 0.0),
    }
    return Hopper(HeightMap(heights[terrain][:, None], _SPACING, (-HALF_WIDTH, 0.0)))


def ground_profile(hopper: Hopper) -> np.ndarray:
    """Rows of x and z, at the ground's two ends and wherever it bends."""
    heights = hopper.terrain.heights[:, 0]
    is_kept = np.r_[True, ~np.isclose(np.diff(heights, 2), 0.0), True]
    return np.c_[np.linspace(-HALF_WIDTH, HALF_WIDTH, len(heights)), heights][is_kept]


def body_pose(state: HopperState) -> np.ndarray:
    """4x4."""
    return from_xyz_rpy(*state.position, *state.angles)


def leg_points(hopper: Hopper, state: HopperState) -> np.ndarray:
    """The hip, a knee that bends backward, and the foot. The planner knows of no knee."""
    along = state.foot - state.position
    backward = -body_pose(state)[:3, 0]
    backward -= along * (backward @ along) / (along @ along)
    bend = np.sqrt(max((_BONE_SHARE * hopper.leg_length) ** 2 - along @ along / 4.0, 0.0))
    knee = state.position + along / 2.0 + bend * backward / np.linalg.norm(backward)
    return np.array([state.position, knee, state.foot])


def force_points(state: HopperState) -> np.ndarray:
    """The two ends of the force's line."""
    return np.array([state.foot, state.foot + _METRES_PER_NEWTON * state.force])
