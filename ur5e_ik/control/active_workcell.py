"""The workcell in use, and how one with other limits or obstacles takes its place under a moving arm."""

import dataclasses
from collections.abc import Iterable, Sequence

from ur5e_ik.control.command_stage import CommandStage
from ur5e_ik.control.evasive_stop import evade
from ur5e_ik.control.governors import Governors
from ur5e_ik.control.sources.command_source import CommandSource
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.attachments import Attachments
from ur5e_ik.scene.obstacles import Obstacle
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.scene.world import ObstacleKey
from ur5e_ik.settings import Settings


class ActiveWorkcell:
    """Hands each new workcell to the governor, the command sources and the `stage` between them.

    `settings` are those that were asked for. `limits` are the governor's, which lag behind lowered ones until a running
    move has slowed to them.
    """

    def __init__(
        self, cell: Workcell, governors: Governors, sources: Sequence[CommandSource], stage: CommandStage
    ) -> None:
        self.cell = cell
        self.settings = cell.settings
        self.limits = cell.limits
        self.stage = stage
        self._governors = governors
        self._sources = sources
        self._was_within_limits = False
        self._opening = cell.keep_outs.arm.opening
        # A start beyond a joint's limit and inside the arm itself has no way back but through. Until the arm is
        # out, this workcell waits, and one without self-collision stands in.
        self._deferred_self_collision: Workcell | None = None
        if cell.keep_outs.touches_itself(governors.real.q) and not cell.robot.is_safe(governors.real.q):
            self._defer_self_collision()
        self.free_if_interlocked()

    @property
    def is_self_collision_deferred(self) -> bool:
        return self._deferred_self_collision is not None

    def free_if_interlocked(self) -> None:
        """Call it when the arm starts from rest at a new place. Interlocked links, too, have no way but through."""
        keep_outs = self.cell.keep_outs
        if keep_outs.arm.of_meshes and keep_outs.is_interlocked(self._governors.real.q):
            self._defer_self_collision()

    def prepare(self, settings: Settings) -> Workcell:
        """The workcell for these settings, which may take long to make. Raises ConfigError if they are unfit.

        It changes nothing, so any thread may ask.
        """
        if self._deferred_self_collision is not None:
            settings = dataclasses.replace(settings, self_collision=False)
        return self.cell.updated(settings)

    def reconfigure(self, settings: Settings, prepared: Workcell | None = None) -> None:
        """Take these settings, with what `prepare` gave for them, if it was asked."""
        # One that was prepared without self-collision is void if the arm has come out meanwhile.
        is_deferring = self._deferred_self_collision is not None
        if prepared is None or not (is_deferring or prepared.settings is settings):
            prepared = self.prepare(settings)
        elif prepared.earlier_world is not self.cell.world:  # obstacles have come from elsewhere meanwhile
            prepared = prepared.with_world(self.cell.world.with_parameters(settings, self.settings, prepared.world))
        self._use(prepared)
        self.settings = settings

    def change_world(self, added: Iterable[Obstacle], removed: Iterable[ObstacleKey]) -> None:
        """Add, replace and remove obstacles that no parameter describes. Raises ConfigError if they are too many."""
        self._use(self.cell.with_world(self.cell.world.changed(added, removed)))

    def change_objects(
        self, added: Iterable[Obstacle], removed: Iterable[ObstacleKey], attachments: Attachments, prepared: Workcell
    ) -> None:
        """As `change_world`, with other attachments. `prepared` has these changes, made to a recent workcell."""
        cell = self.cell
        if prepared.earlier_world is not cell.world or prepared.settings is not cell.settings:
            world = cell.world.changed(added, removed).with_attachments(attachments)
            prepared = Workcell(cell.robot, cell.settings, world, prepared)
        self._use(prepared)

    def follow_fingers(self, widths: tuple[float, float] | None) -> None:
        """Guard the fingers wherever they are between two widths, in m. None is for a width that is not known."""
        arm = self.cell.keep_outs.arm
        self._opening = None if widths is None else arm.fingers.opening_for(*widths, arm.opening)
        if self._opening != arm.opening:
            self._use(self.cell)

    def as_configured(self) -> Workcell:
        """The workcell of `settings`, with nothing deferred."""
        if self._deferred_self_collision is None:
            return self.cell
        return Workcell(self.cell.robot, self.settings, self.cell.world, self._deferred_self_collision)

    def update(self, is_move_running: bool) -> None:
        """Put into force what had to wait. Call it before each command."""
        if self.limits is not self.cell.limits:
            self._ramp_limits(is_move_running)
        deferred = self._deferred_self_collision
        if deferred is not None and not deferred.keep_outs.touches_itself(self._governors.real.q):
            self._use(self.as_configured())
            self._deferred_self_collision = None

    def _defer_self_collision(self) -> None:
        self._deferred_self_collision = self.cell
        self.reconfigure(self.settings)

    def _use(self, cell: Workcell) -> None:
        if cell.keep_outs.arm.fingers.are_followed:
            cell = cell.with_opening(self._opening)
        if cell.keep_outs is not self.cell.keep_outs:
            may_evade = all(source.may_leave_path() for source in self._sources)
            for governor in self._governors.each():
                if may_evade:
                    evade(governor, self.limits, cell.keep_outs, [hand.joints for hand in cell.hands.values()])
                governor.set_collision_model(cell.keep_outs.collision_model)
        self.cell = cell
        for source in self._sources:
            source.use(cell)
        self.stage.use(cell)

    def _ramp_limits(self, is_move_running: bool) -> None:
        """The governor gets new limits once a running move has slowed to them, and held that pace for a tick.

        It gets raised ones at once, since a move that was slowed speeds up at once.
        """
        is_within_limits = all(source.is_within_limits() for source in self._sources)
        is_due = self._was_within_limits or not is_move_running or _are_raised(self.cell.limits, self.limits)
        if is_within_limits and is_due:
            self.limits = self.cell.limits
            for governor in self._governors.each():
                governor.set_limits(self.limits)
            self._was_within_limits = False
        else:
            self._was_within_limits = is_within_limits


def _are_raised(new: Limits, old: Limits) -> bool:
    """Whether none is lower."""
    per_joint = (new.speed >= old.speed) & (new.acceleration >= old.acceleration) & (new.jerk >= old.jerk)
    return bool(per_joint.all()) and new.tcp_speed >= old.tcp_speed
