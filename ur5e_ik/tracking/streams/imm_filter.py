"""An interacting multiple model (IMM) filter, which takes the noise out of a hand's positions.

No one filter will do: a hand that is held still wants a long average, and a moving one a short lag. So several Kalman
filters run side by side. One takes the hand to stand still, and the others to keep its acceleration, each with a
bandwidth of its own. For each sample:

1. each filter starts from a mix of all their states, by the chance that the hand has changed from one to the other;
2. it predicts the sample, and corrects itself by it;
3. its probability is multiplied by the likelihood of that sample.

The answer is the mean of their positions, by those probabilities. All axes have the same noise and the same model, so
they share one 3x3 covariance, which is kept in units of the noise's variance.

H. A. P. Blom and Y. Bar-Shalom, "The interacting multiple model algorithm for systems with Markovian switching
coefficients", IEEE Transactions on Automatic Control 33(8), 1988.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.ur5e_ik.numerics.buffers import as_vector, data, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.tracking.streams.imm_filter import (
    ENTRIES,
    MODELS,
    ORDER,
    PerModel,
    StateMatrix,
    StateVector,
)

# In rad/s. The first is that of the still hand, and the last is so high that it takes each sample as it is.
BANDWIDTHS = (1.5, 5.0, 11.0, 25.0, 150.0)
SWITCHING_RATE = cython.declare(cython.double, 0.1)  # 1/s, at which the hand changes from its model to any other
# Before the first sample: the standard deviations of the velocity and the acceleration, over that of the noise.
INITIAL_VELOCITY_SPREAD = 1e3  # 1/s
INITIAL_ACCELERATION_SPREAD = 3e3  # 1/s^2


class ImmFilter:
    """Filters vectors, from the sample `first` on."""

    def __init__(self, first: np.ndarray) -> None:
        size = len(first)
        self._probabilities = np.full(MODELS, 1.0 / MODELS)
        self._states = np.zeros((MODELS, ORDER, size))
        self._states[:, 0] = first
        spreads = np.array([1.0, INITIAL_VELOCITY_SPREAD, INITIAL_ACCELERATION_SPREAD])
        self._covariances = np.tile(np.diag(spreads**2), (MODELS, 1, 1))

    def update(self, sample: np.ndarray, interval: cython.double, variance: cython.double) -> np.ndarray:
        """The estimate of a sample that was taken `interval` s after the last, with this positive noise variance."""
        weights = cython.declare(PerModel)
        scores = cython.declare(PerModel)  # the logarithms of the new probabilities, but for a constant
        model: cython.int
        other: cython.int
        size: cython.int = self._states.shape[2]
        measured = as_vector(sample, size, "sample")
        probabilities = data(self._probabilities)
        states = np.empty_like(self._states)
        covariances = np.empty_like(self._covariances)
        staying = exp(-SWITCHING_RATE * interval)

        best_score: cython.double = -INFINITY
        for model in range(MODELS):
            prior = 0.0
            for other in range(MODELS):
                transition = staying if other == model else (1.0 - staying) / (MODELS - 1)
                weights[other] = transition * probabilities[other]
                prior += weights[other]
            for other in range(MODELS):
                weights[other] /= prior
            state = data(states) + ORDER * size * model
            covariance = data(covariances) + ENTRIES * model
            _mix(weights, data(self._states), data(self._covariances), size, variance, state, covariance)
            _predict(BANDWIDTHS[model], model == 0, interval, size, state, covariance)
            scores[model] = log(prior) + _correct(data(measured), size, variance, state, covariance)
            best_score = max(best_score, scores[model])
        self._states = states
        self._covariances = covariances

        total = 0.0
        for model in range(MODELS):
            probabilities[model] = exp(scores[model] - best_score)
            total += probabilities[model]
        estimate = new_vector(size)
        clear(data(estimate), size)
        for model in range(MODELS):
            probabilities[model] /= total
            for i in range(size):
                data(estimate)[i] += probabilities[model] * data(states)[ORDER * size * model + i]
        return estimate


def _mix(
    weights: cython.p_double,
    states: cython.p_double,
    covariances: cython.p_double,
    size: cython.int,
    variance: cython.double,
    state: cython.p_double,
    covariance: cython.p_double,
) -> cython.void:
    """Fill `state` (ORDER x size) and `covariance` with the mean of all models', widened by how far those differ."""
    model: cython.int
    row: cython.int
    column: cython.int
    clear(state, ORDER * size)
    for model in range(MODELS):
        for i in range(ORDER * size):
            state[i] += weights[model] * states[ORDER * size * model + i]

    clear(covariance, ENTRIES)
    for model in range(MODELS):
        own_state = states + ORDER * size * model
        own_covariance = covariances + ENTRIES * model
        for row in range(ORDER):
            for column in range(ORDER):
                spread = 0.0
                for i in range(size):
                    row_offset = own_state[size * row + i] - state[size * row + i]
                    spread += row_offset * (own_state[size * column + i] - state[size * column + i])
                entry = ORDER * row + column
                covariance[entry] += weights[model] * (own_covariance[entry] + spread / (size * variance))


