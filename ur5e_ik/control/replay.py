"""Plays a recorded episode back, with an arm's own verbs, and so through its governor."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.control.replay_timing import smoothed, times_of
from ur5e_ik.episodes import layout
from ur5e_ik.episodes.dataset import Episode
from ur5e_ik.errors import Code, Error, InputError, MoveError, NoControllerError, WaitTimeoutError
from ur5e_ik.numerics.checks import MAX_VALUE, non_negative
from ur5e_ik.status import Reason
from ur5e_ik.tracking.timed_inputs import MAX_TIME, MAX_TIMED_POINTS

MIN_SPEED = 0.01
MAX_SPEED = 10.0
_WIDTH_DECIMALS = 6  # of a width in m. As a float32, the full stroke is a little more than the stroke
_COMMANDS = "commanded.joints"
_MAX_PART_SECONDS = 0.9 * MAX_TIME  # the rest is for getting up to speed, and for braking

# The arm is off the episode if a joint is this far from all that it did from _MAX_LAG ago to _MAX_LEAD ahead.
_MAX_DISTANCE = 0.03  # rad
_MAX_LAG = 0.25  # s
_MAX_LEAD = 1.0  # s; a client hears of the progress late
_WATCH_PERIOD = 0.1  # s
_CODES_OF_REASONS = {Reason.KEEP_OUT: Code.KEEP_OUT, Reason.JOINT_LIMIT: Code.JOINT_LIMIT}


class _Motion(NamedTuple):
    """An episode as rows of joints, and perhaps the gripper's widths in m. Each has one more row than it has frames."""

    joints: np.ndarray
    widths: np.ndarray | None


def replay(arm: Any, episode: Episode, speed_scale: float, with_gripper: bool, max_accelerations: np.ndarray) -> Any:
    """As `EpisodeVerbs.replay`, on an `arm` with these limits in rad/s^2. All is checked before the arm stirs."""
    if not isinstance(episode, Episode):
        raise InputError(f"replay takes an episode, such as ur5e_ik.episodes.Dataset(folder)[0], not {episode!r:.60}")
    if not MIN_SPEED <= non_negative(speed_scale, "speed_scale") <= MAX_SPEED:
        raise InputError(
            f"speed_scale is a factor on the recorded pace, from {MIN_SPEED:g} to {MAX_SPEED:g}, not {speed_scale:g}"
        )
    joints, widths = _motion_of(episode, arm.joint_names)
    if widths is not None:
        is_needless = np.ptp(widths) == 0.0 and arm.observe().gripper_width is None
        if is_needless or not with_gripper:
            widths = None
        elif widths.max() > arm.gripper_stroke:
            raise InputError(
                f"the episode opens the gripper to {widths.max():g} m, beyond its {arm.gripper_stroke:g} m"
            )
    joints = smoothed(joints, episode.fps)
    rate = episode.fps * speed_scale  # rows a second
    parts = _parts(joints, times_of(joints, rate, max_accelerations))
    timed_parts = [(part, times_of(joints[part], rate, max_accelerations)) for part in parts]

    result = arm.move_j(joints=joints[0], plan_around=True)
    if widths is not None:
        arm.gripper(float(widths[0]))
    for part, times in timed_parts:
        # An episode that slid along an obstacle grazes it between its frames, which must not stop the arm.
        chunk = arm.follow_joints(times, joints[part], gripper=None if widths is None else widths[part], slide=True)
        try:
            result = _watch(arm, chunk, times, joints[part])
        except BaseException as error:
            with contextlib.suppress(Error):
                chunk.cancel()
                if isinstance(error, MoveError) and error.code in _CODES_OF_REASONS.values():
                    arm.clear_setpoint()  # or the arm would go on when its way clears
            raise
    return result


def _watch(arm: Any, chunk: Any, times: np.ndarray, joints: np.ndarray) -> Any:
    """Wait for a chunk's result. Raises MoveError as soon as the arm is off it.

    A chunk's clock runs on while the arm is held back, so the gripper would act in the wrong place, and the arm would
    then cut across to a later part.
    """
    while True:
        try:
            return chunk.wait(_WATCH_PERIOD)
        except NoControllerError:  # which is a WaitTimeoutError too
            raise
        except WaitTimeoutError:
            pass
        now = chunk.progress * times[-1]
        first, last = np.searchsorted(times, [now - _MAX_LAG, now + _MAX_LEAD])
        nearby = joints[max(first - 1, 0) : last + 1]
        observation = arm.observe()
        commanded = observation.commanded_joints
        distance = np.abs(commanded - np.clip(commanded, nearby.min(axis=0), nearby.max(axis=0))).max()
        if distance > _MAX_DISTANCE and not chunk.done():
            status = observation.status
            code = _CODES_OF_REASONS.get(status.reason, Code.TOO_FAST)
            advice = "; try a lower speed_scale" if code == Code.TOO_FAST else ""
            raise MoveError(code, f"the arm cannot keep to the episode: {status.message}{advice}")


def _motion_of(episode: Episode, joint_names: list[str]) -> _Motion:
    """From where it began, along the commands. One that LeRobot recorded has none, so along the measured joints."""
    names = layout.state_names(joint_names)[:-1]
    states = _values(episode, layout.STATE, names)
    if states is None:
        raise InputError(
            f"the episode is of another robot: it has {', '.join(episode.names(layout.STATE)):.400}, "
            f"and this arm needs {', '.join(names)}"
        )
    commands = _values(episode, _COMMANDS, joint_names)
    joints = np.vstack([states, states[-1]] if commands is None else [states[0], commands])
    motion = _Motion(joints, _widths_of(episode))
    for values in motion:
        if values is not None and not np.abs(values).max() <= MAX_VALUE:
            raise InputError("the episode has joints or widths that are not finite")
    return motion


def _widths_of(episode: Episode) -> np.ndarray | None:
    """Those that were asked for, and not the measured ones, so that fingers which held an object press on it again."""
    asked = _values(episode, layout.ACTION, [layout.GRIPPER_NAME])
    if asked is None or not episode.columns.get("has_gripper", np.array(True)).any():
        return None
    return np.maximum(np.r_[asked[0], asked[:, 0]], 0.0).round(_WIDTH_DECIMALS)


def _values(episode: Episode, column: str, names: list[str]) -> np.ndarray | None:
    """Frames x names values of a column, or None if it lacks any."""
    present = episode.names(column) if column in episode.columns else []
    if not set(names) <= set(present):
        return None
    rows = episode[column].reshape(len(episode), -1)
    if rows.shape[1] != len(present):
        return None
    return rows[:, [present.index(name) for name in names]].astype(float)


def _parts(joints: np.ndarray, times: np.ndarray) -> Iterator[slice]:
    """Ranges of rows that each fit one chunk. The arm stops between two, so they meet where it is slowest."""
    start = 0
    while True:
        stop = min(start + MAX_TIMED_POINTS, int(np.searchsorted(times, times[start] + _MAX_PART_SECONDS)))
        if stop == len(times):
            yield slice(start, stop)
            return
        earliest = (start + stop) // 2
        steps = np.abs(np.diff(joints[earliest:stop], axis=0)).max(axis=1)
        end = earliest + int(steps.argmin())
        yield slice(start, end + 1)
        start = end
