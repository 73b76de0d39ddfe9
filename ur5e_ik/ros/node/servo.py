"""MoveIt Servo's topics and services, so that a teleoperation node that was written for it drives this controller."""

import itertools
import math
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Error, InputError
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_matrix, to_seconds, xyz
from ur5e_ik.ros.node.bad_input import BadInput
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames
from ur5e_ik.ros.node.servo_poses import SpeedLimitedGoal
from ur5e_ik.ros.polling import PolledSubscription, Taken, advertise, optional_interface
from ur5e_ik.settings import Settings
from ur5e_ik.status import Activity, Reason, Status


class _CommandType(IntEnum):
    """As in moveit_msgs/ServoCommandType."""

    JOINT_JOG = 0
    TWIST = 1
    POSE = 2


# The constants of moveit_msgs/ServoStatus for each reason: while the arm moves, and once it is blocked.
_STATUS_CODES = {
    Reason.BAD_INPUT: ("INVALID", "INVALID"),
    Reason.ROBOT: ("NO_WARNING", "INVALID"),
    Reason.SINGULARITY: ("DECELERATE_FOR_APPROACHING_SINGULARITY", "HALT_FOR_SINGULARITY"),
    Reason.OUT_OF_REACH: ("DECELERATE_FOR_APPROACHING_SINGULARITY", "HALT_FOR_SINGULARITY"),
    Reason.KEEP_OUT: ("DECELERATE_FOR_COLLISION", "HALT_FOR_COLLISION"),
    Reason.JOINT_LIMIT: ("JOINT_BOUND", "JOINT_BOUND"),
}


