"""Each column's bins as a small histogram."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from rich.text import Text

from subtab_cli.binning.file import BINS_FILE
from subtab_cli.binning.summary import BinnedColumn, Binning
from subtab_cli.render.cells import type_name
from subtab_cli.render.text import plain
from subtab_cli.render.view import View
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import percent, plural, rounded

# Widths on the terminal, in characters.
_BAR = 8
_SHORTEST_TEXT = 8
_LEAST_LABEL_ROOM = 12
#: The indent, the spaces and the percentage on a bin's line.
_MARGINS = 10
_LONGEST_LABEL = 42
_GUTTER = 3
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


@dataclass(frozen=True)
class BinningView(View):
    kind = "bins"
    result: Binning

    def json(self) -> dict[str, Any]:
        return self.result.document()

    def json_text(self) -> str:
        return BINS_FILE.dumps(self.json())

    def records(self) -> Records:
        types = {"column": str, "bin": str, "count": int, "where": str}
        types |= {"method": str, "error": float}
        rows = (
            (column.name, label, count, column.bins.where(code), column.method, column.error)
            for column in self.result.columns
            for code, label, count in _shown(column)
        )
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        cards = [list(_card(column, result.rows, width)) for column in result.columns]
        yield from _on_grid(cards, width)
        closing = f"{plural(result.rows, 'row')}."
        if any(column.error is not None for column in result.columns):
            closing += " Error is the mean distance between two values of a bin."
        yield plain(closing, "dim")
        if result.sampled_rows < result.rows:
            sample = f"a sample of {result.sampled_rows:,} rows"
            yield plain(f"Counts are exact; bins and errors come from {sample}.", "dim")


def _shown(column: BinnedColumn) -> Iterator[tuple[int, str, int]]:
    """Each bin's code, label and count, without empty `other`, `invalid` and `missing` bins."""
    for code, (bin_, count) in enumerate(zip(column.bins.bins, column.counts, strict=True)):
        if count or bin_.kind in ("range", "values"):
            yield code, bin_.label, count


def _card(column: BinnedColumn, rows: int, width: int) -> Iterator[Text]:
    """The lines for one column: its name, a bar for each bin, and its relaxation errors."""
    about = type_name(column.bins.column)
    name = plain(column.name, "bold", max(width - len(about) - 2, _SHORTEST_TEXT))
    yield Text.assemble(name, "  ", (about, "dim"))
    digits = len(f"{rows:,}")
    longest = max(min(_LONGEST_LABEL, width - _BAR - digits - _MARGINS - 1), _SHORTEST_TEXT)
    labels = {code: plain(label, width=longest) for code, label, _ in _shown(column)}
    room = max([_LEAST_LABEL_ROOM, *(label.cell_len for label in labels.values())])
    for code, label in labels.items():
        count = column.counts[code]
        length = round(_BAR * count / max(*column.counts, 1))
        bar = ("█" * length or ("▁" if count else "")).ljust(_BAR)
        own = column.bins.bins[code].kind in ("range", "values")
        label.align("left", room)
        share = percent(count / max(rows, 1))
        figures = (f" {count:>{digits},} ", (f"{share:>5}", "dim"))
        yield Text.assemble("  ", label, " ", (bar, "cyan" if own else "dim"), *figures)
    if column.error is not None:
        yield from _errors(column, column.error, room + _BAR + digits + _MARGINS)


def _errors(column: BinnedColumn, error: float, width: int) -> Iterator[Text]:
    """The error of these bins, and then of the other methods, on lines of this width."""
    line = Text.assemble(("  error ", "dim"), f"{column.method} {_error_text(column, error)}")
    for method, other in column.errors.items():
        if method != column.method:
            line.append(",", "dim")
            part = f" {method} {_error_text(column, other)}"
            if line.cell_len + len(part) >= width:
                yield line
                line = Text(" ")
            line.append(part, "dim")
    yield line


def _error_text(column: BinnedColumn, error: float) -> str:
    if not column.bins.column.kind.temporal:
        return f"{rounded(error / 1e6, 3)}M" if 1e6 <= error < 1e12 else rounded(error, 3)
    unit, seconds = next((pair for pair in _UNITS if error >= pair[1]), ("s", 1))
    return f"{rounded(error / seconds, 3)} {unit}"


def _on_grid(cards: list[list[Text]], width: int) -> Iterator[Text]:
    """Cards in reading order. Two thirds of them fit one cell of the grid; others span more."""
    widths = [max(line.cell_len for line in card) + _GUTTER for card in cards]
    places = max(1, (width + _GUTTER) // sorted(widths)[len(widths) * 2 // 3])
    place = (width + _GUTTER) // places
    rows: list[list[tuple[list[Text], int]]] = [[]]
    for card, own in zip(cards, widths, strict=True):
        room = -(-own // place) * place
        if rows[-1] and sum(taken for _, taken in rows[-1]) + room > width + _GUTTER:
            rows.append([])
        rows[-1].append((card, room))
    for row in rows:
        yield from side_by_side(row)
        yield Text()


def side_by_side(blocks: Sequence[tuple[list[Text], int]]) -> Iterator[Text]:
    """Blocks of lines next to each other, each padded to the width that comes with it."""
    for parts in zip_longest(*(lines for lines, _ in blocks), fillvalue=Text()):
        line = Text()
        for part, (_, width) in zip(parts, blocks, strict=True):
            line.append_text(part).append(" " * (width - part.cell_len))
        line.rstrip()
        yield line
