"""The list of all columns, and the list of one column's values."""

from collections.abc import Callable, Iterator

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.api.explorer.steps import Step
from subtab_cli.errors import UsageError
from subtab_cli.render.cells import type_name
from subtab_cli.render.explorer.entry import ListEntry
from subtab_cli.render.explorer.lines import fitted
from subtab_cli.render.explorer.panel import bin_lines, summary_lines
from subtab_cli.render.shapes import facts
from subtab_cli.render.text import plain, printable
from subtab_cli.tui.listing import ListView
from subtab_cli.tui.session import Prompt, Session
from subtab_cli.tui.view import Key
from subtab_cli.words import fold

#: The width of the longest type's name, with a gap.
_TYPE = 10
#: Bars any longer than this are no easier to compare.
_WIDEST_VALUES = 76


class Columns(ListView):
    title = "columns"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._names = session.layout.every
        self.cursor = self._names.index(session.layout.current)
        overview = session.place.overview
        self._told = {
            name: f"{type_name(own.shape.column):{_TYPE}}"
            + ", ".join(facts(own.shape, None, sampled=overview.is_sampled))
            for name, own in overview.columns.items()
        }

    def entries(self, width: int) -> Iterator[ListEntry]:
        layout = self.session.layout
        room = min(max(cell_len(printable(name)) for name in self._names), width // 3)
        for name in self._names:
            is_hidden = name in layout.hidden
            state = "hidden" if is_hidden else "pinned" if name in layout.pinned else ""
            line = Text.assemble(
                fitted(plain(name, "dim" if is_hidden else "bold"), room),
                (f" {state:7}", "cyan"),
                plain(
                    "" if is_hidden else self._told.get(name, ""), width=max(width - room - 8, 1)
                ),
            )
            yield ListEntry([line], name=name)

    def bindings(self) -> list[Key]:
        layout = self.session.layout
        return [
            *super().bindings(),
            Key("enter", self.pick, "go to it", "go to the column"),
            Key("/", self._ask_name, "search", "find a column by its name"),
            Key(
                "x space",
                lambda: self._toggle(layout.toggle_hidden),
                "hide or show",
                "hide or show it",
            ),
            Key("!", lambda: self._toggle(layout.toggle_pinned), "pin", "pin or unpin it"),
        ]

    def pick(self) -> None:
        self.session.layout.go_to(self._names[self.cursor])
        self.session.views.remove(self)

    def _toggle(self, toggle: Callable[[str], None]) -> None:
        toggle(self._names[self.cursor])
        self.changed()

    def _ask_name(self) -> None:
        self.session.ask(Prompt("column", self._find, "Part of a name", words=self._names))

    def _find(self, part: str) -> None:
        later = [*self._names[self.cursor + 1 :], *self._names[: self.cursor + 1]]
        found = [name for name in later if fold(part) in fold(name)]
        if not found:
            raise UsageError(f'no column has "{part}" in its name')
        self.cursor = self._names.index(part if part in found else found[0])
        self.session.prompt = None


class Values(ListView):
    """It offers the bins that no row on the screen has."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session)
        self.title, self._column = f"values of {name}", session.place.overview.columns[name]

    def entries(self, width: int) -> Iterator[ListEntry]:
        overview, shares = self.session.place.overview, self._column.shares
        compared = bool(self.session.place.subset.steps)
        heading, bins = bin_lines(shares, min(width, _WIDEST_VALUES), compared=compared)
        yield ListEntry([*summary_lines(self._column, width, sampled=overview.is_sampled), heading])
        for each, lines in zip(shares, bins, strict=True):
            yield ListEntry(lines, Step.keeping(each.predicate), Step.excluding(each.predicate))

    def bindings(self) -> list[Key]:
        return [
            *super().bindings(),
            Key("enter +", self.pick, "keep", "keep these rows", "Drill"),
            Key("-", self.pick_opposite, "exclude", "exclude them", "Drill"),
        ]
