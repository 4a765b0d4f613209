"""The main view: the grid, the panel beside it, and the keys that lead everywhere else."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from rich.text import Text

from subtab_cli.api.explorer.overview import Cell
from subtab_cli.api.explorer.script import Call, preview_call
from subtab_cli.api.explorer.steps import Step
from subtab_cli.errors import UsageError
from subtab_cli.render.explorer.lines import fitted
from subtab_cli.render.explorer.panel import panel_lines, preview_remarks
from subtab_cli.tui import asking
from subtab_cli.tui.columns import Columns, Values
from subtab_cli.tui.drilling import ask_where, drill, undo
from subtab_cli.tui.grid import HEADER_LINES, Grid
from subtab_cli.tui.leaving import ask_save, show_command
from subtab_cli.tui.rating import PatternsQuestion
from subtab_cli.tui.record import open_row
from subtab_cli.tui.seeking import Seeker
from subtab_cli.tui.session import Session
from subtab_cli.tui.touring import MapQuestion
from subtab_cli.tui.view import Key, ScreenView, scrolling_keys
from subtab_cli.words import percent

#: The panel takes a third of the width, within these limits. A narrower screen has none.
_NARROWEST_PANEL, _WIDEST_PANEL, _LEAST_WIDTH = 26, 42, 64
_DIVIDER = " │"
#: The keys that are about the panel's column. They stand at its foot, if there is room.
_PANEL_KEYS = {"d": "what drives it?", "v": "pick a value", "i": "hide this panel"}


class TableView(ScreenView):
    def __init__(self, session: Session) -> None:
        self._session, self._layout = session, session.layout
        self._grid, self._seeker = Grid(session.layout), Seeker(session)
        self._has_panel = True
        #: The key that each line at the panel's foot names.
        self._panel_keys: dict[int, str] = {}
        self._grid_width, self._rows = 0, 1

    def lines(self, width: int, height: int) -> list[Text]:
        place, panel = self._session.place, 0
        if self._has_panel and width >= _LEAST_WIDTH:
            panel = max(_NARROWEST_PANEL, min(_WIDEST_PANEL, width // 3))
        self._grid_width = width - (panel + len(_DIVIDER) if panel else 0)
        self._rows = max(height - HEADER_LINES, 1)
        self._session.keep_preview_fresh()
        lines = self._grid.lines(place, self._grid_width, height)
        self._seeker.read_missing_page(self._rows)
        if not place.all_rows:
            lines += preview_remarks(place.overview.preview, self._grid_width, height - len(lines))
        if not panel:
            return lines
        lines += [Text()] * (height - len(lines))
        return [
            Text.assemble(fitted(left, self._grid_width), (_DIVIDER, "dim"), right)
            for left, right in zip_longest(lines, self._panel(panel, height), fillvalue=Text())
        ]

    def bindings(self) -> list[Key]:
        return [*self._drilling_keys(), *self._moving_keys(), *self._other_keys()]

    def scroll(self, lines: int) -> None:
        self._session.place.move(lines)

    def click(self, x: int, y: int) -> None:
        """A click moves the cursor. A second one sorts by a header, or opens a row."""
        place, name = self._session.place, self._grid.column_at(x)
        if x >= self._grid_width:
            named = self._panel_keys.get(y, "v")
            next(key for key in self.bindings() if key.names == named).action()
        elif name is not None:
            position = place.top + y - HEADER_LINES
            again, self._layout.current = name == self._layout.current, name
            if y < HEADER_LINES and again:
                self._seeker.sort()
            elif position == place.cursor and again:
                open_row(self._session)
            elif y >= HEADER_LINES and position < place.count:
                place.cursor = position

    def rest(self) -> None:
        session, overview = self._session, self._session.place.overview
        if not session.source.is_read:
            return
        if session.should_prepare:
            session.prepare()
        # The first look at a large file stays, since all rows would give another preview.
        elif not (overview.is_confirmed or overview.preview.partly_read):
            session.confirm_preview()
        elif self._has_panel:
            asking.look_for_findings(self._session)

    def hint(self) -> str:
        place, cell = self._session.place, self._cell
        if place.all_rows or place.overview.preview.is_whole:
            where = f"{place.cursor + 1:,} of {place.count:,}" if place.count else "No rows"
        elif place.overview.has_shares:
            share = place.overview.preview.shares[place.cursor]
            where = f"Preview; this row stands for {percent(share)}"
        else:
            where = "Preview"
        if cell is None:
            return where
        return f"{where} · + keeps {place.overview.condition(self._layout.current, cell).words}"

    def _drilling_keys(self) -> list[Key]:
        session, place = self._session, self._session.place
        has_shares = place.overview.has_shares and not place.all_rows
        key = partial(Key, group="Drill")
        return [
            key("+", partial(self._narrow, Step.keeping), "keep", "keep this value or range"),
            key("-", partial(self._narrow, Step.excluding), "exclude", "exclude it"),
            key(
                "=", partial(self._narrow, Step.keeping, exact=True), "", "keep exactly this value"
            ),
            key("v", self._open_values, "", "pick among the column's values"),
            key("w", partial(ask_where, session), "where", "type a condition"),
            key("o", self._open_share, "similar" * has_shares, "the rows this row stands for"),
            key(
                "u backspace",
                partial(undo, session),
                "undo" * bool(place.subset.steps),
                "undo the last step",
            ),
        ]

    def _moving_keys(self) -> list[Key]:
        session, seeker, layout = self._session, self._seeker, self._layout
        other_rows = "preview" if session.place.all_rows else "all rows"
        far = len(layout.every)
        steps = {
            "left h shift+tab": -1,
            "right l tab": 1,
            "0 ^ ctrl+left": -far,
            "$ ctrl+right": far,
        }
        return [
            *scrolling_keys(self.scroll, self._rows),
            *(Key(names, partial(layout.move, step)) for names, step in steps.items()),
            Key("a", seeker.toggle_all_rows, other_rows, "all rows, or informative ones"),
            Key(
                "c",
                lambda: session.views.append(Columns(session)),
                "columns",
                "list and find columns",
            ),
            Key("s", seeker.sort, "sort", "sort up, down, or not"),
            Key("/", seeker.ask_search, "search", "search the cells"),
            Key("n", seeker.search_again, "", "the next match"),
            Key("enter", partial(open_row, session), "row", "the row, with cells in full"),
            Key("g", seeker.ask_row, "go to", "go to a row by its number"),
            Key(
                "!",
                lambda: layout.toggle_pinned(layout.current),
                "pin",
                "pin the column to the left",
            ),
            Key("x", self._hide, "hide", "hide it, also from answers"),
            Key("i", self._toggle_panel, "", "hide or show the side panel"),
        ]

    def _other_keys(self) -> list[Key]:
        session, name = self._session, self._layout.current
        ask, leave = partial(Key, group="Ask"), partial(Key, group="Leave")
        return [
            ask(
                "d",
                lambda: asking.DriversQuestion(session, name).open(),
                "drivers",
                "what drives this column",
            ),
            ask(
                "f", lambda: asking.FindingsQuestion(session).open(), "findings", "what looks wrong"
            ),
            ask(
                "r",
                lambda: asking.RulesQuestion(session).open(),
                "rules",
                "values that go together",
            ),
            ask("m", lambda: MapQuestion(session).open(), "map", "a map of segments, and a tour"),
            ask(
                "p",
                lambda: PatternsQuestion(session).open(),
                "patterns",
                "patterns to like or dislike",
            ),
            leave("e", partial(ask_save, session), "save", "save these rows to a file"),
            leave(
                "y",
                self._show_command,
                "command",
                "the command for this view",
            ),
        ]

    @property
    def _cell(self) -> Cell | None:
        place, name = self._session.place, self._layout.current
        return place.row.cells.get(name) if place.row and name in place.overview.columns else None

    def _panel(self, width: int, height: int) -> list[Text]:
        place, name, cell = self._session.place, self._layout.current, self._cell
        self._panel_keys = {}
        if name not in place.overview.columns:
            return []
        compared, findings = bool(place.subset.steps), place.findings.get(name)
        lines = panel_lines(place.overview, name, cell, findings, width, compared=compared)
        if (spare := height - len(lines) - len(_PANEL_KEYS)) <= 0:
            return lines[:height]
        lines += [Text()] * spare
        for key, label in _PANEL_KEYS.items():
            self._panel_keys[len(lines)] = key
            lines.append(Text.assemble(" ", (key, "bold cyan"), " ", label))
        return lines

    def _narrow(self, step_of: Callable[..., Step], *, exact: bool = False) -> None:
        if (cell := self._cell) is not None:
            overview = self._session.place.overview
            drill(
                self._session, step_of(overview.condition(self._layout.current, cell, exact=exact))
            )

    def _open_share(self) -> None:
        place = self._session.place
        if place.all_rows or not place.overview.has_shares:
            raise UsageError("only an informative row stands for others")
        step = partial(place.overview.stood_for, place.cursor)
        self._session.request("Finding the rows", step, partial(drill, self._session))

    def _open_values(self) -> None:
        if self._layout.current in self._session.place.overview.columns:
            self._session.views.append(Values(self._session, self._layout.current))

    def _hide(self) -> None:
        self._layout.toggle_hidden(name := self._layout.current)
        self._session.say(f"{name} is hidden; c lists the columns, to show it again.")

    def _toggle_panel(self) -> None:
        self._has_panel = not self._has_panel

    def _show_command(self) -> None:
        is_preview = not self._session.place.all_rows
        show_command(self._session, self._layout.hidden, [self._call()], offer_rows=is_preview)

    def _call(self) -> Call:
        place = self._session.place
        if place.order:
            return "rows", {"sort": place.order.column, "descending": place.order.descending}
        if place.all_rows:
            return "rows", {}
        return preview_call(place.subset, place.overview)
