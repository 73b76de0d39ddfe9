"""Names, for the status, the limit or the obstacle that a command was up against."""

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.safety.command import Command
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Condition, Reason, reason_for

_SATURATED = 0.9  # of a limit
_SINGULAR_VALUE = 0.05  # a Jacobian whose least singular value is below this is near a singularity
_BRISK = 0.15  # of a joint's speed limit; in a slower motion, a singularity is not what holds the arm back


def held_by(cell: Workcell, constraint: Constraint, hand: str = "") -> Condition:
    """In words, the joint limit or keep-out that is the governor's or the tracker's active constraint."""
    part, limit = cell.keep_outs.parties(constraint, hand)
    return Condition(reason_for(cell.keep_outs.code(constraint)), f"{part} is held back by {limit}")


def greatest_errors(cell: Workcell, q: np.ndarray, goal: np.ndarray) -> tuple[float, float]:
    """The most by which any of several hands is off its pose at the joints `goal`, in m and in rad."""
    errors = [pose_distance(hand.robot.fk(q), hand.robot.fk(goal)) for hand in cell.hands.values()]
    distance, angle = np.max(errors, axis=0).tolist()
    return distance, angle


def yielded_by(cell: Workcell, angle: float) -> str:
    """In words, that the orientation gives way to the position by this angle, in rad."""
    count = min((len(hand.joints) for hand in cell.hands.values()), default=len(cell.robot.joint_names))
    return f"with {count} joints the orientation yields, by {angle:.3f} rad"


def slowed_by(cell: Workcell, command: Command, position_only: bool = False) -> Condition:
    """The speed or acceleration limit that the command was up against. The message is empty if there was none."""
    limits = cell.limits
    names = cell.robot.joint_names
    speed_ratios = abs(command.velocities) / limits.speed
    acceleration_ratios = abs(command.accelerations) / limits.acceleration
    fastest = int(speed_ratios.argmax())
    hardest = int(acceleration_ratios.argmax())
    is_accelerating_hard = acceleration_ratios[hardest] > _SATURATED

    is_working_hard = speed_ratios[fastest] > _BRISK or is_accelerating_hard
    if is_working_hard and _is_near_singularity(cell, command.joints, fastest, position_only):
        message = f"near a singularity {names[fastest]} has far to turn, so all joints slow together"
        return Condition(Reason.SINGULARITY, message)
    if command.tool_step > _SATURATED * limits.tcp_speed * limits.period:
        return Condition(Reason.TCP_SPEED, f"the tool is at its speed limit of {limits.tcp_speed:g} m/s")
    if speed_ratios[fastest] > _SATURATED:
        return Condition(Reason.JOINT_SPEED, f"{names[fastest]} is at its speed limit of {limits.speed[fastest]:.3g}")
    if is_accelerating_hard:
        message = f"{names[hardest]} is at its acceleration limit of {limits.acceleration[hardest]:.3g}"
        return Condition(Reason.JOINT_ACCELERATION, message)
    return Condition(Reason.NONE, "")


def _is_near_singularity(cell: Workcell, q: np.ndarray, joint: int, position_only: bool) -> bool:
    """Of the arm that has this joint."""
    hand = next((hand for hand in cell.hands.values() if joint in hand.joints), None)
    jacobian = cell.robot.jacobian(q) if hand is None else hand.robot.jacobian(q)[:, hand.joints]
    rows = jacobian[:3] if position_only or cell.orientation_yields else jacobian
    return bool(np.linalg.svd(rows, compute_uv=False)[-1] < _SINGULAR_VALUE)