def _predict(
    bandwidth: cython.double,
    is_still: cython.bint,
    interval: cython.double,
    size: cython.int,
    state: cython.p_double,
    covariance: cython.p_double,
) -> cython.void:
    """Carry a state and its covariance on by `interval` s: x = F x, and P = F P F^T + G G^T."""
    F = cython.declare(StateMatrix)
    FP = cython.declare(StateMatrix)
    G = cython.declare(StateVector)
    row: cython.int
    column: cython.int
    k: cython.int
    clear(F, ENTRIES)
    clear(G, ORDER)
    F[0] = 1.0
    if is_still:  # the position drifts, and the rest is zero
        G[0] = bandwidth * interval
    else:  # a random jerk acts throughout the interval
        F[1] = interval
        F[2] = 0.5 * interval * interval
        F[ORDER + 1] = 1.0
        F[ORDER + 2] = interval
        F[2 * ORDER + 2] = 1.0
        G[2] = bandwidth * bandwidth * bandwidth * interval
        G[1] = G[2] * interval / 2.0
        G[0] = G[1] * interval / 3.0

    # F is upper triangular, so each row needs only those that have not been overwritten yet.
    for row in range(ORDER):
        for i in range(size):
            value = 0.0
            for k in range(row, ORDER):
                value += F[ORDER * row + k] * state[size * k + i]
            state[size * row + i] = value

    clear(FP, ENTRIES)
    for row in range(ORDER):
        for column in range(ORDER):
            for k in range(ORDER):
                FP[ORDER * row + column] += F[ORDER * row + k] * covariance[ORDER * k + column]
    for row in range(ORDER):
        for column in range(ORDER):
            covariance[ORDER * row + column] = G[row] * G[column]
            for k in range(ORDER):
                covariance[ORDER * row + column] += FP[ORDER * row + k] * F[ORDER * column + k]


def _correct(
    measured: cython.p_double,
    size: cython.int,
    variance: cython.double,
    state: cython.p_double,
    covariance: cython.p_double,
) -> cython.double:
    """The Kalman update by a measured position. Returns the logarithm of its likelihood, but for a constant."""
    first_row = cython.declare(StateVector)
    row: cython.int
    column: cython.int
    copy(covariance, first_row, ORDER)
    innovation_variance = first_row[0] + 1.0
    squared_innovation = 0.0
    for i in range(size):
        innovation = measured[i] - state[i]
        squared_innovation += innovation * innovation
        for row in range(ORDER):
            state[size * row + i] += first_row[row] / innovation_variance * innovation
    for row in range(ORDER):
        for column in range(ORDER):
            covariance[ORDER * row + column] -= first_row[row] * first_row[column] / innovation_variance
    return -0.5 * (squared_innovation / (variance * innovation_variance) + size * log(innovation_variance))
