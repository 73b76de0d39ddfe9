"""viser's controls, each tied to a function that gives its value and one that takes the user's."""

import contextlib
import html
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import viser

from ur5e_ik.viewer.pendant.pendant import Pendant

_NO_CHOICE = "(none)"
_UNKNOWN = object()


def escaped(text: object) -> str:
    """For HTML. Whatever may hold a name or a message goes through it."""
    return html.escape(str(text))


def mark(gui: viser.GuiApi, css_class: str) -> None:
    """viser's controls take no CSS class, so the style sheet finds them by an empty element that comes before."""
    gui.add_html(f'<i class="pendant-{css_class}"></i>')


class Widgets:
    """Makes controls in viser's present container. What the user does is submitted to the pendant.

    `refresh` brings them all up to date. It and the functions that it calls run on the pendant's thread.
    """

    def __init__(self, gui: viser.GuiApi, pendant: Pendant) -> None:
        self.gui = gui
        self._pendant = pendant
        self._refreshers: list[Callable[[], None]] = []

    def refresh(self) -> None:
        for refresh in self._refreshers:
            refresh()

    def tie(self, handle: Any, attribute: str, get: Callable[[], Any]) -> None:
        """Keep one of a control's attributes at what `get` returns."""

        def refresh() -> None:
            value = get()
            if getattr(handle, attribute) != value:
                setattr(handle, attribute, value)

        self._refreshers.append(refresh)

    # Layout and text

    @contextlib.contextmanager
    def shown_if(self, condition: Callable[[], object]) -> Iterator[None]:
        """The controls that are made within the block are there only while the condition holds."""
        outer = self._refreshers
        inner: list[Callable[[], None]] = []
        self._refreshers = inner
        with self.gui.add_folder(None, visible=False) as folder:
            yield
        self._refreshers = outer

        def refresh() -> None:
            is_shown = bool(condition())
            if is_shown:
                for each in inner:
                    each()
            folder.visible = is_shown

        outer.append(refresh)

    def row(self, count: int) -> None:
        """Put the next 2 to 5 buttons side by side."""
        mark(self.gui, f"row-{count}")

    def heading(self, title: str, explanation: str = "") -> None:
        self.gui.add_html(f'<div class="pendant-heading"><h2>{escaped(title)}</h2>{escaped(explanation)}</div>')

    def html(self, get: Callable[[], str]) -> None:
        self.tie(self.gui.add_html(""), "content", get)

    def remark(self, get: Callable[[], str]) -> None:
        """A line of plain text."""
        self.html(lambda: f'<div class="pendant-remark">{escaped(get())}</div>')

    # Buttons

    def button(
        self,
        label: str,
        action: Callable[[], object],
        *,
        enabled: Callable[[], object] | None = None,
        quietly: bool = False,
        **options: Any,
    ) -> viser.GuiButtonHandle:
        """One without a `color` is a plain one. Those that move the arm have one."""
        button = self.gui.add_button(label, **{"color": "gray", **options})

        # Callbacks are coroutines, since viser runs those in the order of their events.
        async def click(_: Any) -> None:
            self._pendant.submit(action, quietly=quietly)

        button.on_click(click)
        if enabled is not None:
            self.tie(button, "disabled", lambda: not enabled())
        return button

    def moving_button(
        self, label: str, action: Callable[[], object], *, quietly: bool = False
    ) -> viser.GuiButtonHandle:
        """It stays enabled while moving is off, so that a press can say why nothing moves."""
        button = self.button(label, action, quietly=quietly, color="blue")
        self.tie(button, "color", lambda: "blue" if self._pendant.session.may_move else "dark")
        return button

    # Inputs

    def bind(self, handle: Any, get: Callable[[], Any], put: Callable[[Any], object], *, quietly: bool = False) -> None:
        """Show `get` in an input, and hand the user's values to `put`. A value that is refused is taken back."""
        shown = _UNKNOWN
        received = 0
        handled = 0

        def handle_value(number: int, value: Any) -> None:
            nonlocal shown, handled
            shown = _UNKNOWN
            handled = number
            if number == received:  # of the values that a slider has passed through, only the last counts
                put(value)

        async def on_update(event: Any) -> None:
            nonlocal received
            if event.client is not None:  # or else it was `refresh`
                received += 1
                self._pendant.submit(partial(handle_value, received, handle.value), quietly=quietly)

        def refresh() -> None:
            nonlocal shown
            value = get()
            if handled == received and value != shown:
                shown = value
                handle.value = value

        handle.on_update(on_update)
        self._refreshers.append(refresh)

    def field(self, handle: Any, owner: object, attribute: str) -> None:
        """Bind an input to an attribute, whose change has no effect by itself."""
        self.bind(handle, partial(getattr, owner, attribute), partial(setattr, owner, attribute), quietly=True)

    def choice(
        self,
        label: str,
        options: Callable[[], Sequence[tuple[Any, str]]],
        get: Callable[[], Any],
        put: Callable[[Any], object],
    ) -> None:
        """A drop-down list. `options` gives each value with its text, and no two texts are the same."""
        dropdown = self.gui.add_dropdown(label, [_NO_CHOICE])

        def put_value_of(chosen: str) -> None:
            for value, text in options():
                if text == chosen:
                    put(value)
                    return

        def chosen_text() -> str:
            value = get()
            return next((text for each, text in options() if each == value), _NO_CHOICE)

        def texts() -> tuple[str, ...]:
            known = tuple(dict.fromkeys(text for _, text in options()))
            return known if chosen_text() in known else (_NO_CHOICE, *known)

        self.tie(dropdown, "options", texts)
        self.bind(dropdown, chosen_text, put_value_of)

    def name_input(self, label: str) -> Callable[[Callable[[str], object]], Callable[[], None]]:
        """A text input. It returns a decorator: of a function of the name, it makes an action that uses that up."""
        text = self.gui.add_text(label, "", hint="Leave it empty for a numbered name")

        def with_name(use: Callable[[str], object]) -> Callable[[], None]:
            def action() -> None:
                use(text.value)
                text.value = ""

            return action

        return with_name


def as_options(names: Sequence[str]) -> list[tuple[str, str]]:
    """For a `choice` among names."""
    return [(name, name) for name in names]
