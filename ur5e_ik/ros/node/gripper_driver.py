"""Works whichever gripper serves `gripper_action`: the simulator's, or Robotiq's through control_msgs.

Time is counted in ticks, so it passes as the controller's own does, simulated or not.
"""

from collections.abc import Callable, Generator
from typing import Any

from rclpy.node import Node

from ur5e_ik.action import Gripper
from ur5e_ik.control import gripper
from ur5e_ik.control.gripper import Gripped, Gripping
from ur5e_ik.control.gripper_widths import MIN_TRAVEL, START_SECONDS, WIDTH_TOLERANCE, MeasuredFingers, failure_to
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Grip
from ur5e_ik.ros.node.gripper_goal import (
    HALT_SECONDS,
    MOTION_SECONDS,
    SentGoal,
    checked_gripped,
    checked_position,
    position_in,
)
from ur5e_ik.ros.node.gripper_joint import GripperJoint
from ur5e_ik.ros.node.gripper_link import CONNECT_SECONDS, GripperLink
from ur5e_ik.ros.node.gripper_stream import StreamedGripping
from ur5e_ik.ros.node.width_sensor import WidthSensor
from ur5e_ik.settings import Settings

_FIRST_REPORT_SECONDS = 0.1  # that a goal is held back, to learn where the fingers start from


