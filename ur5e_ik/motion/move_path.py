"""The path of a MovePath: a smooth curve within a tolerance of the polyline through its poses.

1. A tool that is not at the first pose goes there along a line.
2. The polyline (pose_polyline.py) is cut at its sharp corners, where the tool stops.
3. Each stretch is fitted with a spline (spline_fit.py), and IK at closely spaced points of that gives the joints.

The line and the stretches are the parts of one segment. Once they are timed, speed_remarks.py reports on them.
"""

import dataclasses
import math

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.goal_poses import frame_of
from ur5e_ik.motion.move_l import build_line_segment
from ur5e_ik.motion.moves import PATH_TOLERANCE, MoveL, MovePath
from ur5e_ik.motion.pose_polyline import PosePolyline, angle_tolerance, pose_rows
from ur5e_ik.motion.pose_solutions import orientation_error
from ur5e_ik.motion.segments import Segment, SegmentStart, violation_error
from ur5e_ik.motion.spline_curve import SplineCurve
from ur5e_ik.motion.spline_fit import fit_spline, knots_of
from ur5e_ik.motion.step_fields import to_poses
from ur5e_ik.motion.tool_ik import with_axis_of
from ur5e_ik.motion.tool_segments import Trace, best_trace, is_singular_end, tool_segment, with_unit_hint
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.scene.workcell import Workcell

_MIN_TOLERANCE = 1e-5  # m; no trajectory keeps nearer to its path than this
_AT_START = 0.25  # of the tolerance; a tool that is this near to the first pose starts from where it is
_MAX_STOPS = 1000  # at sharp corners
_MAX_SPANS = 20_000  # of all the splines of one path
_LOOK_BEYOND = 0.005  # m past a dead end, at which IK is tried
_YIELD_SAMPLES = 50  # in each stretch


def build_path_segment(cell: Workcell, move: MovePath, start: SegmentStart) -> Segment:
    """The joints that keep the tool on the move's path. Raises MoveError if there are none, or they are not clear."""
    X_BF = frame_of(cell, move, start.origin)
    given, are_positions = to_poses(move.poses)
    if are_positions:
        move = dataclasses.replace(move, keep_orientation=True)
    poses = X_BF @ given
    furthest = np.linalg.norm(given[:, :3, 3], axis=1).argmax()
    with with_unit_hint(cell, [poses[furthest, :3, 3]], X_BF[:3, 3]):
        builder = _PathBuilder(cell, move, start)
        builder.approach(poses[0])
        builder.follow(poses)
    return builder.segment()


