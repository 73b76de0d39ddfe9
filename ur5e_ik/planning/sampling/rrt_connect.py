"""RRT-Connect: two random trees, from the start and from the goals, grow toward samples and toward each other.

Until the trees meet:

1. Take the smaller tree, draw a sample, and find the node that is nearest to it.
2. Extend: add an edge from that node toward the sample, if it is clear. In joint space, a node that has failed before
   may draw the tool back instead, and one such step that is clear is likely to be followed by another.
3. Connect: go straight from the other tree's nearest node to the new one. If that is clear, the trees have met.

A node that has failed to extend takes only samples within a radius that shrinks as it fails again: its dynamic domain.
Distances are in the chart's coordinates.

See Kuffner and LaValle, "RRT-Connect: An Efficient Approach to Single-Query Path Planning" (ICRA 2000), and Yershova
et al., "Dynamic-Domain RRTs: Efficient Exploration by Controlling the Sampling Domain" (ICRA 2005).
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, exp, rint
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import copy, euclidean_distance, lerp
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner
from cython.cimports.ur5e_ik.planning.sampling.nearest_neighbours import NearestNeighbours
from cython.cimports.ur5e_ik.planning.sampling.retreat import Retreat
from cython.cimports.ur5e_ik.planning.sampling.rrt_connect import NO_NODE
from numpy.typing import ArrayLike

from ur5e_ik.planning.sampling.budget import Budget

# Of each tree. Most searches need few nodes, and fresh memory would cost them more than the search does.
FIRST_CAPACITY = cython.declare(cython.int, 128)
CAPACITY_GROWTH = cython.declare(cython.int, 4)
MAX_NODES = cython.declare(cython.int, 8192)
MAX_ROOTS = cython.declare(cython.int, 1500)
BUDGET_INTERVAL = cython.declare(cython.int, 64)  # samples between two looks at the budget

# Lengths are in the chart's coordinates: rad, in joint space.
MAX_EDGE = cython.declare(cython.double, 1.9)
MAX_DOMAIN_RADIUS = cython.declare(cython.double, 6.0)  # after the first failure
MIN_DOMAIN_RADIUS = cython.declare(cython.double, 2.6)
DOMAIN_SHRINK = cython.declare(cython.double, 0.9)  # for each further one

# A global sample is from a box about the middle of the problem, which widens as the search goes on.
GLOBAL_HALF_WIDTH = cython.declare(cython.double, 2.6)
GLOBAL_WIDENING = cython.declare(cython.double, 1e-3)  # for each sample
# A local sample is from a box about a node. The logarithm of its half width is uniform, from 0.08 to 1.6.
FIRST_LOCAL_SAMPLE = cython.declare(cython.int, 60)
LOCAL_PROBABILITY = cython.declare(cython.double, 0.3)
MAX_LOG_HALF_WIDTH = cython.declare(cython.double, 0.5)
LOG_HALF_WIDTH_RANGE = cython.declare(cython.double, 3.0)

RETREAT_PROBABILITY = cython.declare(cython.double, 0.6)  # from a node that has failed to extend
REPEAT_PROBABILITY = cython.declare(cython.double, 0.85)  # of a retreat, after one that was clear


class RrtTree:
    """A tree of states, which may have several roots. A node is an index."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.chart = local_planner.chart
        self.state_size = local_planner.state_size
        self.dimension = local_planner.dimension
        self.memory: np.ndarray | None = None
        self.states = cython.NULL
        self.parents = cython.NULL
        self.domain_radii = cython.NULL

    def reset(self, roots: cython.p_double, count: cython.int) -> cython.int:
        """Start again, from `count` rows of states."""
        self.count = 0
        self.reallocate(max(count, FIRST_CAPACITY))
        for root in range(count):
            self.add(roots + self.state_size * root, NO_NODE)
        return 0

    def reallocate(self, capacity: cython.int) -> cython.int:
        """Move the nodes into new memory, with room for so many."""
        count = self.count
        memory = self.memory  # noqa: F841, it keeps the old nodes until they are copied
        states = self.states
        parents = self.parents
        domain_radii = self.domain_radii

        self.capacity = capacity
        self.memory = new_vector(capacity * (self.state_size + 2))
        self.states = data(self.memory)
        self.domain_radii = self.states + capacity * self.state_size
        self.parents = cython.cast(cython.p_int, self.domain_radii + capacity)
        self.coordinates = NearestNeighbours(self.dimension, capacity)
        for i in range(self.dimension):
            if self.chart.periodic[i]:
                self.coordinates.periodic = self.chart.periodic
        self.joints = self.coordinates
        if not self.chart.coordinates_are_joints:
            self.joints = NearestNeighbours(self.state_size - self.dimension, capacity)

        self.count = 0
        for node in range(count):
            self.add(states + self.state_size * node, parents[node])
            self.domain_radii[node] = domain_radii[node]
        return 0

    def state(self, node: cython.int) -> cython.p_double:
        return self.states + self.state_size * node

    def add(self, state: cython.p_double, parent: cython.int) -> cython.int:
        """Returns the new node. There must be room for it."""
        node = self.count
        copy(state, self.state(node), self.state_size)
        self.parents[node] = parent
        self.domain_radii[node] = INFINITY
        self.coordinates.add(state)
        if self.joints is not self.coordinates:
            self.joints.add(state + self.dimension)
        self.count += 1
        return node

    def nearest_by_coordinates(self, state: cython.p_double) -> cython.int:
        """The nearest node in the chart, with periodic coordinates taken the short way round."""
        return self.coordinates.nearest(state)

    def nearest_by_joints(self, state: cython.p_double) -> cython.int:
        """The nearest node in joint space, which tells one 2π wrap from another."""
        return self.joints.nearest(state + self.dimension)

    def depth(self, node: cython.int) -> cython.int:
        """How many states there are from a node to its root, with both."""
        count: cython.int = 0
        while node != NO_NODE:
            count += 1
            node = self.parents[node]
        return count

    def write_path(self, node: cython.int, out: cython.p_double, direction: cython.int) -> cython.void:
        """Write the states from a node to its root into rows: onward from `out` if `direction` is 1, or back if -1."""
        while node != NO_NODE:
            copy(self.state(node), out, self.state_size)
            out += direction * self.state_size
            node = self.parents[node]


