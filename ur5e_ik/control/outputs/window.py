"""A window of commands: what a robot's controller needs to carry on, and to stop, without hearing from us again."""

from dataclasses import dataclass

import numpy as np

_SLOPE_ROWS = 2  # on each side of a row, from which its slope may be worked out


@dataclass(frozen=True)
class Window:
    """Numbered rows of joint positions: the last commands, any previewed ones, and the stop from there.

        numbers[0] ... newest | ... stop_begins | ... numbers[-1]
              issued          |    previewed    |  braking to rest

    The step to each row was made for one speed scaling. It lasts `period` at that scaling, and so `period * scaling`
    in nominal time.
    """

    period: float  # s
    newest: int  # the number of the last command that was issued
    stop_begins: int  # the number of the last row before the stop
    numbers: np.ndarray  # (rows,); consecutive, unless the window has been thinned
    nominal_times: np.ndarray  # (rows,), s
    scalings: np.ndarray  # (rows,)
    positions: np.ndarray  # (rows, joints), rad

    def rows(self, first: int, last: int) -> np.ndarray:
        """The positions with the numbers from `first` to `last`, inclusive. After the window's end, the arm rests."""
        indices = np.arange(first, last + 1) - self.numbers[0]
        return self.positions[np.minimum(indices, len(self.positions) - 1)]

    def is_at_rest(self) -> bool:
        """Whether nothing moves, from the command before the newest on."""
        start = max(self.newest - 1 - self.numbers[0], 0)
        remaining = self.positions[start:]
        return bool((remaining == remaining[0]).all())

    def thinned(self, first: int, max_rows: int) -> "Window":
        """This window from the number `first` on, subsampled to at most `max_rows` rows."""
        start = int(np.clip(first, self.numbers[0], self.newest) - self.numbers[0])
        kept = self._subsample(start, max_rows)
        return Window(
            period=self.period,
            newest=self.newest,
            stop_begins=self.stop_begins,
            numbers=self.numbers[kept],
            nominal_times=self.nominal_times[kept],
            scalings=self.scalings[kept],
            positions=self.positions[kept],
        )

    def play_times(self, scaling: float, max_rate: float) -> np.ndarray:
        """When each row is played at this speed scaling, in s from the first row.

        A step plays faster by the ratio of `scaling` to the one that it was made for, up to `max_rate`.
        """
        rates = np.minimum(scaling / self.scalings[1:], max_rate)
        durations = np.diff(self.numbers) * self.period / rates
        return np.concatenate([[0.0], np.cumsum(durations)])

    def _subsample(self, start: int, max_rows: int) -> np.ndarray:
        """At most `max_rows` indices from `start` on: evenly spread, and all those near `newest` and `stop_begins`."""
        last = len(self.numbers) - 1
        if last + 1 - start <= max_rows:
            return np.arange(start, last + 1)
        centres = np.array([[self.newest], [self.stop_begins]]) - self.numbers[0]
        offsets = np.arange(-_SLOPE_ROWS, _SLOPE_ROWS + 1)
        neighbours = np.clip(centres + offsets, start, last).ravel()
        spread = np.linspace(start, last, max_rows - len(neighbours)).round().astype(int)
        # Not np.union1d, whose first call spends 15 ms on an import.
        return np.array(sorted({*neighbours.tolist(), *spread.tolist()}))
