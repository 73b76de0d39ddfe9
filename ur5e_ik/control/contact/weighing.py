"""Finds a payload's mass and centre from the wrench in a few postures.

Along the tool's own axes, with g the gravity there, the sensor reads a constant bias, and the force m g and the torque
(m c) x g of whatever mass m at c has not been taken off already. That is linear in the bias, m and m c.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.numerics.wrenches import GRAVITY, rotated
from ur5e_ik.scene.tools import Payload

_WRIST_JOINTS = 3
_SETTLING_SECONDS = 0.2
_READINGS = 25  # in each posture
_READING_PERIOD = 0.02  # s
_MIN_SPREAD = 0.1  # rad rms, of gravity's direction about each of two axes
_MAX_MISFIT = 2.0  # N rms
_MIN_MASS = 0.05  # kg, below which no centre can be told


class Reading(NamedTuple):
    """In the frame of the tool point."""

    gravity: np.ndarray  # m/s^2
    wrench: np.ndarray


class Excess(NamedTuple):
    """The weight that is in the wrench: the true payload, less the one that is taken off. It may be negative."""

    mass: float  # kg
    moment: np.ndarray  # kg m, about the tool point and along its axes
    misfit: float  # N rms, of the forces that this leaves unexplained

    def added_to(self, known: Payload, X_FT: np.ndarray) -> Payload:
        """The sum of both. X_FT is the tool point's pose in the flange's frame. Raises InputError if it is negative."""
        mass = known.mass + self.mass
        if mass < -_MIN_MASS:
            raise InputError(
                f"the mass comes out as {mass:.2f} kg, so the robot takes off more than it was thought to; "
                "give the payload that is set on the pendant"
            )
        if mass < _MIN_MASS:
            return Payload(max(mass, 0.0), (0.0, 0.0, 0.0))
        moment = known.mass * np.array(known.centre) + X_FT[:3, :3] @ self.moment + self.mass * X_FT[:3, 3]
        x, y, z = (moment / mass).tolist()
        return Payload(mass, (x, y, z))


def weigh(arm: ArmVerbs, tilt: float, speed: float) -> Excess:
    """Turn each wrist joint to both sides by `tilt` rad at `speed` rad/s, and come back.

    All the moves are checked before the first. Raises MoveError or InputError.
    """
    start = arm.observe().commanded_joints
    turns = tilt * np.eye(len(start))[-_WRIST_JOINTS:]
    postures = [start + side * turn for turn in turns for side in (1.0, -1.0)]
    moves = [MoveJ(State(q), speed=speed) for q in [*postures, start]]
    _reading(arm)  # so that nothing moves without a sensor
    arm.move_sequence(moves, dry_run=True)
    readings = []
    for move in moves:
        arm.move_sequence([move])
        arm.sleep(_SETTLING_SECONDS)
        readings.append(_reading(arm))
    return fit_excess(readings)


def fit_excess(readings: Sequence[Reading]) -> Excess:
    """By least squares. Raises InputError if the readings cannot tell, or do not agree."""
    gravities = np.array([reading.gravity for reading in readings])
    wrenches = np.array([reading.wrench for reading in readings])
    # Taking off the means takes off the bias.
    gravities -= gravities.mean(axis=0)
    wrenches -= wrenches.mean(axis=0)
    spreads = np.linalg.svd(gravities / GRAVITY, compute_uv=False) / np.sqrt(len(readings))
    if spreads[1] < _MIN_SPREAD:
        raise InputError("the tool was not tilted far enough about two axes; tilt it further, or from another posture")

    forces = wrenches[:, :3]
    mass = float(np.vdot(gravities, forces) / np.vdot(gravities, gravities))
    misfit = float(np.sqrt(np.mean((forces - mass * gravities) ** 2)))
    if misfit > _MAX_MISFIT:
        raise InputError(
            f"{misfit:.1f} N of the force fits no weight: the tool touched something, a cable pulls on it, or the "
            "sensor's frame is wrong"
        )
    torque_per_moment = np.vstack([np.cross(np.eye(3), gravity).T for gravity in gravities])
    moment = np.linalg.lstsq(torque_per_moment, wrenches[:, 3:].ravel(), rcond=None)[0]
    return Excess(mass, moment, misfit)


def _reading(arm: ArmVerbs) -> Reading:
    """The mean of several, with the arm at rest."""
    wrenches = []
    for _ in range(_READINGS):
        arm.sleep(_READING_PERIOD)
        seen = arm.observe()
        if seen.wrench is None:
            arm.zero_wrench()  # which fails, and says why
            raise MoveError(Code.SENSOR_FAULT, "the force sensor was silent for a moment")
        wrenches.append(seen.wrench)
    R_WT = seen.tool_pose[:3, :3]
    return Reading(-GRAVITY * R_WT[2], rotated(R_WT.T, np.mean(wrenches, axis=0)))