class RrtConnect(Workspace):
    """The search, on the chart and with the random numbers of a local planner. It can be run many times."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.local_planner = local_planner
        self.retreat = Retreat(local_planner)
        self.start_tree = RrtTree(local_planner)
        self.goal_tree = RrtTree(local_planner)
        self.target = self.reserve(local_planner.state_size)
        self.centre = self.reserve(local_planner.dimension)

    def run(self, start: ArrayLike, goals: ArrayLike, max_samples: cython.long, budget: Budget) -> np.ndarray | None:
        """Rows of states from `start` to one of `goals`. None if the samples, the budget or a tree's room run out."""
        start_state = as_vector(start, self.local_planner.state_size, "the start")
        goal_states = as_rows(goals, self.local_planner.state_size, "the goals")
        self.start_tree.reset(data(start_state), 1)
        self.goal_tree.reset(data(goal_states), min(len(goal_states), MAX_ROOTS))
        lerp(self.start_tree.state(0), self.goal_tree.state(0), 0.5, self.centre, self.local_planner.dimension)
        for samples_drawn in range(max_samples):
            if samples_drawn % BUDGET_INTERVAL == 0 and budget.is_spent():
                break
            if (samples_drawn + 1) % BUDGET_INTERVAL == 0:
                budget.spend(BUDGET_INTERVAL)
            tree: RrtTree = self.start_tree if self.start_tree.count < self.goal_tree.count else self.goal_tree
            if tree.count >= MAX_NODES:
                break
            if tree.count == tree.capacity:
                tree.reallocate(CAPACITY_GROWTH * tree.capacity)
            path = self._grow(tree, samples_drawn)
            if path is not None:
                return path
        return None

    def _grow(self, tree: RrtTree, samples_drawn: cython.long) -> np.ndarray | None:
        """Grow a tree by one sample. Returns the path, if the trees then meet."""
        local_planner = self.local_planner
        self._sample(tree, samples_drawn)
        node = tree.nearest_by_coordinates(self.target)
        self._wrap_toward(self.target, tree.state(node))
        if euclidean_distance(tree.state(node), self.target, local_planner.dimension) > tree.domain_radii[node]:
            return None

        has_failed: cython.bint = tree.domain_radii[node] < INFINITY
        retreats: cython.bint = has_failed and self.retreat.is_possible and local_planner.random() < RETREAT_PROBABILITY
        while tree.count < tree.capacity:
            if retreats:
                self.retreat.draw(tree.state(node), self.target)
            node = self._extend(tree, node)
            if node == NO_NODE:
                break
            other: RrtTree = self.goal_tree if tree is self.start_tree else self.start_tree
            met = self._connect(other, tree.state(node))
            if met != NO_NODE:
                return self._path(node, met) if tree is self.start_tree else self._path(met, node)
            if not retreats or local_planner.random() >= REPEAT_PROBABILITY:
                break
        return None

    def _path(self, start_node: cython.int, goal_node: cython.int) -> np.ndarray:
        """The rows of states from the start to a goal, through the nodes at which the trees met."""
        size = self.local_planner.state_size
        start_rows = self.start_tree.depth(start_node)
        states = new_matrix(start_rows + self.goal_tree.depth(goal_node), size)
        self.start_tree.write_path(start_node, data(states) + size * (start_rows - 1), -1)
        self.goal_tree.write_path(goal_node, data(states) + size * start_rows, 1)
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

    def _extend(self, tree: RrtTree, node: cython.int) -> cython.int:
        """Grow the tree by one edge from a node toward `target`. Returns the new node, or NO_NODE."""
        local_planner = self.local_planner
        dimension = local_planner.dimension
        start = tree.state(node)
        distance = euclidean_distance(start, self.target, dimension)
        if distance > MAX_EDGE:
            lerp(start, self.target, MAX_EDGE / distance, self.target, dimension)

        # On a curved chart, the end alone is much quicker to check than the motion.
        may_be_clear = local_planner.chart.is_joint_space or local_planner.is_state_free(self.target, start + dimension)
        if may_be_clear and local_planner.follow(start, self.target):
            return tree.add(self.target, node)
        radius = DOMAIN_SHRINK * tree.domain_radii[node]
        tree.domain_radii[node] = max(min(radius, MAX_DOMAIN_RADIUS), MIN_DOMAIN_RADIUS)
        return NO_NODE

    def _connect(self, tree: RrtTree, state: cython.p_double) -> cython.int:
        """The tree's nearest node, if the line from it to `state` is clear; or else NO_NODE."""
        local_planner = self.local_planner
        node = tree.nearest_by_joints(state)
        copy(state, self.target, local_planner.dimension)
        self._wrap_toward(self.target, tree.state(node))
        if local_planner.follow(tree.state(node), self.target) and local_planner.has_same_joints(self.target, state):
            return node
        return NO_NODE

    def _wrap_toward(self, y: cython.p_double, near: cython.p_double) -> cython.void:
        """Add whole turns to the periodic coordinates of `y`, to bring them nearest to those of `near`."""
        for i in range(self.local_planner.dimension):
            if self.local_planner.chart.periodic[i]:
                y[i] += 2.0 * M_PI * rint((near[i] - y[i]) / (2.0 * M_PI))
