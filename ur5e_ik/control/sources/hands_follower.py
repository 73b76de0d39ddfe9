"""The command source for the setpoints of a robot with several hands.

Each hand has a `SetpointFollower` of its own, for its own arm, so it has all the streams and filters of a robot with
one. Those only propose: `safety/arm_proposals.py` tells how the one governor issues their commands together.
"""

from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.control.sources.command_source import Asked, Preview, SourceSnapshot, Tick
from ur5e_ik.control.sources.limiting_factors import held_by
from ur5e_ik.control.sources.rest_posture import RestPosture
from ur5e_ik.control.sources.setpoint_follower import SetpointFollower, Stream, Task
from ur5e_ik.episodes.samples import RequestKind
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.safety.arm_proposals import hold_other_joints, mirror, submit_together
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.hands import Hand
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import REPLACED, Activity, Outcome, Reason, Status
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_inputs import Playback
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

# The robot's state is the first of these that any hand has.
_STATES = (Activity.TRACKING, Activity.STOPPING, Activity.BLOCKED, Activity.IDLE)
# Its reason is that of a hand which cannot get to its setpoint, before that of one which is only slowed.
_OBSTACLES = (Reason.KEEP_OUT, Reason.JOINT_LIMIT, Reason.OUT_OF_REACH)


class _HandSnapshot(NamedTuple):
    """One hand's follower, and its arm's part of the last command."""

    name: str
    follower: SourceSnapshot
    command: Command
    refusal: Constraint | None  # for which the governor refused its last proposal

    def status(self, cell: Workcell) -> Status:
        status = self.follower.status(self.command)
        if self.refusal is None:
            return status
        reason, cause = held_by(cell, self.refusal, self.name)
        return status._replace(state=Activity.TRACKING, reason=reason, message=f"following the setpoint; {cause}")


class _HandsSnapshot(NamedTuple):
    """The status tells of each hand in turn. Its errors are the greatest."""

    cell: Workcell
    hands: list[_HandSnapshot]

    def status(self, command: Command) -> Status:
        statuses = {hand.name: hand.status(self.cell) for hand in self.hands}
        reasons = [status.reason for status in statuses.values() if status.reason != Reason.NONE]
        return Status(
            min((status.state for status in statuses.values()), key=_STATES.index),
            min(reasons, key=lambda reason: reason not in _OBSTACLES, default=Reason.NONE),
            "; ".join(f"{name}: {status.message}" for name, status in statuses.items()),
            max(status.position_error for status in statuses.values()),
            max(status.orientation_error for status in statuses.values()),
        )


class _Arm:
    """The follower of one hand, with the governor through which it proposes. `whole` is the robot's own governor."""

    def __init__(self, cell: Workcell, hand: Hand, whole: Governor) -> None:
        self.hand = hand
        self.joints: list[int] = hand.joints.tolist()
        self.refusal: Constraint | None = None
        self._whole = whole
        self._cell = cell.of_one_arm(hand, whole.q)
        self.governor = Governor(self._cell.keep_outs.collision_model, self._cell.limits, whole.q[hand.joints])
        self.rest = RestPosture(self.governor.q)
        self.follower = SetpointFollower(self._cell, self.governor, self.rest)

    def use(self, cell: Workcell) -> None:
        self.hand = cell.hands[self.hand.name]
        self.refusal = None
        self._cell = cell.of_one_arm(self.hand, self._whole.q, self._cell)
        self.governor.set_collision_model(self._cell.keep_outs.collision_model)
        self.governor.set_limits(self._cell.limits)
        self.follower.use(self._cell)

    def mirror(self, q: np.ndarray) -> None:
        """Take in the robot's last command for this arm, with the others at the robot's joints `q`."""
        if self.hand.chain is None:  # its kinematics have a torso's joints in them
            hold_other_joints(kinematics_of(self._cell.robot), kinematics_of(self.hand.robot), q)
        mirror(self.governor, self.joints, self._whole, q)

    def snapshot(self) -> _HandSnapshot:
        return _HandSnapshot(self.hand.name, self.follower.snapshot(), Command(self.governor), self.refusal)


