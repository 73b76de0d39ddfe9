"""`Chase`: a hopper that follows a moving target, with the next piece of its motion planned while this one plays."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Error, InputError, MoveError
from ur5e_ik.hopper.hop import BodyState, Hop, HopperState
from ur5e_ik.hopper.hopper import Hopper
from ur5e_ik.hopper.timeline import FLIGHT_SECONDS, STANCE_SECONDS
from ur5e_ik.numerics.checks import finite_vector, non_negative

_FLIGHTS = 4  # in a piece
_PERIOD = STANCE_SECONDS + FLIGHT_SECONDS  # s, from the middle of one stance to that of the next
# A piece begins in the middle of a stance, where the one before it hands over. It ends at rest.
_PHASES = (STANCE_SECONDS / 2.0, *(FLIGHT_SECONDS, STANCE_SECONDS) * _FLIGHTS)
_DURATION = sum(_PHASES)
_MAX_ITERATIONS = 30  # so that a goal that cannot be met leaves time to try a nearer one
_SHARES = (1.0, 0.7, 0.4, 0.0)  # of the way to a piece's goal, tried in turn
_MIN_TURNING_DISTANCE = 0.3  # m; it does not turn to face a target that is nearer
_MAX_TURN = 1.0  # rad in a piece
_MAX_SPEED = 5.0  # m/s


class _Piece(NamedTuple):
    hop: Hop
    begins: float  # s on the chase's clock


class Chase:
    """Plays one piece, while a thread plans the next from where that will be at its next stance: a double buffer.

    A piece goes on for four hops, and ends at rest. So one that is late or fails stalls nothing: the old one plays on.

    Args:
        hopper: With its terrain.
        start: The body's state or position.
        speed: The most at which it heads for the target, in m/s.
        wait: If true, `step` waits for a piece that is due, so the motion does not depend on the computer's speed.

    Attributes:
        time: The seconds that have been played.
        stalled_time: Of those, how many it has stood for want of a piece.
        problem: Why the last piece does not lead straight on toward the target, or None.
    """

    def __init__(
        self, hopper: Hopper, start: BodyState | HopperState | ArrayLike, *, speed: float = 0.9, wait: bool = False
    ) -> None:
        if not isinstance(hopper, Hopper):
            raise InputError(f"hopper must be a Hopper, not {hopper!r:.60}")
        self.time = 0.0
        self.stalled_time = 0.0
        self.problem: str | None = None
        self._hopper = hopper
        self._speed = non_negative(speed, "speed", _MAX_SPEED)
        self._waits = wait
        self._is_closed = False
        in_place = (
            BodyState(start.position, angles=start.angles) if isinstance(start, BodyState | HopperState) else start
        )
        self._playing = _Piece(hopper.plan(start, in_place, _DURATION, phases=_PHASES), 0.0)
        self._planner = ThreadPoolExecutor(1, "hopper")
        self._next: Future[tuple[Hop | None, str | None]] | None = None
        self._handover = 0.0  # s on the chase's clock, at which the next piece is to begin

    def step(self, seconds: float, target: ArrayLike) -> HopperState:
        """Let so many seconds pass, and return the state then. `target` is x and y, or a point whose z is ignored."""
        if self._is_closed:
            raise Error("the chase has been closed")
        xy = _checked_target(target)
        before = self.time
        self.time += non_negative(seconds, "seconds")
        if self._next is not None and self.time >= self._handover and (self._waits or self._next.done()):
            self._take_next_piece(self._next, before)
        hop, begins = self._playing
        self.stalled_time += max(self.time - max(begins + hop.duration, before), 0.0)
        if self._next is None:
            hops_played = math.floor((self.time - begins) / _PERIOD) + 1
            cut = hops_played * _PERIOD if hops_played <= _FLIGHTS else hop.duration
            self._handover = begins + cut
            self._next = self._planner.submit(self._plan_piece, hop, cut, xy)
        return hop.sample(self.time - begins)

    def close(self) -> None:
        """End the thread."""
        self._is_closed = True
        self._planner.shutdown(cancel_futures=True)

    def __enter__(self) -> "Chase":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_next_piece(self, planned: Future[tuple[Hop | None, str | None]], last_shown: float) -> None:
        """Unless the hopper has been shown beyond the handover, and has moved since: that would be a jump."""
        self._next = None
        hop, self.problem = planned.result()
        is_from_rest = self._handover >= self._playing.begins + self._playing.hop.duration
        if hop is not None and (last_shown <= self._handover or is_from_rest):
            self._playing = _Piece(hop, max(self._handover, last_shown))

    def _plan_piece(self, earlier: Hop, cut: float, target: np.ndarray) -> tuple[Hop | None, str | None]:
        """On the thread: from the time `cut` of a hop toward the target, or part of the way. And what went wrong."""
        hopper = self._hopper
        start = earlier.sample(cut)
        way = target - start.position[:2]
        distance = float(np.linalg.norm(way))
        yaw = start.angles[2]
        if distance > _MIN_TURNING_DISTANCE:
            yaw += np.clip(math.remainder(math.atan2(way[1], way[0]) - yaw, math.tau), -_MAX_TURN, _MAX_TURN)
        furthest = self._speed * _FLIGHTS * _PERIOD
        if distance > furthest:
            way *= furthest / distance
        problem = None
        for share in _SHARES:
            xy = start.position[:2] + share * way
            goal = BodyState([*xy, hopper.terrain.height_at(xy) + hopper.leg_length], angles=[0.0, 0.0, yaw])
            try:
                hop = hopper.plan(
                    start,
                    goal,
                    _DURATION,
                    phases=_PHASES,
                    guess=earlier,
                    guess_from=cut,
                    max_iterations=_MAX_ITERATIONS,
                )
                return hop, problem
            except (MoveError, InputError) as error:
                problem = problem or str(error)
        return None, problem


def _checked_target(target: ArrayLike) -> np.ndarray:
    """Its x and y."""
    try:
        is_point = np.size(target) == 3
    except ValueError:  # it is ragged, which the next check tells
        is_point = False
    return finite_vector(target, 3 if is_point else 2, "the target")[:2]
