"""The path of a MoveCarry: its own rows, fitted into the limits without loosening the grip.

The grip is the pose of each other hand in the main one. Its slip is how far that has changed, where a turn of 1 rad
counts as 0.25 m.
"""

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.angle_wrap import turns_toward, unbounded_joints
from ur5e_ik.motion.cubic_spline import first_derivatives, second_derivatives
from ur5e_ik.motion.moves import MAX_CARRY_ROWS, MoveCarry
from ur5e_ik.motion.path import MIN_TRAVEL
from ur5e_ik.motion.retiming import retime
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.motion.trajectory import SPACING, duration_of, knot_positions
from ur5e_ik.motion.waypoints import Waypoints
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.scene.workcell import Workcell

MAX_SLIP = 2e-4  # m, in a plan. A robot that interpolates its commands adds a little.
_START_TOLERANCE = 1e-3  # rad that the arms may be from the first row
# Retiming cuts bends, by the square of the speed. A carry that slips for that is tried this much slower, so often.
_SLOWDOWN = 1.25
_MAX_ATTEMPTS = 6
_MIN_REPORTED_DELAY = 0.2  # s; smoothing alone takes up to about so long


def build_carry_segment(cell: Workcell, move: MoveCarry, start: SegmentStart) -> Segment:
    """The carry, timed. Raises MoveError if it does not start here, or does not keep the grip."""
    rows = _rows_from(cell, move, start.joints)
    if np.ptp(rows, axis=0).max() <= MIN_TRAVEL:
        return Segment(move, start.joints, None)
    if move.duration < SPACING:
        raise InputError(f"a carry needs its duration, of at least {SPACING:g} s")
    slips = grip_slips(cell, rows)
    if slips.max() > MAX_SLIP:
        message = f"the hands do not keep their grip: it slips by {1000 * slips.max():.3g} mm at row {slips.argmax()}"
        raise MoveError(Code.INVALID_GOAL, f"{message}; was it planned for this robot?")

    duration = move.duration
    for _ in range(_MAX_ATTEMPTS):
        points = retime(cell, _spline_through(rows, duration)).points
        slip = grip_slips(cell, knot_positions(points)).max()
        if slip <= MAX_SLIP:
            delay = duration_of(points) - move.duration
            remarks = [f"it was slowed by {delay:.2f} s, for the limits"] if delay > _MIN_REPORTED_DELAY else []
            return Segment(move, points[-1], None, points=points, remarks=remarks)
        duration = _SLOWDOWN * duration_of(points)
    raise MoveError(Code.INVALID_GOAL, f"between its rows the grip would slip by {1000 * slip:.3g} mm; give more rows")


def grip_slips(cell: Workcell, joints: np.ndarray) -> np.ndarray:
    """At each row of `joints`, the slip since the first, in m."""
    X_MW = np.linalg.inv(cell.robot.fk_batch(joints))
    slips = np.zeros(len(joints))
    for hand in cell.other_hands():
        X_MH = X_MW @ hand.robot.fk_batch(joints)
        change = X_MH - X_MH[0]
        shifts = np.linalg.norm(change[:, :3, 3], axis=1)
        angles = np.linalg.norm(change[:, :3, :3], axis=(1, 2)) / np.sqrt(2.0)  # as long as they are small
        slips = np.maximum.reduce([slips, shifts, TURN_RADIUS * angles])
    return slips


def _rows_from(cell: Workcell, move: MoveCarry, start: np.ndarray) -> np.ndarray:
    """The move's rows, of which the first is exactly `start`."""
    if not cell.hands:
        raise InputError("a carry needs a robot with several arms: set the parameter hands")
    size = np.size(move.positions)
    row_count, left_over = divmod(size, len(start))
    if left_over or not 0 < row_count <= MAX_CARRY_ROWS:
        raise InputError(f"a carry has from 1 to {MAX_CARRY_ROWS} rows of {len(start)} joints, not {size} numbers")
    rows = finite_vector(np.ravel(move.positions), size, "the carry's positions").reshape(row_count, len(start))
    rows += turns_toward(rows[0], start, unbounded_joints(cell.multibody))
    gaps = start - rows[0]
    joint = int(abs(gaps).argmax())
    if abs(gaps[joint]) > _START_TOLERANCE:
        where = f"{cell.robot.joint_names[joint]} is {abs(gaps[joint]):.3g} rad from its first row"
        raise MoveError(Code.INVALID_GOAL, f"the carry does not begin where the arms are: {where}; plan it from here")
    done = np.linspace(0.0, 1.0, row_count)[:, None]
    rows += gaps * (1.0 - done * done * (3.0 - 2.0 * done))  # the gap fades, from rest to rest
    rows[0] = start
    return rows


def _spline_through(rows: np.ndarray, duration: float) -> Waypoints:
    """The cubic spline through rows at even steps, which starts and ends at rest."""
    times = np.linspace(0.0, duration, len(rows))
    velocities = np.zeros_like(rows)
    velocities[1:-1] = first_derivatives(times, rows, second_derivatives(times, rows))[1:]
    return Waypoints(times, rows, velocities, np.full_like(rows, np.nan))
