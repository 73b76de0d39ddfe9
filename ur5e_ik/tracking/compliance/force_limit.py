"""Keeps a tool just under `max_tool_force` where its reference would press harder, and lets it slide there."""

import numpy as np

from ur5e_ik.tracking.compliance.admittance import (
    ALONG,
    DEFAULT_DAMPING,
    SURFACE_DAMPING_SECONDS,
    ContactState,
    predicted_wrench,
)
from ur5e_ik.tracking.compliance.contact_history import ContactHistory
from ur5e_ik.tracking.compliance.surface_stiffness import NOISE

# Fractions of the limit. Below the first the tool may press on, and above the second it backs off.
_PRESS_BELOW = 0.8
_EASE_ABOVE = 0.9
_MAX_EASING_SPEED = 0.05  # m/s
_DIRECTION_SECONDS = 0.06  # of wrenches that are averaged for the force's direction


def force_direction(history: ContactHistory) -> np.ndarray:
    """The unit vector in `world` along which the world pushes the tool, or zeros if it hardly does."""
    count = max(round(_DIRECTION_SECONDS / history.period), 1)
    force = history.wrenches[:count, ALONG].mean(axis=0)
    if force @ history.wrenches[0, ALONG] <= 0.0:
        force = history.wrenches[0, ALONG]
    size = np.linalg.norm(force)
    return force / size if np.linalg.norm(history.wrenches[0, ALONG]) > NOISE[0] else np.zeros(3)


def missing_velocity(
    velocity: np.ndarray, state: ContactState, history: ContactHistory, R_WA: np.ndarray, limit: float
) -> np.ndarray:
    """What must be added to the tool's `velocity`, so that the force does not pass `limit` N. It is zero if nothing.

    Both twists are along the axes of `state`, whose rotation in `world` is R_WA. The tool backs off only as far as it
    has lately come, so neither a push nor a sensor that is wrong can drive it away.
    """
    n_W = force_direction(history)
    n = R_WA.T @ n_W
    force = float(n @ predicted_wrench(state)[ALONG])
    stiffness = float(n**2 @ state.surface_stiffness[ALONG])
    damping = DEFAULT_DAMPING[0] + stiffness * (SURFACE_DAMPING_SECONDS + history.period)
    if force > _EASE_ABOVE * limit:
        way_in = float(((history.commanded[:, ALONG] - history.commanded[0, ALONG]) @ n_W).max())
        outward = min((force - _EASE_ABOVE * limit) / damping, _MAX_EASING_SPEED, way_in / history.period)
    else:
        outward = min(force - _PRESS_BELOW * limit, 0.0) / damping
    missing = np.zeros(6)
    missing[ALONG] = max(outward - float(n @ velocity[ALONG]), 0.0) * n
    return missing
