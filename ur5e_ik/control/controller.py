"""`Controller`: the governed arm controller, stepped from a loop of your own.

This file has the step, setpoints and moves. `parts.py` builds what they use, `features/` has the other verbs, and
`hosted.py` adds what the ROS node needs.
"""

import copy
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control import configuration
from ur5e_ik.control.devices import IdealDevices
from ur5e_ik.control.features.cell import WithCell
from ur5e_ik.control.features.chunks import WithChunks
from ur5e_ik.control.features.contact import WithContact
from ur5e_ik.control.features.episodes import WithEpisodes
from ur5e_ik.control.features.gripper import WithGripper
from ur5e_ik.control.frames import checked_frame
from ur5e_ik.control.goal_handles import GoalHandle, MoveHandle, RefusedHandle, ResumedHandle
from ur5e_ik.control.gripper import IdealGripper
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.step_result import StepResult
from ur5e_ik.control.stream_verbs import JointValues
from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.motion.hand_moves import safe_goal_of_hand
from ur5e_ik.motion.moves import Move, MoveJ
from ur5e_ik.motion.step_fields import StepFields, oriented, to_pose
from ur5e_ik.motion.steps import decode
from ur5e_ik.numerics.checks import finite_vector, non_negative, vector
from ur5e_ik.planning.cycle_time import Circumstances
from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.planning.step_context import with_step_context
from ur5e_ik.robot import Robot
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.status import STOPPED_ON_REQUEST, Outcome, Status

_NO_REPORT = RobotState()
_RESET = Outcome(Code.STOPPED, "the controller was reset")
_ROUNDING = 1e-9  # ticks


