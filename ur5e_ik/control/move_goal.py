"""A goal, from when it is asked for until it is over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ur5e_ik.errors import Code
from ur5e_ik.motion.moves import Grip, Move, State
from ur5e_ik.motion.trajectory import SPACING, Trajectory
from ur5e_ik.planning.jobs import Job
from ur5e_ik.scene.workcell import Workcell

Outcome = tuple[Code, str]


@dataclass(eq=False)
class MoveGoal:
    """Moves that were asked for together. `outcome` is set once, when it is over."""

    moves: Sequence[Move]
    dry_run: bool
    origin: np.ndarray
    outcome: Outcome | None = None
    ending: Outcome | None = None  # how it will end, once the arm has stopped

    job: Job | None = None
    cell: Workcell | None = None  # that it was planned in
    start: State | None = None
    knot: int | None = None  # of the running trajectory, where `start` lies; None from rest
    tries: int = 0
    needs_rest: bool = False

    trajectory: Trajectory | None = None
    elapsed: float = 0.0
    halt: int = -1  # the step that ends the stage being played: a Grip, or one past the last
    grip: Grip | None = None  # what the gripper must do before the arm goes on

    def step(self) -> int:
        return min(self.trajectory.step_at(self.elapsed), self.halt) if self.trajectory else 0

    def next_stage(self) -> tuple[float, np.ndarray]:
        """When the motion up to the next Grip, or the end, begins, and its control points."""
        assert self.trajectory is not None
        ends, count = self.trajectory.step_ends, len(self.moves)
        first = round(ends[self.halt] / SPACING) if self.halt >= 0 else 0
        self.halt = next((k for k in range(self.halt + 1, count) if isinstance(self.moves[k], Grip)), count)
        last = round(ends[self.halt] / SPACING) + 3 if self.halt < count else None
        points = self.trajectory.control_points[first:last]
        return first * SPACING, points if len(points) > 3 else points[[0, 1, 2, 2]]
