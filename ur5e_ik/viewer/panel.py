"""One arm's part of the viewer's page."""

import html
import queue
from collections.abc import Callable
from typing import Any

import numpy as np
import viser
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from ur5e_ik.errors import Error
from ur5e_ik.motion.moves import State
from ur5e_ik.msg import Status
from ur5e_ik.robot import Robot
from ur5e_ik.ros.client.client import Client, remote_of
from ur5e_ik.ros.client.goal_handle import MoveHandle
from ur5e_ik.ros.convert import joints_in
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.viewer.scene_view import SceneView, node_pose, set_node_pose

_MAX_STATUS_AGE = 2.0  # s, after which the controller counts as gone
_MARKER_QOS = QoSProfile(depth=50, durability=LATCHED.durability)
_HANDLE_SIZE = 0.25  # m
_STATUS_STYLE = "padding: 0 0.8em 0.8em; font-size: 0.85em"

# The view that the page opens with. The points are in m from the first joint, along the axes of `world`.
_CAMERA_TARGET = np.array([0.3, 0.2, 0.1])
_CAMERA_POSITION = np.array([1.6, -1.1, 0.9])
_CAMERA_FIELD_OF_VIEW = 0.8  # rad


class Panel:
    """One arm's picture, its buttons and status line, and the handle by which its tool is dragged.

    viser calls back on threads of its own. Those only note what the user did, and `update` acts on it.
    """

    def __init__(self, server: viser.ViserServer, client: Client, *, aims_camera: bool) -> None:
        """With `aims_camera`, the page opens with a view of this arm."""
        self._server = server
        self._client = client
        self._remote = remote_of(client)
        self._aims_camera = aims_camera
        node = self._remote.connection.node
        self._markers = PolledSubscription(node, MarkerArray, "markers", _MARKER_QOS)

        self._scene_view: SceneView | None = None
        self._shown_model: String | None = None  # the message that `_scene_view` was built from
        self._running_move: MoveHandle | None = None
        self._outcome = ""  # the message of the last move or error
        self._clicked_actions: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

        # The handle follows the tool unless one of these is true.
        self._is_handle_held = False  # the mouse button is down on it
        self._was_handle_dragged = False  # since the last update
        self._is_handle_parked = False  # it was dragged with Follow off, and stays there as a target for the buttons
        self._handle = server.scene.add_transform_controls(
            f"/handle_{id(self)}", _HANDLE_SIZE, visible=False, depth_test=False
        )
        self._handle.on_update(self._on_drag)

        with server.gui.add_folder(node.get_namespace().strip("/") or "Arm"):
            self._follow_checkbox = server.gui.add_checkbox(
                "Follow", True, hint="The arm follows the handle as you drag it"
            )
            self._add_button("MoveJ to the handle", self._move_j_to_handle)
            self._add_button("MoveL to the handle", self._move_l_to_handle)
            self._add_button("Home", self._move_home)
            self._add_button("Stop", self._stop, color="red")
            self._status_line = server.gui.add_html("")  # last, so that its changing height moves no control

    def update(self) -> None:
        """Act on what the user has done since the last update, and show the arm as it is."""
        status = self._remote.latest_status.peek(_MAX_STATUS_AGE)
        actions = [self._clicked_actions.get() for _ in range(self._clicked_actions.qsize())]
        was_dragged = self._was_handle_dragged
        self._was_handle_dragged = False

        # Without a controller, what the user did is dropped, so that it cannot surprise later.
        if status is not None:
            try:
                if was_dragged and self._follow_checkbox.value:
                    self._client.set_pose(node_pose(self._handle))
                self._show_model()
                self._show_state()
                for action in actions:
                    action()
                self._collect_outcome()
            except Error as error:
                self._outcome = str(error)
        self._show_status(status)

    # What the user does

    async def _on_drag(self, event: Any) -> None:
        """A coroutine, since viser runs those in the order of their events."""
        self._is_handle_held = event.phase != "end"
        self._is_handle_parked = not self._follow_checkbox.value
        if event.phase != "start":
            self._was_handle_dragged = True

    def _add_button(self, label: str, action: Callable[[], None], **options: Any) -> None:
        button = self._server.gui.add_button(label, **options)
        button.on_click(lambda _: self._clicked_actions.put(action))

    def _move_j_to_handle(self) -> None:
        self._start_move(self._client.move_j, node_pose(self._handle), plan_around=True)

    def _move_l_to_handle(self) -> None:
        self._start_move(self._client.move_l, node_pose(self._handle))

    def _move_home(self) -> None:
        """Move to the joints that the controller starts at."""
        if self._scene_view is None:
            raise Error("the arm's model has not come yet")
        initial_joints = tuple(self._remote.parameter("initial_joints") or ())
        home = Workcell(self._scene_view.robot, Settings(initial_joints=initial_joints)).initial_joints()
        self._start_move(self._client.move_j, State(home), plan_around=True)

    def _start_move(self, move: Callable[..., MoveHandle], target: np.ndarray | State, **options: Any) -> None:
        """Call one of the client's moves, without waiting for its end."""
        if not self._handle.visible:
            raise Error("the arm has not said where it is yet")
        self._running_move = move(target, wait=False, **options)
        self._outcome = ""

    def _stop(self) -> None:
        self._client.stop()
        self._is_handle_parked = False
        self._outcome = ""

    def _collect_outcome(self) -> None:
        """Take the result of a move that has ended. A failure is raised, and leaves the handle where it was put."""
        move = self._running_move
        if move is not None and move.done():
            self._running_move = None
            self._outcome = move.wait().message
            self._is_handle_parked = False

    # What the page shows

    def _show_model(self) -> None:
        """Draw the robot anew if the controller has published a model, as it does each time that it starts."""
        model = self._remote.latest_model.peek()
        if model is self._shown_model:
            return
        self._remote.handshake()
        if self._scene_view is not None:
            self._scene_view.remove()
        self._scene_view = SceneView(self._server.scene, self._remote.robot())
        self._shown_model = model
        if self._aims_camera:
            self._aim_camera_at(self._scene_view.robot)

    def _aim_camera_at(self, robot: Robot) -> None:
        first_joint = robot.joint_centres(robot.neutral)[0]
        camera = self._server.initial_camera
        camera.look_at = first_joint + _CAMERA_TARGET
        camera.position = first_joint + _CAMERA_POSITION
        camera.fov = _CAMERA_FIELD_OF_VIEW

    def _show_state(self) -> None:
        """Bring the links, the handle and the markers up to date, once the arm's joints are known."""
        if self._scene_view is None:
            return
        state = self._remote.joint_states().peek()
        if state is None:
            return
        q = np.array(joints_in(state, self._remote.joint_names))
        if not np.isfinite(q).all():
            return
        self._scene_view.show_joints(q)
        if not (self._is_handle_held or self._was_handle_dragged or self._is_handle_parked):
            set_node_pose(self._handle, self._scene_view.robot.fk(q))
            self._handle.visible = True
        for markers, _ in iter(self._markers.take, None):
            self._scene_view.show_markers(markers)

    def _show_status(self, status: Status | None) -> None:
        """Write the status and the last outcome under the buttons. Both may hold any text, so they are escaped."""
        if status is None:
            state = "no controller"
            message = "start one with: ur5e_ik controller"
        else:
            state = status.state
            message = status.message
        text = f"<b>{html.escape(state)}</b>: {html.escape(message)}<br><i>{html.escape(self._outcome)}</i>"
        content = f'<div style="{_STATUS_STYLE}">{text}</div>'
        if content != self._status_line.content:
            self._status_line.content = content
