"""Stand-ins for the inverse of a Jacobian that stay finite where it has none.

They are those of Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK
Solvers". `residual` is the twist from the target to the pose that was reached.
"""

from collections.abc import Callable

import numpy as np

from ur5e_ik.errors import InputError, choices

_RANK = 1e-6
_NEAR_SINGULAR = 0.01
# The gains on each singular direction, from the singular values, the residual in those directions, and a constant.
_Gains = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


def _damped(values: np.ndarray, damping: float | np.ndarray) -> np.ndarray:
    return values / (values * values + damping + _RANK**4)


_BY_SINGULAR_VALUES: dict[str, _Gains] = {
    "zero": lambda s, r, least: _damped(s, 0.0) * (s[-1] > least),
    "pseudoinverse": lambda s, r, least: _damped(s, 0.0) * (s > least),
    "constant": lambda s, r, damping: _damped(s, damping),
    "threshold": lambda s, r, most: _damped(s, most * max(1.0 - (s[-1] / _NEAR_SINGULAR) ** 2, 0.0)),
    "residual": lambda s, r, gain: _damped(s, gain * (r @ r)),
    "anisotropic": lambda s, r, gain: _damped(s, gain * (r @ r + 3.0 * r[: len(s)] ** 2)),
}
CONSTANTS = {
    "zero": _RANK,
    "pseudoinverse": _RANK,
    "constant": 1e-5,
    "threshold": 0.005,
    "residual": 10.0,
    "anisotropic": 10.0,
    "newton": 1e-5,
}


def check_regularisation(name: str) -> None:
    if name not in CONSTANTS:
        raise InputError(f"the regularisation '{name}' is unknown; {choices(str(name), CONSTANTS)}")


def regularised_inverse(jacobian: np.ndarray, residual: np.ndarray, name: str, constant: float) -> np.ndarray:
    if name == "newton":
        curvature = np.einsum("k,ikj->ij", residual, jacobian_slopes(jacobian))
        hessian = jacobian.T @ jacobian + 0.5 * (curvature + curvature.T) + constant * np.eye(len(curvature))
        return np.linalg.pinv(hessian, 1e-14, hermitian=True) @ jacobian.T
    left, values, right = np.linalg.svd(jacobian)
    gains = _BY_SINGULAR_VALUES[name](values, residual @ left, constant)
    return (right[: len(values)].T * gains) @ left[:, : len(values)].T


def jacobian_slopes(jacobian: np.ndarray) -> np.ndarray:
    """n x 6 x n: the change of a chain's Jacobian with each joint. A joint turns the columns after it."""
    count = jacobian.shape[1]
    x, y, z = jacobian[3:]
    turns = np.array([[0 * x, -z, y], [z, 0 * x, -x], [-y, x, 0 * x]]).transpose(2, 0, 1)
    linear, is_after = turns @ jacobian[:3], np.arange(count) > np.arange(count)[:, None, None]
    return np.concatenate([np.where(is_after, linear, linear.transpose(2, 1, 0)), is_after * (turns @ jacobian[3:])], 1)
