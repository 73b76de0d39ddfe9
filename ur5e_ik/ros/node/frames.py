"""Frames: those of the robot's model and of the parameters, and through tf2_ros, where it is installed, any other."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code, MoveError, choices
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.scene.workcell import Workcell

try:
    import tf2_ros

    from ur5e_ik.ros.node.frame_broadcast import FrameBroadcast
    from ur5e_ik.ros.node.tf_listener import TfListener
except ImportError:
    tf2_ros = None

# Long enough for a publisher of 1 Hz, with some delay.
_STALE_SECONDS = 2.0
_POLL_SECONDS = 0.02  # between two looks for a frame that TF is about to bring

_Found = TypeVar("_Found")


class FrameAwaitedError(MoveError):
    """A frame that TF may be about to bring, since listening has only just begun. Ask again when it is not awaited."""

    def __init__(self, frame: str) -> None:
        super().__init__(Code.UNKNOWN_FRAME, f"the frame '{frame:.80}' has not come on TF yet")
        self.frame = frame


class _Noted(threading.local):
    """The warnings of the present thread, by frame."""

    def __init__(self) -> None:
        self.warnings: dict[str, str] = {}


class Frames:
    """Finds the frames that messages name, and broadcasts those that the controller adds to the robot's.

    `name_or_pose` takes the node's `lock` itself, so a slow request's thread may use it.
    """

    def __init__(self, node: Node, controller: HostedController, lock: threading.RLock) -> None:
        self._lock = lock
        self._controller = controller
        self._tf: TfListener | None = None
        self._waiting: list[tuple[str, Callable[[], object]]] = []
        self._noted = _Noted()
        self._is_closed = threading.Event()
        self._own_names: set[str] = set()  # of the parameters' frames, now or earlier: TF never forgets a static one
        if tf2_ros is None:
            return
        self._tf = TfListener(node, controller.workcell.limits.period)
        self._broadcast = FrameBroadcast(node)
        self.broadcast(controller.workcell)

    def broadcast(self, cell: Workcell) -> None:
        """Tell TF, if it is installed, of a workcell whose tool or frames may be new."""
        if self._tf is not None:
            self._own_names.update(cell.settings.frames)
            self._broadcast.send_if_changed(cell)

    def read(self) -> None:
        """Take in what TF has sent, and resume whatever waited for it. Call about once a tick."""
        if self._tf is None:
            return
        self._tf.keep_up()
        awaited = {frame for frame in dict(self._waiting) if self.is_awaited(frame)}
        due = [resume for frame, resume in self._waiting if frame not in awaited]
        self._waiting = [(frame, resume) for frame, resume in self._waiting if frame in awaited]
        for resume in due:
            resume()

    def is_awaited(self, frame: str) -> bool:
        """Whether TF does not know the frame, but has only just been listened to, and may yet bring it."""
        return self._tf is not None and self._tf.is_warming_up() and not self._tf.connects(frame)

    def wait_for(self, frame: str, resume: Callable[[], object]) -> None:
        """Have `read` call `resume` once the frame has come, or has had its time."""
        self._waiting.append((frame, resume))

    def awaiting(self, look_up: Callable[[], _Found]) -> _Found:
        """Repeat a look-up for as long as its frame is awaited. It blocks, so it is only for a side thread."""
        while True:
            try:
                return look_up()
            except FrameAwaitedError:
                if self._is_closed.wait(_POLL_SECONDS):
                    raise

    def close(self) -> None:
        """Have `awaiting` give up."""
        self._is_closed.set()

    @contextlib.contextmanager
    def noting_stale(self) -> Iterator[dict[str, str]]:
        """Gives a dictionary that gains a warning for each stale frame that is looked up meanwhile."""
        self._noted.warnings = {}
        try:
            yield self._noted.warnings
        finally:
            self._noted.warnings = {}

    def name_or_pose(self, header: Header) -> str | np.ndarray:
        """The name of a link or of one of `frames`, which the workcell knows; for another frame, its pose in `world`.

        Raises MoveError for a frame that is unknown, and FrameAwaitedError for one that it is too early to call so.
        """
        frame = header.frame_id.lstrip("/")
        if not frame or frame in self._controller.workcell.settings.frames:
            return frame
        if frame in self._own_names:
            raise self._unknown(frame, "it has been removed from the parameter frames")
        link = self._controller.workcell.link_called(frame)
        if link is not None:
            return link
        with self._lock:
            return self._pose_on_tf(frame, header.stamp)

    def _pose_on_tf(self, frame: str, stamp: Time) -> np.ndarray:
        if self._tf is None:
            raise self._unknown(frame, "tf2_ros, which would know others, is not installed")
        self._tf.read()
        pose = self._tf.pose(frame, stamp)
        age = self._tf.age(frame)
        if pose is not None:
            if age > _STALE_SECONDS:
                self._noted.warnings[frame] = _staleness(frame, age)
            return pose
        self._tf.listen_to_moving_frames()
        if self._tf.is_warming_up():
            raise FrameAwaitedError(frame)
        if age > _STALE_SECONDS:  # tf2 no longer knows where its parent was then
            raise MoveError(Code.UNKNOWN_FRAME, _staleness(frame, age))
        raise self._unknown(frame, f"TF does not connect it to '{WORLD}' (is its publisher running?)")

    def pose(self, header: Header) -> np.ndarray:
        """Of the frame in `world`, now."""
        frame = self.name_or_pose(header)
        if isinstance(frame, str):
            return self._controller.workcell.frame_pose(frame, self._controller.commanded_joints)
        return frame

    def sensor_pose(self, header: Header, q: np.ndarray) -> np.ndarray:
        """Of a sensor's frame in `world` at its stamp, when the arm was at `q`. One that is stale raises MoveError."""
        cell = self._controller.workcell
        name = header.frame_id.lstrip("/")
        if self._tf is not None and cell.link_called(name) is None and name not in self._own_names:
            with self._lock:
                self._tf.read()
                mounting = self._tf.static_frames.mounting(name, cell.link_called)
            if mounting is not None:
                link, pose_on_link = mounting
                return cell.robot.fk(q, link) @ pose_on_link
        with self.noting_stale() as warnings:
            frame = self.name_or_pose(header)
        if warnings:
            raise MoveError(Code.UNKNOWN_FRAME, warnings[name])
        return cell.frame_pose(frame, q) if isinstance(frame, str) else frame

    def _unknown(self, frame: str, why: str) -> MoveError:
        names = self._controller.workcell.frame_names()
        message = f"the frame '{frame:.80}' is not in the robot's model, and {why}; {choices(frame, names)}"
        return MoveError(Code.UNKNOWN_FRAME, message)


def with_warnings(message: str, warnings: dict[str, str]) -> str:
    """The message, followed by what `Frames.noting_stale` gave."""
    return "; warning: ".join([message, *warnings.values()])


def _staleness(frame: str, age: float) -> str:
    return f"the newest transform of the frame '{frame:.80}' is {age:.1f} s old: is its publisher running?"
