"""An episode's ticks as they came, and the frames that are made from them at the dataset's even rate."""

from array import array

import numpy as np

from ur5e_ik.episodes import layout
from ur5e_ik.episodes.samples import Measurement, RequestKind, Response
from ur5e_ik.numerics.se3 import to_quaternion

# A tick that comes less than this before a frame's time counts as on it, since live ticks jitter.
TICK_TOLERANCE = 0.25  # periods
_QUATERNION = slice(3, 7)  # of a pose's seven numbers
# Setpoints come in steps, and a value between two of them was never asked for.
_STEPPED_KINDS = (RequestKind.POSE, RequestKind.POSITION, RequestKind.JOINTS)


class TickLog:
    """Frame k has the measurement at k / fps after the first, and the request and command that lead to frame k + 1."""

    def __init__(self, period: float) -> None:
        """`period` is the controller's, in s."""
        self._period = period
        self._measurements = _Series()
        self._responses = _Series()

    def has_ticks(self) -> bool:
        return not (self._measurements.is_empty() or self._responses.is_empty())

    def add_measurement(self, measurement: Measurement) -> None:
        self._measurements.append(
            measurement.time,
            joints=measurement.joints.tolist(),
            velocities=measurement.velocities.tolist(),
            tool_pose=_pose_numbers(measurement.tool_pose),
            gripper_width=[measurement.gripper_width],
        )

    def add_response(self, response: Response) -> None:
        request = response.request
        self._responses.append(
            response.time,
            kind=[request.kind],
            joints=request.joints.tolist(),
            pose=_pose_numbers(request.pose),
            target=_pose_numbers(request.target),
            twist=request.twist.tolist(),
            joint_velocities=request.joint_velocities.tolist(),
            gripper_width=[request.gripper_width],
            commanded_joints=response.commanded_joints.tolist(),
        )

    def frames(self, count: int, fps: int, action_space: str, usual_pose: np.ndarray | None) -> dict[str, np.ndarray]:
        """The columns of `layout.arm_features`, for `count` frames.

        Of the two quaternions of an orientation, the episode begins with that nearer to `usual_pose`, and then keeps
        its sign. A policy would take a change of sign for another orientation.
        """
        measured = self._measurements
        asked = self._responses
        times = measured.times[0] + np.arange(count) / fps
        next_times = times + 1.0 / fps
        latest = asked.indices_at(next_times - TICK_TOLERANCE * self._period)
        kinds = asked.rows("kind")[latest]

        tool_poses = measured.poses_at("tool_pose", times)
        if usual_pose is not None and tool_poses[0, _QUATERNION] @ usual_pose[_QUATERNION] < 0.0:
            tool_poses[:, _QUATERNION] *= -1.0
        is_stepped = np.isin(kinds, _STEPPED_KINDS)
        asked_poses = np.where(is_stepped, asked.rows("pose")[latest], asked.poses_at("pose", next_times))
        asked_poses = _with_signs_of(tool_poses, asked_poses)
        is_posture = kinds == RequestKind.JOINTS
        asked_joints = np.where(is_posture, asked.rows("joints")[latest], asked.at("joints", next_times))

        widths = measured.at("gripper_width", times)
        asked_widths = asked.rows("gripper_width")[latest]
        has_gripper = np.isfinite(widths) | np.isfinite(asked_widths)
        asked_widths = np.nan_to_num(np.where(np.isfinite(asked_widths), asked_widths, widths))
        widths = np.where(np.isfinite(widths), widths, asked_widths)

        return {
            layout.STATE: np.hstack([measured.at("joints", times), widths]),
            layout.ACTION: np.hstack([asked_poses if action_space == "pose" else asked_joints, asked_widths]),
            "measured.velocities": np.nan_to_num(measured.at("velocities", times)),
            "measured.tool_pose": tool_poses,
            "asked.kind": kinds,
            "asked.joints": asked_joints,
            "asked.pose": asked_poses,
            "asked.target": _with_signs_of(tool_poses, asked.rows("target")[latest]),
            "asked.twist": asked.means("twist", times, next_times, self._period),
            "asked.joint_velocities": asked.means("joint_velocities", times, next_times, self._period),
            "asked.gripper_width": asked_widths,
            "commanded.joints": asked.at("commanded_joints", next_times),
            "has_gripper": has_gripper,
            "clock": times,
        }


class _Series:
    """Named rows of numbers at rising times. They are kept flat, so the garbage collector has nothing to visit."""

    def __init__(self) -> None:
        self._numbers = array("d")  # for each tick, its time and then its rows
        self._places: dict[str, slice] = {}  # of each row among a tick's numbers
        self._tick_size = 0

    def is_empty(self) -> bool:
        return not self._numbers

    def append(self, time: float, **rows: list[float]) -> None:
        """In one step, so that Ctrl-C cannot leave half a tick."""
        numbers = [time]
        for name, row in rows.items():
            if not self._numbers:
                self._places[name] = slice(len(numbers), len(numbers) + len(row))
            numbers += row
        self._tick_size = len(numbers)
        self._numbers.fromlist(numbers)

    @property
    def times(self) -> np.ndarray:
        return self._table()[:, 0].copy()

    def rows(self, name: str) -> np.ndarray:
        return self._table()[:, self._places[name]].copy()

    def indices_at(self, times: np.ndarray) -> np.ndarray:
        """Of the first row at or after each time, or else of the last row."""
        own_times = self.times
        return np.minimum(np.searchsorted(own_times, times), len(own_times) - 1)

    def at(self, name: str, times: np.ndarray) -> np.ndarray:
        """Interpolated linearly."""
        return self._interpolated(self.rows(name), times)

    def means(self, name: str, starts: np.ndarray, ends: np.ndarray, period: float) -> np.ndarray:
        """From each start to its end. A row holds up to its time: the first for a `period`, and the last for ever."""
        rows = self.rows(name)
        own_times = self.times
        bounds = np.r_[min(own_times[0] - period, starts[0]), own_times[:-1], max(own_times[-1], ends[-1])]
        integrals = np.pad(np.cumsum(rows * np.diff(bounds)[:, None], axis=0), ((1, 0), (0, 0)))
        sums = [np.interp(ends, bounds, column) - np.interp(starts, bounds, column) for column in integrals.T]
        return np.column_stack(sums) / (ends - starts)[:, None]

    def poses_at(self, name: str, times: np.ndarray) -> np.ndarray:
        """Interpolated, with quaternions of unit length whose sign never jumps."""
        poses = self.rows(name)
        quaternions = poses[:, _QUATERNION]
        has_jumped = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0.0
        quaternions[1:] *= np.cumprod(np.where(has_jumped, -1.0, 1.0))[:, None]
        between = self._interpolated(poses, times)
        between[:, _QUATERNION] /= np.linalg.norm(between[:, _QUATERNION], axis=1, keepdims=True)
        return between

    def _interpolated(self, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        own_times = self.times
        return np.column_stack([np.interp(times, own_times, column) for column in rows.T])

    def _table(self) -> np.ndarray:
        return np.frombuffer(self._numbers).reshape(-1, self._tick_size)


def _pose_numbers(pose: np.ndarray) -> list[float]:
    """x y z, and a quaternion xyzw."""
    return [*pose[:3, 3].tolist(), *to_quaternion(pose)]


def _with_signs_of(references: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Rows of poses, each with the quaternion that is nearer to that of its reference."""
    is_opposed = (references[:, _QUATERNION] * poses[:, _QUATERNION]).sum(axis=1) < 0.0
    signed = poses.copy()
    signed[is_opposed, _QUATERNION] *= -1.0
    return signed