class _PathBuilder:
    """Adds the parts of a path, each from where the one before it ends. Poses are 4x4 in the base."""

    def __init__(self, cell: Workcell, move: MovePath, start: SegmentStart) -> None:
        self._cell = cell
        self._move = move
        self._start = start  # of the next part
        self._tolerance = max(move.tolerance or PATH_TOLERANCE, _MIN_TOLERANCE)
        self._parts: list[Segment] = []
        self._spans_left = _MAX_SPANS
        self._worst_yield = (0.0, 0)  # rad by which the orientation is missed, and near which pose

    def approach(self, first: np.ndarray) -> None:
        """Add the line to the first pose, unless the tool is there."""
        goal = self._as_asked(first[None])[0]
        if self._is_at(goal):
            return
        move = self._move
        line = MoveL(
            goal,
            speed=move.speed,
            acceleration=move.acceleration,
            keep_orientation=move.keep_orientation,
            free_orientation=move.free_orientation,
            free_spin=move.free_spin,
        )
        try:
            self._add(build_line_segment(self._cell, line, self._start))
        except MoveError as error:
            raise MoveError(error.code, f"on the way to pose 0, {error}") from None

    def follow(self, poses: np.ndarray) -> None:
        """Add the stretches of the path itself."""
        whole = PosePolyline(pose_rows(self._as_asked(poses)), np.arange(len(poses)), self._tolerance)
        stretches = whole.stretches()
        if len(stretches) - 1 > _MAX_STOPS:
            raise self._too_rough(f"it has over {_MAX_STOPS} sharp corners")
        for stretch in stretches:
            rows = self._from_the_tool(whole.rows[stretch])
            polyline = PosePolyline(rows, whole.indices[stretch], self._tolerance)
            if len(polyline.rows) > 1:
                self._add(self._along(polyline))

    def segment(self) -> Segment:
        """All the parts as one."""
        if not self._parts:
            return Segment(self._move, self._start.joints, None)
        segment = dataclasses.replace(self._parts[-1], move=self._move, earlier_parts=self._parts[:-1])
        angle, index = self._worst_yield
        if angle > angle_tolerance(self._tolerance):
            segment.remarks.append(
                f"the arm has too few joints for the orientations, and misses them by up to "
                f"{math.degrees(angle):.1f} degrees, near pose {index}"
            )
        return segment

    def _add(self, part: Segment) -> None:
        if part.path is not None:
            self._parts.append(part)
            self._start = self._start._replace(joints=part.end)

    def _as_asked(self, poses: np.ndarray) -> np.ndarray:
        """The poses, in which whatever the move leaves free is carried on from the tool."""
        asked = poses.copy()
        previous = self._cell.robot.fk(self._start.joints)
        if self._move.keep_orientation or self._move.free_orientation:
            asked[:, :3, :3] = previous[:3, :3]
        elif self._move.free_spin:
            for index, pose in enumerate(poses):
                previous = with_axis_of(previous, pose)
                asked[index] = previous
        return asked

    def _is_at(self, pose: np.ndarray) -> bool:
        distance, angle = pose_distance(self._cell.robot.fk(self._start.joints), pose)
        return distance <= _AT_START * self._tolerance and angle <= _AT_START * angle_tolerance(self._tolerance)

    def _from_the_tool(self, rows: np.ndarray) -> np.ndarray:
        """The rows, shifted at their start to exactly where the tool is, but for an orientation that is not held."""
        tool = self._cell.robot.fk(self._start.joints)
        quaternion = np.array(to_quaternion(tool))
        cosine = float(quaternion @ rows[0, 3:])  # of half the angle between them
        moved = rows.copy()
        moved[0, :3] = tool[:3, 3]
        if abs(cosine) >= math.cos(0.5 * _AT_START * angle_tolerance(self._tolerance)):
            moved[0, 3:] = math.copysign(1.0, cosine) * quaternion
        return moved

    def _along(self, polyline: PosePolyline) -> Segment:
        """The part that follows one stretch."""
        cell = self._cell
        spline = fit_spline(polyline, self._spans_left)
        if spline is None:
            raise self._too_rough("it has too many corners")
        self._spans_left -= len(knots_of(spline)) - 1
        curve = SplineCurve(spline)
        traced = best_trace(cell, self._move, self._start, curve)
        indices = np.interp(traced.fractions * curve.length, polyline.vertices, polyline.indices)

        violation = cell.keep_outs.first_violation(traced.joints)
        if violation:
            error = violation_error(cell, traced.joints, *violation)
            raise MoveError(error.code, f"near pose {round(indices[violation[0]])}, {error}")
        if not traced.is_whole:
            raise self._dead_end_error(curve, traced, polyline)
        if cell.orientation_yields:
            self._measure_yield(curve, traced, indices)

        part = tool_segment(cell, self._move, self._start.joints, traced.joints)
        if part.path is not None:
            part.pose_indices = indices[part.path.kept_rows]
        return part

    def _measure_yield(self, curve: SplineCurve, traced: Trace, indices: np.ndarray) -> None:
        for row in np.linspace(0, len(indices) - 1, _YIELD_SAMPLES).astype(int):
            tool = self._cell.robot.fk(traced.joints[row])
            angle = orientation_error(self._move, tool, curve.pose(traced.fractions[row]))
            self._worst_yield = max(self._worst_yield, (angle, round(indices[row])))

    def _dead_end_error(self, curve: SplineCurve, traced: Trace, polyline: PosePolyline) -> MoveError:
        reached = traced.fractions[-1] * curve.length
        ahead = polyline.indices[np.searchsorted(polyline.vertices[:-1], reached, side="right")]
        where = f"before pose {ahead}, at {format_vector(self._cell.robot.fk(traced.joints[-1])[:3, 3])}"
        X_beyond = curve.pose(min((reached + _LOOK_BEYOND) / curve.length, 1.0))
        if is_singular_end(self._cell, self._move, X_beyond, traced.joints[-1]):
            return MoveError(Code.SINGULARITY, f"the path meets a singularity {where}")
        return MoveError(Code.UNREACHABLE, f"the path leaves the arm's reach {where}")

    def _too_rough(self, reason: str) -> MoveError:
        message = f"the path is too rough for a tolerance of {1000 * self._tolerance:g} mm: {reason}"
        return MoveError(Code.INVALID_GOAL, f"{message}; raise the tolerance, or check the order of its poses")
