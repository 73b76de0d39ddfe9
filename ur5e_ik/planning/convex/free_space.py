"""`FreeSpace`: which coordinates of a chart, or which joints, are free."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.lanes.lane_check import LaneCheck
from ur5e_ik.errors import MoveError
from ur5e_ik.ik.angle_wrap import turns_toward, unbounded_joints
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.chart import Chart, compile_chart, joints_within_limits, outside_error
from ur5e_ik.planning.sampling.local_planner import CompiledChart, LocalPlanner
from ur5e_ik.planning.sampling.path_finder import PathFinder
from ur5e_ik.scene.workcell import Workcell

_MAX_DISTANCE = 0.005  # m; only what is about to touch needs a gradient


class FreeSpace:
    """A point is free if the chart reaches it, with joints that are within their limits and clear of the keep-outs.

    Without a chart, the coordinates are the joints. On one, joints get the whole turns that are nearest to `near`.

    Attributes:
        is_continuous: For each coordinate, whether it is a joint that turns without limits. On a chart none is.
    """

    def __init__(self, cell: Workcell, chart: Chart | None, near: ArrayLike | None = None) -> None:
        if chart is not None:
            check_type(chart, Chart, "chart")
        robot = cell.robot
        self.cell = cell
        self.chart = chart
        self.lower = np.array(robot.lower if chart is None else chart.lower, float)
        self.upper = np.array(robot.upper if chart is None else chart.upper, float)
        self.dimension = len(self.lower)
        self.is_continuous = unbounded_joints(cell.multibody) if chart is None else np.zeros(self.dimension, bool)
        self._joint_count = len(robot.joint_names)
        self._near = None if near is None else finite_vector(near, self._joint_count, "near")
        self._compiled = (
            CompiledChart(robot.lower, robot.upper) if chart is None else compile_chart(chart, self._joint_count)
        )
        self._lane_check = LaneCheck(cell.keep_outs.lane_model())
        self._local_planner = LocalPlanner(self._compiled, self._lane_check, 0)

    def bounds_around(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates' lower and upper bounds. An angle that has none gets half a turn to each side of `y`."""
        is_unbounded = np.isinf(self.lower) | np.isinf(self.upper)
        if self.chart is not None:
            is_unbounded[list(self.chart.periodic)] = True
        return np.where(is_unbounded, y - math.pi, self.lower), np.where(is_unbounded, y + math.pi, self.upper)

    def free_state(self, given: ArrayLike, name: str) -> np.ndarray:
        """The coordinates and then the joints at a point that a user calls `name`. Raises MoveError unless it is free.

        If there is no `near` yet, these joints become it.
        """
        y = finite_vector(given, self.dimension, name)
        if self.chart is None:
            state = np.r_[y, y]
        else:
            near = joints_within_limits(self.cell.robot, self.chart, y, None) if self._near is None else self._near
            state = self._local_planner.state_at(y, near)
            if state is None:
                raise outside_error(self.chart, y, name)
        violation = self.cell.keep_outs.violation(state[self.dimension :])
        if violation:
            code, description = violation
            raise MoveError(code, f"at {name}, {description}")
        if self._near is None:
            self._near = state[self.dimension :]
        return state

    def are_free(self, points: np.ndarray) -> np.ndarray:
        """A boolean for each row."""
        if self.chart is None:
            return self._lane_check.free_rows(points)
        joints = self._joints_at(points)
        are_free = ~np.isnan(joints[:, 0])
        are_free[are_free] = self._lane_check.free_rows(joints[are_free])
        return are_free

    def is_line_clear(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether all is free from one point to another."""
        ends = np.array([start, end])
        if not self.are_free(ends).all():
            return False
        joints = ends if self.chart is None else self._joints_at(ends)
        return self._local_planner.is_motion_clear(*np.hstack([ends, joints]))

    def ways_out(self, points: np.ndarray) -> np.ndarray:
        """For each row that is not free, the gradient of the constraint that it violates most. It may be zero."""
        if self.chart is None:
            return self._clearance_gradients(points)
        gradients = np.empty_like(points)
        for index, (y, q) in enumerate(zip(points, self._joints_at(points), strict=True)):
            if np.isnan(q[0]):
                gradients[index] = self._way_into_chart(self.chart, y)
            else:
                gradients[index] = self._clearance_gradients(q[None])[0] @ self.chart.derivative(y)
        return gradients

    def clearances(self, points: np.ndarray) -> np.ndarray:
        """For each row, the least distance beyond the margins, up to 5 mm; without joints, minus infinity."""
        joints = points if self.chart is None else self._joints_at(points)
        has_joints = ~np.isnan(joints[:, 0])
        clearances = np.full(len(points), -math.inf)
        distances, _ = self.cell.query.part_distances(joints[has_joints], _MAX_DISTANCE)
        clearances[has_joints] = distances.min(axis=1, initial=_MAX_DISTANCE)
        return clearances

    def path_finder(self, seed: int) -> PathFinder:
        return PathFinder(self.cell.keep_outs, self._compiled, seed)

    def _joints_at(self, points: np.ndarray) -> np.ndarray:
        """A row for each, which is NaN outside the chart's domain or the joint limits."""
        assert self._near is not None, "free_state comes first"
        return self._local_planner.joints_at(points, self._near)

    def _clearance_gradients(self, joints: np.ndarray) -> np.ndarray:
        distances, gradients = self.cell.query.part_distances(joints, _MAX_DISTANCE)
        if not distances.size:
            return np.zeros_like(joints)
        return gradients[np.arange(len(joints)), distances.argmin(axis=1)]

    def _way_into_chart(self, chart: Chart, y: np.ndarray) -> np.ndarray:
        """At a point that is outside the domain, or else has a joint beyond its limit."""
        values, gradient = chart.domain(y)
        if values.min(initial=0.0) < 0.0:
            return gradient[values.argmin()]
        robot = self.cell.robot
        q = chart.joints(y)
        assert self._near is not None, "free_state comes first"
        q = q + turns_toward(q, self._near, np.array(self.cell.multibody.periodic))
        margins = np.r_[q - robot.lower, robot.upper - q]
        if margins.min() >= 0.0:
            return np.zeros_like(y)
        dq_dy = chart.derivative(y)
        return np.vstack([dq_dy, -dq_dy])[margins.argmin()]
