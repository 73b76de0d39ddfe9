"""Charts: coordinates in which a constraint on the joints holds by construction.

The joints that meet a constraint, such as a level tool, form a manifold that random samples never hit. A chart is a map
q(y) onto it from coordinates y that are free within their bounds, so a search or an optimiser can work in y. Here the
map goes through a pose X(y) of the tool and through IK on one branch:

    q(y) = ik(X(y))
    dq/dy = J(q)^-1 dX/dy       with dX/dy as twists

Its domain is where that pose can be reached. differentiable_ik.py gives J^-1, and the domain as smooth constraints.

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.angle_wrap import wrapped_within
from ur5e_ik.numerics.checks import vector
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.planning.charts.compiled_charts import CallbackChart
from ur5e_ik.planning.charts.differentiable_ik import Constraint, DifferentiableIK, Linearised, check_reachability
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.robot import Robot, multibody_of

_DIFFERENCE_STEP = 1e-6  # in the coordinates' units


class Chart(ABC):
    """A map from coordinates y to joints q that meet some constraint. Subclass it to plan under one of your own.

    Attributes:
        lower: The least value of each coordinate.
        upper: The greatest value of each coordinate.
        periodic: The indices of the coordinates that are angles in rad, and free of those bounds.
    """

    lower: np.ndarray
    upper: np.ndarray
    periodic: Sequence[int] = ()

    @abstractmethod
    def joints(self, y: np.ndarray) -> np.ndarray:
        """q(y) in rad, with any whole turns. Outside the domain it must give something near, to guide an optimiser."""

    @abstractmethod
    def derivative(self, y: np.ndarray) -> np.ndarray:
        """dq/dy, with a row for each joint and a column for each coordinate."""

    def domain(self, y: np.ndarray) -> Constraint:
        """Values that must be at least 0 for `y` to be in the chart, and their gradient. By default there are none."""
        return Constraint(np.zeros(0), np.zeros((0, len(y))))

    def _why_outside(self, y: np.ndarray) -> str:
        """The end of the message about coordinates that have no joints, if this chart can name a cause."""
        return ""

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        """By default it calls back into Python. A chart that has a kernel of its own overrides this."""

        def joints_in_domain(y: np.ndarray) -> np.ndarray | None:
            values, _ = self.domain(y)
            return self.joints(y) if (values >= 0.0).all() else None

        return CallbackChart(self.lower, self.upper, self.periodic, joints_in_domain, joint_count)


def compile_chart(chart: Chart, joint_count: int) -> CompiledChart:
    """The chart as a search calls it, for a robot with so many joints."""
    return chart._to_compiled_chart(joint_count)


def check_joint_count(of_chart: int, of_scene: int) -> None:
    """Refuse a chart of another robot, whose kernel would write too many joints, or too few."""
    if of_chart != of_scene:
        raise InputError(f"the chart has {of_chart} joints, and the scene's robot {of_scene}")


def outside_error(chart: Chart, y: np.ndarray, name: str) -> MoveError:
    """The refusal of coordinates that have no joints, which a user calls `name`."""
    cause = chart._why_outside(y)
    return MoveError(Code.UNREACHABLE, f"{name} is outside the chart's domain or the joint limits{cause}")


def joints_within_limits(robot: Robot, chart: Chart, y: np.ndarray, near: np.ndarray | None) -> np.ndarray:
    """The joints at `y`, with the whole turns within the limits that are nearest to `near`, if there are any."""
    q = vector(chart.joints(y), len(robot.joint_names), "the chart's joints")
    is_angle = np.array(multibody_of(robot).periodic)
    within = wrapped_within(q[None], q if near is None else near, robot.lower, robot.upper, is_angle)
    return within[0] if len(within) else q


def optimiser_bounds(lower: np.ndarray, upper: np.ndarray, periodic: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the upper bounds of coordinates, with those of the periodic ones made infinite."""
    is_periodic = np.isin(np.arange(len(lower)), periodic)
    return np.where(is_periodic, -np.inf, lower), np.where(is_periodic, np.inf, upper)


class _ChartPoint(NamedTuple):
    """All that a `PoseChart` knows at one point."""

    key: bytes  # the coordinates
    solution: Linearised
    twists: np.ndarray  # dX/dy, 6 x coordinates; with a seventh row, d psi/dy, if the solution has a psi


class PoseChart(Chart):
    """A chart whose coordinates give a pose of the tool, which `ik` makes into joints.

    Its domain is where that pose can be reached, by this kind of `Linearised.reachability`.
    """

    def __init__(self, ik: DifferentiableIK, reachability: str = "probing") -> None:
        check_reachability(reachability)
        self._ik = ik
        self._reachability = reachability
        self._last_point: _ChartPoint | None = None

    @abstractmethod
    def pose(self, y: np.ndarray) -> np.ndarray:
        """X(y), the tool's 4x4 pose."""

    def joints(self, y: np.ndarray) -> np.ndarray:
        return self._point_at(y).solution.q

    def derivative(self, y: np.ndarray) -> np.ndarray:
        point = self._point_at(y)
        return point.solution.derivative @ point.twists

    def domain(self, y: np.ndarray) -> Constraint:
        point = self._point_at(y)
        values, gradient = point.solution.reachability(self._reachability)
        return Constraint(values, gradient @ point.twists)

    def _point_at(self, y: np.ndarray) -> _ChartPoint:
        """The last one is kept, since an optimiser asks for the joints, the derivative and the domain at each."""
        y = np.asarray(y, dtype=float)
        key = y.tobytes()
        if self._last_point is None or self._last_point.key != key:
            self._last_point = _ChartPoint(key, *self._linearise(y))
        return self._last_point

    def _linearise(self, y: np.ndarray) -> tuple[Linearised, np.ndarray]:
        """The solution of IK at `y`, and the derivative of its target by `y`."""
        pose = self.pose(y)
        return self._ik(pose), self._pose_derivative(y, pose)

    def _pose_derivative(self, y: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """dX/dy by forward differences from the `pose` at `y`: a column with a twist for each coordinate."""
        neighbours = y + _DIFFERENCE_STEP * np.eye(len(y))
        twists = [twist_between(pose, self.pose(neighbour)) for neighbour in neighbours]
        return np.reshape(twists, (-1, 6)).T / _DIFFERENCE_STEP
