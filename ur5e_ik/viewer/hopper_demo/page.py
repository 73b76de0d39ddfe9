"""The hopper in the browser, where it chases a handle."""

import time

import numpy as np
import viser

from ur5e_ik.hopper import Chase, Hopper, HopperState
from ur5e_ik.ros.stop_signals import stop_event
from ur5e_ik.viewer.drawing import set_node_pose
from ur5e_ik.viewer.hopper_demo import world
from ur5e_ik.viewer.server import address_of, serving

_HOST = "127.0.0.1"
_FRAME_SECONDS = 1 / 60
_MAX_FRAME_SECONDS = 0.1  # a longer stall of the computer is not made up for
_FIRST_TARGET = (0.0, 0.7, 0.0)  # m
_CAMERA = (0.8, -2.6, 1.6)  # m
_TARGET_RADIUS = 0.05  # m
_HANDLE_SIZE = 0.5  # m
_LINE_THICKNESS = 0.02  # m


def show(terrain: str, port: int) -> None:
    """Serve the page until the process is told to stop."""
    interrupted = stop_event()
    hopper = world.hopper_on(terrain)
    with serving(_HOST, port) as server, Chase(hopper, [0.0, 0.0, hopper.leg_length]) as chase:
        page = _Page(server, hopper)
        print(f"The hopper is at {address_of(server)}", flush=True)
        shown_at = time.monotonic()
        while not interrupted.wait(_FRAME_SECONDS):
            now = time.monotonic()
            page.draw(chase.step(min(now - shown_at, _MAX_FRAME_SECONDS), page.target()), chase.problem)
            shown_at = now


class _Page:
    def __init__(self, server: viser.ViserServer, hopper: Hopper) -> None:
        self._server = server
        self._hopper = hopper
        scene = server.scene
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        server.gui.add_markdown(
            "Drag the red ball's handle, and the hopper follows. The orange line is the foot's force."
        )
        self._status = server.gui.add_markdown("")
        server.initial_camera.position = _CAMERA
        server.initial_camera.look_at = (0.0, 0.0, hopper.leg_length / 2.0)

        scene.add_mesh_simple("/ground", *_ground_mesh(hopper), color=world.GROUND_COLOUR, flat_shading=True)
        limits = ((-world.HALF_WIDTH, world.HALF_WIDTH),) * 3
        self._handle = scene.add_transform_controls(
            "/target",
            _HANDLE_SIZE,
            active_axes=(True, True, False),
            disable_rotations=True,
            translation_limits=limits,
            depth_test=False,
            position=_FIRST_TARGET,
        )
        self._ball = scene.add_icosphere("/ball", _TARGET_RADIUS, world.TARGET_COLOUR)
        self._body = scene.add_box("/body", world.BODY_COLOUR, tuple(world.BODY_SIZE))
        self._leg = scene.add_line_segments("/leg", np.zeros((2, 2, 3)), world.LEG_COLOUR, thickness=_LINE_THICKNESS)
        self._force = scene.add_line_segments(
            "/force", np.zeros((1, 2, 3)), world.FORCE_COLOUR, thickness=_LINE_THICKNESS
        )

    def target(self) -> np.ndarray:
        """The handle's x and y, kept on the ground that is shown."""
        return np.nan_to_num(self._handle.position[:2]).clip(-world.HALF_WIDTH, world.HALF_WIDTH)

    def draw(self, state: HopperState, problem: str | None) -> None:
        target = self.target()
        leg = world.leg_points(self._hopper, state)
        distance = np.linalg.norm(target - state.position[:2])
        status = f"{distance:.1f} m from the target" + (f". It holds back, since {problem}" if problem else "")
        with self._server.atomic():
            self._ball.position = (*target, self._hopper.terrain.height_at(target) + _TARGET_RADIUS)
            set_node_pose(self._body, world.body_pose(state))
            self._leg.points = np.array([leg[:2], leg[1:]])
            self._force.points = world.force_points(state)[None]
            self._status.content = status


def _ground_mesh(hopper: Hopper) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and the triangles of a strip along x, with two triangles between each two bends."""
    profile = world.ground_profile(hopper)
    vertices = [(x, y, z) for x, z in profile for y in (-world.HALF_WIDTH, world.HALF_WIDTH)]
    triangles = []
    for first in range(0, len(vertices) - 2, 2):
        triangles += [(first, first + 2, first + 1), (first + 1, first + 2, first + 3)]
    return np.array(vertices), np.array(triangles)
