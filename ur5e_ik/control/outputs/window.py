"""A window of commands: what a robot's controller needs to carry on, and to stop, without hearing from us again."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Window:
    """Rows of joints: the last commands, any previewed ones, and the stop from there.

    Commands are numbered from 0 after each break, and a cursor is such a number with a fraction. Each was made for a
    speed scaling. Its nominal time is when it would be played at a scaling of 1, so a step takes `period * scaling`.
    """

    period: float  # s
    newest: int  # the number of the last command that was issued
    stop_begins: int  # the number of the last row before the stop
    numbers: np.ndarray  # (rows,)
    nominal_times: np.ndarray  # (rows,), s
    scalings: np.ndarray  # (rows,)
    positions: np.ndarray  # (rows, joints)

    def rows(self, first: int, last: int) -> np.ndarray:
        """The positions with these numbers, `last` included. After the window's end, the arm rests."""
        indices = np.arange(first, last + 1) - self.numbers[0]
        return self.positions[np.minimum(indices, len(self.positions) - 1)]

    def is_at_rest(self) -> bool:
        """Whether nothing moves, from the command before the newest on."""
        ahead = self.positions[max(self.newest - 1 - self.numbers[0], 0) :]
        return bool((ahead == ahead[0]).all())

    def thinned(self, first: int, most: int) -> "Window":
        """From the number `first` on, with at most `most` rows. Rows around the newest and the stop's first stay."""
        start = int(np.clip(first, self.numbers[0], self.newest) - self.numbers[0])
        kept = np.arange(start, len(self.numbers))
        if len(kept) > most:
            landmarks = np.array([[self.newest], [self.stop_begins]]) - self.numbers[0]
            around = np.clip(landmarks + np.arange(-2, 3), start, kept[-1]).ravel()
            spread = np.linspace(start, kept[-1], most - len(around)).round().astype(int)
            # Not np.union1d, whose first call spends 15 ms on an import.
            kept = np.array(sorted({*around.tolist(), *spread.tolist()}))
        return Window(
            self.period,
            self.newest,
            self.stop_begins,
            self.numbers[kept],
            self.nominal_times[kept],
            self.scalings[kept],
            self.positions[kept],
        )

    def play_times(self, scaling: float, max_rate: float) -> np.ndarray:
        """When each row is played at this scaling, in s from the first. No step plays faster than `max_rate` of real
        time."""
        rates = np.minimum(scaling / self.scalings[1:], max_rate)
        return np.concatenate([[0.0], np.cumsum(np.diff(self.numbers) * self.period / rates)])
