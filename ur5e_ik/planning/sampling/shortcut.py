"""Shortens a path of states by random shortcuts: of all coordinates, or of one while the rest keep their way."""

from typing import Any

import cython
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy, lerp, separation
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner

MIN_GAIN = cython.declare(cython.double, 0.003)


class Shortcutter(Workspace):
    def __init__(self, local_planner: LocalPlanner, states: Any, attempts: cython.int) -> None:
        rows = as_rows(states, local_planner.width, "the states")
        self.local_planner, self.width, self.count = local_planner, local_planner.width, len(rows)
        capacity = self.count + 2 * attempts + 2
        self.states, self.trial = self.reserve(capacity * self.width), self.reserve(capacity * self.width)
        self.along = self.reserve(capacity)
        copy(data(rows), self.states, self.count * self.width)
        self._prune()
        for attempt in range(attempts):
            self._cut(cython.cast(cython.int, local_planner.random() * local_planner.dimension) if attempt % 3 else -1)
            if attempt % 30 == 29 or attempt == attempts - 1:
                self._prune()

    @property
    def path(self) -> Any:
        return vector_from(self.states, self.count * self.width).reshape(self.count, self.width)

    @property
    def length(self) -> float:
        return self.along[self.count - 1]

    def _measure(self) -> cython.void:
        for k in range(1, self.count):
            state = self.states + self.width * k
            self.along[k] = self.along[k - 1] + separation(state - self.width, state, self.local_planner.dimension)

    def _prune(self) -> cython.int:
        """Drop each state that its neighbours can do without."""
        kept: cython.int = 1
        w = self.width
        for k in range(1, self.count):
            if k == self.count - 1 or not self.local_planner.joins(
                self.states + w * (kept - 1), self.states + w * (k + 1)
            ):
                copy(self.states + w * k, self.states + w * kept, w)
                kept += 1
        self.count = kept
        self._measure()
        return 0

    def _cut(self, only: cython.int) -> cython.int:
        """Between two random points, straighten coordinate `only`, or with -1 all."""
        local_planner, w, d, along, trial = (
            self.local_planner,
            self.width,
            self.local_planner.dimension,
            self.along,
            self.trial,
        )
        total = along[self.count - 1]
        one, other = total * (1.2 * local_planner.random() - 0.1), total * (1.2 * local_planner.random() - 0.1)
        begin, end = max(min(one, other), 0.0), min(max(one, other), total)
        first: cython.int = 0
        while first < self.count - 2 and along[first + 1] <= begin:
            first += 1
        last: cython.int = first + 1
        while last < self.count - 1 and along[last] < end:
            last += 1
        if last == first + 1:
            return 0

        count: cython.int = 2 if only < 0 else last - first + 1
        leave, enter, tail = self.states + w * first, self.states + w * (last - 1), trial + w * (count - 1)
        leaving = (begin - along[first]) / (along[first + 1] - along[first])
        entering = (end - along[last - 1]) / (along[last] - along[last - 1])
        lerp(leave, leave + w, leaving, trial, d)
        lerp(enter, enter + w, entering, tail, d)
        length = 0.0
        for k in range(1, count):
            if k < count - 1:
                copy(leave + w * k, trial + w * k, w)
                trial[w * k + only] = trial[only] + (tail[only] - trial[only]) * (along[first + k] - begin) / (
                    end - begin
                )
            length += separation(trial + w * (k - 1), trial + w * k, d)
        if not length < end - begin - MIN_GAIN:
            return 0

        if not (
            local_planner.between(leave, leave + w, leaving, trial)
            and local_planner.between(enter, enter + w, entering, tail)
        ):
            return 0
        for k in range(1, count - 1):
            state = trial + w * k
            if not (
                local_planner.place(state, leave + w * k + d, state + d)
                and local_planner.continuous_check.is_free(state + d)
            ):
                return 0
        if count == 2 and not local_planner.between(trial, tail, 0.5, tail + w):
            return 0
        for k in range(count - 1):
            if not local_planner.joins(trial + w * k, trial + w * (k + 1)):
                return 0
        self._splice(first if leaving > 0.0 else first - 1, last if entering < 1.0 else last + 1, count)
        return 0

    def _splice(self, first: cython.int, last: cython.int, count: cython.int) -> cython.void:
        """Put `count` states of `trial` in place of those between `first` and `last`."""
        w, rest = self.width, self.count - last
        memmove(self.states + w * (first + 1 + count), self.states + w * last, w * rest * cython.sizeof(cython.double))
        copy(self.trial, self.states + w * (first + 1), w * count)
        self.count = first + 1 + count + rest
        self._measure()
