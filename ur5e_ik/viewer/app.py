"""`ur5e_ik view`: a page that shows the arms, and moves them when asked."""

import contextlib
import html
import io
import queue
import socket
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import viser
from rclpy.qos import QoSProfile
from visualization_msgs.msg import MarkerArray
from websockets.asyncio import server as websocket_server

from ur5e_ik.errors import Error
from ur5e_ik.motion.moves import State
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.ros.client.client import Client
from ur5e_ik.ros.client.goal_handle import MoveHandle
from ur5e_ik.ros.convert import joints_in
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.ros.stop_signals import stop_event
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.viewer.scene_view import SceneView, placed

_PERIOD, _TIMEOUT, _STALE = 1 / 30, 1.0, 2.0
_WORDS_STYLE = "padding: 0 0.8em 0.8em; font-size: 0.85em"
_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def run(namespaces: list[str], host: str, port: int) -> None:
    interrupted = stop_event()
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Client(namespace, None, _TIMEOUT)) for namespace in namespaces]
        server = stack.enter_context(_serving(host, port))
        server.gui.configure_theme(show_logo=False, show_share_button=False)  # sharing would open the arm to all
        server.scene.add_grid("/grid", 4, 4, cell_size=0.25)
        panels = [Panel(server, client, is_first=client is clients[0]) for client in clients]
        print(f"The viewer is at http://{host}:{server.get_port()}", flush=True)
        while not interrupted.wait(_PERIOD):
            for panel in panels:
                panel.update()


@contextlib.contextmanager
def _serving(host: str, port: int) -> Iterator[viser.ViserServer]:
    """Any web page may open a socket to this machine, and viser does not ask whose it is. So its server is told to."""
    serve = websocket_server.serve

    def serve_own_page(handler: Any, address: str, number: int, **options: Any) -> Any:
        origins = [f"http://{name}:{number}" for name in ("127.0.0.1", "localhost", "[::1]")]
        return serve(handler, address, number, origins=origins if host in _THIS_MACHINE else None, **options)

    websocket_server.serve = serve_own_page
    try:
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        with contextlib.redirect_stdout(io.StringIO()):
            server = viser.ViserServer(host, port, "ur5e_ik", verbose=False)
    except OSError as error:
        raise Error(f"cannot listen on {host}: {error.strerror}") from None
    finally:
        websocket_server.serve = serve
    try:
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()


class Panel:
    """One arm's picture, handle and buttons. viser's threads only queue what the user did; `update` acts on it."""

    def __init__(self, server: viser.ViserServer, client: Client, *, is_first: bool) -> None:
        self._server, self._client, self._is_first = server, client, is_first
        self._markers = PolledSubscription(
            client._link.node, MarkerArray, "markers", QoSProfile(depth=50, durability=LATCHED.durability)
        )
        self._model = None
        self._stage: SceneView | None = None
        self._motion: MoveHandle | None = None
        self._asked: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._is_held = self._is_dragged = self._is_parked = False
        self._outcome = ""

        self._handle = server.scene.add_transform_controls(f"/handle_{id(self)}", 0.25, visible=False, depth_test=False)
        self._handle.on_update(self._on_drag)
        with server.gui.add_folder(client._link.node.get_namespace().strip("/") or "Arm"):
            self._follows = server.gui.add_checkbox("Follow", True, hint="The arm follows the handle as you drag it")
            buttons: dict[str, Callable[[], None]] = {
                "MoveJ to the handle": lambda: self._go(client.move_j, self._handle_pose(), plan_around=True),
                "MoveL to the handle": lambda: self._go(client.move_l, self._handle_pose()),
                "Home": lambda: self._go(client.move_j, State(self._home()), plan_around=True),
                "Stop": self._stop,
            }
            for label, act in buttons.items():
                button = server.gui.add_button(label, color="red" if label == "Stop" else None)
                button.on_click(lambda _, act=act: self._asked.put(act))
            self._words = server.gui.add_html("")  # last, so that its changing height moves no control

    def update(self) -> None:
        status = self._client._status.peek(_STALE)
        asked = [self._asked.get() for _ in range(self._asked.qsize())]
        is_dragged, self._is_dragged = self._is_dragged, False
        try:
            if status is not None:  # or what was asked is dropped, so that it cannot surprise later
                if is_dragged and self._follows.value:
                    self._client.set_pose(self._handle_pose())
                self._show()
                for act in asked:
                    act()
                self._watch_motion()
        except Error as error:
            self._outcome = str(error)
        lines = (status.state, status.message) if status else ("no controller", "start one with: ur5e_ik controller")
        state, message, outcome = map(html.escape, (*lines, self._outcome))
        words = f'<div style="{_WORDS_STYLE}"><b>{state}</b>: {message}<br><i>{outcome}</i></div>'
        if words != self._words.content:
            self._words.content = words

    async def _on_drag(self, event: Any) -> None:
        self._is_held, self._is_parked = event.phase != "end", not self._follows.value
        self._is_dragged = self._is_dragged or event.phase != "start"

    def _show(self) -> None:
        client = self._client
        if (model := client._model.peek()) is not self._model:
            client._handshake()
            if self._stage is not None:
                self._stage.remove()
            self._stage, self._model = SceneView(self._server.scene, client._robot()), model
            if self._is_first:
                centre = self._stage.robot.joint_centres(self._stage.robot.neutral)[0]
                camera = self._server.initial_camera
                camera.look_at, camera.position = centre + np.array([[0.3, 0.2, 0.1], [1.6, -1.1, 0.9]])
                camera.fov = 0.8
        if self._stage is None or (state := client._joint_states().peek()) is None:
            return
        q = np.array(joints_in(state, client.joint_names))
        if not np.isfinite(q).all():
            return
        self._stage.show_joints(q)
        if not (self._is_held or self._is_dragged or self._is_parked):
            self._handle.wxyz, self._handle.position = placed(self._stage.robot.fk(q)).values()
            self._handle.visible = True
        while taken := self._markers.take():
            self._stage.show_markers(taken[0])

    def _handle_pose(self) -> np.ndarray:
        w, x, y, z = self._handle.wxyz
        return from_position_quaternion(self._handle.position, (x, y, z, w))

    def _home(self) -> np.ndarray:
        if self._stage is None:
            raise Error("the arm's model has not come yet")
        start = tuple(self._client._parameter("initial_joints") or ())
        return Workcell(self._stage.robot, Settings(initial_joints=start)).initial_joints()

    def _go(self, move: Callable[..., MoveHandle], target: np.ndarray | State, **options: Any) -> None:
        if not self._handle.visible:
            raise Error("the arm has not said where it is yet")
        self._motion, self._outcome = move(target, wait=False, **options), ""

    def _stop(self) -> None:
        self._client.stop()
        self._is_parked, self._outcome = False, ""

    def _watch_motion(self) -> None:
        if self._motion is not None and self._motion.done():
            motion, self._motion = self._motion, None
            self._outcome = motion.wait().message
            self._is_parked = False
