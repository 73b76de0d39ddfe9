"""`Teleop`: a hand tracker's poses as setpoints, with a clutch, a scale, and a guard against jumps."""

import logging
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.observation import Observation
from ur5e_ik.errors import InputError
from ur5e_ik.motion.step_fields import POSE_SHAPES, to_pose
from ur5e_ik.numerics.checks import non_negative, shape_of, vector
from ur5e_ik.numerics.poses import TURN_RADIUS, checked_pose
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.status import Activity, Reason

if TYPE_CHECKING:
    from ur5e_ik.control.stream_verbs import StreamVerbs

_LOG = logging.getLogger("ur5e_ik")

_MAX_SCALE = 100.0
# A hand has jumped if it moved further than this, plus its top speed over the time since the last pose, within bounds.
_JUMP_ALLOWANCE = 0.03  # m
_MIN_COUNTED_INTERVAL = 0.02  # s
_MAX_COUNTED_INTERVAL = 0.1  # s
_TURN_LENGTH = 0.12  # m for each rad; a wrist turns much faster than `TURN_RADIUS` would allow
_MAX_SILENCE = 0.5  # s; after a longer one, the hand's motion meanwhile does not count
_RELEASED = "the clutch is released"
_ENGAGED = "following the hand"
_BRAKING = "waiting for the arm to stop"
_TOO_SLOW = f"the last two poses were over {_MAX_SILENCE:g} s apart, so the motion between them does not count"


