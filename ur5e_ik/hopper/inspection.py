"""Measures a hop between the points at which the solver has kept its constraints."""

import numpy as np

from ur5e_ik.hopper.hop import ANGLES, FOOT, FORCE, POSITION, Hop
from ur5e_ik.hopper.model import Model, body_rates, in_body
from ur5e_ik.hopper.terrain import HeightMap, grid_crossings

_CHORDS_IN_SEGMENT = 96  # of a swinging foot's path; they stray from it by some hundredths of a mm
_GAUSS_POINTS, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(3)  # from -1 to 1; exact for the torque's polynomial


def even_times(hop: Hop, steps: int) -> np.ndarray:
    """For each segment, a row of `steps` + 1 times from its start to its end."""
    return hop.times[:-1, None] + np.outer(np.diff(hop.times), np.linspace(0.0, 1.0, steps + 1))


def peaks(samples: np.ndarray) -> np.ndarray:
    """The greatest magnitudes of smooth curves with even samples along axis 1, by a parabola through each three."""
    before = samples[:, :-2]
    middle = samples[:, 1:-1]
    after = samples[:, 2:]
    slope = (after - before) / 2.0
    bend = after - 2.0 * middle + before
    vertex = np.divide(-slope, bend, out=np.zeros_like(slope), where=abs(slope) < abs(bend))
    return np.maximum(abs(middle + slope * vertex / 2.0).max(axis=1), abs(samples).max(axis=1))


def swing_depths(hop: Hop, terrain: HeightMap) -> np.ndarray:
    """For each segment, the most by which a swinging foot is under the ground, in m. For a stance it is 0.

    A ridge may be thinner than any sampling, but it lies on the map's grid, so each crossing of that is measured too.
    """
    flights = np.flatnonzero(~hop.contacts)
    times = even_times(hop, _CHORDS_IN_SEGMENT)[flights]
    feet = hop.at(times.ravel())[0][:, FOOT].reshape(*times.shape, 3)
    starts = feet[:, :-1].reshape(-1, 3)
    ends = feet[:, 1:].reshape(-1, 3)
    crossing_chords, crossings = grid_crossings(terrain, starts, ends)
    chords = np.r_[np.arange(len(ends)), crossing_chords]
    points = np.vstack([ends, crossings])
    depths = np.zeros(len(hop.contacts))
    np.maximum.at(depths, flights[chords // _CHORDS_IN_SEGMENT], terrain.height_at(points) - points[:, 2])
    return depths


def force_excess(model: Model, forces: np.ndarray, slope: np.ndarray) -> float:
    """How far rows of forces exceed the friction cone or `max_force`, in N, on ground of this x and y slope."""
    normal = np.r_[-slope, 1.0] / np.sqrt(1.0 + slope @ slope)
    pushes = forces @ normal
    sideways = np.linalg.norm(forces - np.outer(pushes, normal), axis=1)
    return float(np.maximum(sideways - model.friction * pushes, pushes - model.max_force).max())


def spin_error(model: Model, hop: Hop) -> float:
    """The most by which a segment changes the body's angular velocity other than its torque would, in rad/s."""
    values, rates = hop.at(hop.times)
    spins = np.column_stack(body_rates(values[:, ANGLES].T, rates[:, ANGLES].T))
    R_BW = np.stack([np.column_stack(in_body(axis, values[:, ANGLES].T)) for axis in np.eye(3)], axis=-1)
    momenta = np.einsum("kbw,kb->kw", R_BW, spins * model.inertia)

    halves = np.diff(hop.times)[:, None] / 2.0
    inner = hop.at((hop.times[:-1, None] + halves * (1.0 + _GAUSS_POINTS)).ravel())[0]
    torques = np.cross(inner[:, FOOT] - inner[:, POSITION], inner[:, FORCE]).reshape(len(halves), -1, 3)
    errors = np.diff(momenta, axis=0) - halves * (_GAUSS_WEIGHTS @ torques)
    return float(abs(np.einsum("kbw,kw->kb", R_BW[1:], errors) / model.inertia).max())
