"""What a running goal does about keep-outs that have changed since it was planned: it stops, or goes around."""

from ur5e_ik.control.sources.detour import Detour, Reroute, may_go_around
from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.control.sources.obstruction_scan import Obstruction, ObstructionScan
from ur5e_ik.control.sources.trajectory_player import TrajectoryPlayer
from ur5e_ik.errors import Code
from ur5e_ik.planning.plan_runner import PlanRunner
from ur5e_ik.planning.step_context import about_steps
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome


def scan_of(goal: MoveGoal, cell: Workcell) -> ObstructionScan:
    """A new scan of what is left of a planned goal."""
    return ObstructionScan(cell, goal.points_in_this_cell(), goal.elapsed)


class ObstructionWatch:
    """Looks ahead along one running goal. `detour` is the search for a way around, while there is one."""

    def __init__(self, goal: MoveGoal, cell: Workcell, governor: Governor, plan_runner: PlanRunner) -> None:
        self.detour: Detour | None = None
        self._goal = goal
        self._cell = cell
        self._governor = governor
        self._plan_runner = plan_runner
        self._scan = scan_of(goal, cell)

    def use(self, cell: Workcell) -> None:
        """The limits or the keep-outs may have changed again."""
        if cell.limits is not self._cell.limits and self.detour is not None:
            self.detour.cancel()
        if cell.keep_outs is not self._cell.keep_outs:
            self._scan.use(cell)
        self._cell = cell

    def start_over(self) -> None:
        """Scan from where the arm is, as when the goal has gone on to another stage or trajectory."""
        self._scan = scan_of(self._goal, self._cell)

    def look_ahead(self, is_halting: bool) -> Outcome | None:
        """Scan one more stretch. Returns how the goal must end, if it may not go around something in its way."""
        goal = self._goal
        obstruction = None if self._scan.is_done() else self._scan.advance(goal.elapsed)
        if obstruction is None or is_halting:
            return None
        assert goal.trajectory is not None
        step = max(goal.trajectory.step_at(obstruction.time), goal.step())
        if self.detour is not None and step >= self.detour.step:
            if step == self.detour.step:
                self.detour.obstruction = obstruction
            return None
        if may_go_around(goal.moves[step]):
            self._start_detour(step, obstruction)
            return None
        code, message = obstruction.outcome
        return Outcome(code, about_steps(message, goal.moves, step))

    def goes_around(self, refusal: Outcome) -> bool:
        """The governor has taken the arm off its path, to stop it. Returns whether a way around is sought from rest."""
        step = self._goal.step()
        if refusal.code != Code.KEEP_OUT or not may_go_around(self._goal.moves[step]):
            return False
        detour = self.detour
        if detour is None or detour.step != step:
            detour = self._start_detour(step, Obstruction(self._goal.elapsed, refusal))
        detour.halt()
        return True

    def poll_detour(self, player: TrajectoryPlayer | None) -> Reroute | None:
        """As `Detour.poll`, if there is a detour. That is over once it has given its trajectory."""
        detour = self.detour
        if detour is None:
            return None
        has_finished_stage = player is not None and player.has_arrived() and detour.step < self._goal.stage_end
        if self._goal.step() > detour.step or has_finished_stage:
            self.drop_detour()  # the governor has let the arm through, so the obstacle has gone
            self.start_over()
            return None
        reroute = detour.poll(self._cell, player)
        if reroute is not None:
            self.detour = None
        return reroute

    def drop_detour(self) -> None:
        if self.detour is not None:
            self.detour.cancel()
        self.detour = None

    def _start_detour(self, step: int, obstruction: Obstruction) -> Detour:
        self.drop_detour()
        self.detour = Detour(self._goal, step, obstruction, self._governor, self._plan_runner)
        return self.detour
