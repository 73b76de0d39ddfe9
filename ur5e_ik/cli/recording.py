"""`ur5e_ik record`: writes a CSV row for each tick of a running controller."""

import contextlib
import csv
import time
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState

from ur5e_ik.cli.live import connect
from ur5e_ik.cli.options import seconds_from
from ur5e_ik.cli.output import Answer
from ur5e_ik.cli.recording_file import WRENCH_COLUMNS, as_text_cell
from ur5e_ik.errors import InputError
from ur5e_ik.msg import Status
from ur5e_ik.numerics.wrenches import rotated
from ur5e_ik.ros.client.client import remote_of
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.convert import joints_in, to_matrix, to_seconds, xyz, xyzw
from ur5e_ik.ros.interfaces import LATCHED, STANDBY
from ur5e_ik.ros.polling import PolledSubscription, lossy

_POLL_PERIOD = 0.1  # s
_QUEUE_DEPTH = 5000  # messages of each topic
_MAX_STAMP_LEAD = 1.0  # s; a message that is stamped further ahead of a pose is from another clock
_LINE_BUFFERED = 1  # as `buffering`, so that each row is in the file at once

_POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_STATUS_COLUMNS = ("position_error", "orientation_error", "state", "reason")  # fields of the Status message


def record(options: Namespace) -> Answer:
    """Record for --seconds, or until Ctrl-C."""
    duration = seconds_from(options)
    mode = "w" if options.force else "x"
    with connect(options) as arm:
        try:
            with open(options.file, mode, encoding="utf-8", newline="", buffering=_LINE_BUFFERED) as file:
                row_count = _write_rows(file, remote_of(arm), duration)
        except FileExistsError:
            raise InputError(f"{options.file}: exists; give --force to overwrite it") from None
        except TimeoutError:  # an OSError too, but it is the controller that has gone silent
            raise
        except OSError as error:
            raise InputError(f"{options.file}: cannot be written: {error.strerror}") from None
    return Answer({"rows": row_count, "file": str(options.file)}, f"wrote {row_count} rows to {options.file}")


def _write_rows(file: IO[str], remote: RemoteController, duration: float) -> int:
    """Write the header, and then rows for `duration` seconds or until Ctrl-C. Returns the number of rows."""
    writer = csv.writer(file)
    writer.writerow(_header(remote.joint_names))
    row_count = 0
    with contextlib.suppress(KeyboardInterrupt):
        for row in _rows(remote, duration):
            writer.writerow(row)
            row_count += 1
    return row_count


def _header(joint_names: list[str]) -> list[str]:
    positions = [as_text_cell(f"{name}/position") for name in joint_names]
    velocities = [as_text_cell(f"{name}/velocity") for name in joint_names]
    return ["time", *_POSE_COLUMNS, *positions, *velocities, *_STATUS_COLUMNS, *WRENCH_COLUMNS]


def _rows(remote: RemoteController, duration: float) -> Iterator[list]:
    """A row for each pose of the tool, with the joint state, status and wrench as of that pose's stamp."""
    node = remote.connection.node
    joint_names = remote.joint_names
    poses = PolledSubscription(node, PoseStamped, "tcp_pose", QoSProfile(depth=_QUEUE_DEPTH))
    states = _AsOf(
        PolledSubscription(node, JointState, remote.parameter("joint_states_topic"), lossy(_QUEUE_DEPTH)),
        accepts=lambda state: bool(joints_in(state, joint_names)),
    )
    statuses = _AsOf(
        PolledSubscription(node, Status, "status", QoSProfile(depth=_QUEUE_DEPTH, durability=LATCHED.durability)),
        accepts=lambda status: status.reason != STANDBY,
    )
    wrenches = _AsOf(
        PolledSubscription(node, WrenchStamped, "tcp_wrench", QoSProfile(depth=_QUEUE_DEPTH)), accepts=lambda _: True
    )

    # Each pose waits for one poll, so that the joints and the status of its tick have come too.
    waiting_poses: list[PoseStamped] = []
    end = time.monotonic() + duration + _POLL_PERIOD
    while time.monotonic() < end:
        remote.status()  # raises if the controller has gone
        time.sleep(_POLL_PERIOD)
        for pose in waiting_poses:
            stamp = to_seconds(pose.header.stamp)
            state = states.at(stamp)
            status = statuses.at(stamp)
            if state is not None and status is not None:
                yield _row(pose, state, status, joint_names) + _wrench_cells(pose, wrenches.at(stamp))
        waiting_poses = _take_all(poses)


def _row(pose: PoseStamped, state: JointState, status: Status, joint_names: list[str]) -> list:
    """The cells up to the wrench's. Those of the velocities are empty if the robot reports none."""
    positions = joints_in(state, joint_names)
    assert positions is not None
    velocities: list | None = joints_in(state, joint_names, "velocity")
    if velocities is None:
        velocities = [""] * len(joint_names)
    return [
        f"{to_seconds(pose.header.stamp):.6f}",
        *xyz(pose.pose.position),
        *xyzw(pose.pose.orientation),
        *positions,
        *velocities,
        *(getattr(status, name) for name in _STATUS_COLUMNS),
    ]


def _wrench_cells(pose: PoseStamped, message: WrenchStamped | None) -> list:
    """The wrench along the axes of `world`, or empty cells if this tick had none."""
    if message is None or message.header.stamp != pose.header.stamp:
        return [""] * len(WRENCH_COLUMNS)
    wrench_T = np.array([*xyz(message.wrench.force), *xyz(message.wrench.torque)])
    return rotated(to_matrix(pose.pose)[:3, :3], wrench_T).tolist()


def _take_all(subscription: PolledSubscription) -> list:
    """The messages that have arrived, oldest first."""
    return [message for message, _ in iter(subscription.take, None)]


class _AsOf:
    """One side of an as-of join: a topic's last message up to some stamp, among those for which `accepts` is true."""

    def __init__(self, subscription: PolledSubscription, accepts: Callable[[Any], bool]) -> None:
        self._subscription = subscription
        self._accepts = accepts
        self._upcoming: deque = deque(maxlen=_QUEUE_DEPTH)
        self._last = None

    def at(self, stamp: float) -> Any:
        """The last message up to `stamp`, in s, which must only go forward. None if there has been none."""
        self._upcoming.extend(filter(self._accepts, _take_all(self._subscription)))
        while self._upcoming:
            lead = to_seconds(self._upcoming[0].header.stamp) - stamp
            if 0.0 < lead < _MAX_STAMP_LEAD:  # one from another clock is taken as it comes
                break
            self._last = self._upcoming.popleft()
        return self._last
