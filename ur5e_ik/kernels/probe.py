"""The arm at one configuration: where its tool is, and how clear it stands."""

from typing import Any

import cython
from cython.cimports.ur5e_ik.kernels.algebra import copy, dot
from cython.cimports.ur5e_ik.kernels.arrays import Workspace, as_rows, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.kernels.clearance import Clearance, shortfall


class Probe(Workspace):
    def __init__(self, clearance: Clearance) -> None:
        self.clearance, self.size = clearance, clearance.tree.size
        self.q, self.tip, self.scratch = self.reserve(self.size), self.reserve(16), self.reserve(6 * self.size)
        self.frames, self.distances = self.reserve(12 * clearance.tree.bodies), self.reserve(clearance.count)

    def move_to(self, q: cython.p_double) -> cython.void:
        copy(q, self.q, self.size)
        self.clearance.tree.place_tip(self.q, self.frames, self.tip)
        self.clearance.measure(self.q, self.frames, self.distances)

    def jacobian(self, out: cython.p_double) -> cython.void:
        self.clearance.tree.tip_jacobian(self.frames, self.tip, out)

    def gradient(self, index: cython.int, out: cython.p_double) -> cython.void:
        self.clearance.gradient(self.frames, index, self.scratch, out)

    def start_floors(self, floors: cython.p_double) -> cython.void:
        """For `shortfall`, on a motion that starts here."""
        for i in range(self.clearance.count):
            floors[i] = min(self.distances[i], 0.0)

    def first_violation(self, path: Any) -> Any:
        """The first (row, distance index) at which a motion through these joints breaks the rule, or None."""
        rows, floor_array = as_rows(path, self.size, "path"), new_vector(self.clearance.count)
        count: cython.Py_ssize_t = len(rows)
        joints, floors = data(rows), data(floor_array)
        for row in range(count):
            self.move_to(joints + self.size * row)
            if row == 0:
                self.start_floors(floors)
            for i in range(self.clearance.count):
                if shortfall(self.distances + i, floors + i) > 0.0:
                    return row, i
        return None

    def tool_positions(self, path: Any) -> Any:
        rows = as_rows(path, self.size, "path")
        count: cython.Py_ssize_t = len(rows)
        positions = new_matrix(count, 3)
        joints, out = data(rows), data(positions)
        for row in range(count):
            self.clearance.tree.place_tip(joints + self.size * row, self.frames, self.tip)
            out[3 * row], out[3 * row + 1], out[3 * row + 2] = self.tip[3], self.tip[7], self.tip[11]
        return positions

    def tool_twists(self, path: Any, directions: Any) -> Any:
        """The Jacobian at each row of `path`, times the same row of `directions`."""
        axis: cython.int
        n = self.size
        rows, rates = as_rows(path, n, "path"), as_rows(directions, n, "directions")
        count: cython.Py_ssize_t = min(len(rows), len(rates))
        twists = new_matrix(count, 6)
        joints, rate, out = data(rows), data(rates), data(twists)
        for row in range(count):
            self.clearance.tree.place_tip(joints + n * row, self.frames, self.tip)
            self.jacobian(self.scratch)
            for axis in range(6):
                out[6 * row + axis] = dot(self.scratch + axis * n, rate + n * row, n)
        return twists
