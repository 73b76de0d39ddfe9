"""The stage between the command sources and the governor, at which the wrench has its say.

While the tool is rigid and within the force limit, the sources drive the governor themselves. Otherwise they drive a
reference, and `Yielding` follows that. To be rigid again, the arm brakes, and the reference is put where it stops.
"""

import math
from collections.abc import Sequence

import numpy as np

from ur5e_ik.control.command_stage import CommandStage
from ur5e_ik.control.contact.contact_status import ContactSnapshot
from ur5e_ik.control.contact.guarded_moves import GuardedMoves
from ur5e_ik.control.contact.lost_compliance import LostCompliance
from ur5e_ik.control.contact.wrench_sense import WrenchSense
from ur5e_ik.control.contact.yielding import Reference, Yielding
from ur5e_ik.control.governors import Governors
from ur5e_ik.control.outcomes import PREEMPTED
from ur5e_ik.control.sources.command_source import Asked, CommandSource, Preview, SourceSnapshot, Tick
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.episodes.samples import RequestKind
from ur5e_ik.errors import Code, ConfigError, MoveError
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.planning.step_context import about_steps
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.tools import Tool
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.compliance.admittance import ALONG, RIGID, Compliance
from ur5e_ik.tracking.compliance.force_limit import force_direction
from ur5e_ik.tracking.compliance.surface_search import SurfaceSearch
from ur5e_ik.tracking.compliance.surface_slope import SurfaceSlope

_COASTING_SECONDS = 0.04  # for which a robot carries on when our commands are late, before it brakes
_SAME_JOINTS = 1e-12  # rad, of the joints, their step, and its change
_PRESSING_SPEED = 1e-4  # m/s; a reference that is slower against the force does not press
_MAX_VELOCITY_LEAD = 0.002  # m, by which velocities may take the reference into what holds the tool back
_VELOCITIES = (RequestKind.TWIST, RequestKind.JOINT_VELOCITIES)
_NO_FORCE = np.zeros(3)
_HELD_BACK = Outcome(Code.FORCE_LIMIT, "the force limit holds the tool back")
_LIMIT_LIFTED = Outcome(Code.FORCE_LIMIT, "the force limit was turned off while it held the tool back")
_NEW_COMPLIANCE = Outcome(Code.PREEMPTED, "the compliance was changed")
_NEAR_LIMIT = 0.5  # of max_tool_force


