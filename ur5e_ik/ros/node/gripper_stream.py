"""Turns a stream of widths into goals of the gripper's action, which was not made to take one on every tick."""

import math
from typing import Any

from ur5e_ik.action import Gripper
from ur5e_ik.control.gripper import Gripped, Gripping
from ur5e_ik.control.gripper_widths import START_SECONDS, WIDTH_TOLERANCE
from ur5e_ik.motion.moves import Grip
from ur5e_ik.ros.node.gripper_goal import (
    HALT_SECONDS,
    MOTION_SECONDS,
    SentGoal,
    checked_gripped,
    checked_position,
    position_in,
)
from ur5e_ik.ros.node.gripper_link import CONNECT_SECONDS, GripperLink
from ur5e_ik.ros.node.width_sensor import WidthSensor

_GOAL_INTERVAL = 0.099  # s between two goals, at least: five ticks at 50 Hz, whatever the rounding
# A change that is as small as a hand's tremor waits longer.
_SMALL_CHANGE = 5e-4  # m
_SMALL_CHANGE_INTERVAL = 0.5  # s
_PRESSING_SECONDS = 0.5  # after which a stop takes fingers that stand short of their goal to be holding something


class StreamedGripping(Gripping):
    """Follows setpoints, from the first until the fingers stand still at the last, or on an object.

    A goal is sent only once the one before was accepted, and it is always for the newest setpoint.
    """

    def __init__(self, link: GripperLink, sensor: WidthSensor, grip: Grip) -> None:
        self._link = link
        self._sensor = sensor
        self._wanted = grip
        self._began_at = link.now  # s, on the link's clock
        self._action: Any = None
        self._client: Any = None
        self._sent: Grip | None = None
        self._sent_at = -math.inf
        self._goal: SentGoal | None = None  # for `_sent`
        self._closing_since = math.inf  # from when the fingers have been sent further in than they are
        self._halted_at: float | None = None
        self._hold: SentGoal | None = None  # the goal that stops them

    def steer(self, grip: Grip) -> bool:
        self._wanted = grip
        return self._halted_at is None

    def advance(self) -> bool:
        if self._halted_at is not None:
            return self._has_halted() or self._link.now - self._halted_at > HALT_SECONDS
        if self._sent is None and self._link.is_imaginary():
            self.gripped = Gripped(self._wanted.width, False)
            return True
        self._sensor.watch()
        if self._sent is None and not self._connect():
            return False
        self._closing_since = min(self._closing_since, self._link.now) if self._is_closing() else math.inf
        if self._link.now - self._sent_at < _GOAL_INTERVAL:
            return False
        self._check_last_goal()
        if self._is_goal_due():
            self._send()
        elif self._wanted == self._sent:
            self.gripped = self._result()
        return self.gripped is not None

    def halt(self) -> None:
        """Fingers that press on an object are left alone: a goal to where they are would loosen their grip."""
        self._halted_at = self._link.now
        width = self._sensor.width
        if width is not None and self._sensor.is_still() and self._link.now - self._closing_since >= _PRESSING_SECONDS:
            self.gripped = Gripped(width, True)
        elif self._goal is not None:
            self._goal.cancel()

    def _connect(self) -> bool:
        connected = None if self._link.kind() is None else self._link.connect()
        if connected is not None and connected[1].server_is_ready():
            self._action, self._client = connected
            return True
        if self._link.now - self._began_at > CONNECT_SECONDS:
            raise self._link.absence()
        return False

    def _is_closing(self) -> bool:
        width = self._sensor.width
        return width is not None and self._sent is not None and width > self._sent.width + WIDTH_TOLERANCE

    def _is_goal_due(self) -> bool:
        if self._sent is None or self._goal is None:
            return True
        if self._wanted == self._sent or not self._goal.is_answered():
            return False
        is_small = abs(self._wanted.width - self._sent.width) < _SMALL_CHANGE
        return not is_small or self._link.now - self._sent_at >= _SMALL_CHANGE_INTERVAL

    def _send(self) -> None:
        grip = self._wanted
        if self._action is Gripper:
            goal = Gripper.Goal(width=grip.width, force=grip.force)
        else:
            goal = self._link.joint_goal(self._action, self._link.linkage.position(grip.width), grip.force)
        self._goal = SentGoal(self._client, goal)
        self._sent = grip
        self._sent_at = self._link.now

    def _check_last_goal(self) -> None:
        """Raises MoveError if the gripper has not taken it."""
        if self._goal is None:
            return
        waited = self._link.now - self._sent_at
        if not self._goal.is_answered() and waited > CONNECT_SECONDS:
            raise self._link.absence()
        self._goal.check(is_overdue=waited > MOTION_SECONDS)

    def _result(self) -> Gripped | None:
        """How the last goal ended, once the fingers stand still. Raises MoveError if it failed."""
        response = None if self._goal is None else self._goal.response()
        if response is None:
            return None
        if self._action is Gripper:
            return checked_gripped(response)
        position = checked_position(response)
        width = self._sensor.width
        if width is None:
            width = self._link.linkage.width(position)
        elif not self._sensor.is_still() or self._link.now - self._sent_at < START_SECONDS:
            return None  # Robotiq's controller calls every grip stalled, while the fingers carry on
        return Gripped(width, width > self._wanted.width + WIDTH_TOLERANCE)

    def _has_halted(self) -> bool:
        """A cancel stops the fingers only while the goal runs. After a stall, it takes a goal to where they are."""
        if self.gripped is not None or self._goal is None:
            return True
        if self._hold is not None:
            return self._hold.is_answered()
        response = self._goal.response()
        if response is None:
            return self._goal.is_rejected()
        result = response.result
        if self._action is Gripper or not result.stalled:
            return True
        # A joint that stands still may be a placeholder, as joint_state_publisher sends.
        width = None if self._sensor.is_still() else self._sensor.width
        position = position_in(result) if width is None else self._link.linkage.position(width)
        if position is None or self._sensor.width is None:
            return True
        self._hold = SentGoal(self._client, self._link.joint_goal(self._action, position, self._wanted.force))
        return False
