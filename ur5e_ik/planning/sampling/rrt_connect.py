"""RRT-Connect: two random trees, from the start and from the goals, grow toward samples and toward each other.

Until the trees meet:

1. Take the smaller tree, and draw a sample.
2. Extend: add an edge from that tree's nearest node toward the sample.
3. Connect: go straight from the other tree's nearest node to the new one. If that is clear, the trees have met.

A motion that is blocked still adds a node, short of the obstacle. A node that has failed to extend takes only samples
within a radius that shrinks as it fails again: its dynamic domain. Distances are in the chart's coordinates.

See Kuffner and LaValle, "RRT-Connect: An Efficient Approach to Single-Query Path Planning" (ICRA 2000), and Yershova
et al., "Dynamic-Domain RRTs: Efficient Exploration by Controlling the Sampling Domain" (ICRA 2005).
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, exp, rint, sqrt
from cython.cimports.ur5e_ik.ik.ur_closed_form import wrap
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy, euclidean_distance, lerp
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner
from cython.cimports.ur5e_ik.planning.sampling.rrt_connect import NO_NODE

from ur5e_ik.planning.sampling.budget import Budget

MAX_NODES = cython.declare(cython.int, 6000)  # in each tree
MAX_ROOTS = cython.declare(cython.int, 1500)
BUDGET_INTERVAL = cython.declare(cython.int, 64)  # samples between two looks at the budget
LARGER_TREE_INTERVAL = cython.declare(cython.int, 8)  # the larger tree gets one sample in this many

# Lengths are in the chart's coordinates: rad, in joint space.
MAX_EDGE = cython.declare(cython.double, 1.0)
MIN_EDGE = cython.declare(cython.double, 0.03)  # of a blocked motion, for it to add a node
PARTIAL_FRACTION = cython.declare(cython.double, 0.8)  # of what was clear of a blocked motion, which is kept
MAX_DOMAIN_RADIUS = cython.declare(cython.double, 4.0)  # after the first failure
MIN_DOMAIN_RADIUS = cython.declare(cython.double, 1.0)
DOMAIN_SHRINK = cython.declare(cython.double, 0.98)  # for each further one

# A global sample is from a box about the middle of the problem, which widens as the search goes on.
GLOBAL_HALF_WIDTH = cython.declare(cython.double, 4.0)
GLOBAL_WIDENING = cython.declare(cython.double, 2e-4)  # for each sample
# A local sample is from a box about a node. The logarithm of its half width is uniform, from 0.08 to 1.6.
FIRST_LOCAL_SAMPLE = cython.declare(cython.int, 21)
LOCAL_PROBABILITY = cython.declare(cython.double, 0.6)
MAX_LOG_HALF_WIDTH = cython.declare(cython.double, 0.5)
LOG_HALF_WIDTH_RANGE = cython.declare(cython.double, 3.0)


class RrtTree(Workspace):
    """A tree of states, which may have several roots. A node is an index."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.count = 0
        self.state_size = local_planner.state_size
        self.dimension = local_planner.dimension
        self.periodic = local_planner.chart.periodic
        self.has_periodic = False
        for i in range(self.dimension):
            if self.periodic[i]:
                self.has_periodic = True
        self.states = self.reserve(MAX_NODES * self.state_size)
        self.domain_radii = self.reserve(MAX_NODES)
        self.parents = self.keep_integers(np.zeros(MAX_NODES, np.intc))
        self.nearest_distance = INFINITY

    def reset(self, roots: Sequence[np.ndarray]) -> None:
        """Start again, from these states."""
        rows = as_rows(roots, self.state_size, "the states")
        self.count = 0
        for root in range(min(len(rows), MAX_ROOTS)):
            self.add(data(rows) + self.state_size * root, NO_NODE)

    def state(self, node: cython.int) -> cython.p_double:
        return self.states + self.state_size * node

    def add(self, state: cython.p_double, parent: cython.int) -> cython.int:
        """Returns the new node. There must be room for it."""
        node = self.count
        copy(state, self.state(node), self.state_size)
        self.parents[node] = parent
        self.domain_radii[node] = INFINITY
        self.count += 1
        return node

    def nearest_by_coordinates(self, state: cython.p_double) -> cython.int:
        """The nearest node in the chart, with periodic coordinates taken the short way round."""
        return self._nearest(state, 0, self.dimension, self.has_periodic)

    def nearest_by_joints(self, state: cython.p_double) -> cython.int:
        """The nearest node in joint space, which tells one 2π wrap from another."""
        return self._nearest(state, self.dimension, self.state_size, False)

    def path_to_root(self, node: cython.int) -> list:
        """The states from a node to its root, both included."""
        states = []
        while node != NO_NODE:
            states.append(vector_from(self.state(node), self.state_size))
            node = self.parents[node]
        return states

    def _nearest(self, state: cython.p_double, first: cython.int, end: cython.int, wraps: cython.bint) -> cython.int:
        """A linear search, by the elements of a state from `first` up to `end`. Sets `nearest_distance`."""
        nearest: cython.int = 0
        min_squared_distance = INFINITY
        for node in range(self.count):
            other = self.state(node)
            squared_distance = 0.0
            for i in range(first, end):
                difference = other[i] - state[i]
                if wraps and self.periodic[i]:
                    difference = wrap(difference)
                squared_distance += difference * difference
            if squared_distance < min_squared_distance:
                nearest = node
                min_squared_distance = squared_distance
        self.nearest_distance = sqrt(min_squared_distance)
        return nearest


