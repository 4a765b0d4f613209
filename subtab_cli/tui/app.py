"""The Textual application: it passes on keys and clicks, and draws the frame."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.strip import Strip
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input

from subtab_cli.api.explorer.source import ExploredSource
from subtab_cli.errors import SubtabError
from subtab_cli.render.text import printable
from subtab_cli.tui.drilling import ask_where, undo
from subtab_cli.tui.frame import BOTTOM_LINES, TOP_LINES, Frame
from subtab_cli.tui.help import Help
from subtab_cli.tui.place import Place
from subtab_cli.tui.question import Question
from subtab_cli.tui.session import Prompt, Session, preview_rows
from subtab_cli.tui.table import TableView
from subtab_cli.tui.view import Key, ScreenView
from subtab_cli.tui.worker import Worker

#: The seconds between redraws of the progress bar.
_TICK = 0.1
#: After so many seconds without a key, work that nobody asked for may start.
_REST = 0.4
#: The lines that one notch of the mouse wheel scrolls.
_NOTCH = 3
_INTERRUPTED = 130


class Canvas(Widget):
    """Lines of text that fill the screen. Nothing in them is read as markup."""

    ALLOW_SELECT = False
    lines: Sequence[Text] = ()

    def render_line(self, y: int) -> Strip:
        line = Text.assemble(self.lines[y]) if y < len(self.lines) else Text()
        strip = Strip(line.render(self.app.console)).adjust_cell_length(self.size.width)
        return strip.apply_style(self.rich_style)


class Completer(Suggester):
    """Completes the last word of a line to one of some `words`."""

    words: Sequence[str] = ()

    async def get_suggestion(self, value: str) -> str | None:
        start = re.split(r"[\s(,]", value)[-1]
        known = (word for word in self.words if word.lower().startswith(start.lower()))
        found = next((word for word in known if printable(word) == word), None)
        return value + found[len(start) :] if start and found else None


class Explorer(App[str]):
    """It returns what is to be printed. The terminal's own colours suit it, light or dark."""

    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS: ClassVar[str | None] = None
    CSS = """
    Screen { overflow: hidden; }
    Canvas { height: 100%; }
    Input, Input:focus { position: absolute; height: 1; border: none; padding: 0; display: none; }
    Input > .input--cursor, Input > .input--selection {
        color: ansi_default !important; background: ansi_default !important;
        text-style: reverse !important;
    }
    """

    def __init__(
        self, source: ExploredSource, places: list[Place], notes: Sequence[str] = ()
    ) -> None:
        super().__init__(ansi_color=True)  # without it, NO_COLOR would give black on black
        self.theme = "ansi-dark"
        #: An error in the screen's own code, which the command reports once the screen is gone.
        self.failure: Exception | None = None
        self.worker = Worker(lambda ending: self.call_later(self._act, ending))
        self.session = Session(source, places, self.worker)
        self.session.say("; ".join(notes))
        self._table, self._canvas = TableView(self.session), Canvas()
        self._completer = Completer(use_cache=False, case_sensitive=True)
        self._input = Input(suggester=self._completer, select_on_focus=False)
        self._input.cursor_blink = False
        self.frame: Frame | None = None
        self._prompt: Prompt | None = None
        self._typed: list[events.Key] = []
        self._last_key = time.monotonic()

    @property
    def view(self) -> ScreenView:
        return self.session.views[-1] if self.session.views else self._table

    def compose(self) -> ComposeResult:
        yield from (self._canvas, self._input)

    def on_mount(self) -> None:
        session, source = self.session, self.session.source
        self.worker.start()
        # After Ctrl-Z and `fg` the screen is blank, though no line has changed.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
        self.set_interval(_TICK, lambda: self.call_later(self._tick))
        if not source.is_read:
            session.run("Reading all rows", source.read, lambda _: None)
        if (where := source.first_step) and len(session.places) == 1:
            ask_where(session, where)  # it found no rows, so its relaxation is offered
            self._submit()
        self._draw()

    def on_unmount(self) -> None:
        self.worker.finish()

    def on_resize(self, event: events.Resize) -> None:
        self.session.k = preview_rows(event.size.height)
        self.call_later(self._draw)

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, one after another, so that fast typing cannot overtake a key."""
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._last_key = time.monotonic()
            if event.key == "ctrl+c":
                self.exit(return_code=_INTERRUPTED)
            elif (letter := event.key.removeprefix("alt+")) != event.key and len(letter) == 1:
                # A terminal sends the same for Escape that is quickly followed by a key.
                await self.on_event(events.Key("escape", None))
                await self.on_event(events.Key(letter, letter))
            elif event.key == "escape" and not self._typed:
                await self._press(event)
            else:
                self._typed.append(event)
                await self._release_keys()
        else:
            await super().on_event(event)

    def on_click(self, event: events.Click) -> None:
        x, y = event.screen_x, event.screen_y
        buttons = self.frame.buttons if self.frame else []
        pressed = [each.action for each in buttons if each.y == y and each.start <= x < each.end]
        if not self.session.prompt and TOP_LINES <= y < self.size.height - BOTTOM_LINES:
            pressed.append(partial(self.view.click, x, y - TOP_LINES))
        if pressed:
            self._answer(pressed[0])

    def on_mouse_scroll_down(self) -> None:
        self._answer(partial(self.view.scroll, _NOTCH))

    def on_mouse_scroll_up(self) -> None:
        self._answer(partial(self.view.scroll, -_NOTCH))

    def on_input_changed(self) -> None:
        prompt, text = self.session.prompt, self._input.value
        if text != printable(text):  # pasted text may hold control characters
            self._input.value = printable(text)
        elif prompt and prompt.text != text:
            prompt.text, prompt.offer = text, None
            self._answer(lambda: None)

    def _keys(self) -> list[Key]:
        session = self.session
        if prompt := session.prompt:
            complete = Key("tab", self._input.action_cursor_right, "complete" * bool(prompt.words))
            return [
                Key("enter", self._submit, "go"),
                complete,
                Key("escape", session.escape, "cancel"),
            ]
        escape = Key("escape", session.escape, "back" * bool(session.views), group="Leave")
        if session.place.origin and not (session.views or session.can_cancel):
            # These rows were opened from a list, whose footer said that Escape goes back.
            escape = replace(escape, action=partial(undo, session))
        suspend = Key("ctrl+z", self.action_suspend_process)
        own = self.view.bindings()
        if isinstance(self.view, Question):  # one question leads straight to another
            own += [replace(key, label="") for key in self._table.bindings() if key.group == "Ask"]
        return [*own, escape, suspend, *self._constant_keys(labelled=False)]

    def _constant_keys(self, *, labelled: bool = True) -> list[Key]:
        return [
            Key("? f1", self._toggle_help, "help" * labelled),
            Key("q ctrl+q", self.session.leave, "quit" * labelled),
        ]

    def _toggle_help(self) -> None:
        if isinstance(self.view, Help):
            self.session.views.pop()
        else:
            self.session.views.append(Help(self.view.bindings()))

    def _submit(self) -> None:
        if (prompt := self.session.prompt) and prompt.offer:
            offer, prompt.offer = prompt.offer, None
            offer()
        elif prompt and prompt.text.strip():
            prompt.submit(prompt.text)
        elif prompt and prompt.default:
            prompt.submit(prompt.default)
        else:
            self.session.prompt = None

    async def _release_keys(self) -> None:
        while self._typed and not self.session.holds_keys:
            await self._press(self._typed.pop(0))

    async def _press(self, event: events.Key) -> None:
        name = event.character if event.is_printable and event.key != "space" else event.key
        if key := next((key for key in self._keys() if name in key.names.split()), None):
            self.on_input_changed()
            self._answer(key.action)
        elif self.session.prompt and event.is_printable and event.character:
            self._input.replace(event.character, *self._input.selection)
        elif (
            editing := self.screen.active_bindings.get(event.key)
        ) and editing.node is self._input:
            await self._input.run_action(editing.binding.action)

    def _answer(self, action: Callable[[], object]) -> None:
        """Do what the user asked for. The last message has been read by now."""
        self.session.message = None
        self._do(action)

    async def _act(self, ending: Callable[[], object]) -> None:
        self._do(ending)
        await self._release_keys()

    def _do(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (SubtabError, OSError) as error:
            self.session.complain(error)
        if self.session.farewell is not None:
            self.exit(self.session.farewell)
        self._draw()

    async def _tick(self) -> None:
        self.worker.interrupt()
        await self._release_keys()
        if self.session.busy or self.session.farewell is not None:
            self._do(lambda: None)
        elif not self.worker.jobs and time.monotonic() - self._last_key > _REST:
            self.view.rest()

    def _draw(self) -> None:
        session, (width, height) = self.session, self.size
        constant = [] if session.prompt else self._constant_keys()
        if constant and session.slow_job:
            constant[0] = Key("escape", session.escape, "cancel")
        self.frame = Frame(session, self.view, self._keys, constant, width, height)
        if self.frame.lines != self._canvas.lines:
            self._canvas.lines = self.frame.lines
            self._canvas.refresh()
        self._place_input(width, height)

    def _place_input(self, width: int, height: int) -> None:
        prompt, field = self.session.prompt, self._input
        if prompt:
            x = len(prompt.label) + 2
            field.styles.offset, field.styles.width = (x, height - 2), max(width - x, 1)
        if prompt is not self._prompt:
            self._prompt, field.display = prompt, prompt is not None
            if prompt:
                self._completer.words, field.value = prompt.words, prompt.text
                field.cursor_position, field.placeholder = len(prompt.text), prompt.default
            self.screen.set_focus(field if prompt else None)

    # Textual has no public way to keep its traceback off the terminal, so these two methods
    # override private ones. A test in a real terminal fails if a new version renames them.

    def _handle_exception(self, error: Exception) -> None:
        self.failure = self.failure or error
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        """Textual's traceback would print local variables, which may hold cells or a password."""
