"""`HostedController`: a `Controller` for a host that runs it in real time, as the ROS node does."""

import importlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.devices import Devices, IdealDevices
from ur5e_ik.control.goal_handles import ChunkHandle, GoalHandle, MoveHandle
from ur5e_ik.control.gripper import Gripper
from ur5e_ik.control.health import Health
from ur5e_ik.control.outputs.output import Output, Progress, Slider
from ur5e_ik.control.outputs.pacer import Pacer
from ur5e_ik.control.robot_link import monitor_for
from ur5e_ik.control.stream_verbs import JointValues
from ur5e_ik.episodes.samples import Response
from ur5e_ik.errors import Error
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.step_fields import oriented
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.attachments import Attachments
from ur5e_ik.scene.obstacles import Cloud, Obstacle
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import ObstacleKey
from ur5e_ik.settings import Settings
from ur5e_ik.status import SHUTTING_DOWN, Outcome
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

# A `Controller` loads this when it first needs it, which would make one of a host's ticks late.
importlib.import_module("ur5e_ik.control.contact.force_inputs")


class HostedController(Controller):
    """What it adds takes and gives the package's inner types. None of that is public, so any of it may change."""

    _pacer: Pacer | None = None  # if it drives a robot

    @classmethod
    def from_workcell(
        cls,
        cell: Workcell,
        plan_runner: PlanRunner,
        gripper: Gripper,
        output: Output | None = None,
        devices: Devices | None = None,
    ) -> "HostedController":
        """With the host's own planner, gripper and devices. With an `output` it drives a robot, by `step_driver`."""
        controller = cls.__new__(cls)
        controller._set_up_with(output, cell, plan_runner, gripper, devices or IdealDevices())
        return controller

    def reset(self, q: ArrayLike | None = None) -> None:
        if self._has_driver:
            raise Error("a controller that drives a robot cannot be reset; move the robot instead")
        super().reset(q)

    def step_driver(self, report: RobotState, slider: Slider, progress: Progress, interval: float) -> float:
        """In place of `step`: send the output a command if one is due. Returns the seconds until the next call."""
        assert self._pacer is not None
        self._follow_fingers()
        delay = self._pacer.tick(report, slider, progress, interval)
        self._end_tick()
        return delay

    def shut_down(self) -> None:
        """Stop, and take no new goal or setpoint."""
        self._arbiter.is_shutting_down = True
        self._arbiter.stop(SHUTTING_DOWN)
        self._gripper_arbiter.stop(SHUTTING_DOWN)

    # What a host reads.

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

    @property
    def setpoint_refusal(self) -> Outcome | None:
        """Why setpoints are ignored, if they are."""
        return self._arbiter.setpoint_refusal()

    def response(self) -> Response:
        """What was asked of the arm on the last tick, and the command that came of it."""
        return self._response()

    # Setpoints that are read late. An `age` is how many seconds ago one arrived.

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
        self._setpoints.set_pose(oriented(pose, rpy, rotvec), frame, stamp, hand, self._age_at_tick(age))

    def set_twist(self, twist: ArrayLike, *, frame: str | np.ndarray = "", hand: str = "", age: float = 0.0) -> None:
        self._setpoints.set_twist(twist, frame, hand, self._age_at_tick(age))

    def set_joints(self, joints: JointValues, *, stamp: float = 0.0, age: float = 0.0) -> None:
        self._setpoints.set_joints(joints, stamp, self._age_at_tick(age))

    def set_joint_velocities(self, velocities: JointValues, *, age: float = 0.0) -> None:
        self._setpoints.set_joint_velocities(velocities, self._age_at_tick(age))

    # Goals and chunks that another thread has made ready.

    def submit(self, moves: Sequence[Move], dry_run: bool = False) -> MoveHandle:
        """Start decoded moves as one goal, at no cost for their number. Raises MoveError if no goal is taken now."""
        return self._submit(moves, dry_run)

    def submit_grip(self, width: str | float, force: float) -> GoalHandle:
        """Start a grip, to a width in m or by a command. One that is refused has ended already."""
        return self._start_grip(width, force)

    def follow(
        self, path: TimedPoses | JointPath, delay: float = 0.0, widths: np.ndarray | None = None, hand: str = ""
    ) -> ChunkHandle:
        """Follow a path from `delay` s after now, with any checked `widths` of the gripper."""
        return self._follow(path, delay, widths, hand)

    # What a host reports before a tick.

    def report_wrench(self, reading: np.ndarray | None, why_none: str) -> None:
        """A sensor's new reading, with its bias, in the frame of `tip_link`; or in words why none is."""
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

    # Changes of the workcell, whose slow half is done off the tick.

    def prepare(self, settings: Settings) -> Workcell:
        """The slow half of `reconfigure`. It changes nothing, so any thread may call it. Raises ConfigError."""
        return self._arbiter.workcell.prepare(settings)

    def reconfigure(self, settings: Settings, prepared: Workcell | None = None) -> None:
        """Take settings whose live parameters have changed, with what `prepare` gave for them, if it was asked."""
        self._reconfigure(settings, prepared)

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
        self._use_cloud(cloud, age)

    def _set_up_with(
        self, output: Output | None, cell: Workcell, plan_runner: PlanRunner, gripper: Gripper, devices: Devices
    ) -> None:
        self._has_driver = output is not None
        self._set_up(cell, plan_runner, gripper, devices)
        if output is not None:
            self._arbiter.link.watch(monitor_for(cell, has_driver=True))
            self._pacer = Pacer(self._arbiter, output)

    def _age_at_tick(self, age: float) -> float:
        return non_negative(age, "age") + self._time_to_tick
