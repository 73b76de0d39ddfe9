"""The page as a whole: Stop, the status over the scene, the camera, and a panel for each controller."""

import html
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viser

from ur5e_ik.status import Reason
from ur5e_ik.viewer.page.arm_panel import ArmPanel
from ur5e_ik.viewer.page.obstacle_view import GRID_CELL, GRID_COLOUR
from ur5e_ik.viewer.page.status_card import legend, status_card
from ur5e_ik.viewer.page.widgets import mark
from ur5e_ik.viewer.pendant.folder import MAX_UPLOAD
from ur5e_ik.viewer.pendant.pendant import NO_CONTROLLER, Headline, Pendant

TITLE = "ur5e_ik pendant"
_PANEL_WIDTH = 360  # pixels, as in the style sheet
_GROUND_SIDE = 8.0  # m
_AMBIENT_LIGHT = 1.1
_FILL_LIGHT = 0.9  # from where the camera starts
_ARMS_IN_A_ROW = 5
_FAREWELL_SECONDS = 0.3  # for the last words to reach the browser

# The view that the page opens with, along the axes of `world`, in multiples of the arms' extent from their middle.
_CAMERA_DIRECTION = np.array([2.3, -1.6, 1.2])
_CAMERA_AIM = np.array([0.5, 0.5, 0.25])  # within the box about their joints; low, where the work is
_MIN_ASPECT = 0.6
_MIN_EXTENT = 0.3  # m
_CAMERA_FIELD_OF_VIEW = 0.8  # rad


