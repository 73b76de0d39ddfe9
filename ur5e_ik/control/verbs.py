"""The verbs that `Controller` and the client of `connect()` share, so that one script runs offline or live.

The goals are here. `stream_verbs.py`, `cell_verbs.py`, `force_verbs.py` and `episode_verbs.py` have the rest.
"""

import contextlib
import math
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.cell_verbs import CellVerbs
from ur5e_ik.control.episode_verbs import EpisodeVerbs
from ur5e_ik.control.force_verbs import ForceVerbs
from ur5e_ik.control.keywords import refuse_unknown
from ur5e_ik.control.stream_verbs import StreamVerbs
from ur5e_ik.errors import Error, InputError, WaitTimeoutError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.motion.joints_or_pose import warn_if_ambiguous
from ur5e_ik.motion.moves import Move, MoveC, MoveCarry, MoveJ, MoveL, MovePath, State
from ur5e_ik.motion.path_files import read_path
from ur5e_ik.motion.step_fields import StepFields, oriented, to_pose
from ur5e_ik.motion.steps import encode
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.tracking.timed_inputs import checked_times

DEFAULT_TIMEOUT = 1000.0  # s; enough for the longest move, and its planning
_TIME_ROUNDING = 1e-6  # s

_Self = TypeVar("_Self", bound="ArmVerbs")


class Handle(Protocol):
    """A goal that was started with `wait=False`."""

    def done(self) -> bool:
        """Whether it has ended, well or badly."""

    def wait(self, timeout: float | None = None) -> Any:
        """Its result. Raises MoveError if it failed, and WaitTimeoutError, which leaves it running."""

    def cancel(self) -> None:
        """The arm brakes on its path, and `wait` then raises. Does nothing to a goal that has ended."""


