"""Aligned columns that fit the terminal.

When Rich's own table is too wide, it cuts every column, numbers included. This one cuts only
text, and moves the columns that still do not fit to further blocks below.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.render.text import plain, printable

#: The spaces between columns.
GAP = 2
#: The most width that a column's name can claim when there is room, and when there is not.
_WIDE_NAME, _NARROW_NAME = 40, 16


@dataclass(frozen=True)
class GridColumn:
    """A column to print. Cells may be cut down to the width `least`, or not at all if it is None.

    `note` and the lines of `summary` are printed under the name. The summary may be cut down to
    `summary_least`. A tag is one character printed in the gap after a cell, and its style applies
    to the cell too.
    """

    name: str
    cells: Sequence[Text]
    right: bool = False
    least: int | None = None
    note: str = ""
    tags: Sequence[Text | None] = ()
    summary: Sequence[Text] = ()
    summary_least: int = 0

    @cached_property
    def widest(self) -> int:
        name = min(cell_len(printable(self.name)), _WIDE_NAME)
        return max(self.cells_width, name, len(self.note), self.summary_width)

    @cached_property
    def narrowest(self) -> int:
        cells = min(self.cells_width, self.least or self.cells_width)
        return max(
            cells, min(self.halved_name_width, _NARROW_NAME), len(self.note), self.summary_least
        )

    @cached_property
    def summary_width(self) -> int:
        return max((line.cell_len for line in self.summary), default=0)

    @cached_property
    def halved_name_width(self) -> int:
        return max(map(cell_len, _halves(printable(self.name))))

    @cached_property
    def cells_width(self) -> int:
        return max((cell.cell_len for cell in self.cells), default=0)


def needed_width(columns: Sequence[GridColumn]) -> int:
    """The least width in which the columns fit side by side."""
    tagged = bool(columns) and any(columns[-1].tags)
    return sum(column.narrowest + GAP for column in columns) - GAP + tagged


def grid(columns: Sequence[GridColumn], width: int, frozen: int = 0) -> Iterator[Text]:
    """The lines of a table. The first `frozen` columns repeat in every block."""
    fixed, rest = list(columns[:frozen]), list(columns[frozen:])
    while rest:
        count = 1
        while count < len(rest) and needed_width(fixed + rest[: count + 1]) <= width:
            count += 1
        yield from _block(fixed + rest[:count], width)
        if rest := rest[count:]:
            yield Text()


def _block(columns: list[GridColumn], width: int) -> Iterator[Text]:
    widths = _widths(columns, width)
    names = [
        _heading(printable(column.name), room) for column, room in zip(columns, widths, strict=True)
    ]
    height = max(map(len, names))

    def line(cells: Sequence[Text], row: int | None = None) -> Text:
        joined = Text()
        for cell, column, room in zip(cells, columns, widths, strict=True):
            if cell.cell_len > room:
                cell = cell.copy()
                cell.truncate(room, overflow="ellipsis")
            pad = " " * (room - cell.cell_len)
            tag = column.tags[row] if column.tags and row is not None else None
            tagged = Text.assemble(cell, tag, style=tag.style) if tag else Text.assemble(cell, " ")
            parts = (pad, tagged) if column.right else (tagged, pad)
            joined.append_text(Text.assemble(*parts, " " * (GAP - 1)))
        joined.rstrip()
        return joined

    for words in zip(*([""] * (height - len(name)) + name for name in names), strict=True):
        yield line([Text(part, "bold") for part in words])
    if any(column.note for column in columns):
        yield line([plain(column.note, "dim") for column in columns])
    for parts in zip_longest(*(column.summary for column in columns), fillvalue=Text()):
        if any(parts):
            yield line(parts)
    yield line([Text("─" * room, "dim") for room in widths])
    for row, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        yield line(cells, row)


def _widths(columns: list[GridColumn], width: int) -> list[int]:
    """Each column's width: its narrowest, plus a part of the spare room.

    Spare room goes first to cut cells, then to names on two lines, to summaries, and to names on
    one line. Each time, the columns that need the least are served first.
    """
    widths = [column.narrowest for column in columns]
    spare = width - needed_width(columns)
    if spare < 0:
        widths[-1] = max(1, widths[-1] + spare)
    for wanted in (
        [column.cells_width for column in columns],
        [column.halved_name_width for column in columns],
        [column.summary_width for column in columns],
    ):
        cut = sorted((whole - widths[at], at) for at, whole in enumerate(wanted))
        for done, (lack, at) in enumerate(cut):
            given = max(0, min(lack, spare // (len(cut) - done)))
            widths[at], spare = widths[at] + given, spare - given
    for at in sorted(range(len(columns)), key=lambda at: columns[at].widest - widths[at]):
        if 0 < (lack := columns[at].widest - widths[at]) <= spare:
            widths[at], spare = widths[at] + lack, spare - lack
    return widths


def _heading(name: str, room: int) -> list[str]:
    """A name on one line or two. If it is cut, its end is kept, since names often differ there.

    >>> _heading("sched_dep_time", 8), _heading("satisfactionlastyear2021", 8)
    (['sched_', 'dep_time'], ['satisfa…', 'year2021'])
    >>> _heading("percelderlypoverty", 17)
    ['percelder', 'lypoverty']
    """
    if cell_len(name) <= room:
        return [name]
    if max(map(cell_len, halves := _halves(name))) <= room:
        return halves
    end = name[-min(room, (len(name) + 1) // 2) :]
    while cell_len(end) > room:
        end = end[1:]
    end = end.partition(" ")[2] or end
    return [plain(name.removesuffix(end).rstrip(), width=room).plain, end]


def _halves(name: str) -> list[str]:
    """A name on two lines, broken between words where that is most even.

    >>> _halves("sched_dep_time"), _halves("IMDB Rating"), _halves("origin")
    (['sched_', 'dep_time'], ['IMDB', 'Rating'], ['origin'])
    """
    breaks = [found.end() for found in re.finditer(r"[_ ./-](?=.)|[a-z](?=[A-Z])", name)]
    at = min(breaks, key=lambda at: max(at, len(name) - at), default=None)
    return [name] if at is None else [name[:at].rstrip(), name[at:]]
