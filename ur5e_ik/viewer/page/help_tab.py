"""The tab Help: how to use the page, and what the scene shows."""

from collections.abc import Callable

from ur5e_ik.viewer.page.arm_scene import ArmScene
from ur5e_ik.viewer.page.widgets import Widgets

_TOPICS = {
    "Stopping": "Stop, or the Esc key, brakes every arm on this page. It is no emergency stop: "
    "keep the robot's own in reach.",
    "Looking around": "Drag the background to turn the view. Drag with the right button or two fingers to shift it. "
    "Scroll or pinch to zoom.",
    "The handle": "Its arrows and squares shift the tool, and its arcs turn it. Red is x, green is y and blue is z.",
    "MoveJ and MoveL": "A MoveJ turns the joints straight to their goal, and goes around obstacles. "
    "A MoveL keeps the tool on a straight line, or is refused.",
    "Buttons": "Blue buttons move the arm or its gripper. Grey ones never do.",
    "A first job": "Under Cell, add what the arm must avoid. Under Move or Jog, bring the tool to each place. "
    "Under Program, teach those places, add a step for each, check the program and play it.",
}


def add_help_tab(widgets: Widgets, scene: ArmScene, reset_view: Callable[[], None]) -> None:
    for title, text in _TOPICS.items():
        widgets.heading(title, text)
    widgets.heading("The view")
    widgets.field(widgets.gui.add_checkbox("Tool's trail", False), scene, "shows_trail")
    widgets.field(widgets.gui.add_checkbox("See through", False, hint="Obstacles"), scene, "sees_through_obstacles")
    widgets.button("Reset the view", reset_view)
