"""Second-order cone programs, put together a block at a time and solved by Clarabel, of the `roadmap` extra."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import import_extra

# A matrix, and the indices of the variables that it multiplies. A constraint is on the sum of such terms.
Term = tuple[np.ndarray, np.ndarray]


class Cone(Enum):
    """Where a constraint's vector v must lie."""

    ZERO = "ZeroConeT"  # v = 0
    NON_NEGATIVE = "NonnegativeConeT"  # v >= 0
    SECOND_ORDER = "SecondOrderConeT"  # v[0] >= |v[1:]|


class Solution(NamedTuple):
    values: np.ndarray  # of the variables
    lower_bound: float  # on the cost: that of the dual program


def solver_library() -> Any:
    """Clarabel. Raises an Error that says what to install."""
    return import_extra("clarabel", "roadmap")


class ConicProgram:
    """Minimise a linear cost, with affine functions of the variables in cones."""

    def __init__(self) -> None:
        self._costs: list[float] = []
        self._rows: list[np.ndarray] = []
        self._columns: list[np.ndarray] = []
        self._entries: list[np.ndarray] = []
        self._constants: list[np.ndarray] = []
        self._cones: list[tuple[Cone, int]] = []
        self._row_count = 0

    def variables(self, count: int, cost: float = 0.0) -> np.ndarray:
        """Add so many, each with this cost, and return their indices."""
        self._costs += [cost] * count
        return np.arange(len(self._costs) - count, len(self._costs))

    def require(self, cone: Cone, terms: Sequence[Term], constant: np.ndarray | float = 0.0) -> None:
        """The sum of the terms and the constant must lie in the cone."""
        size = len(terms[0][0])
        for matrix, variables in terms:
            rows, columns = np.nonzero(matrix)
            self._rows.append(rows + self._row_count)
            self._columns.append(variables[columns])
            self._entries.append(matrix[rows, columns])
        self._constants.append(np.zeros(size) + constant)
        self._cones.append((cone, size))
        self._row_count += size

    def solve(self, tolerance: float) -> Solution | None:
        """None if it has no solution. The `tolerance` is on the constraints, and on the cost relative to itself."""
        from scipy.sparse import csc_matrix  # slow to import, and the controller never needs it

        clarabel = solver_library()
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.tol_feas = tolerance
        settings.tol_gap_abs = tolerance
        settings.tol_gap_rel = tolerance
        # These programs are well scaled, and the other solvers would start threads.
        settings.iterative_refinement_enable = False
        settings.equilibrate_enable = False
        settings.direct_solve_method = "qdldl"

        count = len(self._costs)
        places = (np.concatenate(self._rows), np.concatenate(self._columns))
        matrix = csc_matrix((-np.concatenate(self._entries), places), (self._row_count, count))
        cones = [getattr(clarabel, cone.value)(size) for cone, size in self._cones]
        constants = np.concatenate(self._constants)
        no_quadratic_cost = csc_matrix((count, count))
        result = clarabel.DefaultSolver(
            no_quadratic_cost, np.array(self._costs), matrix, constants, cones, settings
        ).solve()
        if result.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
            return None
        return Solution(np.array(result.x), result.obj_val_dual)
