"""Uniform samples of a polytope, by hit-and-run: each point moves to a random place on a chord through it.

Many chains run side by side. The chords follow random orthogonal directions of the points' own covariance, so a long
and thin polytope mixes as quickly as a round one.

R. L. Smith, "Efficient Monte Carlo procedures for generating points uniformly distributed over bounded regions",
Operations Research 32, 1984.
"""

import numpy as np

_CHAINS_AT_ONCE = 512  # so that their slacks stay in the cache
_MIN_SLACK = 1e-12  # keeps a division finite for a point on a face
_ROUNDNESS = 1e-8  # of the covariance's trace, added along every axis, so that no direction is ever lost


def spread_of(points: np.ndarray) -> np.ndarray:
    """A square matrix L such that L L^T is the covariance of these rows; or the identity, if they are all one."""
    covariance = np.atleast_2d(np.cov(points, rowvar=False))
    size = np.trace(covariance)
    identity = np.eye(len(covariance))
    return np.linalg.cholesky(covariance + _ROUNDNESS * size * identity) if size > _MIN_SLACK**2 else identity


def mixed(points: np.ndarray, A: np.ndarray, b: np.ndarray, sweeps: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of points with `A @ y <= b`, after so many sweeps, each of which has a step for every dimension."""
    count, dimension = points.shape
    spread = spread_of(points)
    rotations, _ = np.linalg.qr(rng.normal(size=(sweeps, dimension, dimension)))
    directions = np.concatenate(rotations) @ spread.T
    rates = (directions @ A.T)[:, :, None]  # at which each direction uses up each face's slack

    steps = rng.random((len(directions), count))
    for first in range(0, count, _CHAINS_AT_ONCE):
        chains = slice(first, first + _CHAINS_AT_ONCE)
        slacks = np.maximum(b[:, None] - A @ points[chains].T, _MIN_SLACK)
        scratch = np.empty_like(slacks)
        for rate, step in zip(rates, steps[:, chains], strict=True):
            np.divide(rate, slacks, out=scratch)
            backward = 1.0 / scratch.min(axis=0)
            forward = 1.0 / scratch.max(axis=0)
            step[:] = backward + step * (forward - backward)
            slacks -= np.multiply(rate, step, out=scratch)
    return points + steps.T @ directions
