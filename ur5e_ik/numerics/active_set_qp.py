"""Damped least squares under a few inequalities, by Goldfarb and Idnani's dual active-set method."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, column_products, copy, dot, factor, solve_lower, solve_upper


class ActiveSetQp(Workspace):
    """Minimises x'(J'J + damping I)x / 2 - g'x subject to gradient'x >= bound for each added row.

    In y = L'x, with L the metric's Cholesky factor, that is the nearest point of a polyhedron.
    """

    def __init__(self, size: cython.int, capacity: cython.int) -> None:
        self.size, self.capacity = size, capacity
        self.metric, self.gram = self.reserve(size * size), self.reserve(size * size)
        self.rows, self.bounds = self.reserve(capacity * size), self.reserve(capacity)
        self.forces, self.shares, self.direction = self.reserve(capacity), self.reserve(size), self.reserve(size)
        self.active = self.keep_integers(np.zeros(size + 1))

    def reset(self, jacobian: cython.p_double, rows: cython.int, damping: cython.double) -> cython.bint:
        self.count = 0
        column_products(jacobian, rows, self.size, damping, self.metric)
        return factor(self.metric, self.size)

    def add(self, gradient: cython.p_double, bound: cython.double) -> cython.int:
        """Returns the row's index, or -1 if there is no room."""
        if self.count == self.capacity:
            return -1
        row = self.rows + self.size * self.count
        copy(gradient, row, self.size)
        solve_lower(self.metric, row, self.size)
        self.bounds[self.count] = bound
        self.count += 1
        return self.count - 1

    def solve(self, x: cython.p_double) -> cython.bint:
        """`x` holds g, and then the answer; `forces` holds the multipliers. False if the rows contradict."""
        solved: cython.bint = False
        solve_lower(self.metric, x, self.size)
        clear(self.forces, self.count)
        self.active_count = 0
        for _ in range(3 * self.count + 1):
            index = self._most_violated(x)
            solved = index < 0
            if solved or not self._activate(index, x):
                break
        solve_upper(self.metric, x, self.size)
        return solved

    def _most_violated(self, y: cython.p_double) -> cython.int:
        worst: cython.int = -1
        most = 1e-10
        for i in range(self.count):
            missing = self.bounds[i] - dot(self.rows + self.size * i, y, self.size)
            if missing > most and self.forces[i] == 0.0:
                worst, most = i, missing
        return worst

    def _activate(self, index: cython.int, y: cython.p_double) -> cython.bint:
        """Move `y` onto one row's boundary along the active ones, releasing those that would have to pull."""
        n = self.size
        row = self.rows + n * index
        while self._split(row):
            freedom = dot(self.direction, self.direction, n)
            length = INFINITY
            if self.active_count < n and freedom > 1e-14 * dot(row, row, n):
                length = (self.bounds[index] - dot(row, y, n)) / freedom
            released: cython.int = -1
            for k in range(self.active_count):
                if self.shares[k] > 0.0 and self.forces[self.active[k]] < length * self.shares[k]:
                    released, length = k, self.forces[self.active[k]] / self.shares[k]
            if not length < INFINITY:
                return False
            for j in range(n):
                y[j] += length * self.direction[j]
            for k in range(self.active_count):
                self.forces[self.active[k]] -= length * self.shares[k]
            self.forces[index] += length
            if released < 0:
                self.active[self.active_count] = index
                self.active_count += 1
                return True
            self.forces[self.active[released]] = 0.0
            self.active_count -= 1
            self.active[released] = self.active[self.active_count]
        return False

    def _split(self, row: cython.p_double) -> cython.bint:
        """Into `shares` of the active rows, and the `direction` that is left."""
        n, m = self.size, self.active_count
        for i in range(m):
            self.shares[i] = dot(self.rows + n * self.active[i], row, n)
            for j in range(i + 1):
                self.gram[i * m + j] = dot(self.rows + n * self.active[i], self.rows + n * self.active[j], n)
        if not factor(self.gram, m):
            return False
        solve_lower(self.gram, self.shares, m)
        solve_upper(self.gram, self.shares, m)
        copy(row, self.direction, n)
        for i in range(m):
            for j in range(n):
                self.direction[j] -= self.shares[i] * self.rows[n * self.active[i] + j]
        return True
