"""The tab Program: running it, its steps and points, and its file."""

import time
from functools import partial

from ur5e_ik.motion.actions import DIGITAL_PINS
from ur5e_ik.viewer.page.cell_tab import tool_options
from ur5e_ik.viewer.page.readouts import add_frame_choice
from ur5e_ik.viewer.page.widgets import Widgets, as_options, escaped
from ur5e_ik.viewer.pendant.pendant import Pendant
from ur5e_ik.viewer.pendant.program_editor import ProgramEditor
from ur5e_ik.viewer.pendant.step_forms import FIELDS

_LISTED_STEPS = 9  # about the chosen or running one
_LISTING_SECONDS = 2.0  # between two looks into the folder


def add_program_tab(widgets: Widgets, pendant: Pendant) -> None:
    _add_points(widgets, pendant)
    _add_steps(widgets, pendant)
    _add_playing(widgets, pendant)
    _add_file(widgets, pendant)


def _add_points(widgets: Widgets, pendant: Pendant) -> None:
    editor = pendant.editor
    widgets.heading("1. Teach points", "Bring the arm or the ghost to a place, and teach it.")
    with_name = widgets.name_input("Point name")
    add_frame_choice(widgets, pendant.session)
    as_joints = widgets.gui.add_checkbox("As joints", False, hint="Keeps the posture. Only a MoveJ can go to it")

    def teach(name: str, *, at_ghost: bool) -> None:
        editor.teach(name, as_joints=as_joints.value, at_ghost=at_ghost)

    widgets.row(2)
    widgets.button("Teach at the arm", with_name(partial(teach, at_ghost=False)))
    widgets.button(
        "Teach at the ghost", with_name(partial(teach, at_ghost=True)), enabled=lambda: pendant.target.solution
    )
    with widgets.shown_if(lambda: editor.program.points):
        widgets.choice(
            "Point", partial(_point_options, editor), lambda: editor.point, partial(setattr, editor, "point")
        )
        widgets.row(3)
        widgets.button("Show", editor.show_point)
        widgets.moving_button("Go there", editor.go_to_point)
        widgets.button("Delete point", editor.delete_point)


def _point_options(editor: ProgramEditor) -> list[tuple[str, str]]:
    return as_options(list(editor.program.points))


def _add_steps(widgets: Widgets, pendant: Pendant) -> None:
    editor = pendant.editor
    widgets.heading("2. Put steps in order", "A new step goes after the chosen one.")
    _add_step_form(widgets, pendant)
    widgets.button("Add the step", editor.add_step)
    widgets.html(partial(_step_list, pendant))
    with widgets.shown_if(lambda: editor.program.steps or editor.can_undo()):
        widgets.choice(
            "Chosen step",
            lambda: [(index, f"{index + 1}. {words}") for index, words in enumerate(editor.program.steps_in_words)],
            lambda: editor.step,
            partial(setattr, editor, "step"),
        )
        widgets.row(4)
        widgets.button("Up", partial(editor.move_step, -1), enabled=lambda: editor.step > 0)
        widgets.button(
            "Down", partial(editor.move_step, 1), enabled=lambda: editor.step < len(editor.program.steps) - 1
        )
        widgets.button("Remove", editor.delete_step, enabled=lambda: editor.program.steps)
        widgets.button("Undo", editor.undo, enabled=editor.can_undo)


def _add_step_form(widgets: Widgets, pendant: Pendant) -> None:
    gui = widgets.gui
    editor = pendant.editor
    form = editor.form

    def takes(field: str) -> bool:
        return field in FIELDS[form.kind]

    widgets.choice("New step", lambda: as_options(list(FIELDS)), lambda: form.kind, partial(setattr, form, "kind"))
    with widgets.shown_if(partial(takes, "via")):
        widgets.choice("Via", partial(_point_options, editor), lambda: form.via, partial(setattr, form, "via"))
    with widgets.shown_if(partial(takes, "tool")):
        widgets.choice(
            "Tool", partial(tool_options, pendant.session), lambda: form.tool, partial(setattr, form, "tool")
        )
    inputs = {
        "joint_speed": partial(gui.add_number, "Speed, °/s", min=1.0, step=1.0),
        "tool_speed": partial(gui.add_number, "Speed, mm/s", min=1.0, step=1.0),
        "blend": partial(gui.add_number, "Blend, mm", min=0.0, step=1.0, hint="Rounds the corner into the next move"),
        "seconds": partial(gui.add_number, "Seconds", min=0.0, step=0.1),
        "pin": partial(gui.add_number, "Pin", min=0, max=DIGITAL_PINS - 1, step=1),
        "is_high": partial(gui.add_checkbox, "High"),
    }
    for field, add_input in inputs.items():
        with widgets.shown_if(partial(takes, field)):
            widgets.field(add_input(getattr(form, field)), form, field)


def _step_list(pendant: Pendant) -> str:
    editor = pendant.editor
    steps = editor.program.steps_in_words
    if not steps:
        return '<div class="pendant-remark">The program has no steps yet.</div>'
    running = pendant.player.running_step()
    middle = editor.step if running is None else running
    first = max(0, min(middle - _LISTED_STEPS // 2, len(steps) - _LISTED_STEPS))
    css_classes = {editor.step: "pendant-chosen", running: "pendant-running"}  # the latter, if a step is both
    rows = []
    for index, words in list(enumerate(steps))[first : first + _LISTED_STEPS]:
        css_class = css_classes.get(index, "")
        rows.append(f'<li class="{css_class}"><small>{index + 1}</small>{escaped(words)}</li>')
    if len(steps) > _LISTED_STEPS:
        rows.append(f"<li><small></small>of {len(steps)} steps</li>")
    return f'<ol class="pendant-steps" aria-label="Steps">{"".join(rows)}</ol>'


def _add_playing(widgets: Widgets, pendant: Pendant) -> None:
    player = pendant.player
    widgets.heading("3. Run it", "Check plays it with the ghost, and moves nothing.")
    widgets.row(4)
    widgets.button("Check", player.check)
    widgets.moving_button("Play", player.play)
    widgets.button("Pause", player.pause)
    widgets.moving_button("Resume", player.resume)
    with widgets.shown_if(player.is_running):
        widgets.tie(widgets.gui.add_progress_bar(0.0), "value", lambda: float(round(100 * player.progress())))


def _add_file(widgets: Widgets, pendant: Pendant) -> None:
    editor = pendant.editor
    names: list[str] = []
    listed_at = -_LISTING_SECONDS

    def programs() -> list[tuple[str, str]]:
        nonlocal names, listed_at
        if time.monotonic() > listed_at + _LISTING_SECONDS:
            names = pendant.folder.program_names()
            listed_at = time.monotonic()
        return as_options(names)

    widgets.heading("4. Save it", f"For ur5e_ik run, in the folder {pendant.folder.path.name}.")
    widgets.field(widgets.gui.add_text("Program file", ""), editor, "file_name")
    widgets.row(2)
    widgets.button("Save the program", lambda: editor.save(editor.file_name))
    widgets.button("New program", editor.new)
    widgets.choice("Open", programs, lambda: None, editor.open)
    widgets.remark(lambda: "" if editor.is_saved() else "There are changes that are not saved.")
