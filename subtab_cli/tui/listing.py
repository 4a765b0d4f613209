"""A view of entries, with a cursor that stops at those that can be picked."""

from abc import abstractmethod
from collections.abc import Iterable
from itertools import accumulate

from rich.text import Text

from subtab_cli.render.explorer.entry import ListEntry
from subtab_cli.tui.drilling import drill
from subtab_cli.tui.session import Session
from subtab_cli.tui.view import Key, ScreenView, clamped, scrolling_keys, top_showing

_MARGIN = 2
#: Block characters. In reverse video, a long bar would look like a short one.
_BARS = "[▁-▏]+ *"


class ListView(ScreenView):
    def __init__(self, session: Session) -> None:
        self.session = session
        #: The position of the cursor among the entries that can be picked.
        self.cursor = 0
        self._entries: list[ListEntry] = []
        self._width, self._height, self._top = 0, 1, 0

    @abstractmethod
    def entries(self, width: int) -> Iterable[ListEntry]:
        """They are made again only when the width changes, or after `changed`."""

    def changed(self) -> None:
        self._width = 0

    @property
    def current(self) -> ListEntry | None:
        stops = self._stops
        return self._entries[stops[clamped(self.cursor, len(stops))]] if stops else None

    def pick(self) -> None:
        if (entry := self.current) and entry.step:
            drill(self.session, entry.step)

    def pick_opposite(self) -> None:
        if (entry := self.current) and entry.opposite:
            drill(self.session, entry.opposite)

    def lines(self, width: int, height: int) -> list[Text]:
        if width != self._width:
            self._entries = list(self.entries(width - _MARGIN - 1))
        self._width, self._height, current = width, height, self.current
        self._follow_cursor()
        every = [(entry, at) for entry in self._entries for at in range(len(entry.lines))]
        lines = []
        for entry, at in every[self._top : self._top + height]:
            line = Text.assemble(" " * _MARGIN, entry.lines[at])
            if entry is current and at == 0:
                line = Text.assemble("▸ ", entry.lines[at].plain, style="bold reverse")
                line.truncate(width - 1, pad=True)
                line.highlight_regex(_BARS, "not reverse")
            lines.append(line)
        return lines

    def bindings(self) -> list[Key]:
        return scrolling_keys(self.scroll, max(1, self._height // 2))

    def scroll(self, lines: int) -> None:
        self.cursor = clamped(self.cursor + lines, len(self._stops))

    def click(self, x: int, y: int) -> None:
        starts = self._starts
        for cursor, at in enumerate(self._stops):
            if starts[at] <= self._top + y < starts[at + 1]:
                if cursor == self.cursor:
                    self.pick()
                self.cursor = cursor

    def hint(self) -> str:
        more = self._top + self._height < self._starts[-1]
        return f"{self.cursor + 1} of {len(self._stops)}; ↓ for more" if more else ""

    @property
    def _stops(self) -> list[int]:
        return [at for at, entry in enumerate(self._entries) if entry.can_be_picked]

    @property
    def _starts(self) -> list[int]:
        return list(accumulate((len(entry.lines) for entry in self._entries), initial=0))

    def _follow_cursor(self) -> None:
        """The first entry brings the heading into view, and the last one the remarks."""
        stops, starts = self._stops, self._starts
        self.scroll(0)
        if not stops:
            self._top = 0
            return
        at = stops[self.cursor]
        end = starts[-1] if at == stops[-1] else starts[at + 1]
        self._top = top_showing(self._top if self.cursor else 0, starts[at], end - 1, self._height)