class ContactStage(CommandSource, CommandStage):
    """While the two governors are apart, it takes the place of the arbiter's chosen `source`, and steps that.

    `compliance` is None while the tool is rigid.
    """

    def __init__(
        self,
        cell: Workcell,
        governors: Governors,
        executor: MoveExecutor,
        others: Sequence[CommandSource],
        plan_runner: PlanRunner,
    ) -> None:
        super().__init__(cell, governors.reference)
        self.sense = WrenchSense(cell)
        self.compliance: Compliance | None = None
        self.lost = LostCompliance()
        self.source = others[-1]
        self.is_releasing = False  # whether the arm is braking, to be rigid again
        self._governors = governors
        self._executor = executor
        self._others = others
        self._guarded_moves = GuardedMoves(executor, governors.reference, plan_runner)
        self._yielding = Yielding(governors, self.sense)
        self._is_over_limit = False
        self._has_had_setpoints = False  # while compliant, and since the last goal
        self._tick = Tick(1.0, True)
        self._previewed = np.empty(0)

    # As the arbiter's stage.

    def begin_tick(self, interval: float, measured: np.ndarray | None) -> Outcome | None:
        if not self.sense.sensor.is_expected:
            return None
        self.sense.sensor.tick(interval, self._cell.settings.wrench_timeout)
        self.sense.place(self._cell, self._governors.real.q if measured is None else measured)
        return self._sensor_failure()

    def choose(self, source: CommandSource) -> CommandSource:
        self.source = source
        return self if self._governors.are_apart else source

    def stand_in(self) -> CommandSource | None:
        return self if self._governors.are_apart else None

    def refusal(self) -> Outcome | None:
        problem = self._blocking_problem()
        return None if problem is None else Outcome(Code.SENSOR_FAULT, problem)

    def setpoint_refusal(self) -> Outcome | None:
        return self.lost.setpoint_refusal()

    def has_sensor(self) -> bool:
        return self.sense.sensor.is_expected

    def wrench(self) -> np.ndarray | None:
        wrench = self.sense.wrench
        return None if wrench is None else wrench.copy()

    def why_wrench_must_stay(self) -> str | None:
        """Why the zero, the tool or the sensor's parameters may not change now: the arm would answer by moving."""
        if self.compliance is not None:
            return "while the tool is compliant"
        limit = self._cell.settings.max_tool_force
        wrench = self.sense.wrench
        is_near_limit = limit and wrench is not None and np.linalg.norm(wrench[ALONG]) > _NEAR_LIMIT * limit
        if is_near_limit and self._has_setpoint():
            return "while a setpoint holds the tool near its force limit; stop the arm first"
        return None

    def check_settings(self, earlier: Settings, settings: Settings) -> None:
        compliance = self.compliance
        if compliance is not None and compliance.frame in earlier.frames.keys() - settings.frames.keys():
            raise ConfigError(f"the frame '{compliance.frame}' cannot be removed while the tool is compliant in it")
        why_not = self.why_wrench_must_stay()
        if why_not is None:
            return
        before = _inputs_of_the_wrench(earlier)
        for name, value in _inputs_of_the_wrench(settings).items():
            if value != before[name]:
                raise ConfigError(f"{name} cannot change {why_not}")

    def set_compliance(self, compliance: Compliance) -> None:
        """Raises MoveError for an unknown frame."""
        self._cell.frame_pose(compliance.frame, self._governor.q)
        earlier = self.compliance
        if earlier is None:
            self._has_had_setpoints = False
        elif compliance.frame != earlier.frame or compliance.stiffness[earlier.stiffness == 0.0].any():
            self._start_from_tool(_NEW_COMPLIANCE)  # or a new spring would pull the tool back to an old setpoint
        if earlier is not None and compliance.frame != earlier.frame:
            self.sense.surface.forget_directions()
            self.sense.slope = SurfaceSlope()
        self.compliance = compliance
        self._yielding.search = SurfaceSearch()

    def before_goal(self, resumed: MoveGoal | None = None) -> None:
        """A goal counts from the reference, so a setpoint must not have left that where the tool cannot be.

        Raises MoveError if a fault has ended the compliance and no goal has been told, or a `resumed` one needs it.
        """
        if resumed is not None and resumed.was_compliant and self.compliance is None:
            raise MoveError(Code.INVALID_GOAL, "the tool was compliant in that goal; set_compliance again, to resume")
        self.lost.check_goal()
        if self.compliance is not None:
            self._start_from_tool(PREEMPTED)
        elif self._governors.are_apart and not self.is_releasing and not self._executor.is_busy():
            self._release(PREEMPTED)

    def update(self, measured: np.ndarray | None) -> None:
        """Take in the wrench and the robot's joints, before a source is chosen."""
        limit = self._cell.settings.max_tool_force
        is_watching = self._guarded_moves.is_watching()
        if not (limit or is_watching or self.compliance or self._governors.are_apart):
            self.sense.history = None
            return
        self.sense.record(self._cell, self._governors.real.q, measured, (self.compliance or RIGID).frame)
        history = self.sense.history
        assert history is not None
        if is_watching and self.sense.sensor.problem is None:
            self._guarded_moves.tick(self._cell, history)
        self._is_over_limit = bool(0.0 < limit < np.linalg.norm(history.wrenches[0, ALONG]))
        if self.is_releasing and self._governors.real.is_at_rest():
            self._end_release()
        if not limit and self.compliance is None and self._yielding.is_held_back and self._is_yielding():
            self._release(_LIMIT_LIFTED)  # or the tool would make up the way that it was held back by
        if self.compliance is not None or self._is_over_limit:
            self._governors.part()
        if self._governors.are_apart:
            self._governors.real.forbid_pressing(force_direction(history) if self._is_over_limit else _NO_FORCE)
        if self.compliance is not None and self._executor.running is not None:
            self._executor.running.was_compliant = True
            self._has_had_setpoints = False
        elif self.compliance is not None and self._has_setpoint():
            self._has_had_setpoints = True

    def contact_snapshot(self) -> ContactSnapshot | None:
        sensor = self.sense.sensor
        if not (sensor.is_expected or self._governors.are_apart or self.compliance or self.lost.cause):
            return None
        return ContactSnapshot(
            wrench=self.sense.wrench,
            blocking_problem=self._blocking_problem(),
            made_rigid_by=self.lost.cause,
            is_zeroed=sensor.is_zeroed,
            is_at_force_limit=self._is_over_limit or (self._is_yielding() and self._yielding.is_held_back),
            compliance=self.compliance,
            has_sought_in_vain=self.compliance is not None and bool(self._yielding.search.is_at_end.any()),
            may_move=self._tick.speed_scale > 0.0,
            reference=Command(self._governor) if self._governors.are_apart else None,
            has_setpoint=self._governors.are_apart and self._has_setpoint(),
        )

    # As a command source.

    def is_busy(self) -> bool:
        return self.compliance is not None

    def step(self, tick: Tick) -> Command:
        real = self._governors.real
        self._tick = tick if self.compliance is None else Tick(tick.speed_scale, True)
        if self.is_releasing:
            self.source.skip()
            real.brake()
            return Command(real)

        is_idle = not self._is_anything_asked() and self._governor.is_at_rest()
        if is_idle and self.compliance is not None:
            self._yielding.rebase(self._cell, self.compliance)
        elif is_idle:
            self._governor.reset(real.q)
        before = Reference(self._governor.q, self._governor.tool_pose)
        self.source.step(self._tick)
        if self.compliance is None and self._is_over_limit:
            self._end_goal_if_pressing(before)
        if self.is_releasing or tick.speed_scale == 0.0:
            real.brake()
        else:
            self._yielding.step(self._cell, self.compliance or RIGID, before, tick.speed_scale)
        command = Command(real)
        if self.compliance is None and not self.is_releasing:
            self._end_yielding_if_due(before, is_idle)
        return command

    def snapshot(self) -> SourceSnapshot | None:
        return None

    def target(self) -> np.ndarray | None:
        return None

    def stop(self, outcome: Outcome) -> None:
        """Be rigid again. Call it after the sources have been stopped."""
        if self.compliance is not None:
            had_setpoints = self._has_had_setpoints
            self.lost.note(outcome, had_goal=self._executor.running is not None, had_setpoints=had_setpoints)
        self.compliance = None
        if self._governors.are_apart:
            self._release(outcome)

    def asked(self) -> Asked:
        return self.source.asked()

    def preview(self, seconds: float) -> Preview | None:
        real = self._governors.real
        if self.is_releasing or real.is_at_rest() or real.active_constraint is not None:
            return None
        count = math.ceil(_COASTING_SECONDS / self._cell.limits.period)
        rows = self._governors.real_filter.preview_coasting(count)
        if rows is None:
            return None
        self._previewed = rows
        return Preview(rows[:count], rows[count:])

    def catch_up(self, speed_scale: float) -> None:
        if len(self._previewed) and self._governors.are_apart:
            self._governors.real.issue_previewed(self._previewed)
            self._previewed = self._previewed[1:]
            if not self.is_releasing:
                self.source.step(self._tick)
        else:
            self._governors.real.brake()

    def skip(self) -> None:
        self.source.skip()

    def retime(self, factor: float) -> None:
        self._governors.real.retime(min(factor, 1.0))
        self.source.retime(factor)

    def _blocking_problem(self) -> str | None:
        """Why the arm may not move at all: there is a force limit, and no force to compare with it."""
        problem = self.sense.sensor.problem
        if problem is None or not self._cell.settings.max_tool_force:
            return None
        return f"{problem}; max_tool_force needs it, and 0 turns that off"

    def _sensor_failure(self) -> Outcome | None:
        """How all that the arm is doing must end, if any of it needs a sensor that has failed."""
        problem = self.sense.sensor.problem
        if problem is None:
            return None
        is_limited = self._cell.settings.max_tool_force and self._is_anything_asked()
        is_needed = self.compliance is not None or is_limited or self._guarded_moves.is_watching()
        return Outcome(Code.SENSOR_FAULT, problem) if is_needed or self._is_yielding() else None

    def _is_anything_asked(self) -> bool:
        return self._executor.is_busy() or self._has_setpoint()

    def _has_setpoint(self) -> bool:
        return any(source.is_busy() for source in self._others)

    def _is_yielding(self) -> bool:
        return self._governors.are_apart and not self.is_releasing

    def _start_from_tool(self, outcome: Outcome) -> None:
        """If the tool has a free axis, drop any setpoint that stands still, and put the reference where the tool is."""
        assert self.compliance is not None
        is_standing = self._is_yielding() and not self._executor.is_busy() and self._governor.is_at_rest()
        if is_standing and (self.compliance.stiffness == 0.0).any():
            for source in self._others:
                source.stop(outcome)
            self._yielding.rebase(self._cell, self.compliance)

    def _is_pressing(self, before: Reference) -> bool:
        """Whether the reference has just moved against the force."""
        assert self.sense.history is not None
        step = self._governor.tool_pose[:3, 3] - before.pose[:3, 3]
        return bool(step @ force_direction(self.sense.history) < -_PRESSING_SPEED * self._cell.limits.period)

    def _end_goal_if_pressing(self, before: Reference) -> None:
        """A move must keep to its path, so it fails. A guarded one that has met its contact is stopping anyway."""
        goal = self._executor.running
        if goal is None or goal.is_cut_short or self.sense.wrench is None or not self._is_pressing(before):
            return
        force = np.linalg.norm(self.sense.wrench[ALONG])
        limit = self._cell.settings.max_tool_force
        message = f"the tool met a force of {force:.0f} N, and max_tool_force is {limit:g} N"
        self._release(Outcome(Code.FORCE_LIMIT, about_steps(message, goal.moves, goal.step())))

    def _end_yielding_if_due(self, before: Reference, is_idle: bool) -> None:
        """For a rigid tool, which has left its reference only for the force limit."""
        real = self._governors.real
        if self._yielding.is_held_back:
            lead = np.linalg.norm(self._governor.tool_pose[:3, 3] - real.tool_pose[:3, 3])
            if lead > _MAX_VELOCITY_LEAD and self._executor.running is not None:
                self._end_goal_if_pressing(before)
            elif lead > _MAX_VELOCITY_LEAD and self.source.asked().kind in _VELOCITIES:
                self._release(_HELD_BACK)  # or they would have to undo that lead, before the tool came away
        elif not self._is_over_limit and is_idle and real.is_at_rest():
            self._end_release()
        elif not self._is_over_limit and _is_same_state(
            Command(real), Command(self._governor), self._cell.limits.period
        ):
            self._governors.join()

    def _release(self, outcome: Outcome) -> None:
        """End what the sources are doing, and brake. The reference waits where the arm will stop."""
        self._executor.halt(outcome)
        for source in self._others:
            source.stop(outcome)
        stop = self._governors.real.stop_rows()
        self._governor.reset(stop[-1] if len(stop) else self._governors.real.q)
        self.is_releasing = True

    def _end_release(self) -> None:
        self._governor.reset(self._governors.real.q)
        self._governors.join()
        self._yielding = Yielding(self._governors, self.sense)
        self.sense.slope = SurfaceSlope()
        self.is_releasing = False
        for source in self._others:
            source.resume()


def _inputs_of_the_wrench(settings: Settings) -> dict[str, object]:
    """What the wrench depends on besides the sensor's readings, by the words for each."""
    return {
        "the tool": Tool.in_use(settings),
        "the tool's payload": settings.tools.get(f"{settings.tool}.payload"),
        "force_sensor_pose": settings.force_sensor_pose,
        "force_sensor_feels_payload": settings.force_sensor_feels_payload,
    }


def _is_same_state(one: Command, other: Command, period: float) -> bool:
    differences = (
        one.joints - other.joints,
        (one.velocities - other.velocities) * period,
        (one.accelerations - other.accelerations) * period**2,
    )
    return bool(np.abs(differences).max() < _SAME_JOINTS)