class Teleop:
    """While the clutch is engaged, the tool moves as the hand does, from wherever each of them was.

        with arm.teleop(scale=0.5) as hand:
            while True:
                hand.update(tracker.pose(), engaged=tracker.button())

    If the tracker jumps or is lost, or something else takes the arm, it brakes and holds until the clutch has been
    released. `is_held` is then true. `message` always says in words what it is doing.
    """

    def __init__(
        self,
        arm: "StreamVerbs",
        scale: float,
        rotation_scale: float,
        axes: ArrayLike | None,
        max_input_speed: float,
        max_lag: float,
        hand: str = "",
    ) -> None:
        """Make one with `arm.teleop()`.

        scale, rotation_scale: the tool's travel and turn, over the hand's. They may be set later too.
        axes: the 3x3 rotation of the tracker's frame in `world`, by default none.
        max_input_speed: in m/s. A hand that seems faster has jumped.
        max_lag: the setpoint stays this near to the tool, in m, so that an arm that was held back does not race.
        hand: the one that it moves, of a robot with several.
        """
        self.scale = scale
        self.rotation_scale = rotation_scale
        self.is_held = False
        self.message = _RELEASED
        self._arm = arm
        self._robots_hand = hand
        self._axes = _checked_axes(axes)
        self._max_input_speed = non_negative(max_input_speed, "max_input_speed", math.inf)
        self._max_lag = non_negative(max_lag, "max_lag", math.inf)
        self._checked_scales()
        self._stop_count = 0  # the arm's, at the last update
        self._setpoint: np.ndarray | None = None
        self._hand = np.eye(4)
        self._updated_at = -math.inf  # s, on the arm's clock

    @property
    def is_engaged(self) -> bool:
        """Whether the arm follows the hand."""
        return self._setpoint is not None

    @property
    def setpoint(self) -> np.ndarray | None:
        """The 4x4 pose that was last sent, while it is engaged."""
        return None if self._setpoint is None else self._setpoint.copy()

    def update(self, pose: ArrayLike | None, engaged: bool = True, *, stamp: float = 0.0) -> None:
        """Take the hand's pose in the tracker's own frame, and whether the clutch is `engaged`.

        A position alone keeps the tool's orientation. None, or a pose that is not finite, is a tracker that is lost.
        `stamp` is when it was measured, in s on any clock, and 0 is none.
        """
        if not engaged:
            self.release()
            return
        if self.is_held:
            return
        hand = _tracked_pose(pose)
        observation = self._arm.observe()
        problem = "the tracker is lost" if hand is None else self._problem_with_arm(observation)
        if hand is None or problem is not None:
            self._hold(str(problem))
            return
        if self._setpoint is None and observation.status.state == Activity.STOPPING:
            self.message = _BRAKING  # to start from here would bring it back
            return

        now = self._arm.now()
        tool_pose = self._arm.hand_poses[self._robots_hand] if self._robots_hand else observation.tool_pose
        interval = now - self._updated_at
        motion = twist_between(self._hand, hand)
        if self._setpoint is None or interval > _MAX_SILENCE:
            self.message = _ENGAGED if self._setpoint is None else _TOO_SLOW
            self._setpoint = tool_pose
        elif self._is_jump(motion, interval):
            distance, angle = np.linalg.norm(motion.reshape(2, 3), axis=1)
            self._hold(f"the tracker jumped by {distance:.2f} m and {angle:.2f} rad")
            return
        else:
            scaled = motion.reshape(2, 3) @ self._axes.T * self._checked_scales()
            self._setpoint = self._within_max_lag(displaced(self._setpoint, scaled.ravel()), tool_pose)
            self.message = _ENGAGED
        self._hand = hand
        self._updated_at = now
        self._stop_count = observation.stop_count
        self._arm.set_pose(self._setpoint, stamp=stamp, hand=self._robots_hand)

    def release(self) -> None:
        """Let go of the clutch. The arm brakes, and stays."""
        self._brake()
        self.is_held = False
        self.message = _RELEASED

    def __enter__(self) -> "Teleop":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _brake(self) -> None:
        if self._setpoint is not None:
            self._setpoint = None
            self._arm.clear_setpoint(hand=self._robots_hand)

    def _hold(self, cause: str) -> None:
        self._brake()
        self.is_held = True
        self.message = f"{cause}, so the arm holds; release the clutch to go on"
        _LOG.warning("%s", self.message)

    def _problem_with_arm(self, observation: Observation) -> str | None:
        """Why it takes no setpoints. The hand's motion meanwhile must not be made up for later."""
        status = observation.status
        is_faulted = status.reason == Reason.ROBOT and status.state in (Activity.BLOCKED, Activity.PAUSED)
        lacks_wrench = status.reason == Reason.FORCE_SENSOR and status.state == Activity.BLOCKED
        if is_faulted or lacks_wrench or status.state in (Activity.MOVING, Activity.PLANNING):
            return f"the arm takes no setpoints ({status.message})"
        if self._setpoint is not None and observation.stop_count != self._stop_count:
            return "a stop, a move or a fault has taken the arm"
        return None

    def _is_jump(self, motion: np.ndarray, interval: float) -> bool:
        allowed = _JUMP_ALLOWANCE + self._max_input_speed * min(
            max(interval, _MIN_COUNTED_INTERVAL), _MAX_COUNTED_INTERVAL
        )
        return bool(max(np.linalg.norm(motion[:3]), _TURN_LENGTH * np.linalg.norm(motion[3:])) > allowed)

    def _checked_scales(self) -> np.ndarray:
        """A column of the two. Raises InputError."""
        scale = non_negative(self.scale, "scale", _MAX_SCALE)
        return np.array([[scale], [non_negative(self.rotation_scale, "rotation_scale", _MAX_SCALE)]])

    def _within_max_lag(self, setpoint: np.ndarray, tool: np.ndarray) -> np.ndarray:
        """Drawn toward the tool, the translation and the turn each on its own."""
        lag = twist_between(tool, setpoint).reshape(2, 3)
        lengths = np.linalg.norm(lag, axis=1) * (1.0, TURN_RADIUS)
        if lengths.max() <= self._max_lag:
            return setpoint
        fractions = [1.0 if length <= self._max_lag else self._max_lag / length for length in lengths]
        return displaced(tool, (lag * np.array(fractions)[:, None]).ravel())


def _tracked_pose(given: Any) -> np.ndarray | None:
    """A 4x4 pose, or None for what a tracker gives when it has lost the hand. Raises InputError for the rest."""
    if given is None:
        return None
    try:
        return to_pose(given)[0]
    except InputError:
        if shape_of(given) in POSE_SHAPES and np.asarray(given).dtype.kind in "fi":
            values = np.asarray(given)
            has_no_rotation = not (values[3:] if values.ndim == 1 else values[:3, :3]).any()
            if has_no_rotation or not np.isfinite(values).all():
                return None
        raise


def _checked_axes(axes: ArrayLike | None) -> np.ndarray:
    if axes is None:
        return np.eye(3)
    if shape_of(axes) != (3, 3):
        raise InputError("axes must be a 3x3 rotation matrix")
    pose = np.eye(4)
    pose[:3, :3] = vector(np.ravel(axes), 9, "axes").reshape(3, 3)
    try:
        return checked_pose(pose, "axes")[:3, :3]
    except InputError:
        raise InputError("axes must be a rotation matrix; for a left-handed tracker, see ur5e_ik.unity") from None
