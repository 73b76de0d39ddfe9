"""Shortens a path of states by pruning, shortcuts and partial shortcuts.

Pruning drops each state whose neighbours have a clear line between them. A shortcut takes two random points on the
path, and puts the line between them in place of the path if that is shorter and clear. A partial shortcut straightens
only one coordinate between them, which removes the needless motion of one joint where the whole line is blocked.

See Geraerts and Overmars, "Creating High-quality Paths for Motion Planning", International Journal of Robotics Research
26(8), 2007.
"""

import cython
import numpy as np
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy, euclidean_distance, lerp
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner
from cython.cimports.ur5e_ik.planning.sampling.shortcut import ALL_COORDINATES, PathPoint
from numpy.typing import ArrayLike

MIN_GAIN = cython.declare(cython.double, 0.003)  # in the chart's coordinates; a smaller one is not worth checking
FULL_SHORTCUT_INTERVAL = cython.declare(cython.int, 3)  # one attempt in this many is not partial
PRUNING_INTERVAL = cython.declare(cython.int, 30)  # attempts
# Points are drawn from this fraction of the length beyond each end, so that many fall on the ends themselves.
END_OVERHANG = cython.declare(cython.double, 0.1)


class Shortcutter(Workspace):
    """The path through rows of `states`, after pruning and this many `attempts` at a shortcut."""

    def __init__(self, local_planner: LocalPlanner, states: ArrayLike, attempts: cython.int) -> None:
        rows = as_rows(states, local_planner.state_size, "the states")
        self.local_planner = local_planner
        self.state_size = local_planner.state_size
        self.count = len(rows)
        capacity = self.count + 2 * attempts + 2  # each shortcut adds at most its two ends
        self.states = self.reserve(capacity * self.state_size)
        self.distances = self.reserve(capacity)
        self.candidate_count = 0
        self.candidate = self.reserve(capacity * self.state_size)
        copy(data(rows), self.states, self.count * self.state_size)

        self._prune()
        for attempt in range(attempts):
            if attempt % FULL_SHORTCUT_INTERVAL == 0:
                self._try_shortcut(ALL_COORDINATES)
            else:
                self._try_shortcut(cython.cast(cython.int, local_planner.random() * local_planner.dimension))
            if (attempt + 1) % PRUNING_INTERVAL == 0 or attempt == attempts - 1:
                self._prune()

    @property
    def path(self) -> np.ndarray:
        """Its rows of states."""
        return vector_from(self.states, self.count * self.state_size).reshape(self.count, self.state_size)

    @property
    def length(self) -> float:
        """In the chart's coordinates."""
        return self.distances[self.count - 1]

    def _state(self, index: cython.int) -> cython.p_double:
        return self.states + self.state_size * index

    def _candidate_state(self, index: cython.int) -> cython.p_double:
        return self.candidate + self.state_size * index

    def _measure(self) -> cython.void:
        """Bring `distances` up to date."""
        for k in range(1, self.count):
            edge_length = euclidean_distance(self._state(k - 1), self._state(k), self.local_planner.dimension)
            self.distances[k] = self.distances[k - 1] + edge_length

    def _prune(self) -> cython.int:
        """Drop each state that its neighbours can do without. Returns how many are left."""
        kept: cython.int = 1
        for k in range(1, self.count):
            is_last: cython.bint = k == self.count - 1
            if is_last or not self.local_planner.check_motion(self._state(kept - 1), self._state(k + 1)):
                copy(self._state(k), self._state(kept), self.state_size)
                kept += 1
        self.count = kept
        self._measure()
        return kept

    def _try_shortcut(self, coordinate: cython.int) -> cython.bint:
        """Straighten one coordinate, or ALL_COORDINATES, between two random points. Returns whether that was done."""
        one = self._random_distance()
        other = self._random_distance()
        begin_distance = max(min(one, other), 0.0)
        end_distance = min(max(one, other), self.distances[self.count - 1])

        last_edge: cython.int = self.count - 2
        begin_edge: cython.int = 0
        while begin_edge < last_edge and self.distances[begin_edge + 1] <= begin_distance:
            begin_edge += 1
        end_edge: cython.int = begin_edge
        while end_edge < last_edge and self.distances[end_edge + 1] < end_distance:
            end_edge += 1
        if end_edge == begin_edge:
            return False

        begin = self._point_on(begin_edge, begin_distance)
        end = self._point_on(end_edge, end_distance)
        length = self._build_candidate(begin, end, coordinate)
        if not length < end_distance - begin_distance - MIN_GAIN:
            return False
        if not self._is_candidate_clear(begin, end):
            return False
        self._splice(begin, end)
        return True

    def _random_distance(self) -> cython.double:
        """A distance along the path, or a little beyond either end."""
        fraction = (1.0 + 2.0 * END_OVERHANG) * self.local_planner.random() - END_OVERHANG
        return self.distances[self.count - 1] * fraction

    def _point_on(self, edge: cython.int, distance: cython.double) -> PathPoint:
        fraction = (distance - self.distances[edge]) / (self.distances[edge + 1] - self.distances[edge])
        return PathPoint(distance, edge, fraction)

    def _build_candidate(self, begin: PathPoint, end: PathPoint, coordinate: cython.int) -> cython.double:
        """Fill the coordinates of the shortcut between two points, and return its length.

        A partial one keeps the states between them, with `coordinate` made linear in the distance along the path.
        """
        dimension = self.local_planner.dimension
        states_between = 0 if coordinate == ALL_COORDINATES else end.edge - begin.edge
        self.candidate_count = states_between + 2
        first = self._candidate_state(0)
        last = self._candidate_state(self.candidate_count - 1)
        lerp(self._state(begin.edge), self._state(begin.edge + 1), begin.fraction, first, dimension)
        lerp(self._state(end.edge), self._state(end.edge + 1), end.fraction, last, dimension)
        if end.fraction == 1.0:  # rounding must not move the path's own end
            copy(self._state(end.edge + 1), last, dimension)
        for k in range(1, self.candidate_count - 1):
            state = self._candidate_state(k)
            copy(self._state(begin.edge + k), state, self.state_size)
            change = last[coordinate] - first[coordinate]
            travelled = self.distances[begin.edge + k] - begin.distance
            state[coordinate] = first[coordinate] + change * travelled / (end.distance - begin.distance)

        length = 0.0
        for k in range(1, self.candidate_count):
            length += euclidean_distance(self._candidate_state(k - 1), self._candidate_state(k), dimension)
        return length

    def _is_candidate_clear(self, begin: PathPoint, end: PathPoint) -> cython.bint:
        """Fill the shortcut's joints, and check it. On a curved chart its states come first, since they are quick."""
        local_planner = self.local_planner
        if local_planner.chart.is_joint_space:
            return local_planner.check_joint_path(self.candidate, self.candidate_count)
        dimension = local_planner.dimension
        first = self._candidate_state(0)
        last = self._candidate_state(self.candidate_count - 1)
        if not local_planner.interpolate(self._state(begin.edge), self._state(begin.edge + 1), begin.fraction, first):
            return False
        if not local_planner.interpolate(self._state(end.edge), self._state(end.edge + 1), end.fraction, last):
            return False
        for k in range(1, self.candidate_count - 1):
            state = self._candidate_state(k)
            if not local_planner.is_state_free(state, self._state(begin.edge + k) + dimension):
                return False
        if self.candidate_count == 2:
            middle = self._candidate_state(2)
            if not local_planner.interpolate(first, last, 0.5, middle):
                return False

        for k in range(self.candidate_count - 1):
            if not local_planner.check_motion(self._candidate_state(k), self._candidate_state(k + 1)):
                return False
        return True

    def _splice(self, begin: PathPoint, end: PathPoint) -> cython.void:
        """Put the shortcut in place of the path between two points. A state that is at either point is replaced."""
        head_count = begin.edge + 1 if begin.fraction > 0.0 else begin.edge
        tail_start = end.edge + 1 if end.fraction < 1.0 else end.edge + 2
        tail_count = self.count - tail_start
        tail_bytes = self.state_size * tail_count * cython.sizeof(cython.double)
        memmove(self._state(head_count + self.candidate_count), self._state(tail_start), tail_bytes)
        copy(self.candidate, self._state(head_count), self.state_size * self.candidate_count)
        self.count = head_count + self.candidate_count + tail_count
        self._measure()
