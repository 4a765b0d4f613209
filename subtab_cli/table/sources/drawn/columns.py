"""Two ways to split lines that only spaces divide: at fixed places, and into words."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from subtab_cli.table.sources.drawn.lines import between, on_screen

WORD = re.compile(r"[^ ]+")
GAP = re.compile(r" {2,}")
_QUOTED_OR_BARE = re.compile(r'"((?:\\"|""|[^"])*)"(?!\S)|(\S+)')
#: A gap between names parts two columns if a smaller share of the rows than this run through it,
#: as those with a cell too wide for its column do.
_MAX_CROSSING_SHARE = 0.35
#: Cells are aligned with their name, so a blank stretch beside one counts as this much wider. It
#: lets one space there outweigh the two in "Jan  4".
_BESIDE_NAME = 1.5


@dataclass(frozen=True)
class FixedWidths:
    """Columns at fixed places. `cuts` are the blank positions between them."""

    cuts: tuple[int, ...]
    #: Most programs pad text to its width on the screen, and some to its number of characters.
    measured: Callable[[str], str] = on_screen

    @property
    def width(self) -> int:
        return len(self.cuts) + 1

    def fits(self, line: str) -> bool:
        return self._fits(self.measured(line))

    def split(self, line: str) -> list[str]:
        """A line's cells. If a wide cell has moved the others, its spaces alone divide it."""
        if self._fits(shown := self.measured(line)):
            return [cell.strip(" ") for cell in between(shown, self.cuts)]
        cells = GAP.split(line.strip(" "))
        if len(cells) != self.width:
            cells = line.strip().split(maxsplit=len(self.cuts))
        if len(cells) == self.width:
            return cells
        # Some cell is blank, so each word goes to the column that its middle is in.
        columns: list[list[str]] = [[] for _ in range(self.width)]
        for word in WORD.finditer(shown):
            columns[bisect(self.cuts, sum(word.span()) // 2)] += between(word[0], ())
        return list(map(" ".join, columns))

    def _fits(self, shown: str) -> bool:
        return all(shown[cut : cut + 1] in " " for cut in self.cuts)


@dataclass(frozen=True)
class Words:
    """Columns that are `width` words, wherever they are. If `open_ended`, the last has the rest."""

    width: int
    open_ended: bool = False
    #: A word that stands for a missing cell, unless it is in quotes.
    missing: str = ""

    def fits(self, line: str) -> bool:
        return len(self.split(line)) == self.width

    def split(self, line: str) -> list[str]:
        return (
            line.strip().split(maxsplit=self.width - 1)
            if self.open_ended
            else words(line, self.missing)
        )


Splitter = FixedWidths | Words


def words(line: str, missing: str = "") -> list[str]:
    """The words of a line, where text in double quotes is one word, as R writes it.

    >>> words('"plot a"  6.5 "say \\\\"hi\\\\""')
    ['plot a', '6.5', 'say "hi"']
    """
    if '"' not in line and not missing:
        return line.split()
    found = _QUOTED_OR_BARE.findall(line)
    return [
        re.sub(r'[\\"]"', '"', text) or ("" if bare == missing else bare) for text, bare in found
    ]


def fit_grid(names: str, rows: Sequence[str], *, tolerant: bool = False) -> FixedWidths:
    """The grid with a cut in each gap between the `names` that is blank in the rows too.

    If `tolerant`, some rows may run through a cut.
    """
    measures: list[Callable[[str], str]] = [on_screen]
    if not all(map(str.isascii, (names, *rows))):
        measures.append(str)
    grids = [
        FixedWidths(_cuts(measured(names), list(map(measured, rows)), tolerant), measured)
        for measured in measures
    ]
    return max(grids, key=lambda grid: (grid.width, sum(map(grid.fits, rows))))


def _cuts(names: str, rows: Sequence[str], tolerant: bool) -> tuple[int, ...]:
    # For each position, the number of rows that have a character there.
    columns = zip_longest(*(row[: 2 * len(names)] for row in rows), fillvalue=" ")
    filled = [len(rows) - column.count(" ") for column in columns] + [0] * (len(names) + 1)
    spans = [word.span() for word in WORD.finditer(names)]
    most = _MAX_CROSSING_SHARE * len(rows) if tolerant else 0
    cuts = [
        (_clearest(filled, start, end), end - start == 1)
        for (_, start), (end, _) in pairwise(spans)
        if min(filled[start:end]) <= most
    ]
    # A data frame's index has no name, but a cell in every row.
    if len(rows) in (margin := filled[: spans[0][0]]) and 0 in margin[margin.index(len(rows)) :]:
        start = margin.index(len(rows))
        cuts.insert(0, (_clearest(filled, start, len(margin), is_index=True), False))
    return _between_names(cuts, filled)


def _between_names(cuts: Sequence[tuple[int, bool]], filled: Sequence[int]) -> tuple[int, ...]:
    """The `cuts` that are not inside a name. Each says whether it is in a gap of one space.

    A word with no cells below it is part of the name at its right, as in a right-aligned
    "unit price", and else of that at its left, as in "Mounted on".
    """
    edges = [-1, *(cut for cut, _ in cuts), len(filled)]
    used = [any(filled[start + 1 : end]) for start, end in pairwise(edges)]
    kept, right_has_cells = [], used[-1]
    for (cut, narrow), left_has_cells in reversed(list(zip(cuts, used, strict=False))):
        if not narrow or (left_has_cells and right_has_cells):
            kept.append(cut)
        right_has_cells = left_has_cells or (narrow and right_has_cells)
    return tuple(reversed(kept))


def _clearest(filled: Sequence[int], start: int, end: int, *, is_index: bool = False) -> int:
    """The position between `start` and `end` that is most likely to part two columns.

    It is in the widest stretch that the fewest rows run through, since the spaces inside cells
    line up too, as in "3 days ago", but are single.
    """
    least = min(filled[start:end])
    clear = "".join("x" if count == least else " " for count in filled[start:end])

    def score(run: re.Match[str]) -> tuple[float, int]:
        if is_index:
            return len(run[0]), -run.start()
        is_beside_name = run.start() == 0 or run.end() == len(clear)
        return len(run[0]) + _BESIDE_NAME * is_beside_name, run.end()

    best = max(WORD.finditer(clear), key=score)
    # Cells grow away from the side that they are aligned on.
    return start + (best.end() - 1 if best.end() == len(clear) and best.start() else best.start())