class Page:
    """Each of the `panels` is to be updated by a thread of its own, so that one silent controller holds up no other."""

    def __init__(self, server: viser.ViserServer, pendants: Mapping[str, Pendant]) -> None:
        """`pendants` are by their controllers' namespaces."""
        self._server = server
        self._names = [(name.strip("/") or "/") if len(pendants) > 1 else "" for name in pendants]
        self._pendants = list(pendants.values())
        self._chosen = 0  # the arm whose controls are shown
        self._arms_in_view = 0
        self._arm_buttons: list[viser.GuiButtonHandle] = []
        gui = server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)  # sharing would open the arm to all
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_PANEL_WIDTH)
        self._add_ground()
        self._add_lights()

        with gui.add_folder(TITLE):
            mark(gui, "head")
            gui.add_html(_style_and_script())
            self._cards = gui.add_html("")
            self._heartbeat = gui.add_html("")
            gui.add_html(legend())
            self._add_stop()
            self._add_arm_buttons()
            heads = [gui.add_folder(None) for _ in pendants]
        self.panels = [
            ArmPanel(server, pendant, head, gui.add_folder(None), self._reset_view)
            for pendant, head in zip(self._pendants, heads, strict=True)
        ]
        self._choose_arm(0)
        server.on_client_connect(self._reset_view_of)
        server.on_client_connect(self._on_open)
        server.on_client_disconnect(self._on_close)

    def update(self) -> None:
        """Show every arm's status, and that the pendant itself is alive."""
        cards = []
        for index, (name, panel) in enumerate(zip(self._names, self.panels, strict=True)):
            with_advice = index == self._chosen and panel.tab == "Move"
            cards.append(status_card(name, panel.pendant.headline, panel.pendant, with_advice=with_advice))
        self._show_cards(cards)
        # Each new one restarts a CSS animation, which covers the status if it is ever left to run out.
        self._heartbeat.content = f'<div class="pendant-heartbeat" data-second="{int(time.monotonic())}"></div>'
        arms = [panel.joint_centres for panel in self.panels if panel.joint_centres is not None]
        if len(arms) != self._arms_in_view:
            self._aim_camera(np.concatenate(arms))
            self._arms_in_view = len(arms)
            self._reset_view()
            self._label_arms()

    def say_farewell(self, message: str) -> None:
        """The page keeps this in place of the status, once the server has ended."""
        self._show_cards([status_card("", Headline(NO_CONTROLLER, Reason.NONE, message))])
        self._heartbeat.content = ""
        self._server.flush()
        if self._server.get_clients():
            time.sleep(_FAREWELL_SECONDS)

    def _show_cards(self, cards: list[str]) -> None:
        self._cards.content = f'<div class="pendant-cards">{"".join(cards)}</div>'

    def _add_stop(self) -> None:
        """viser may drop a click that other input follows closely, but never a command. The script sends both."""
        gui = self._server.gui

        async def stop(_: Any) -> None:
            for pendant in self._pendants:
                pendant.stop()

        mark(gui, "stop")
        gui.add_button("Stop (Esc)", color="red", icon=viser.Icon.PLAYER_STOP_FILLED).on_click(stop)
        gui.add_command("Stop", hotkey="escape").on_trigger(stop)

    def _add_arm_buttons(self) -> None:
        gui = self._server.gui
        if len(self._names) == 1:
            return
        if len(self._names) <= _ARMS_IN_A_ROW:
            mark(gui, f"row-{len(self._names)}")
        for index, name in enumerate(self._names):
            button = gui.add_button(name)
            button.on_click(partial(self._choose_arm, index))
            self._arm_buttons.append(button)

    def _choose_arm(self, chosen: int, _: Any = None) -> None:
        self._chosen = chosen
        for index, panel in enumerate(self.panels):
            panel.head.visible = index == chosen
            panel.body.visible = index == chosen
        for index, button in enumerate(self._arm_buttons):
            button.color = "indigo" if index == chosen else "gray"

    async def _on_open(self, _: viser.ClientHandle) -> None:
        """A coroutine, so that viser runs it before any event of that page."""
        for pendant in self._pendants:
            pendant.submit(pendant.open_page, quietly=True)

    async def _on_close(self, client: viser.ClientHandle) -> None:
        is_last = not self._server.get_clients().keys() - {client.client_id}
        for pendant in self._pendants:
            pendant.jog.release()
            pendant.submit(partial(pendant.close_page, is_last=is_last), quietly=True)

    def _add_ground(self) -> None:
        self._server.scene.add_grid(
            "/ground",
            _GROUND_SIDE,
            _GROUND_SIDE,
            cell_size=GRID_CELL,
            cell_color=GRID_COLOUR,
            section_color=GRID_COLOUR,
            fade_distance=_GROUND_SIDE / 2,
            fade_from="origin",
        )

    def _add_lights(self) -> None:
        """In place of viser's environment map, which is slow without a graphics card."""
        scene = self._server.scene
        scene.configure_environment_map(None)
        scene.add_light_ambient("/ambient", intensity=_AMBIENT_LIGHT)
        scene.add_light_directional("/fill", intensity=_FILL_LIGHT, position=tuple(_CAMERA_DIRECTION))

    def _label_arms(self) -> None:
        for index, (name, panel) in enumerate(zip(self._names, self.panels, strict=True)):
            if name and panel.joint_centres is not None:
                self._server.scene.add_label(f"/arm_{index}", name, position=panel.joint_centres[0], anchor="top-right")

    def _aim_camera(self, points: np.ndarray) -> None:
        """Have a new page open with these N x 3 points in view."""
        low = points.min(axis=0)
        high = points.max(axis=0)
        camera = self._server.initial_camera
        middle = low + (high - low) * _CAMERA_AIM
        camera.look_at = middle
        camera.position = middle + max(float(np.linalg.norm(high - low)), _MIN_EXTENT) * _CAMERA_DIRECTION
        camera.fov = _CAMERA_FIELD_OF_VIEW

    def _reset_view(self) -> None:
        for client in self._server.get_clients().values():
            self._reset_view_of(client)

    def _reset_view_of(self, client: viser.ClientHandle) -> None:
        """From further away on a screen that is higher than it is wide."""
        if self._arms_in_view:
            initial = self._server.initial_camera
            narrowness = min(max(client.camera.aspect, _MIN_ASPECT), 1.0)
            client.camera.fov = _CAMERA_FIELD_OF_VIEW
            client.camera.position = initial.look_at + (initial.position - initial.look_at) / narrowness
            client.camera.look_at = initial.look_at


def _style_and_script() -> str:
    """As HTML. A script that viser puts into the page would not run, but one in a frame does."""
    folder = Path(__file__).resolve().parent
    style = (folder / "page.css").read_text(encoding="utf-8")
    script = (folder / "page.js").read_text(encoding="utf-8")
    document = f'<script data-title="{TITLE}" data-max-upload="{MAX_UPLOAD}">{script}</script>'
    return f'<style>{style}</style><iframe hidden srcdoc="{html.escape(document)}"></iframe>'
