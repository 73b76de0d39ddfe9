"""Stand-ins for the inverse of a Jacobian J that stay finite where it has none.

With J = U diag(s) V^T, most are V diag(g) U^T, with a gain g = s / (s^2 + damping) on each singular direction. With c
the regularisation's constant, and r the residual twist from the target to the pose that was reached:

    zero            no damping; all gains are 0 if any s is under c
    pseudoinverse   no damping; the gain is 0 for each s under c
    constant        damping = c
    threshold       damping = c (1 - (least s / 0.01)^2), where that is positive
    residual        damping = c |r|^2
    anisotropic     damping = c (|r|^2 + 3 (U^T r)^2), which differs by direction
    newton          (J^T J + r . d2fk/dq2 + c I)^-1 J^T

They are those of Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK
Solvers".
"""

import numpy as np

from ur5e_ik.errors import InputError, choices

_MIN_SINGULAR_VALUE = 1e-6  # a smaller one is a loss of rank
_MIN_DAMPING = _MIN_SINGULAR_VALUE**4  # keeps a division finite
_NEAR_SINGULAR = 0.01  # the singular value under which `threshold` damps
_ANISOTROPY = 3.0  # the weight of the residual along a direction, beside the whole of it
_HESSIAN_CUTOFF = 1e-14  # of the greatest eigenvalue; `newton` drops smaller ones

# Each regularisation's published constant, c.
CONSTANTS = {
    "zero": _MIN_SINGULAR_VALUE,
    "pseudoinverse": _MIN_SINGULAR_VALUE,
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
    """The n x m stand-in called `name` for the inverse of an m x n Jacobian: a twist's six rows, and any for psi."""
    if name == "newton":
        return _newton_inverse(jacobian, residual, constant)
    U, s, Vt = np.linalg.svd(jacobian)
    gains = s / (s * s + _damping(name, s, residual @ U, constant) + _MIN_DAMPING)
    if name == "zero" and not s[-1] > constant:
        gains[:] = 0.0
    elif name == "pseudoinverse":
        gains[s <= constant] = 0.0
    return (Vt[: len(s)].T * gains) @ U[:, : len(s)].T


def jacobian_slopes(jacobian: np.ndarray) -> np.ndarray:
    """The derivatives of a serial chain's 6 x n Jacobian by each joint, as n x 6 x n.

    With column j as (v_j, w_j), joint i changes it by (w_i x v_j, w_i x w_j) if j is after i, and else (w_j x v_i, 0).
    """
    count = jacobian.shape[1]
    x, y, z = jacobian[3:]
    zero = np.zeros(count)
    cross_matrices = np.array([[zero, -z, y], [z, zero, -x], [-y, x, zero]]).transpose(2, 0, 1)
    w_cross_v = cross_matrices @ jacobian[:3]
    w_cross_w = cross_matrices @ jacobian[3:]
    is_after = np.arange(count) > np.arange(count)[:, None, None]
    linear = np.where(is_after, w_cross_v, w_cross_v.transpose(2, 1, 0))
    angular = np.where(is_after, w_cross_w, 0.0)
    return np.concatenate([linear, angular], axis=1)


def _damping(name: str, s: np.ndarray, r: np.ndarray, constant: float) -> float | np.ndarray:
    """From the singular values `s`, greatest first, and the residual `r` along their directions."""
    if name == "constant":
        return constant
    if name == "threshold":
        return constant * max(1.0 - (s[-1] / _NEAR_SINGULAR) ** 2, 0.0)
    if name == "residual":
        return constant * (r @ r)
    if name == "anisotropic":
        return constant * (r @ r + _ANISOTROPY * r[: len(s)] ** 2)
    return 0.0


def _newton_inverse(jacobian: np.ndarray, residual: np.ndarray, damping: float) -> np.ndarray:
    # The solvers meet psi even out of reach, so only the twist's residual has curvature to weigh.
    curvature = np.einsum("k,ikj->ij", residual[:6], jacobian_slopes(jacobian[:6]))
    hessian = jacobian.T @ jacobian + 0.5 * (curvature + curvature.T) + damping * np.eye(len(curvature))
    return np.linalg.pinv(hessian, _HESSIAN_CUTOFF, hermitian=True) @ jacobian.T
