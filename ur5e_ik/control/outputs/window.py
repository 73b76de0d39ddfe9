"""A window of commands: what a robot's controller needs to carry on, and to stop, without hearing from us again."""

import cython
import numpy as np
from cython.cimports.libc.math import rint
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import (
    Workspace,
    as_doubles,
    as_rows,
    as_vector,
    data,
    new_matrix,
    new_vector,
)
from cython.cimports.ur5e_ik.numerics.linalg import copy

SLOPE_ROWS = cython.declare(cython.int, 2)  # on each side of a row, from which its slope may be worked out


class Window:
    """Numbered rows of joint positions: the last commands, any previewed ones, and the stop from there.

        numbers[0] ... newest | ... stop_begins | ... numbers[-1]
              issued          |    previewed    |  braking to rest

    The step to each row was made for one speed scaling. It lasts `period` at that scaling, and so `period * scaling`
    in nominal time.
    """

    period: cython.double
    newest: int64_t
    stop_begins: int64_t

    def __init__(
        self,
        period: cython.double,
        newest: int64_t,
        stop_begins: int64_t,
        numbers: np.ndarray,
        nominal_times: np.ndarray,
        scalings: np.ndarray,
        positions: np.ndarray,
    ) -> None:
        self.period = period
        self.newest = newest
        self.stop_begins = stop_begins
        self.numbers = np.ascontiguousarray(numbers, np.int64)
        self.row_count = len(numbers)
        self.row_numbers = cython.cast(cython.pointer(int64_t), data(self.numbers))
        self.nominal_times = as_vector(nominal_times, self.row_count, "nominal_times")
        self.scalings = as_vector(scalings, self.row_count, "scalings")
        self.positions = as_doubles(positions, "positions")

    def rows(self, first: int, last: int) -> np.ndarray:
        """The positions with the numbers from `first` to `last`, inclusive. After the window's end, the arm rests."""
        indices = np.arange(first, last + 1) - self.numbers[0]
        return self.positions[np.minimum(indices, len(self.positions) - 1)]

    def is_at_rest(self) -> bool:
        """Whether nothing moves, from the command before the newest on."""
        n: cython.int = self.positions.shape[1]
        positions = data(self.positions)
        start: cython.int = max(self.newest - 1 - self.row_numbers[0], 0)
        for k in range(n * (start + 1), n * self.row_count):  # noqa: SIM110, since a generator would not compile to C
            if positions[k] != positions[k - n]:
                return False
        return True

    def thinned(self, first: int64_t, max_rows: cython.int) -> "Window":
        """This window from the number `first` on, subsampled to at most `max_rows` rows."""
        start: cython.int = max(min(first, self.newest) - self.row_numbers[0], 0)
        kept = slice(start, None) if self.row_count - start <= max_rows else self._subsample(start, max_rows)
        return Window(
            period=self.period,
            newest=self.newest,
            stop_begins=self.stop_begins,
            numbers=self.numbers[kept],
            nominal_times=self.nominal_times[kept],
            scalings=self.scalings[kept],
            positions=self.positions[kept],
        )

    def seconds_until(
        self, number: cython.double, cursor: cython.double, scaling: cython.double, max_rate: cython.double
    ) -> float:
        """How long playing takes from `cursor` to a number, or minus how long ago it was. Only the window counts.

        A step plays faster by the ratio of `scaling` to the one that it was made for, up to `max_rate`.
        """
        row: cython.int
        earlier = min(cursor, number)
        later = max(cursor, number)
        seconds = 0.0
        for row in range(1, self.row_count):
            commands = min(later, self.row_numbers[row]) - max(earlier, self.row_numbers[row - 1])
            if commands > 0.0:
                seconds += commands * self._seconds_per_command(row, scaling, max_rate)
        return seconds if cursor <= number else -seconds

    def cursor_after(
        self, seconds: cython.double, cursor: cython.double, scaling: cython.double, max_rate: cython.double
    ) -> float:
        """Where playing from `cursor` has got to after so long, within the window. See `seconds_until`."""
        row: cython.int
        cursor = max(cursor, self.row_numbers[0])
        for row in range(1, self.row_count):
            if cursor < self.row_numbers[row]:
                pace = self._seconds_per_command(row, scaling, max_rate)
                to_row = (self.row_numbers[row] - cursor) * pace
                if seconds < to_row:
                    return cursor + seconds / pace
                seconds -= to_row
                cursor = self.row_numbers[row]
        return float(self.row_numbers[self.row_count - 1])

    def _seconds_per_command(self, row: cython.int, scaling: cython.double, max_rate: cython.double) -> cython.double:
        """Of the step to this row."""
        return self.period / min(scaling / data(self.scalings)[row], max_rate)

    def _subsample(self, start: cython.int, max_rows: cython.int) -> np.ndarray:
        """At most `max_rows` indices from `start` on: evenly spread, and all those near `newest` and `stop_begins`."""
        k: cython.int
        last: cython.int = self.row_count - 1
        is_kept = np.zeros(self.row_count)
        for number in (self.newest, self.stop_begins):
            centre: cython.int = number - self.row_numbers[0]
            for k in range(max(centre - SLOPE_ROWS, start), min(centre + SLOPE_ROWS, last) + 1):
                data(is_kept)[k] = 1.0
        spread_count: cython.int = max_rows - 2 * (2 * SLOPE_ROWS + 1)
        spacing = (last - start) / (spread_count - 1.0)
        for k in range(spread_count):
            data(is_kept)[cython.cast(cython.int, rint(start + k * spacing))] = 1.0
        return is_kept.nonzero()[0]