class ArmVerbs(EpisodeVerbs, StreamVerbs, CellVerbs, ForceVerbs):
    """What can be asked of an arm. The moves check their arguments here, and a subclass carries them out.

    A pose is a 4x4 array, x y z and a quaternion xyzw, or x y z alone. Units are SI. The moves share these keywords:

    rpy, rotvec: the orientation that goes with x y z alone, as roll, pitch and yaw, or as a rotation vector.
    speed, acceleration: of the leading joint in a MoveJ, and otherwise of the tool. 0 is the default.
    linear_speed_only: they are those of the tool point. Otherwise a turn of 1 rad counts as 0.25 m.
    duration: in s, in place of a speed.
    frame: the name of what poses and points are given in. Empty is `world`.
    keep_orientation: ignore the pose's orientation, and keep the tool's. A position alone does so too.
    free_orientation: only the position counts, and the tool may turn as it must.
    free_spin: the tool may turn about its own z axis.
    hand: of a robot with several, the one that goes to the pose while the others stay. Empty is the main one.
    dry_run: check the move, and do not make it.
    wait: if true, return the result, which has `error_code`, `message` and `duration`, or raise MoveError. If false,
        return a handle at once.
    timeout: the seconds to wait, after which the move is canceled and WaitTimeoutError is raised.
    """

    def move_j(
        self,
        target: ArrayLike | State | None = None,
        *,
        joints: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        speed: float = 0.0,
        acceleration: float = 0.0,
        duration: float = 0.0,
        frame: str = "",
        keep_orientation: bool = False,
        free_orientation: bool = False,
        free_spin: bool = False,
        plan_around: bool = False,
        max_tilt: float = 0.0,
        planning_time: float = 0.0,
        seed: int = 0,
        hand: str = "",
        dry_run: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        **unknown: NoReturn,
    ) -> Any:
        """Move straight through joint space, to `joints` or to a `pose`.

        A bare `target` is joints if it has as many numbers as the arm has joints.
        plan_around: if the line is blocked, search for a way around, for `planning_time` s (0 is 5), from `seed`.
        max_tilt: above 0, keep the tool within this angle of how it stands to the vertical now.
        """
        refuse_unknown(unknown, self.move_j)
        if sum(given is not None for given in (target, joints, pose)) != 1:
            raise InputError("give move_j one target: joints=, pose=, or a bare one")
        if rpy is not None or rotvec is not None:
            if joints is not None:
                raise InputError("rpy and rotvec go with a position, not with joints")
            pose = oriented(target if pose is None else pose, rpy, rotvec)
            target = None
        is_bare = target is not None
        if joints is not None:
            if frame or keep_orientation:
                raise InputError("frame and keep_orientation go with a pose, not with joints")
            if free_orientation or free_spin:
                raise InputError("free_orientation and free_spin go with a pose, not with joints")
            target = State(joints)
        if pose is not None:
            target, is_position = to_pose(pose)
            keep_orientation = keep_orientation or is_position
        assert target is not None
        move = MoveJ(
            target,
            speed=speed,
            acceleration=acceleration,
            duration=duration,
            frame=frame,
            keep_orientation=keep_orientation,
            free_orientation=free_orientation,
            free_spin=free_spin,
            plan_around=plan_around,
            max_tilt=max_tilt,
            planning_time=planning_time,
            seed=seed,
            hand=hand,
        )
        step = encode(move, len(self.joint_names))
        if is_bare:
            warn_if_ambiguous(move, len(self.joint_names), "say which with joints= or pose=")
        return self._run(lambda: self._start_move(step, bool(dry_run)), wait, timeout, dry_run)

    def move_l(
        self,
        pose: ArrayLike,
        *,
        relative: bool = False,
        until_force: float = 0.0,
        linear_speed_only: bool = False,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        speed: float = 0.0,
        acceleration: float = 0.0,
        duration: float = 0.0,
        frame: str = "",
        keep_orientation: bool = False,
        free_orientation: bool = False,
        free_spin: bool = False,
        hand: str = "",
        dry_run: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        **unknown: NoReturn,
    ) -> Any:
        """Move the tool along a line to `pose`, or, if `relative`, by that offset along the frame's axes.

        until_force: above 0, stop early when the tool meets so many N. The result's `contact` is then the tool's 4x4
            pose at the first touch, or None if it met nothing. The default speed is then `contact_speed`.
        """
        refuse_unknown(unknown, self.move_l)
        move = MoveL(
            pose,
            relative=relative,
            until_force=until_force,
            linear_speed_only=linear_speed_only,
            rpy=rpy,
            rotvec=rotvec,
            speed=speed,
            acceleration=acceleration,
            duration=duration,
            frame=frame,
            keep_orientation=keep_orientation,
            free_orientation=free_orientation,
            free_spin=free_spin,
            hand=hand,
        )
        return self._run(lambda: start_move(self, move, dry_run=dry_run), wait, timeout, dry_run)

    def move_c(
        self,
        via: ArrayLike,
        pose: ArrayLike,
        *,
        turn_with_arc: bool = False,
        relative: bool = False,
        linear_speed_only: bool = False,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        speed: float = 0.0,
        acceleration: float = 0.0,
        duration: float = 0.0,
        frame: str = "",
        keep_orientation: bool = False,
        free_orientation: bool = False,
        free_spin: bool = False,
        hand: str = "",
        dry_run: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        **unknown: NoReturn,
    ) -> Any:
        """Move the tool along the arc through the point `via` to `pose`. If `relative`, both are offsets.

        turn_with_arc: ignore the pose's orientation, and turn the tool about the arc's axis, by the arc's angle.
        """
        refuse_unknown(unknown, self.move_c)
        move = MoveC(
            via,
            pose,
            turn_with_arc=turn_with_arc,
            relative=relative,
            linear_speed_only=linear_speed_only,
            rpy=rpy,
            rotvec=rotvec,
            speed=speed,
            acceleration=acceleration,
            duration=duration,
            frame=frame,
            keep_orientation=keep_orientation,
            free_orientation=free_orientation,
            free_spin=free_spin,
            hand=hand,
        )
        return self._run(lambda: start_move(self, move, dry_run=dry_run), wait, timeout, dry_run)

    def move_path(
        self,
        poses: ArrayLike | PathLike,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        speed: float = 0.0,
        acceleration: float = 0.0,
        tolerance: float = 0.0,
        frame: str = "",
        keep_orientation: bool = False,
        free_orientation: bool = False,
        free_spin: bool = False,
        hand: str = "",
        dry_run: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        **unknown: NoReturn,
    ) -> Any:
        """Move the tool point through many `poses`, or those of a CSV file, at a constant speed.

        The tool first goes along a line to the first of them. The result's message says where the speed is not held.
        tolerance: by how much the tool point may miss the poses, for a smooth path, in m. 0 is 0.0002.
        """
        refuse_unknown(unknown, self.move_path)
        move = MovePath(
            read_path(poses) if isinstance(poses, str | os.PathLike) else poses,
            rpy=rpy,
            rotvec=rotvec,
            speed=speed,
            acceleration=acceleration,
            tolerance=tolerance,
            frame=frame,
            keep_orientation=keep_orientation,
            free_orientation=free_orientation,
            free_spin=free_spin,
            hand=hand,
        )
        return self._run(lambda: start_move(self, move, dry_run=dry_run), wait, timeout, dry_run)

    def move_carry(self, carry: Any, *, dry_run: bool = False, wait: bool = True, timeout: float | None = None) -> Any:
        """Play what `TwoArms.plan` gave, from where the arms are. However it ends, the hands keep their grip.

        carry: anything with `times`, at even steps in s, and with a row of `positions` for each.
        """
        move = MoveCarry(getattr(carry, "positions", ()), duration=_duration_of(carry))
        return self._run(lambda: start_move(self, move, dry_run=dry_run), wait, timeout, dry_run)

    def move_sequence(
        self, moves: Iterable[Move], *, dry_run: bool = False, wait: bool = True, timeout: float | None = None
    ) -> Any:
        """Run steps of `ur5e_ik.planning`, such as `MoveL`, `Grip` and `SetOutput`, as one goal, checked whole first.

        The result also has `step_durations`.
        """
        steps = []
        for move in moves if isinstance(moves, Iterable) else [moves]:
            steps.append(encode(move, len(self.joint_names)))
            warn_if_ambiguous(move, len(self.joint_names), "say which with MoveJ(State(joints)), or a 4x4 pose")
        return self._run(lambda: self._start_sequence(steps, bool(dry_run)), wait, timeout, dry_run)

    @abstractmethod
    def pause(self) -> bool:
        """Bring the running goal to rest on its path, and keep it. Returns at once: whether there is such a goal.

        Setpoints and lone moves may then jog the arm away. A new sequence or path takes the paused goal's place.
        """

    @abstractmethod
    def resume(self) -> Any:
        """Go slowly back to where a goal was paused, failed or was stopped, and then on with it.

        It returns a handle at once, whose `wait` gives the goal's result. Raises MoveError if nothing can be resumed.
        """

    def gripper(
        self, width: str | float, *, force: float = 0.0, wait: bool = True, timeout: float | None = None
    ) -> Any:
        """Set the gripper to `width` m, or "open" or "close" it, with `force` N; 0 is 40.

        The result also has `width` and `holding`.
        """
        opening = width if isinstance(width, str) else non_negative(width, "width")
        newtons = non_negative(force, "force")
        return self._run(lambda: self._start_grip(opening, newtons), wait, timeout)

    @abstractmethod
    def solve_ik(
        self,
        pose: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str = "",
        free_orientation: bool = False,
        free_spin: bool = False,
    ) -> np.ndarray:
        """The safe joints at which a MoveJ to `pose` ends, from `seed` or else from the arm. Raises MoveError."""

    @abstractmethod
    def close(self) -> None:
        """Release what this object holds."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        self.close()

    @abstractmethod
    def _start_move(self, step: StepFields, dry_run: bool) -> Handle: ...

    @abstractmethod
    def _start_sequence(self, steps: list[StepFields], dry_run: bool) -> Handle: ...

    @abstractmethod
    def _start_grip(self, width: str | float, force: float) -> Handle: ...

    def _check_can_wait(self, is_dry_run: bool = False) -> None:
        """Raises Error if no goal could be waited for."""

    def _run(self, start: Callable[[], Handle], wait: bool, timeout: float | None, is_dry_run: bool = False) -> Any:
        """Start a goal, and return its handle or wait for its result. A mistake in how to wait moves nothing."""
        seconds = resolve_timeout(timeout)
        if not wait:
            return start()
        self._check_can_wait(is_dry_run)
        handle = start()
        try:
            return handle.wait(seconds)
        except WaitTimeoutError:
            with contextlib.suppress(Error):
                handle.cancel()
            raise


def start_move(arm: ArmVerbs, move: Move, *, dry_run: bool = False) -> Any:
    """Start a move as a goal of its own, and return its handle."""
    return arm._start_move(encode(move, len(arm.joint_names)), bool(dry_run))


def resolve_timeout(timeout: float | None) -> float:
    """A user's time-out in s, checked, or the default for None."""
    return DEFAULT_TIMEOUT if timeout is None else non_negative(timeout, "timeout", math.inf)


def _duration_of(carry: Any) -> float:
    """In s. Raises InputError unless it has rows at even steps of time."""
    if not (hasattr(carry, "times") and hasattr(carry, "positions")):
        raise InputError(f"a carry has times and positions, as TwoArms.plan gives them, unlike {carry!r:.60}")
    times = checked_times(carry.times, carry.positions)
    if np.abs(times - np.linspace(times[0], times[-1], len(times))).max() > _TIME_ROUNDING:
        raise InputError("a carry's times must be evenly spaced")
    return float(times[-1] - times[0])