class RrtConnect(Workspace):
    """The search, on the chart and with the random numbers of a local planner. It can be run many times."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.local_planner = local_planner
        self.start_tree = RrtTree(local_planner)
        self.goal_tree = RrtTree(local_planner)
        self.target = self.reserve(local_planner.state_size)
        self.partial = self.reserve(local_planner.state_size)
        self.centre = self.reserve(local_planner.dimension)

    def run(
        self, start: np.ndarray, goals: Sequence[np.ndarray], max_samples: cython.long, budget: Budget
    ) -> np.ndarray | None:
        """Rows of states from `start` to one of `goals`. None if the samples, the budget or a tree's room run out."""
        self.start_tree.reset([start])
        self.goal_tree.reset(goals)
        lerp(self.start_tree.state(0), self.goal_tree.state(0), 0.5, self.centre, self.local_planner.dimension)
        for samples_drawn in range(max_samples):
            if max(self.start_tree.count, self.goal_tree.count) == MAX_NODES:
                break
            if samples_drawn % BUDGET_INTERVAL == 0 and budget.is_spent():
                break
            if (samples_drawn + 1) % BUDGET_INTERVAL == 0:
                budget.spend(BUDGET_INTERVAL)

            grows_from_start: cython.bint = self.start_tree.count <= self.goal_tree.count
            if (samples_drawn + 1) % LARGER_TREE_INTERVAL == 0:
                grows_from_start = not grows_from_start
            growing: RrtTree = self.start_tree if grows_from_start else self.goal_tree
            other: RrtTree = self.goal_tree if grows_from_start else self.start_tree

            self._sample(growing, samples_drawn)
            new_node = self._extend(growing)
            if new_node == NO_NODE:
                continue
            met_node = self._connect(other, growing.state(new_node))
            if met_node != NO_NODE:
                return self._path(new_node, met_node) if grows_from_start else self._path(met_node, new_node)
        return None

    def _path(self, start_node: cython.int, goal_node: cython.int) -> np.ndarray:
        """The rows of states from the start to a goal, through the nodes at which the trees met."""
        states = np.array(self.start_tree.path_to_root(start_node)[::-1] + self.goal_tree.path_to_root(goal_node))
        size = self.local_planner.state_size
        for row in range(1, len(states)):
            self._wrap_toward(data(states) + size * row, data(states) + size * (row - 1))
        return states

    def _sample(self, tree: RrtTree, samples_drawn: cython.long) -> cython.void:
        """Draw the coordinates of `target`: anywhere, or near a node, which finds the way out of a narrow passage."""
        local_planner = self.local_planner
        chart = local_planner.chart
        if samples_drawn >= FIRST_LOCAL_SAMPLE and local_planner.random() < LOCAL_PROBABILITY:
            age = local_planner.random()  # squared, so that new nodes are chosen more often
            node = cython.cast(cython.int, (1.0 - age * age) * (tree.count - 1) + 0.5)
            centre = tree.state(node)
            half_width = exp(MAX_LOG_HALF_WIDTH - LOG_HALF_WIDTH_RANGE * local_planner.random())
        else:
            centre = self.centre
            half_width = GLOBAL_HALF_WIDTH + GLOBAL_WIDENING * samples_drawn
        for i in range(local_planner.dimension):
            low = centre[i] - half_width
            high = centre[i] + half_width
            if not chart.periodic[i]:
                low = max(low, chart.lower[i])
                high = min(high, chart.upper[i])
            self.target[i] = low + (high - low) * local_planner.random()
        chart.refine_sample(self.target)

    def _extend(self, tree: RrtTree) -> cython.int:
        """Grow the tree by one edge toward `target`. Returns the new node, or NO_NODE."""
        local_planner = self.local_planner
        dimension = local_planner.dimension
        node = tree.nearest_by_coordinates(self.target)
        if tree.nearest_distance > tree.domain_radii[node]:
            return NO_NODE
        start = tree.state(node)
        self._wrap_toward(self.target, start)
        lerp(start, self.target, min(MAX_EDGE / tree.nearest_distance, 1.0), self.target, dimension)

        # The end alone is much quicker to check than the motion.
        target_joints = self.target + dimension
        is_in_domain = local_planner.find_joints(self.target, start + dimension, target_joints)
        clear_fraction = 0.0
        if is_in_domain and local_planner.continuous_check.is_free(target_joints):
            clear_fraction = local_planner.advance(start, self.target)
        if clear_fraction == 1.0:
            return tree.add(self.target, node)
        radius = DOMAIN_SHRINK * tree.domain_radii[node]
        tree.domain_radii[node] = max(min(radius, MAX_DOMAIN_RADIUS), MIN_DOMAIN_RADIUS)
        return self._add_partial_motion(tree, node, clear_fraction)

    def _connect(self, tree: RrtTree, state: cython.p_double) -> cython.int:
        """Go from the tree's nearest node toward `state`. Returns that node if it gets there, or else NO_NODE."""
        local_planner = self.local_planner
        node = tree.nearest_by_joints(state)
        copy(state, self.target, local_planner.dimension)
        self._wrap_toward(self.target, tree.state(node))
        clear_fraction = local_planner.advance(tree.state(node), self.target)
        if clear_fraction == 1.0 and local_planner.has_same_joints(self.target, state):
            return node
        self._add_partial_motion(tree, node, clear_fraction)
        return NO_NODE

    def _add_partial_motion(self, tree: RrtTree, node: cython.int, clear_fraction: cython.double) -> cython.int:
        """Add most of what was clear of the motion from a node to `target`. Returns the new node, or NO_NODE.

        A node that stood against the obstacle could hardly be extended.
        """
        local_planner = self.local_planner
        dimension = local_planner.dimension
        start = tree.state(node)
        if clear_fraction * euclidean_distance(start, self.target, dimension) < MIN_EDGE:
            return NO_NODE
        lerp(start, self.target, PARTIAL_FRACTION * clear_fraction, self.partial, dimension)
        if local_planner.chart.is_joint_space:
            copy(self.partial, self.partial + dimension, local_planner.nq)
            if not local_planner.continuous_check.is_free(self.partial):
                return NO_NODE
        elif local_planner.advance(start, self.partial) != 1.0:
            return NO_NODE
        return tree.add(self.partial, node)

    def _wrap_toward(self, y: cython.p_double, near: cython.p_double) -> cython.void:
        """Add whole turns to the periodic coordinates of `y`, to bring them nearest to those of `near`."""
        for i in range(self.local_planner.dimension):
            if self.local_planner.chart.periodic[i]:
                y[i] += 2.0 * M_PI * rint((near[i] - y[i]) / (2.0 * M_PI))
