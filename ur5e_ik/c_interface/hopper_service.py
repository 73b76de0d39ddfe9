"""The hopper's solves, for all the sessions of one host."""

import os

import numpy as np

from ur5e_ik.hopper import BodyState, HeightMap, Hopper

_NICENESS = 5  # so that the host's frames come first
_BODY_SIZE = 12  # numbers in a `BodyState`


class HopperService:
    """The methods are requests, as server.py describes."""

    def __init__(self) -> None:
        os.nice(_NICENESS)
        self._hopper = Hopper()

    def set_terrain(self, numbers: np.ndarray) -> None:
        """Takes the number of rows, the spacing, the origin's x and y, and the heights. No rows is flat ground."""
        rows, spacing, x, y = numbers[:4].tolist()
        terrain = HeightMap(numbers[4:].reshape(int(rows), -1), spacing, (x, y)) if rows else None
        self._hopper = Hopper(terrain)

    def plan(self, numbers: np.ndarray) -> list:
        """Takes a `Boundary` and any way points. Gives the number of segments, and the hop's three arrays."""
        start, goal, foot, duration, via = np.split(numbers, np.cumsum([_BODY_SIZE, _BODY_SIZE, 3, 1]))
        hop = self._hopper.plan(
            BodyState(*start.reshape(-1, 3)),
            BodyState(*goal.reshape(-1, 3)),
            duration.item(),
            foot=foot,
            via=via.reshape(-1, 3),
        )
        return [len(hop.contacts), hop.times, hop.coefficients, hop.contacts]