class Servo:
    """Turns Servo's commands into setpoints. The arm brakes when the last is `twist_timeout` old.

    Until a command type is chosen, every type is obeyed: nodes that were written for Humble never choose one.
    """

    def __init__(self, node: Node, controller: HostedController, frames: Frames) -> None:
        self._node = node
        self._controller = controller
        self._frames = frames
        self._bad_input = BadInput(node, controller)
        self._is_paused = False
        self._chosen_type: _CommandType | None = None
        self._has_the_arm = False  # whether its setpoint is one of Servo's
        self._pose_goal: SpeedLimitedGoal | None = None
        self._pose_came_at = -math.inf  # s, on the node's clock

        prefix = self._settings.servo_node
        topics = {
            _CommandType.TWIST: (TwistStamped, "delta_twist_cmds"),
            _CommandType.POSE: (PoseStamped, "pose_target_cmds"),
        }
        joint_jog = self._optional("control_msgs.msg", "JointJog", "delta_joint_cmds")
        if joint_jog is not None:
            topics[_CommandType.JOINT_JOG] = (joint_jog, "delta_joint_cmds")
        self._subscriptions = {
            kind: PolledSubscription(node, message_type, f"{prefix}/{topic}")
            for kind, (message_type, topic) in topics.items()
        }
        self._qos_turns = itertools.cycle(self._subscriptions.values())

        self._status_type = self._optional("moveit_msgs.msg", "ServoStatus", "status")
        if self._status_type is not None:
            self._status_publisher = advertise(node, self._status_type, f"{prefix}/status")
        switch_type = self._optional("moveit_msgs.srv", "ServoCommandType", "switch_command_type")
        if switch_type is not None:
            node.create_service(switch_type, f"{prefix}/switch_command_type", self._on_switch)
        node.create_service(SetBool, f"{prefix}/pause_servo", self._on_pause)
        for name, pauses in (("start_servo", False), ("unpause_servo", False), ("stop_servo", True)):
            node.create_service(Trigger, f"{prefix}/{name}", partial(self._on_trigger, pauses))

    def read(self) -> None:
        """Pass on the newest command of each type, oldest first, or brake if the last has expired."""
        now = seconds_on(self._node.get_clock())
        arrivals = [(kind, taken) for kind, each in self._subscriptions.items() if (taken := each.take()) is not None]
        if not self._controller.takes_setpoints:
            self.forget()
            if arrivals:
                self._controller.report_ignored_setpoint()
            return
        for kind, taken in sorted(arrivals, key=lambda arrival: -arrival[1].age):
            self._pass_on(kind, taken, now)
        if self._pose_goal is not None and now - self._pose_came_at > self._settings.twist_timeout:
            self._brake()  # velocities time out in the controller
        if self._pose_goal is not None:
            goal = self._pose_goal.advance(self._commanded_pose(), self._controller.period)
            if goal is not None:
                self._controller.set_pose(goal)

    def forget(self) -> None:
        """The arm's setpoint is no longer Servo's, so it is not Servo's to drop."""
        self._has_the_arm = False
        self._pose_goal = None

    def discard(self) -> None:
        """Throw away every command that has come."""
        self.forget()
        for subscription in self._subscriptions.values():
            subscription.take_raw()

    def publish_status(self, status: Status) -> None:
        if self._status_type is None:
            return
        names = _STATUS_CODES.get(status.reason, ("NO_WARNING", "NO_WARNING"))
        code = getattr(self._status_type, names[status.state == Activity.BLOCKED])
        self._status_publisher.publish(self._status_type(code=code, message=status.message))

    def match_publisher_qos(self) -> None:
        """Of one topic. They take turns, since the ROS graph is slow."""
        next(self._qos_turns).match_publisher_qos()

    @property
    def _settings(self) -> Settings:
        return self._controller.workcell.settings

    def _optional(self, module: str, name: str, needed_for: str) -> Any:
        interface = optional_interface(module, name)
        if interface is None:
            package = module.partition(".")[0].replace("_", "-")
            self._node.get_logger().warning(f"Servo's {needed_for} needs {name}: install ros-jazzy-{package}")
        return interface

    def _pass_on(self, kind: _CommandType, taken: Taken, now: float) -> None:
        if self._is_paused:  # a sender may well go on, while something else has the arm
            return
        commands: dict[_CommandType, Callable[[Any, float], None]] = {
            _CommandType.JOINT_JOG: self._jog,
            _CommandType.TWIST: self._twist,
            _CommandType.POSE: self._pose,
        }
        came_at = now - taken.age
        try:
            if self._chosen_type not in (None, kind):
                raise InputError(f"switch_command_type has chosen {_CommandType(self._chosen_type).name}")
            self._check_stamp(to_seconds(taken.message.header.stamp), came_at)
            commands[kind](taken.message, came_at)
        except FrameAwaitedError:
            return  # the next command may find it
        except Error as error:
            self._bad_input.report_dropped(self._subscriptions[kind].topic, error)
            return
        self._has_the_arm = True

    def _check_stamp(self, stamp: float, came_at: float) -> None:
        """Raises InputError for a command that was held up on its way. One without a stamp is taken as new."""
        if stamp != 0.0 and came_at - stamp > self._settings.twist_timeout:
            raise InputError(f"its stamp is {came_at - stamp:.3g} s old, beyond twist_timeout; do the clocks agree?")

    def _jog(self, message: Any, _came_at: float) -> None:
        names = message.joint_names
        if len(message.velocities) != len(names):
            raise InputError(f"it has {len(message.velocities)} velocities for {len(names)} joints")
        if len(set(names)) < len(names):
            raise InputError("it names a joint twice")
        if message.displacements:
            self._node.get_logger().warning("a JointJog's displacements are ignored, as by Servo", once=True)
        velocities = finite_vector(message.velocities, len(names), "the velocities")
        if self._settings.servo_command_in_type == "unitless":
            velocities = self._settings.servo_joint_scale * _within_one(velocities)
        by_name = dict(zip(names, velocities, strict=True))
        self._controller.set_joint_velocities(by_name or np.zeros(len(self._controller.joint_names)))
        self._pose_goal = None

    def _twist(self, message: TwistStamped, _came_at: float) -> None:
        parts = finite_vector([*xyz(message.twist.linear), *xyz(message.twist.angular)], 6, "the twist").reshape(2, 3)
        scales = self._speeds()
        if self._settings.servo_command_in_type == "unitless":
            scaled = [scale * _within_one(part) for part, scale in zip(parts, scales, strict=True)]
        else:
            scaled = [part / max(np.linalg.norm(part) / scale, 1.0) for part, scale in zip(parts, scales, strict=True)]
        self._controller.set_twist(np.concatenate(scaled), frame=self._frames.pose(message.header))
        self._pose_goal = None

    def _pose(self, message: PoseStamped, came_at: float) -> None:
        target = self._frames.pose(message.header) @ to_matrix(message.pose)
        if self._pose_goal is None:
            self._pose_goal = SpeedLimitedGoal(self._commanded_pose(), self._speeds())
            self._pose_came_at = came_at
        self._pose_goal.speeds = self._speeds()
        self._pose_goal.add(target, came_at - self._pose_came_at)
        self._pose_came_at = came_at

    def _speeds(self) -> tuple[float, float]:
        return self._settings.servo_linear_scale, self._settings.servo_rotational_scale

    def _commanded_pose(self) -> np.ndarray:
        return self._controller.robot.fk(self._controller.commanded_joints)

    def _brake(self) -> None:
        if self._has_the_arm:
            self._controller.clear_setpoint()
        self.forget()

    def _set_paused(self, is_paused: bool, response: Any) -> Any:
        if is_paused != self._is_paused:
            self._brake()
            self.discard()
        self._is_paused = is_paused
        response.success = True
        response.message = "Servo's commands are ignored" if is_paused else "Servo's commands are obeyed"
        return response

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        return self._set_paused(request.data, response)

    def _on_trigger(self, pauses: bool, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return self._set_paused(pauses, response)

    def _on_switch(self, request: Any, response: Any) -> Any:
        response.success = request.command_type in list(_CommandType)
        if response.success and request.command_type != self._chosen_type:
            self._chosen_type = _CommandType(request.command_type)
            self._brake()
        return response


def _within_one(values: np.ndarray) -> np.ndarray:
    """Unitless values, all scaled down together if any is beyond -1 to 1."""
    return values / np.abs(values).max(initial=1.0)
