"""The table's headers and rows, with a cursor, scrolling both ways."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from subtab_cli.api.explorer.overview import ColumnDistribution
from subtab_cli.render.explorer.columns import WIDEST_HEADER, header_lines
from subtab_cli.render.explorer.lines import fitted
from subtab_cli.render.text import plain
from subtab_cli.tui.layout import ColumnLayout
from subtab_cli.tui.place import Page, Place
from subtab_cli.tui.view import clamped, top_showing
from subtab_cli.words import percent

#: A name, its type, two lines on its values, and a rule.
HEADER_LINES = 5
_GAP = 2
#: The last column is cut to the room that is left, if that is at least so wide.
_NARROWEST = 5
#: The width of the shares, under their heading.
_SHARES = len(" share")


@dataclass(frozen=True)
class _Slot:
    """A column on the screen. Its `cells` are those of the rows in view."""

    column: ColumnDistribution
    header: list[Text]
    cells: list[Text]
    width: int


class Grid:
    def __init__(self, layout: ColumnLayout) -> None:
        self._layout = layout
        #: The position of the first column in view, among those that scroll.
        self._left = 0
        #: The name of each column on the screen, and where it ends.
        self._ends: dict[str, int] = {}

    def column_at(self, x: int) -> str | None:
        return next((name for name, end in self._ends.items() if x < end), None)

    def lines(self, place: Place, width: int, height: int) -> list[Text]:
        room = max(height - HEADER_LINES, 1)
        place.top = clamped(
            top_showing(place.top, place.cursor, place.cursor, room), place.count - room + 1
        )
        positions = range(place.top, min(place.top + room, place.count))
        rows = [place.locate(position) for position in positions]
        lines = _gutter(place, positions, rows)
        x, names = lines[0].cell_len, [n for n in self._layout.shown if n in place.overview.columns]
        slots, before, after = self._slots(place, names, rows, width - x)
        self._ends = {}
        for slot in slots:
            own = min(slot.width, width - x - _GAP)
            self._append(lines, slot, own, place.cursor - place.top)
            self._ends[slot.column.name] = x = x + own + _GAP
        rule = lines[HEADER_LINES - 1]
        more = f" ‹ {before} " * bool(before) + f" {after} more › " * bool(after)
        rule.append(" " + "─" * (width - rule.cell_len - len(more) - 1) + more, "dim")
        return lines

    def _slots(
        self, place: Place, names: list[str], rows: Sequence[tuple[Page, int] | None], width: int
    ) -> tuple[list[_Slot], int, int]:
        """The columns that fit, with the cursor's whole, and how many lie before and after them."""
        made: dict[str, _Slot] = {}

        def needed(some: Sequence[str]) -> int:
            made.update({name: self._slot(place, name, rows) for name in some if name not in made})
            return sum(made[name].width + _GAP for name in some)

        current = [self._layout.current] if self._layout.current in names else []
        pinned = [name for name in names if name in self._layout.pinned]
        # Pins give way where they would leave no room for the cursor.
        while pinned and needed(list(dict.fromkeys([*pinned, *current]))) > width:
            pinned.pop()
        free, room = [name for name in names if name not in pinned], width - needed(pinned)
        self._left = clamped(self._left, len(free))
        if current and current[0] in free:
            first = at = free.index(current[0])
            while first > self._left and needed(free[first - 1 : at + 1]) <= room:
                first -= 1
            self._left = first
        shown: list[str] = []
        for name in free[self._left :]:
            left = room - needed(shown)
            # A number that is cut would read as another number.
            fits = needed([name]) <= left
            if shown and not fits and (left - _GAP < _NARROWEST or made[name].column.here.ordered):
                break
            shown.append(name)
        after = len(free) - self._left - len(shown)
        return [made[name] for name in (*pinned, *shown)], self._left, after

    def _slot(self, place: Place, name: str, rows: Sequence[tuple[Page, int] | None]) -> _Slot:
        overview, order = place.overview, place.order
        column, sampled = overview.columns[name], overview.is_sampled
        sign = "↑↓"[order.descending] if order and order.column == name else ""
        style = "bold underline" if name == self._layout.current else "bold"
        title = Text.assemble(
            ("•" * (name in self._layout.pinned), "cyan"),
            plain(name, style, WIDEST_HEADER),
            (sign, "cyan"),
        )
        header = [title, *header_lines(column, sampled=sampled, compared=bool(place.subset.steps))]
        cells = [row[0].texts(column)[row[1]] if row else Text("…", "dim") for row in rows]
        widest = max(text.cell_len for text in (*header, *cells))
        place.widths[name] = max(place.widths.get(name, 1), widest)
        return _Slot(column, header, cells, place.widths[name])

    def _append(self, lines: list[Text], slot: _Slot, width: int, cursor: int) -> None:
        right = slot.column.shape.column.kind.numeric
        for line, text in zip(lines, slot.header, strict=False):
            line.append(" " * _GAP).append_text(fitted(text, width, right=right))
        for at, (line, text) in enumerate(zip(lines[HEADER_LINES:], slot.cells, strict=True)):
            cell = fitted(text, width, right=right)
            if at == cursor and slot.column.name == self._layout.current:
                cell = Text(cell.plain, "bold reverse")
            line.append(" " * _GAP).append_text(cell)


def _gutter(place: Place, positions: range, rows: Sequence[tuple[Page, int] | None]) -> list[Text]:
    """The start of each line: the rows' numbers and, in a preview, their shares."""
    preview = place.overview.preview
    heading = "~row" if preview.estimated_rows else "row"
    numbers = [str(row[0].rows[row[1]].number) if row else "" for row in rows]
    room = max(len(heading), *map(len, numbers), 0) + 1
    texts = [number.rjust(room) for number in (heading, *numbers)]
    if place.overview.has_shares and not place.all_rows:
        shares = ["share", *(percent(preview.shares[at]) for at in positions)]
        texts = [text + share.rjust(_SHARES) for text, share in zip(texts, shares, strict=True)]
    labels = ["", "", "here", "all"] if place.subset.steps else [""] * 4
    lines = [Text.assemble((label.rjust(len(texts[0])), "dim")) for label in labels]
    styles = ["dim", *("bold" if at == place.cursor else "dim" for at in positions)]
    return lines + [Text.assemble(pair) for pair in zip(texts, styles, strict=True)]