class CommandHistory(Workspace):
    """The last `capacity` commands of `nq` joints, `period` s apart, with which a window begins. Call `begin` first."""

    newest: int64_t
    scaling: cython.double
    count: cython.int

    def __init__(self, capacity: cython.int, nq: cython.int, period: cython.double) -> None:
        self.capacity = capacity
        self.nq = nq
        self.period = period
        self.nominal_times = self.reserve(capacity)
        self.scalings = self.reserve(capacity)
        self.positions = self.reserve(capacity * nq)

    def begin(self, q: np.ndarray, scaling: cython.double) -> None:
        """Forget all, and take `q` as command 0, at the nominal time 0."""
        self.count = 0
        self.newest = -1
        self.add(q, scaling)

    def add(self, q: np.ndarray, scaling: cython.double) -> None:
        """Take the next command, which was made for this speed scaling."""
        n = self.nq
        joints = as_vector(q, n, "q")
        time = self.nominal_times[self.count - 1] + self.period * scaling if self.count > 0 else 0.0
        if self.count == self.capacity:
            self.count -= 1
            size = self.count * cython.sizeof(cython.double)
            memmove(self.nominal_times, self.nominal_times + 1, size)
            memmove(self.scalings, self.scalings + 1, size)
            memmove(self.positions, self.positions + n, n * size)
        self.nominal_times[self.count] = time
        self.scalings[self.count] = scaling
        copy(data(joints), self.positions + n * self.count, n)
        self.count += 1
        self.newest += 1
        self.scaling = scaling

    def window(self, previewed: np.ndarray, stop: np.ndarray) -> Window:
        """These commands, and then the rows that are expected next, and those of the stop from there."""
        row: cython.int
        n = self.nq
        previewed_rows = as_rows(previewed, n, "previewed")
        stop_rows = as_rows(stop, n, "stop")
        previewed_count: cython.int = len(previewed_rows)
        stop_count: cython.int = len(stop_rows)
        row_count = self.count + previewed_count + stop_count

        positions = new_matrix(row_count, n)
        copy(self.positions, data(positions), n * self.count)
        copy(data(previewed_rows), data(positions) + n * self.count, n * previewed_count)
        copy(data(stop_rows), data(positions) + n * (self.count + previewed_count), n * stop_count)

        times = new_vector(row_count)
        scalings = new_vector(row_count)
        copy(self.nominal_times, data(times), self.count)
        copy(self.scalings, data(scalings), self.count)
        last = self.count - 1
        for row in range(self.count, row_count):
            data(times)[row] = self.nominal_times[last] + (row - last) * self.period * self.scaling
            data(scalings)[row] = self.scaling

        numbers = np.arange(self.newest - last, self.newest - last + row_count)
        return Window(self.period, self.newest, self.newest + previewed_count, numbers, times, scalings, positions)
