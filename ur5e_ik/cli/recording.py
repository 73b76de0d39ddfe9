"""`ur5e_ik record`: a CSV row for each tick."""

import contextlib
import csv
import math
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from ur5e_ik.cli.live import connect
from ur5e_ik.cli.output import Answer
from ur5e_ik.cli.recording_file import as_text_cell
from ur5e_ik.errors import InputError
from ur5e_ik.msg import Status
from ur5e_ik.numerics.poses import non_negative
from ur5e_ik.ros.client.client import Client
from ur5e_ik.ros.convert import joints_in, seconds, xyz, xyzw
from ur5e_ik.ros.interfaces import LATCHED, STANDBY
from ur5e_ik.ros.polling import PolledSubscription

_POLL, _DEPTH = 0.1, 5000
_STATUS = ("position_error", "orientation_error", "state", "reason")


def record(options: Namespace) -> Answer:
    non_negative(options.seconds or 0.0, "--seconds")
    with connect(options) as arm:
        try:
            with open(options.file, "w" if options.force else "x", encoding="utf-8", newline="", buffering=1) as file:
                count = _write(csv.writer(file), arm, math.inf if options.seconds is None else options.seconds)
        except FileExistsError:
            raise InputError(f"{options.file}: exists; give --force to overwrite it") from None
        except OSError as error:
            if isinstance(error, TimeoutError):
                raise
            raise InputError(f"{options.file}: cannot be written: {error.strerror}") from None
    return {"rows": count, "file": str(options.file)}, f"wrote {count} rows to {options.file}"


def _write(writer: Any, arm: Client, duration: float) -> int:
    joints = [as_text_cell(f"{name}/{field}") for field in ("position", "velocity") for name in arm.joint_names]
    writer.writerow(["time", "x", "y", "z", "qx", "qy", "qz", "qw", *joints, *_STATUS])
    count = 0
    with contextlib.suppress(KeyboardInterrupt):
        for row in _rows(arm, duration):
            writer.writerow(row)
            count += 1
    return count


def _rows(arm: Client, duration: float) -> Iterator[list]:
    """Each pose waits one poll, so that the joints and the status of its tick have come too."""
    node, names = arm._link.node, arm.joint_names
    poses = PolledSubscription(node, PoseStamped, "tcp_pose", QoSProfile(depth=_DEPTH))
    lossy = QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
    states = _AsOf(PolledSubscription(node, JointState, arm._parameter("joint_states_topic"), lossy), names)
    statuses = _AsOf(
        PolledSubscription(node, Status, "status", QoSProfile(depth=_DEPTH, durability=LATCHED.durability)), None
    )
    waiting: list[PoseStamped] = []
    end = time.monotonic() + duration + _POLL
    while time.monotonic() < end and arm.status:
        time.sleep(_POLL)
        for pose in waiting:
            stamp = seconds(pose.header.stamp)
            if (state := states.at(stamp)) and (status := statuses.at(stamp)):
                speeds: list = joints_in(state, names, "velocity") or [""] * len(names)
                place = [*xyz(pose.pose.position), *xyzw(pose.pose.orientation)]
                yield [
                    f"{stamp:.6f}",
                    *place,
                    *(joints_in(state, names) or ()),
                    *speeds,
                    *(getattr(status, name) for name in _STATUS),
                ]
        waiting = [taken[0] for taken in iter(poses.take, None)]


class _AsOf:
    """The last message of a topic up to some time, which only goes forward. With `names`, only those joints'."""

    def __init__(self, inbox: PolledSubscription, names: list[str] | None) -> None:
        self._inbox, self._names = inbox, names
        self._queue: deque = deque(maxlen=_DEPTH)
        self._last = None

    def at(self, stamp: float) -> Any:
        arrived = (taken[0] for taken in iter(self._inbox.take, None))
        self._queue.extend(
            message
            for message in arrived
            if (joints_in(message, self._names) if self._names else message.reason != STANDBY)
        )
        # A stamp that is far ahead is from another clock, and is taken as it comes.
        while self._queue and not 0.0 < seconds(self._queue[0].header.stamp) - stamp < 1.0:
            self._last = self._queue.popleft()
        return self._last