class Controller(WithCell, WithChunks, WithContact, WithEpisodes, WithGripper):
    """An arm under the governor, with every verb of `connect()`. Time passes only when it is stepped.

    It uses no ROS, thread or subprocess, and the same calls give the same bits. It can be copied and pickled at any
    moment. `ArmVerbs` describes the verbs; one that waits steps the controller until it has ended. Beyond those, it has
    `step`, `reset`, `period`, `robot` and `target`, and the pins `inputs`, `outputs` and `analog_outputs`.

        arm = Controller("lab", max_tcp_speed=0.5)
        arm.set_pose(X)
        command = arm.step().joints
    """

    def __init__(self, config: PathLike | None = None, **parameters: Any) -> None:
        """`config` is a configuration file or a shipped one's name, and `parameters` override it.

        Dotted names nest as dictionaries. Those of topics and of the driver have no effect. Raises ConfigError or
        ModelError.
        """
        cell = configuration.load_workcell(config, parameters)
        self._set_up(cell, InlinePlanRunner(), IdealGripper(), IdealDevices())

    def reset(self, q: ArrayLike | None = None) -> None:
        """Put the arm at rest at the joints `q`, or at `initial_joints`, and be as new. Parameters and pins stay."""
        self._start_again_at(None if q is None else finite_vector(q, len(self._joint_names), "q"), _RESET)

    def step(
        self,
        joints: ArrayLike | None = None,
        speed_scale: float = 1.0,
        *,
        wrench: ArrayLike | None = None,
        gripper_width: float | None = None,
        interval: float | None = None,
    ) -> StepResult:
        """Let one `period` pass, and return the next command.

        joints: the measured ones, if there is a robot or a simulation. From the first on, until `reset`, they are
            watched as a driver's would be: an arm that does not follow is a fault. Without them, it follows perfectly.
        speed_scale: from 0 to 1. It multiplies `speed_override`.
        wrench: what the world exerts on the tool point, along the axes of `world`: three forces and three torques. From
            the first on, until `reset`, one that is absurd or fails to come ends all that depends on it. Without it,
            the tool touches nothing.
        gripper_width: the measured one, in m, if you have fingers to move to each result's `gripper_width`. From the
            first on, until `reset`, a grip ends when they stand still. Without it, they follow perfectly.
        interval: the seconds that really passed since the last step. The status then tells of late ticks.
        """
        began = time.perf_counter()
        scale = min(non_negative(speed_scale, "speed_scale"), 1.0)
        seconds = self._period if interval is None else non_negative(interval, "interval", math.inf)
        if gripper_width is not None:
            self._report_width(gripper_width)
        report = _NO_REPORT if joints is None else self._report_of(joints)
        if wrench is not None:
            self._force_inputs.report_at_tool(wrench, report.joints)
        command = self._tick(report, scale, False, seconds)
        snapshot = self._arbiter.snapshot(command)
        grip = self._gripper_arbiter.command
        elapsed = time.perf_counter() - began
        return StepResult(command.joints, command.velocities, command.tool_pose, snapshot, elapsed, grip)

    @property
    def period(self) -> float:
        """The seconds of one step: 1 / `rate`."""
        return self._period

    @property
    def robot(self) -> Robot:
        """The kinematics, from `world` to the tool point."""
        return self.workcell.robot

    @property
    def target(self) -> np.ndarray | None:
        """The 4x4 pose at which the tool is meant to end, if there is a goal or a setpoint."""
        target = self._arbiter.target()
        return None if target is None else target.copy()

    # The verbs that `connect()` has too. The moves check their arguments in `ArmVerbs`, and come to `_start_sequence`.

    @property
    def joint_names(self) -> list[str]:
        return self._joint_names.copy()

    @property
    def status(self) -> Status:
        return self._arbiter.snapshot(Command(self._governor)).status()

    @property
    def joints(self) -> np.ndarray:
        """Where the arm is: as last measured, or else as last commanded."""
        measured = self._arbiter.link.measured_joints()
        return self._governor.q if measured is None else measured.copy()

    @property
    def tool_pose(self) -> np.ndarray:
        measured = self._arbiter.link.measured_joints()
        return self._governor.tool_pose if measured is None else self.robot.fk(measured)

    def observe(self) -> Observation:
        command = Command(self._governor)
        commanded = command.joints
        monitor = self._arbiter.link.monitor
        if monitor is None or monitor.joints is None:
            state = (commanded, command.velocities, command.tool_pose)
        else:
            state = (monitor.joints.copy(), monitor.velocities(), self.robot.fk(monitor.joints))
        grip = self._gripper_arbiter.command
        return Observation(
            self.now(),
            *state,
            self._gripper_arbiter.width,
            commanded,
            None if grip is None else grip.width,
            self._arbiter.snapshot(command),
            self._arbiter.stop_count,
            self.wrench,
        )

    def now(self) -> float:
        """The simulated seconds since the start, or since `reset`."""
        return self._ticks * self._period - self._time_to_tick

    def sleep(self, seconds: float) -> None:
        """Step through so many seconds. Parts of a period add up, so a loop at any rate keeps its time."""
        beyond_next_tick = non_negative(seconds, "seconds") - self._time_to_tick
        periods = beyond_next_tick / self._period
        ticks = max(math.ceil(periods - _ROUNDING), 0)
        self._step_until(lambda: False, ticks * self._period)
        self._time_to_tick = (ticks - periods) * self._period if ticks - periods > _ROUNDING else 0.0

    def set_pose(
        self,
        pose: ArrayLike,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str | np.ndarray = "",
        stamp: float = 0.0,
        hand: str = "",
    ) -> None:
        self._setpoints.set_pose(oriented(pose, rpy, rotvec), frame, stamp, hand, age=self._time_to_tick)

    def set_twist(self, twist: ArrayLike, *, frame: str | np.ndarray = "", hand: str = "") -> None:
        self._setpoints.set_twist(twist, frame, hand, age=self._time_to_tick)

    def set_joints(self, joints: JointValues, *, stamp: float = 0.0) -> None:
        self._setpoints.set_joints(joints, stamp, age=self._time_to_tick)

    def set_joint_velocities(self, velocities: JointValues) -> None:
        self._setpoints.set_joint_velocities(velocities, age=self._time_to_tick)

    def clear_setpoint(self, *, hand: str = "") -> None:
        self._setpoints.clear(hand)

    def stop(self) -> None:
        self._arbiter.stop(STOPPED_ON_REQUEST)
        self._gripper_arbiter.stop(STOPPED_ON_REQUEST)

    def pause(self) -> bool:
        return self._executor.pause()

    def resume(self) -> ResumedHandle:
        self._arbiter.check_takes_goals()
        self._arbiter.stage.before_goal(resumed=self._executor.suspension.goal)
        return ResumedHandle(self._step_until, self._executor, self._arbiter)

    def solve_ik(
        self,
        pose: ArrayLike,
        seed: ArrayLike | None = None,
        *,
        rpy: ArrayLike | None = None,
        rotvec: ArrayLike | None = None,
        frame: str | np.ndarray = "",
        free_orientation: bool = False,
        free_spin: bool = False,
    ) -> np.ndarray:
        matrix, is_position = to_pose(oriented(pose, rpy, rotvec))
        move = MoveJ(
            matrix,
            frame=checked_frame(frame),
            keep_orientation=is_position,
            free_orientation=free_orientation,
            free_spin=free_spin,
        )
        start = self._governor.q if seed is None else finite_vector(seed, len(self._joint_names), "the seed")
        with with_step_context([move], 0):
            return safe_goal_of_hand(self.workcell, move, start, self._rest.joints if seed is None else None)

    def close(self) -> None:
        """There is nothing to release. It is here so that a script for `connect()` runs unchanged."""

    def __copy__(self) -> "Controller":
        """A copy shares nothing, or stepping one would move the other."""
        return copy.deepcopy(self)

    # Stepping.

    def _tick(self, report: RobotState, speed_scale: float, is_robot_paused: bool, interval: float) -> Command:
        """Take in a robot's report, and have the source that the arbiter chooses ask the governor for a command."""
        arbiter = self._arbiter
        self._follow_fingers()
        arbiter.begin_tick(report, speed_scale, is_robot_paused, interval)
        for listener in self._listeners:
            listener.before_command()

        command = arbiter.choose_source().step(arbiter.tick)

        arbiter.link.commanded()
        self._end_tick()
        measured = arbiter.link.measured_joints()
        self._postures.add(self._ticks * self._period, command.joints if measured is None else measured)
        for listener in self._listeners:
            listener.after_command()
        return command

    def _report_of(self, joints: ArrayLike) -> RobotState:
        """A user's measured joints, as a robot's report. After the first, one that is absurd is passed over."""
        if self._arbiter.link.monitor is None:
            self._arbiter.watch_from(finite_vector(joints, len(self._joint_names), "joints"))
        return RobotState(vector(joints, len(self._joint_names), "joints"), held=self._governor.q)

    def _step_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        self._check_can_wait()
        last_tick = self._ticks + seconds / self._period - _ROUNDING
        while self._ticks < last_tick and not condition():
            self._tick(_NO_REPORT, 1.0, False, self._period)
        return condition()

    def _check_can_wait(self, is_dry_run: bool = False) -> None:
        """Waiting would step it without the measurements that it has come to rely on."""
        if is_dry_run:
            return
        measurements = (
            ("measured joints", "joints", self._arbiter.link.monitor is not None),
            ("a measured width", "gripper_width", self._has_reported_width()),
            ("a wrench", "wrench", self._arbiter.stage.has_sensor()),
        )
        for given, keyword, is_given in measurements:
            if is_given:
                raise Error(
                    f"this controller is given {given}, so only your own loop may step it: "
                    f"pass wait=False and call step({keyword}=...), or reset() it"
                )

    # Starting goals.

    def _start_move(self, step: StepFields, dry_run: bool) -> GoalHandle:
        return self._start_sequence([step], dry_run)

    def _start_sequence(self, steps: list[StepFields], dry_run: bool) -> GoalHandle:
        for step in steps:
            step.frame = checked_frame(step.frame)
        try:
            handle = self._submit([decode(step) for step in steps], dry_run)
        except MoveError as error:
            return RefusedHandle(self._step_until, Outcome(error.code, error.message))
        self._executor.poll(may_move=False)  # so that a dry run takes no simulated time
        return handle

    def _submit(self, moves: Sequence[Move], dry_run: bool) -> MoveHandle:
        """Raises MoveError if no goal is taken now."""
        self._arbiter.check_takes_goals()
        self._follow_fingers()
        if dry_run:
            is_real_time = not isinstance(self._devices, IdealDevices)
            goal = self._executor.start_dry_run(moves, Circumstances(self._gripper_arbiter.width, is_real_time))
        else:
            self._check_sensors_for(moves)
            self._arbiter.stage.before_goal()
            goal = self._executor.start(moves)
        return MoveHandle(self._step_until, goal, self._executor, self._arbiter)
