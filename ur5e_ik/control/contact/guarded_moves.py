"""Stops a MoveL that has `until_force` at a contact, and plans the rest of its sequence again from there."""

import numpy as np

from ur5e_ik.control.contact.contact_point import Probe
from ur5e_ik.control.devices import DONE
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.control.sources.trajectory_player import SAME_JOINTS
from ur5e_ik.errors import MoveError
from ur5e_ik.motion.moves import MoveL, State, is_guarded
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.planning.step_context import with_steps_renumbered
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.compliance.contact_history import ContactHistory, sensing_time

_POINTS_OF_A_STANDSTILL = 4
_ROUNDING = 1e-9  # s


class GuardedMoves:
    """A guarded move ends its stage. The arm then rests until the last of its motion has been sensed."""

    def __init__(self, executor: MoveExecutor, governor: Governor, plan_runner: PlanRunner) -> None:
        self._executor = executor
        self._governor = governor
        self._plan_runner = plan_runner

    def is_watching(self) -> bool:
        """Whether a guarded move is under way."""
        goal = self._executor.running
        return goal is not None and goal.step() == goal.stage_end and is_guarded(goal.moves[goal.stage_end])

    def tick(self, cell: Workcell, history: ContactHistory) -> None:
        """Call it while `is_watching`, before the command is made."""
        goal = self._executor.running
        assert goal is not None
        if goal.probe is None:
            goal.probe = _probe_for(goal, cell)
        if goal.stage_end not in goal.contacts:
            goal.probe.add(history.sensed_pose, history.wrenches[0, :3].copy())
        goal.is_cut_short = goal.probe.has_touched
        if not goal.is_acting() or goal.acting_seconds < sensing_time(cell.settings) - _ROUNDING:
            return
        if not goal.is_cut_short:
            self._executor.end_action(goal, DONE)
            return
        if goal.stage_end not in goal.contacts:
            goal.contacts[goal.stage_end] = goal.probe.contact()
        self._go_on_from_here(goal, cell)

    def _go_on_from_here(self, goal: MoveGoal, cell: Workcell) -> None:
        """The later steps were checked from the move's end. A relative one now counts from the stop."""
        assert goal.trajectory is not None
        q = self._governor.q
        later = goal.stage_end + 1
        if later == len(goal.moves):
            self._change_over(goal, Trajectory(np.tile(q, (_POINTS_OF_A_STANDSTILL, 1))))
            return
        if goal.job is None:
            _, rest = goal.trajectory.step_contexts[later]
            goal.job = self._plan_runner.submit(cell, PlanRequest(State(q), goal.moves[later:], q, rest))
        if not goal.job.ready():
            return
        job = goal.job
        goal.job = None
        try:
            plan = job.wait()
        except MoveError as error:
            message = f"the rest cannot be made from its contact: {with_steps_renumbered(error.message, later)}"
            self._executor.end_action(goal, Outcome(error.code, message))
            return
        if np.abs(plan.control_points[0] - q).max() < SAME_JOINTS:  # or else a robot has been moved meanwhile
            self._change_over(goal, plan)

    def _change_over(self, goal: MoveGoal, plan: Trajectory) -> None:
        old = goal.trajectory
        assert old is not None
        done = goal.stage_end + 1
        trajectory = Trajectory(plan.control_points, [0.0] * done + plan.step_ends)
        trajectory.step_contexts = np.array([*old.step_contexts[:done], *plan.step_contexts])
        trajectory.yielded_angle = max(old.yielded_angle, plan.yielded_angle)
        trajectory.remarks = old.remarks
        trajectory.peaks = plan.peaks
        goal.replace_plan(trajectory, goal.elapsed)
        self._executor.end_action(goal, DONE)


def _probe_for(goal: MoveGoal, cell: Workcell) -> Probe:
    move = goal.moves[goal.stage_end]
    assert isinstance(move, MoveL)
    assert goal.trajectory is not None
    start = cell.robot.fk(goal.trajectory.step_contexts[goal.stage_end][0])
    end = cell.robot.fk(goal.trajectory.position(goal.trajectory.step_ends[goal.stage_end]))
    return Probe(end[:3, 3] - start[:3, 3], move.until_force, cell.limits.period)
