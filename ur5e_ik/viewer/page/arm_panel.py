"""One controller's part of the page: its controls under Stop, its tabs, and its part of the scene."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import viser

from ur5e_ik.viewer.page.arm_scene import ArmScene
from ur5e_ik.viewer.page.cell_tab import add_cell_tab
from ur5e_ik.viewer.page.help_tab import add_help_tab
from ur5e_ik.viewer.page.jog_tab import add_jog_tab
from ur5e_ik.viewer.page.move_tab import add_move_tab
from ur5e_ik.viewer.page.program_tab import add_program_tab
from ur5e_ik.viewer.page.widgets import Widgets, escaped, mark
from ur5e_ik.viewer.pendant.pendant import Pendant

_TABS = ("Move", "Jog", "Cell", "Program", "Help")
_REFRESH_PERIOD = 0.1  # s, of the controls


class ArmPanel:
    """The controls are made once the arm is known, and again if a controller comes that has other joints.

    They are in two containers, of which the page shows one arm's at a time. `head` stays in sight, and `body` scrolls.
    """

    def __init__(
        self,
        server: viser.ViserServer,
        pendant: Pendant,
        head: viser.GuiFolderHandle,
        body: viser.GuiFolderHandle,
        reset_view: Callable[[], None],
    ) -> None:
        self.pendant = pendant
        self.tab = _TABS[0]
        self.joint_centres: np.ndarray | None = None  # N x 3 in `world`, as the arm was first seen
        self.head = head
        self.body = body
        self._server = server
        self._reset_view = reset_view
        self._scene: ArmScene | None = None
        self._widgets = Widgets(server.gui, pendant)
        self._contents: list[viser.GuiFolderHandle] = []
        self._joint_names: list[str] = []  # that the controls were made for
        self._next_refresh = 0.0  # s, on the monotonic clock

    def update(self) -> None:
        """Act on what the user has done, and show the arm as it is."""
        self.pendant.update()
        if not self.pendant.has_arm:
            return
        if self._scene is None:
            self.joint_centres = self.pendant.session.cell.robot.joint_centres(self.pendant.session.seen.joints)
            self._scene = ArmScene(self._server.scene, self.pendant, self._on_obstacle_click)
        if self._joint_names != self.pendant.session.cell.robot.joint_names:
            self._make_controls(self._scene)
        self._scene.update(edits_obstacles=self.tab == "Cell" and self.body.visible)
        if time.monotonic() >= self._next_refresh:
            self._next_refresh = time.monotonic() + _REFRESH_PERIOD
            self._widgets.refresh()

    def _make_controls(self, scene: ArmScene) -> None:
        gui = self._server.gui
        pendant = self.pendant
        for folder in self._contents:
            folder.remove()
        self._joint_names = pendant.session.cell.robot.joint_names
        widgets = Widgets(gui, pendant)
        self._widgets = widgets
        with self.head, gui.add_folder(None) as head:
            self._add_head(widgets)
        builders = (
            partial(add_move_tab, widgets, pendant),
            partial(add_jog_tab, widgets, pendant),
            partial(add_cell_tab, widgets, pendant),
            partial(add_program_tab, widgets, pendant),
            partial(add_help_tab, widgets, scene, self._reset_view),
        )
        with self.body, gui.add_folder(None) as body:
            for tab, build in zip(_TABS, builders, strict=True):
                with widgets.shown_if(partial(self._is_open, tab)):
                    build()
        self._contents = [head, body]

    def _add_head(self, widgets: Widgets) -> None:
        gui = widgets.gui
        pendant = self.pendant
        session = pendant.session
        override = gui.add_slider("Speed, %", 0, 100, 1, 100, marks=(), hint="The speed override, for every motion")
        widgets.bind(override, lambda: round(session.cell.settings.speed_override), pendant.set_speed_override)
        allowed = gui.add_checkbox("Allow moving", False)
        widgets.bind(allowed, lambda: session.may_move, pendant.allow_moving)

        # A bound value waits for its turn, and is passed over if another follows it. A stop must do neither.
        async def stop_if_unticked(event: viser.GuiEvent) -> None:
            if event.client is not None and not allowed.value:
                pendant.forbid_moving()

        allowed.on_update(stop_if_unticked)
        with widgets.shown_if(lambda: session.cell.hands):
            widgets.choice("Hand", self._hand_options, lambda: session.hand, pendant.choose_hand)
        mark(gui, "tabs")
        widgets.row(len(_TABS))
        for tab in _TABS:
            button = widgets.button(tab, partial(self._open, tab), quietly=True)
            widgets.tie(button, "color", partial(self._colour_of, tab))
        with widgets.shown_if(lambda: session.question):
            widgets.html(lambda: f'<div class="pendant-question" role="alert">{escaped(self._question()[0])}</div>')
            widgets.row(2)
            consent = widgets.button("Yes", partial(pendant.answer, consents=True), quietly=True, color="orange")
            widgets.tie(consent, "label", lambda: self._question()[1])
            widgets.button("Cancel", partial(pendant.answer, consents=False), quietly=True)

    def _hand_options(self) -> list[tuple[str, str]]:
        """The main hand's value is empty."""
        return [(name if index else "", name) for index, name in enumerate(self.pendant.session.cell.hands)]

    def _question(self) -> tuple[str, str]:
        question = self.pendant.session.question
        return ("", "") if question is None else (question.text, question.consent)

    def _is_open(self, tab: str) -> bool:
        return tab == self.tab

    def _colour_of(self, tab: str) -> str:
        return "indigo" if self._is_open(tab) else "gray"

    def _open(self, tab: str) -> None:
        self.tab = tab
        self._next_refresh = 0.0

    def _on_obstacle_click(self, title: str) -> None:
        self.pendant.submit(partial(self.pendant.obstacles.select, title))