class HandsFollower(SetpointFollower):
    """Follows a setpoint for each hand, or else one for the whole robot's joints: whichever came last."""

    def __init__(self, cell: Workcell, governor: Governor, rest: RestPosture) -> None:
        self._arms = {name: _Arm(cell, hand, governor) for name, hand in cell.hands.items()}
        self._is_by_hands = False
        super().__init__(cell, governor, rest)

    def for_hand(self, hand: str) -> SetpointFollower:
        if not self._is_by_hands:
            self.clear()
            self._is_by_hands = True
            for arm in self._arms.values():
                arm.use(self._cell)
                arm.mirror(self._governor.q)
        self.ending = REPLACED
        return self._arms[self._cell.hand(hand).name].follower

    def set_joints(self, joints: np.ndarray, age: float, stamp: float) -> None:
        """Each arm follows its own joints by itself, unless the setpoint has some that they share."""
        is_given = ~np.isnan(joints)
        arms = [arm for arm in self._arms.values() if is_given[arm.joints].any()]
        if sum(is_given[arm.joints].sum() for arm in arms) < is_given.sum():
            super().set_joints(joints, age, stamp)
            return
        for arm in arms:
            self.for_hand(arm.hand.name).set_joints(joints[arm.joints], age, stamp)

    def playback_of(self, path: TimedPoses | JointPath) -> Playback | None:
        arm = self._arm_that_plays(path)
        return super().playback_of(path) if arm is None else arm.follower.playback_of(path)

    def status_once_slow(self, path: TimedPoses | JointPath) -> Status | None:
        arm = self._arm_that_plays(path)
        return super().status_once_slow(path) if arm is None else arm.follower.status_once_slow(path)

    def set_lateness(self, seconds: float) -> None:
        super().set_lateness(seconds)
        for arm in self._arms.values():
            arm.follower.set_lateness(seconds)

    def stop_hand(self, hand: str, outcome: Outcome) -> None:
        """A setpoint for the whole robot is that hand's too, and is dropped."""
        if self._is_by_hands:
            self._arms[hand].follower.stop(outcome)
            self.ending = outcome
        else:
            self.stop(outcome)

    def is_busy(self) -> bool:
        return any(arm.follower.is_busy() for arm in self._arms.values()) or super().is_busy()

    def step(self, tick: Tick) -> Command:
        if not self._is_by_hands:
            return super().step(tick)
        arms = list(self._arms.values())
        proposers = [arm for arm in arms if arm.follower.is_busy()]
        q = self._governor.q
        rest = self._rest.joints.copy()
        for arm in arms:
            own = arm.hand.joints
            arm.mirror(q)
            arm.refusal = None
            arm.rest.joints = rest[own]
            # The next arm sees this one's step. Two that both closed the same gap would chatter against each other.
            q[own] = arm.follower.step(tick).joints
            rest[own] = arm.rest.joints
        self._rest.joints = rest
        if not proposers:
            self._governor.brake()
        elif not self._submit(proposers):
            self._let_one_go_on(proposers)
        return Command(self._governor)

    def snapshot(self) -> SourceSnapshot:
        if not self._is_by_hands:
            return super().snapshot()
        return _HandsSnapshot(self._cell, [arm.snapshot() for arm in self._arms.values()])

    def target(self) -> np.ndarray | None:
        return self._main_arm().follower.target() if self._is_by_hands else super().target()

    def asked(self) -> Asked:
        """What the main hand's tool was asked for. The commands stand for the other arms' setpoints."""
        if not self._is_by_hands:
            return super().asked()
        joints = self._governor.q
        kinds = set()
        for arm in self._arms.values():
            asked = arm.follower.asked()
            kinds.add(asked.kind)
            if asked.joints is not None:
                joints[arm.joints] = asked.joints
        main = self._main_arm().follower.asked()
        if main.pose is not None:
            return main._replace(joints=joints)
        if RequestKind.JOINTS in kinds:
            return Asked(RequestKind.JOINTS, joints=joints)
        return Asked(RequestKind.MOVE if self.is_busy() else RequestKind.NONE)

    def clear(self) -> None:
        super().clear()
        self._release_hands()

    def use(self, cell: Workcell) -> None:
        super().use(cell)
        if self._is_by_hands:  # or else they take it when they are next needed
            for arm in self._arms.values():
                arm.use(cell)

    def preview(self, seconds: float) -> Preview | None:
        if not self._is_by_hands:
            return super().preview(seconds)
        moving = [arm for arm in self._arms.values() if not arm.governor.is_at_rest()]
        return self._coast() if moving and all(arm.follower.is_following_freely() for arm in moving) else None

    def pass_previewed(self, speed_scale: float) -> None:
        super().pass_previewed(speed_scale)
        self._mirror_if_by_hands()
        for arm in self._arms.values():
            arm.follower.pass_previewed(speed_scale)

    def freeze(self) -> None:
        self._mirror_if_by_hands()

    def resume(self) -> None:
        super().resume()
        self._mirror_if_by_hands()

    def skip(self) -> None:
        super().skip()
        for arm in self._arms.values():
            arm.follower.skip()

    def _switch_to(self, stream: Stream, task: Task) -> None:
        self._release_hands()
        super()._switch_to(stream, task)

    def _release_hands(self) -> None:
        self._is_by_hands = False
        for arm in self._arms.values():
            arm.follower.clear()

    def _mirror_if_by_hands(self) -> None:
        if self._is_by_hands:
            for arm in self._arms.values():
                arm.mirror(self._governor.q)

    def _main_arm(self) -> _Arm:
        return next(iter(self._arms.values()))

    def _arm_that_plays(self, path: TimedPoses | JointPath) -> _Arm | None:
        return next((arm for arm in self._arms.values() if arm.follower.playback_of(path) is not None), None)

    def _submit(self, arms: list[_Arm]) -> bool:
        return submit_together(self._governor, [(arm.governor, arm.joints) for arm in arms])

    def _let_one_go_on(self, proposers: list[_Arm]) -> None:
        """The proposals do not fit together, as when two hands head for one place. All but at most one arm brake."""
        refusal = self._governor.active_constraint
        winner = next((arm for arm in proposers if len(proposers) > 1 and self._submit([arm])), None)
        if winner is None:
            self._governor.brake()
        for arm in proposers:
            if arm is not winner:
                arm.refusal = refusal
                arm.mirror(self._governor.q)
