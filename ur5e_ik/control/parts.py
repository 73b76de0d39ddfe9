"""What a `Controller` is made of, and how those parts are connected."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ur5e_ik.control import configuration
from ur5e_ik.control.action_runner import ActionRunner
from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.chunks import Chunks
from ur5e_ik.control.devices import Devices
from ur5e_ik.control.governors import Governors
from ur5e_ik.control.gripper import Gripper, GripperArbiter
from ur5e_ik.control.posture_history import PostureHistory
from ur5e_ik.control.setpoint_inputs import SetpointInputs
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.rest_posture import RestPosture
from ur5e_ik.control.sources.setpoint_follower import SetpointFollower
from ur5e_ik.control.step_listeners import StepListeners
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.point_cloud import CLOUD_KEY
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

if TYPE_CHECKING:
    from ur5e_ik.control.contact.force_inputs import ForceInputs


class ControllerParts(ArmVerbs):
    """The state that `Controller` and its `features/` share. What few arms need is loaded when one does."""

    _has_driver = False  # whether a robot's driver reports to it, and not a user's own loop
    _ticks: int  # since the start, or since `reset`
    _time_to_tick: float  # s from `now` to the next tick, after a sleep that ended between two

    @property
    def workcell(self) -> Workcell:
        """The robot, limits and obstacles in use. It is for the package's own use, and is no public name.

        Any thread may read it, and check collisions `with_own_scratch`.
        """
        return self._arbiter.workcell.cell

    @abstractmethod
    def _step_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Returns whether the condition came true within so many simulated seconds."""

    def _set_up(self, cell: Workcell, plan_runner: PlanRunner, gripper: Gripper, devices: Devices) -> None:
        self._devices = devices
        self._plan_runner = plan_runner
        self._gripper = gripper
        self._listeners = StepListeners()
        self._period = cell.limits.period
        self._joint_names = cell.joint_names_on_the_wire()
        self._start_at(cell, cell.initial_joints())

    def _start_at(self, cell: Workcell, q: np.ndarray) -> None:
        """Make everything that has state, with the arm at rest at the joints `q`."""
        governor = Governor(cell.keep_outs.collision_model, cell.limits, q)
        self._governors = Governors(governor)
        self._rest = RestPosture(governor.q)
        self._executor = MoveExecutor(cell, governor, self._plan_runner, self._rest)
        self._follower = _follower_type(cell)(cell, governor, self._rest)
        self._other_sources = [self._follower]
        self._arbiter = Arbiter(cell, self._governors, self._executor, self._other_sources)
        self._setpoints = SetpointInputs(self._follower, self._arbiter, self._joint_names)
        self._ticks = 0
        self._time_to_tick = 0.0

        self._gripper_arbiter = GripperArbiter(
            self._gripper, self._executor, cell.settings, self._arbiter.report_bad_input
        )
        self._action_runner = ActionRunner(self._devices, self._executor, self._arbiter, self._configure_quietly)
        self._chunks = Chunks(self._follower, self._arbiter, self._gripper_arbiter)
        self._postures = PostureHistory(self._period, 0.0, q)
        self._made_force_inputs: ForceInputs | None = None
        if cell.settings.max_tool_force:
            self._add_contact()
        self._follow_fingers()

    def _start_again_at(self, q: np.ndarray | None, outcome: Outcome) -> None:
        """End all that is under way, and make the parts anew. The arm is at `q`, or else at `initial_joints`."""
        cell = self._arbiter.workcell.as_configured()
        start = cell.initial_joints() if q is None else q
        self._executor.abandon(outcome)
        self._follower.stop(outcome)
        self._gripper_arbiter.stop(outcome)
        self._action_runner.tick()  # which resets the outputs of a goal that has just ended
        for listener in self._listeners.copy():  # one may leave, and come back
            listener.before_reset()
        stop_count = self._arbiter.stop_count
        self._start_at(cell.with_world(cell.world.changed(removed=[CLOUD_KEY])), start)
        self._arbiter.stop_count = stop_count + 1

    def _end_tick(self) -> None:
        """The parts beside the arm take their turn, and time passes."""
        self._chunks.tick()
        self._gripper_arbiter.tick()
        self._action_runner.tick()
        self._ticks += 1
        self._time_to_tick = 0.0

    def _follow_fingers(self) -> None:
        """Give the fingers' links the shapes for where the gripper is, and is going. Call it between two ticks."""
        if self.workcell.keep_outs.arm.fingers.are_followed:
            self._arbiter.workcell.follow_fingers(self._gripper_arbiter.possible_widths())

    def _configure_quietly(self, values: Mapping[str, Any]) -> None:
        self._reconfigure(configuration.with_live_values(self._arbiter.workcell.settings, values))

    def _reconfigure(self, settings: Settings, prepared: Workcell | None = None) -> None:
        self._arbiter.reconfigure(settings, prepared)
        self._gripper_arbiter.force = settings.gripper_setpoint_force
        if settings.max_tool_force and self._made_force_inputs is None:
            self._add_contact()

    @property
    def _governor(self) -> Governor:
        """The one that issues the commands."""
        return self._governors.real

    @property
    def _force_inputs(self) -> "ForceInputs":
        return self._made_force_inputs or self._add_contact()

    def _add_contact(self) -> "ForceInputs":
        """Give the arbiter the contact stage. Returns the way to its sensor and its verbs."""
        from ur5e_ik.control.contact.force_inputs import ForceInputs
        from ur5e_ik.control.contact.stage import ContactStage

        stage = ContactStage(self.workcell, self._governors, self._executor, self._other_sources, self._plan_runner)
        self._arbiter.use_stage(stage)
        self._made_force_inputs = ForceInputs(self._arbiter, stage, has_driver=self._has_driver)
        return self._made_force_inputs


def _follower_type(cell: Workcell) -> type[SetpointFollower]:
    if not cell.hands:
        return SetpointFollower
    from ur5e_ik.control.sources.hands_follower import HandsFollower

    return HandsFollower
