"""`Controller`: the governed arm controller, stepped from a loop of your own or by the ROS node."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control import configuration
from ur5e_ik.control.action_runner import ActionRunner
from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.cell_verbs import SAVED_PARAMETERS
from ur5e_ik.control.chunks import Chunks
from ur5e_ik.control.contact.force_inputs import ForceInputs
from ur5e_ik.control.contact.governors import Governors
from ur5e_ik.control.contact.stage import ContactStage
from ur5e_ik.control.devices import Devices, IdealDevices
from ur5e_ik.control.goal_handles import ChunkHandle, GoalHandle, GripHandle, MoveHandle, RefusedHandle, ResumedHandle
from ur5e_ik.control.gripper import Gripper, GripperArbiter, IdealGripper
from ur5e_ik.control.gripper_widths import checked_measured_width, checked_width, checked_widths
from ur5e_ik.control.health import Health
from ur5e_ik.control.joint_values import joint_vector, refuse_other_units
from ur5e_ik.control.observation import Observation
from ur5e_ik.control.outputs.output import Output, Progress, Slider
from ur5e_ik.control.outputs.pacer import Pacer
from ur5e_ik.control.posture_history import PostureHistory
from ur5e_ik.control.reported_gripper import ReportedGripper
from ur5e_ik.control.robot_link import monitor_for
from ur5e_ik.control.sources.hands_follower import HandsFollower
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.rest_posture import RestPosture
from ur5e_ik.control.sources.setpoint_follower import SetpointFollower
from ur5e_ik.control.step_result import StepResult
from ur5e_ik.control.stream_verbs import JointValues
from ur5e_ik.control.tick_feed import EpisodesInProgress, TickFeed
from ur5e_ik.control.tick_samples import whole_request
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.episodes.samples import Response
from ur5e_ik.errors import Code, Error, InputError, MoveError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.motion.actions import checked_level, checked_pin
from ur5e_ik.motion.hand_moves import frame_for, safe_goal_of_hand
from ur5e_ik.motion.moves import Grip, Move, MoveJ, is_guarded, width_of_command
from ur5e_ik.motion.step_fields import StepFields, oriented, to_pose, to_whole_poses
from ur5e_ik.motion.steps import decode
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.poses import checked_pose, finite_vector, non_negative, vector
from ur5e_ik.planning.cycle_time import Circumstances
from ur5e_ik.planning.plan_runner import InlinePlanRunner, PlanRunner
from ur5e_ik.planning.step_context import with_step_context
from ur5e_ik.robot import Robot
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.attachments import Attachments
from ur5e_ik.scene.hands import checked_hand
from ur5e_ik.scene.obstacles import Cloud, Obstacle
from ur5e_ik.scene.point_cloud import CLOUD_KEY, checked_points, make_cloud
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import ObstacleKey
from ur5e_ik.settings import Settings
from ur5e_ik.status import SHUTTING_DOWN, STOPPED_ON_REQUEST, Outcome, Status
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_inputs import MAX_STAMP, checked_stamp, checked_times
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

_NO_REPORT = RobotState()
_RESET = Outcome(Code.STOPPED, "the controller was reset")
_CLEARED = Outcome(Code.CANCELED, "the setpoint was cleared")
_ROUNDING = 1e-9  # ticks

_Self = TypeVar("_Self", bound="Controller")


class Controller(ArmVerbs):
    """An arm under the governor, with every verb of `connect()`. Time passes only when it is stepped.

    It uses no ROS, thread or subprocess, and the same calls give the same bits. It can be copied and pickled at any
    moment. `ArmVerbs` describes the verbs; one that waits steps the controller until it has ended.

        arm = Controller("lab", max_tcp_speed=0.5)
        arm.set_pose(X)
        command = arm.step().joints
    """

    _time_to_tick: float  # s from `now` to the next tick, after a sleep that ended between two

    def __init__(self, config: PathLike | None = None, **parameters: Any) -> None:
        """`config` is a configuration file or a shipped one's name, and `parameters` override it.

        Dotted names nest as dictionaries. Those of topics and of the driver have no effect. Raises ConfigError or
        ModelError.
        """
        self._set_up(
            configuration.load_workcell(config, parameters), InlinePlanRunner(), IdealGripper(), None, IdealDevices()
        )

    def reset(self, q: ArrayLike | None = None) -> None:
        """Put the arm at rest at the joints `q`, or at `initial_joints`, and be as new. Only the parameters stay."""
        if self._pacer is not None:
            raise Error("a controller that drives a robot cannot be reset; move the robot instead")
        cell = self._arbiter.workcell.as_configured()
        start = cell.initial_joints() if q is None else finite_vector(q, len(self.joint_names), "q")
        self._executor.abandon(_RESET)
        self._follower.stop(_RESET)
        self._gripper_arbiter.stop(_RESET)
        self._action_runner.tick()  # which resets the outputs of a goal that has just ended
        self._episodes.end_at_reset()
        stop_count = self._arbiter.stop_count
        self._start_at(cell.with_world(cell.world.changed(removed=[CLOUD_KEY])), start)
        self._arbiter.stop_count = stop_count + 1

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
            self._report_width(checked_measured_width(gripper_width))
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

    @property
    def inputs(self) -> dict[int, bool]:
        """The digital inputs by their pins, for you to set. One that is missing is low."""
        return self._ideal_devices().inputs

    @property
    def outputs(self) -> dict[int, bool]:
        """The digital outputs that have been set, by their pins."""
        return self._ideal_devices().outputs

    @property
    def analog_outputs(self) -> dict[int, float]:
        """Likewise, each from 0 to 1."""
        return self._ideal_devices().analog_outputs

    # The verbs that `connect()` has too. The moves are in `ArmVerbs`.

    @property
    def joint_names(self) -> list[str]:
        return self._joint_names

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

    @property
    def hand_names(self) -> list[str]:
        return list(self.workcell.hands)

    @property
    def hand_poses(self) -> dict[str, np.ndarray]:
        return self.workcell.hand_poses(self.joints)

    @property
    def gripper_stroke(self) -> float:
        return self._gripper_arbiter.stroke

    @property
    def wrench(self) -> np.ndarray | None:
        return self._force_inputs.wrench()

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
        age: float = 0.0,
    ) -> None:
        """As `StreamVerbs.set_pose`. `age` is how many seconds ago it arrived, for a stream that is read late."""
        matrix, is_position = to_pose(oriented(pose, rpy, rotvec))
        if hand != "":
            checked_hand(hand, self.workcell.hands)
        if not _is_world(frame):
            matrix = self._pose_of(frame, hand) @ matrix
        seconds = non_negative(age, "age") + self._time_to_tick
        if self._accepts_setpoint():
            taken_at = checked_stamp(stamp)
            self._follower.for_hand(hand).set_pose(matrix, is_position, seconds, taken_at)

    def set_twist(self, twist: ArrayLike, *, frame: str | np.ndarray = "", hand: str = "", age: float = 0.0) -> None:
        """As `StreamVerbs.set_twist`. `age` is how many seconds ago it arrived."""
        values = finite_vector(twist, 6, "the twist")
        checked_hand(hand, self.workcell.hands)
        if not _is_world(frame):
            values = (values.reshape(2, 3) @ self._pose_of(frame, hand)[:3, :3].T).ravel()
        seconds = non_negative(age, "age") + self._time_to_tick
        if self._accepts_setpoint():
            self._follower.for_hand(hand).set_twist(values, seconds)

    def set_joints(self, joints: JointValues, *, stamp: float = 0.0, age: float = 0.0) -> None:
        """As `StreamVerbs.set_joints`. `age` is how many seconds ago they arrived."""
        values = joint_vector(joints, self._joint_names, "the joints", missing=math.nan)
        refuse_other_units(values, self.workcell.multibody)
        seconds = non_negative(age, "age") + self._time_to_tick
        if self._accepts_setpoint():
            self._follower.set_joints(values, seconds, checked_stamp(stamp))

    def set_joint_velocities(self, velocities: JointValues, *, age: float = 0.0) -> None:
        """As `StreamVerbs.set_joint_velocities`. `age` is how many seconds ago they arrived."""
        values = joint_vector(velocities, self._joint_names, "the velocities", missing=0.0)
        seconds = non_negative(age, "age") + self._time_to_tick
        if self._accepts_setpoint():
            self._follower.set_joint_velocities(values, seconds)

    def set_gripper(self, width: float) -> None:
        checked = checked_width(width, self.gripper_stroke)
        if not self._arbiter.is_shutting_down:
            self._chunks.release_gripper()
            self._gripper_arbiter.set_width(checked)

    def follow_poses(
        self, times: ArrayLike, poses: Sequence[ArrayLike], *, frame: str = "", gripper: ArrayLike | None = None
    ) -> ChunkHandle:
        knots = checked_times(times, poses)
        matrices = to_whole_poses(poses)
        if not _is_world(frame):
            matrices = self._pose_of(frame) @ matrices
        widths = checked_widths(gripper, len(knots), self.gripper_stroke)
        return self.follow(TimedPoses(knots, matrices), -self._time_to_tick, widths)

    def follow_joints(
        self,
        times: ArrayLike,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        start: float = 0.0,
        gripper: ArrayLike | None = None,
        slide: bool = False,
    ) -> ChunkHandle:
        path = JointPath(self.workcell, times, positions, velocities, bool(slide))
        begin = non_negative(start, "start", MAX_STAMP) or self.now()
        widths = checked_widths(gripper, len(path.times), self.gripper_stroke)
        return self.follow(path, begin - self.now() - self._time_to_tick, widths)

    def clear_setpoint(self, *, hand: str = "") -> None:
        if checked_hand(hand, self.workcell.hands):
            self._follower.stop_hand(hand, _CLEARED)
        else:
            self._follower.stop(_CLEARED)

    def stop(self) -> None:
        self._arbiter.stop(STOPPED_ON_REQUEST)
        self._gripper_arbiter.stop(STOPPED_ON_REQUEST)

    def pause(self) -> bool:
        return self._executor.pause()

    def resume(self) -> ResumedHandle:
        self._arbiter.check_takes_goals()
        kept = self._executor.suspension.goal
        if kept is not None and kept.was_compliant and self._contact.compliance is None:
            raise MoveError(Code.INVALID_GOAL, "the tool was compliant in that goal; set_compliance again, to resume")
        self._contact.before_goal()
        return ResumedHandle(self._step_until, self._executor, self._arbiter)

    def zero_wrench(self) -> None:
        self._force_inputs.zero()

    def set_compliance(
        self,
        *,
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        force: ArrayLike | None = None,
        frame: str = "",
    ) -> None:
        if self.workcell.hands:
            raise MoveError(Code.INVALID_GOAL, "a robot with several hands cannot be compliant")
        self._force_inputs.set_compliance(stiffness, damping, force, frame)

    def clear_compliance(self) -> None:
        self._force_inputs.clear_compliance()

    def set_output(self, pin: int, value: bool | float = True, *, analog: bool = False) -> None:
        self._devices.set_output(checked_pin(pin, analog=analog), checked_level(value, analog=analog), bool(analog))

    def read_input(self, pin: int) -> bool:
        return bool(self._devices.read_input(checked_pin(pin)))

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
            frame=_checked_frame(frame),
            keep_orientation=is_position,
            free_orientation=free_orientation,
            free_spin=free_spin,
        )
        start = self._governor.q if seed is None else finite_vector(seed, len(self.joint_names), "the seed")
        with with_step_context([move], 0):
            return safe_goal_of_hand(self.workcell, move, start, self._rest.joints if seed is None else None)

    def set_cloud(self, points: ArrayLike | None, *, frame: str | np.ndarray = "", stamp: float = 0.0) -> None:
        rows = checked_points(points)
        postures = self._postures.postures_at(checked_stamp(stamp))
        cloud = make_cloud(self.workcell, rows, _checked_frame(frame), postures)
        self.use_cloud(cloud, self.now() - stamp if stamp else None)

    def configure(self, values: Mapping[str, Any]) -> None:
        self._configure_quietly(values)
        configuration.log_doubts(self._arbiter.workcell.settings, values, self.workcell)

    def close(self) -> None:
        """There is nothing to release. It is here so that a script for `connect()` runs unchanged."""

    def __copy__(self) -> "Controller":
        """A copy shares nothing, or stepping one would move the other."""
        return copy.deepcopy(self)

    # For a host that runs it in real time, as the ROS node does. They take and give the package's inner types.

    @classmethod
    def from_workcell(
        cls: type[_Self],
        cell: Workcell,
        plan_runner: PlanRunner,
        gripper: Gripper,
        output: Output | None = None,
        devices: Devices | None = None,
    ) -> _Self:
        """With the host's own planner, gripper and devices. With an `output` it drives a robot, by `step_driver`."""
        controller = cls.__new__(cls)
        controller._set_up(cell, plan_runner, gripper, output, devices or IdealDevices())
        return controller

    def step_driver(self, report: RobotState, slider: Slider, progress: Progress, interval: float) -> float:
        """In place of `step`: send the output a command if one is due. Returns the seconds until the next call."""
        assert self._pacer is not None
        self._follow_fingers()
        delay = self._pacer.tick(report, slider, progress, interval)
        self._end_tick()
        return delay

    @property
    def workcell(self) -> Workcell:
        """The robot, limits and obstacles in use. Any thread may read it, and check collisions `with_own_scratch`."""
        return self._arbiter.workcell.cell

    @property
    def commanded_joints(self) -> np.ndarray:
        """The last command."""
        return self._governor.q

    @property
    def trajectory(self) -> Trajectory | None:
        """The plan of the goal that is running."""
        goal = self._executor.running
        return None if goal is None else goal.trajectory

    @property
    def health(self) -> Health:
        """What a host needs for its diagnostics, and to know when it may end."""
        are_devices_idle = self._gripper_arbiter.is_idle() and self._action_runner.is_idle()
        return Health.of(self._arbiter, self._governor.is_at_rest() and are_devices_idle)

    @property
    def takes_setpoints(self) -> bool:
        """False while a goal is planned or runs, during a fault, and once shutting down. They are then ignored."""
        return self._arbiter.takes_setpoints()

    def response(self) -> Response:
        """What was asked of the arm on the last tick, and the command that came of it."""
        asked = self._arbiter.active_source().asked()
        grip = self._gripper_arbiter.command
        width = None if grip is None else grip.width
        commanded = self._governor.q
        request = whole_request(asked, self._arbiter.target(), width, self.robot, commanded)
        return Response(self._ticks * self._period, request, commanded)

    @property
    def setpoint_refusal(self) -> Outcome | None:
        """Why setpoints are ignored, if they are."""
        return self._arbiter.setpoint_refusal()

    def submit(self, moves: Sequence[Move], dry_run: bool = False) -> MoveHandle:
        """Start decoded moves as one goal, at no cost for their number. Raises MoveError if no goal is taken now."""
        self._arbiter.check_takes_goals()
        self._follow_fingers()
        if dry_run:
            is_real_time = not isinstance(self._devices, IdealDevices)
            goal = self._executor.start_dry_run(moves, Circumstances(self._gripper_arbiter.width, is_real_time))
        else:
            if any(map(is_guarded, moves)) and not self.workcell.hands:  # with those, the planner refuses it
                self._force_inputs.check_sensor()
            self._contact.before_goal()
            goal = self._executor.start(moves)
        return MoveHandle(self._step_until, goal, self._executor, self._arbiter)

    def submit_grip(self, width: str | float, force: float) -> GoalHandle:
        """Start a grip, to a width in m or by a command. One that is refused has ended already.

        The gripper is no part of the arm, so it still works while the robot has a fault.
        """
        if self._arbiter.is_shutting_down:
            return RefusedHandle(self._step_until, SHUTTING_DOWN)
        try:
            goal = self._gripper_arbiter.start(
                Grip(width_of_command(width) if isinstance(width, str) else width, force)
            )
        except InputError as error:
            return RefusedHandle(self._step_until, Outcome(Code.INVALID_GOAL, str(error)))
        self._chunks.release_gripper()
        return GripHandle(self._step_until, goal, self._gripper_arbiter)

    def follow(
        self, path: TimedPoses | JointPath, delay: float = 0.0, widths: np.ndarray | None = None, hand: str = ""
    ) -> ChunkHandle:
        """Follow a path that another thread made ready, from `delay` s after now, with any checked `widths`."""
        return ChunkHandle(self._step_until, self._chunks.start(path, widths, delay, hand), self._chunks)

    def report_wrench(self, reading: np.ndarray | None, why_none: str) -> None:
        """Before a tick: a sensor's new reading, with its bias, in the frame of `tip_link`; or in words why none is."""
        self._force_inputs.report_at_flange(reading, why_none)

    def report_bad_input(self, message: str) -> None:
        """Show in the status, for a while, that an input was dropped."""
        self._arbiter.report_bad_input(message)

    def report_ignored_setpoint(self) -> None:
        """Show in the status that a setpoint came while none is taken, and was not even read."""
        self._arbiter.note_ignored_setpoint()

    def report_lateness(self, seconds: float) -> None:
        """The tick to come is this late. Say so before giving the setpoints that came meanwhile."""
        self._follower.set_lateness(seconds)

    def prepare(self, settings: Settings) -> Workcell:
        """The slow half of `reconfigure`. It changes nothing, so any thread may call it. Raises ConfigError."""
        return self._arbiter.workcell.prepare(settings)

    def reconfigure(self, settings: Settings, prepared: Workcell | None = None) -> None:
        """Take settings whose live parameters have changed, with what `prepare` gave for them, if it was asked."""
        self._arbiter.reconfigure(settings, prepared)
        self._gripper_arbiter.force = settings.gripper_setpoint_force

    def change_world(self, added: Iterable[Obstacle] = (), removed: Iterable[ObstacleKey] = ()) -> None:
        """Put obstacles in place of any of their kind and name, and remove others, apart from the parameters."""
        self._arbiter.workcell.change_world(added, removed)

    def change_objects(
        self, added: Iterable[Obstacle], removed: Iterable[ObstacleKey], attachments: Attachments, prepared: Workcell
    ) -> None:
        """As `change_world`, with other attachments. Another thread has `prepared` a workcell with all of these."""
        self._arbiter.workcell.change_objects(added, removed, attachments, prepared)

    def use_cloud(self, cloud: Cloud | None, age: float | None) -> None:
        """Put in force what `make_cloud` gave, `age` s after its stamp, or with None if it has none."""
        self.change_world([] if cloud is None else [cloud], [CLOUD_KEY])
        self._arbiter.cloud_watchdog.note_cloud(age, self.workcell.settings.cloud_timeout)

    def shut_down(self) -> None:
        """Stop, and take no new goal or setpoint."""
        self._arbiter.is_shutting_down = True
        self._arbiter.stop(SHUTTING_DOWN)
        self._gripper_arbiter.stop(SHUTTING_DOWN)

    @property
    def _governor(self) -> Governor:
        """The one that issues the commands."""
        return self._governors.real

    def _set_up(
        self, cell: Workcell, plan_runner: PlanRunner, gripper: Gripper, output: Output | None, devices: Devices
    ) -> None:
        self._devices = devices
        self._plan_runner = plan_runner
        self._gripper = gripper
        self._episodes = EpisodesInProgress()
        self._period = cell.limits.period
        self._joint_names = cell.joint_names_on_the_wire()
        self._start_at(cell, cell.initial_joints())
        self._pacer: Pacer | None = None
        if output is not None:
            self._arbiter.link.watch(monitor_for(cell, has_driver=True))
            self._force_inputs.has_driver = True
            self._pacer = Pacer(self._arbiter, output)

    def _start_at(self, cell: Workcell, q: np.ndarray) -> None:
        """Make everything that has state."""
        governor = Governor(cell.keep_outs.collision_model, cell.limits, q)
        self._governors = Governors(governor)
        self._rest = RestPosture(governor.q)
        self._executor = MoveExecutor(cell, governor, self._plan_runner, self._rest)
        self._follower = (HandsFollower if cell.hands else SetpointFollower)(cell, governor, self._rest)
        other_sources = [self._follower]
        self._contact = ContactStage(cell, self._governors, self._executor, other_sources, self._plan_runner)
        self._arbiter = Arbiter(cell, self._governors, self._executor, other_sources, self._contact)
        self._force_inputs = ForceInputs(self._arbiter)
        self._gripper_arbiter = GripperArbiter(
            self._gripper, self._executor, cell.settings, self._arbiter.report_bad_input
        )
        self._action_runner = ActionRunner(self._devices, self._executor, self._arbiter, self._configure_quietly)
        self._chunks = Chunks(self._follower, self._arbiter, self._gripper_arbiter)
        self._postures = PostureHistory(self._period, 0.0, q)
        self._ticks = 0
        self._time_to_tick = 0.0
        self._follow_fingers()

    def _configure_quietly(self, values: Mapping[str, Any]) -> None:
        self.reconfigure(configuration.with_live_values(self._arbiter.workcell.settings, values))

    def _ideal_devices(self) -> IdealDevices:
        assert isinstance(self._devices, IdealDevices), "a host that has devices of its own reads those"
        return self._devices

    def _saved_parameters(self) -> dict[str, Any]:
        settings = self._arbiter.workcell.settings
        values = dict.fromkeys(settings.removed(), False) | settings.flat()
        return {name: value for name, value in values.items() if name.partition(".")[0] in SAVED_PARAMETERS}

    def _follow_fingers(self) -> None:
        """Give the fingers' links the shapes for where the gripper is, and is going. Call it between two ticks."""
        if self.workcell.keep_outs.arm.fingers.are_followed:
            self._arbiter.workcell.follow_fingers(self._gripper_arbiter.possible_widths())

    def _tick(self, report: RobotState, speed_scale: float, is_robot_paused: bool, interval: float) -> Command:
        arbiter = self._arbiter
        self._follow_fingers()
        arbiter.begin_tick(report, speed_scale, is_robot_paused, interval)
        if self._episodes:
            self._episodes.add_measurement(self.observe(), self._ticks * self._period)
        command = arbiter.choose_source().step(arbiter.tick)
        arbiter.link.commanded()
        self._end_tick()
        measured = arbiter.link.measured_joints()
        self._postures.add(self._ticks * self._period, command.joints if measured is None else measured)
        if self._episodes:
            self._episodes.add_response(self.response())
        return command

    def _end_tick(self) -> None:
        self._chunks.tick()
        self._gripper_arbiter.tick()
        self._action_runner.tick()
        self._ticks += 1
        self._time_to_tick = 0.0

    def _step_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Returns whether the condition came true within so many simulated seconds."""
        self._check_can_wait()
        last_tick = self._ticks + seconds / self._period - _ROUNDING
        while self._ticks < last_tick and not condition():
            self._tick(_NO_REPORT, 1.0, False, self._period)
        return condition()

    def _report_of(self, joints: ArrayLike) -> RobotState:
        """A user's measured joints, as a robot's report. After the first, one that is absurd is passed over."""
        if self._arbiter.link.monitor is None:
            self._arbiter.watch_from(finite_vector(joints, len(self.joint_names), "joints"))
        return RobotState(vector(joints, len(self.joint_names), "joints"), held=self._governor.q)

    def _report_width(self, width: float) -> None:
        """A user's measured width, in m. With the first, the user's fingers take the place of the ideal ones."""
        gripper = self._gripper_arbiter.gripper
        if isinstance(gripper, ReportedGripper):
            gripper.fingers.add(width)
            return
        gripper = ReportedGripper(self._gripper_arbiter.stroke, self._period)
        gripper.fingers.add(width)
        self._gripper_arbiter.use(gripper)

    def _accepts_setpoint(self) -> bool:
        if self._arbiter.takes_setpoints():
            return True
        self._arbiter.note_ignored_setpoint()
        return False

    def _pose_of(self, frame: object, hand: str = "") -> np.ndarray:
        """Of a frame in `world`, with the arm as last commanded, for a setpoint of that `hand`."""
        checked = _checked_frame(frame)
        if not isinstance(checked, str):
            return checked
        return self.workcell.frame_pose(frame_for(hand, checked), self._governor.q)

    def _start_move(self, step: StepFields, dry_run: bool) -> GoalHandle:
        return self._start_sequence([step], dry_run)

    def _start_sequence(self, steps: list[StepFields], dry_run: bool) -> GoalHandle:
        for step in steps:
            step.frame = _checked_frame(step.frame)
        try:
            handle = self.submit([decode(step) for step in steps], dry_run)
        except MoveError as error:
            return RefusedHandle(self._step_until, Outcome(error.code, error.message))
        self._executor.poll(may_move=False)  # so that a dry run takes no simulated time
        return handle

    def _start_grip(self, width: str | float, force: float) -> GoalHandle:
        return self.submit_grip(width, force)

    def _episode_feed(self) -> TickFeed:
        return TickFeed(self._episodes, self._joint_names, self._period)

    def _max_joint_accelerations(self) -> np.ndarray:
        return self.workcell.limits.acceleration

    def _check_can_wait(self, is_dry_run: bool = False) -> None:
        measurements = {
            ("measured joints", "joints"): self._arbiter.link.monitor is not None,
            ("a measured width", "gripper_width"): isinstance(self._gripper_arbiter.gripper, ReportedGripper),
            ("a wrench", "wrench"): self._contact.sense.sensor.is_expected,
        }
        for (given, keyword), is_given in measurements.items():
            if not is_given or is_dry_run:
                continue
            raise Error(
                f"this controller is given {given}, so only your own loop may step it: "
                f"pass wait=False and call step({keyword}=...), or reset() it"
            )


def _is_world(frame: object) -> bool:
    return isinstance(frame, str) and not frame


def _checked_frame(frame: object) -> str | np.ndarray:
    """A frame's name, or its 4x4 pose in `world`."""
    if isinstance(frame, str):
        return frame.lstrip("/")
    if isinstance(frame, np.ndarray):
        return checked_pose(frame, "the frame")
    raise InputError(f"a frame is given by its name, not as {frame!r:.60}")