class GripperDriver(gripper.Gripper):
    """The gripper behind `gripper_action`. With neither that nor a robot, it is as imaginary as the arm."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.link = GripperLink(node, settings)
        self.sensor = WidthSensor(self.link)
        # Every width that the sensor or a grip has seen, since either may miss which way the fingers last moved.
        self._fingers = MeasuredFingers(settings.gripper_stroke)

    def start(self, grip: Grip) -> Gripping:
        return _DrivenGripping(self.link, self._fingers, grip)

    def stream(self, grip: Grip) -> Gripping:
        return StreamedGripping(self.link, self.sensor, grip)

    def tick(self) -> None:
        self.link.tick()
        self.sensor.tick()
        if self.sensor.width is not None:
            self._fingers.add(self.sensor.width)

    def measured_width(self) -> float | None:
        return self.sensor.width

    def is_ideal(self) -> bool:
        return self.link.is_imaginary()


class _DrivenGripping(Gripping):
    """One grip, from its goal until the fingers stand still. Its steps are a generator that yields once a tick.

    The result of a control_msgs action does not say that they stand. Robotiq's driver reports no velocity, so its
    controller calls every grip stalled after 50 ms, while the fingers carry on. The joint's position tells the truth.
    """

    def __init__(self, link: GripperLink, fingers: MeasuredFingers, grip: Grip) -> None:
        self._link = link
        self._fingers = fingers
        self._settings = link.settings
        self._grip = grip
        self._linkage = link.linkage
        self._target = self._linkage.position(grip.width)
        self._now = 0.0  # s
        self._action: Any = None
        self._client: Any = None
        self._joint: GripperJoint | None = None
        self._goal: SentGoal | None = None
        self._steps: Generator[None, None, Gripped | None] = self._gripping()

    def advance(self) -> bool:
        self._now += 1.0 / self._settings.rate
        if self._joint is not None:
            self._joint.read()
            if self._joint.position is not None:
                self._fingers.add(self._linkage.width(self._joint.position))
        try:
            next(self._steps)
        except StopIteration as finished:
            self.gripped = finished.value
            return True
        return False

    def halt(self) -> None:
        self._cancel()
        self._steps = self._halting()

    def close(self) -> None:
        self._cancel()
        if self._joint is not None:
            self._joint.close()

    def _gripping(self) -> Generator[None, None, Gripped]:
        if self._link.connect() is None and not self._settings.has_robot():  # as imaginary as the arm
            return Gripped(self._grip.width, False)
        if not (yield from self._wait(self._connect, self._now + CONNECT_SECONDS)):
            raise self._link.absence()
        if self._action is Gripper:
            return (yield from self._gripping_by_width())
        return (yield from self._gripping_by_joint())

    def _gripping_by_width(self) -> Generator[None, None, Gripped]:
        """With our own action, which ends only once the fingers have stopped."""
        goal = Gripper.Goal(width=self._grip.width, force=self._grip.force)
        return checked_gripped((yield from self._response_to(goal, self._now + MOTION_SECONDS)))

    def _gripping_by_joint(self) -> Generator[None, None, Gripped]:
        joint = GripperJoint(self._link.node, self._settings, self._target)
        self._joint = joint
        yield from self._wait(lambda: joint.position is not None, self._now + _FIRST_REPORT_SECONDS)
        deadline = self._now + MOTION_SECONDS
        response = yield from self._response_to(
            self._link.joint_goal(self._action, self._target, self._grip.force), deadline
        )
        checked_position(response)
        result = response.result
        watched_before = joint.watched_seconds
        if result.stalled:
            yield from self._wait(lambda: joint.has_started, self._now + START_SECONDS)

        def has_stopped() -> bool:
            # The wait above may have passed with no reports, so only watched time shows that the joint has stayed.
            may_yet_start = not joint.has_started and joint.watched_seconds - watched_before < START_SECONDS
            return joint.is_still() and not (result.stalled and may_yet_start)

        if joint.position is not None and not (yield from self._wait(has_stopped, deadline)):
            raise MoveError(
                Code.GRIPPER_FAULT,
                f"{self._settings.gripper_joint} was not seen to stand still within {MOTION_SECONDS:g} s",
            )
        width = self._linkage.width(self._best_position(joint, result))
        if result.stalled and not joint.has_started:
            self._judge_unseen_stall(joint, width)
        return Gripped(width, result.stalled and width > self._grip.width + WIDTH_TOLERANCE)

    def _judge_unseen_stall(self, joint: GripperJoint, width: float) -> None:
        """Raises MoveError for fingers that never moved, unless they may have been against something already."""
        settings = self._settings
        if joint.position is None:
            self._link.node.get_logger().warning(
                f"the gripper says that it stalled, and {settings.gripper_joint} is not on "
                f"{settings.joint_states_topic} to confirm it. Robotiq's driver says so of every grip: "
                "set gripper_joint to the name that it publishes"
            )
            return
        is_at_an_end = not WIDTH_TOLERANCE < width < settings.gripper_stroke - WIDTH_TOLERANCE
        if is_at_an_end and abs(width - self._grip.width) > MIN_TRAVEL:
            raise failure_to("move", width)
        if self._fingers.have_yet_to_open(self._grip.width):
            raise failure_to("open", width)

    def _halting(self) -> Generator[None, None, None]:
        """A cancel stops the fingers only while the goal runs. After a stall, it takes a goal to where they are."""
        deadline = self._now + HALT_SECONDS
        if self._goal is None or not (yield from self._wait(self._goal.is_over, deadline)):
            return
        if self._goal.is_rejected() or self._joint is None or self._joint.position is None:
            return
        result = self._goal.response().result
        if result.stalled:
            goal = self._link.joint_goal(self._action, self._best_position(self._joint, result), self._grip.force)
            yield from self._wait(SentGoal(self._client, goal).is_answered, deadline)

    def _best_position(self, joint: GripperJoint, result: Any) -> float:
        """The joint's once it is seen to move. Until then it may be a placeholder, as joint_state_publisher sends."""
        if joint.position is not None and joint.has_started:
            return joint.position
        known = [position for position in (joint.position, position_in(result)) if position is not None]
        return min(known, key=lambda position: abs(position - self._target))

    def _connect(self) -> bool:
        connected = self._link.connect()
        if connected is None:
            return False
        self._action, self._client = connected
        return self._client.server_is_ready()

    def _response_to(self, goal: Any, deadline: float) -> Generator[None, None, Any]:
        self._goal = SentGoal(self._client, goal)
        is_over = yield from self._wait(self._goal.is_over, deadline)
        self._goal.check(is_overdue=not is_over)
        return self._goal.response()

    def _cancel(self) -> None:
        if self._goal is not None:
            self._goal.cancel()

    def _wait(self, condition: Callable[[], bool], deadline: float) -> Generator[None, None, bool]:
        """Returns whether the condition came true in time."""
        while not condition():
            if self._now > deadline:
                return False
            yield
        return True
