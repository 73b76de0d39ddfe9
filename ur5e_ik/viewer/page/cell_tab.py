"""The tab Cell: obstacles, the tool, frames, and saving them all."""

from functools import partial
from typing import Any

from ur5e_ik.scene.obstacles import Box, Capsule, Plane, Sphere
from ur5e_ik.scene.tools import tool_names
from ur5e_ik.viewer.page.readouts import add_frame_choice
from ur5e_ik.viewer.page.widgets import Widgets, as_options
from ur5e_ik.viewer.pendant import units
from ur5e_ik.viewer.pendant.cell_setup import FRAME_POINTS
from ur5e_ik.viewer.pendant.pendant import Pendant
from ur5e_ik.viewer.pendant.session import Session

_NEW_TOOL_POINT = (0.0, 0.0, 120.0)  # mm
_NEW_TOOL_DIAMETER = 40.0  # mm


def add_cell_tab(widgets: Widgets, pendant: Pendant) -> None:
    _add_obstacles(widgets, pendant)
    _add_tool(widgets, pendant)
    _add_frames(widgets, pendant)
    widgets.heading("Save the cell", f"As a configuration for --config, in the folder {pendant.folder.path.name}.")
    name = widgets.gui.add_text("Cell file", "cell.yaml")
    widgets.button("Save the cell", lambda: pendant.setup.save(name.value))


def tool_options(session: Session) -> list[tuple[str, str]]:
    """For a `choice` among the tools."""
    return [("", "(that of tcp_offset)"), *as_options(tool_names(session.cell.settings))]


def _add_obstacles(widgets: Widgets, pendant: Pendant) -> None:
    editor = pendant.obstacles
    widgets.heading("Obstacles", "The arm keeps clear of these. Click one to move or resize it.")
    with_name = widgets.name_input("Obstacle name")
    widgets.row(3)
    for kind in (Box, Sphere, Capsule):
        widgets.button(f"Add a {kind.kind}", with_name(partial(editor.add, kind)))
    upload = widgets.gui.add_upload_button(
        "Add a mesh: STL, OBJ, DAE or GLB", color="gray", mime_type=".stl,.obj,.dae,.glb"
    )

    async def add_mesh(_: Any) -> None:
        pendant.submit(with_name(partial(editor.add_mesh, upload.value.name, upload.value.content)))

    upload.on_upload(add_mesh)
    widgets.choice(
        "Selected",
        lambda: [("", "(none)"), *as_options(list(editor.obstacles))],
        lambda: "" if editor.selected is None else editor.selected.title,
        editor.select,
    )
    with widgets.shown_if(lambda: editor.selected):
        _add_numbers(widgets, pendant)
    widgets.row(3)
    widgets.button("Done", partial(editor.select, ""), enabled=lambda: editor.selected)
    widgets.button("Delete", editor.delete, enabled=lambda: editor.selected)
    widgets.button("Undo", editor.undo, enabled=editor.can_undo)


def _add_numbers(widgets: Widgets, pendant: Pendant) -> None:
    """Those of the selected obstacle, in `world`."""
    editor = pendant.obstacles
    add_vector = partial(widgets.gui.add_vector3, initial_value=(0.0, 0.0, 0.0), step=0.1)

    obstacle = editor.required
    widgets.bind(
        add_vector("Centre, mm"),
        lambda: units.in_millimetres(obstacle().pose[:3, 3]),
        lambda xyz: editor.move(units.with_position(obstacle().pose, xyz)),
    )
    with widgets.shown_if(lambda: obstacle().kind is not Sphere):
        widgets.bind(
            add_vector("Angles, °", hint="Roll, pitch and yaw"),
            lambda: units.angles_of(obstacle().pose),
            lambda rpy: editor.move(units.with_angles(obstacle().pose, rpy)),
        )
    with widgets.shown_if(lambda: obstacle().kind is not Plane):
        widgets.bind(
            add_vector("Size, mm"),
            lambda: units.in_millimetres(obstacle().size),
            lambda size: editor.resize(units.in_metres(size)),
        )


def _add_tool(widgets: Widgets, pendant: Pendant) -> None:
    session = pendant.session
    widgets.heading("Tool")
    widgets.choice("In use", partial(tool_options, session), lambda: session.cell.settings.tool, pendant.setup.use_tool)
    with widgets.gui.add_folder("Describe a new tool", expand_by_default=False):
        with_name = widgets.name_input("Tool name")
        point = widgets.gui.add_vector3("Point, mm", _NEW_TOOL_POINT, step=0.1, hint="In the flange's frame")
        diameter = widgets.gui.add_number("Diameter, mm", _NEW_TOOL_DIAMETER, step=1.0)

        def add_tool(name: str) -> None:
            pendant.setup.add_tool(name, units.in_metres(point.value), diameter.value / units.MILLIMETRES_PER_METRE)

        widgets.button("Add the tool", with_name(add_tool))


def _add_frames(widgets: Widgets, pendant: Pendant) -> None:
    setup = pendant.setup
    session = pendant.session
    widgets.heading("Teach a frame", "Put the tool on three points of a fixture, and record each.")
    name = widgets.gui.add_text("Frame name", "", hint="Leave it empty for a numbered name")

    def label() -> str:
        count = len(setup.frame_points)
        return f"Record {FRAME_POINTS[count]} ({count + 1} of {len(FRAME_POINTS)})"

    widgets.tie(widgets.button("Record", lambda: setup.record_frame_point(name.value)), "label", label)
    add_frame_choice(widgets, session)
    widgets.row(2)
    widgets.button("Start again", setup.restart_frame, enabled=lambda: setup.frame_points)
    widgets.button(
        "Delete the frame", setup.delete_frame, enabled=lambda: session.frame in session.cell.settings.frames
    )
