"""Judging whether spaces divide some lines into columns, and in which way."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from subtab_cli.table.sources.drawn.columns import (
    GAP,
    FixedWidths,
    Splitter,
    Words,
    fit_grid,
    words,
)
from subtab_cli.table.sources.drawn.lines import are_delimited
from subtab_cli.table.sources.text.shapes import Row, is_clear_header, shape, value_columns

#: A name has at most this many words. More are a sentence. Chosen by experiment.
_MAX_NAME_WORDS = 5
#: A date with its time has at most this many words.
_MAX_DATE_WORDS = 4

#: Two spaces inside a cell show that it holds several, except before the day in "Jan  4".
_INNER_GAP = re.compile(r"(?<!\b[A-Z][a-z]{2}) {2,}|[a-z]{3} {2,}(?!\d\b)")
_QUOTED_NAMES = re.compile(r'("[^"]*" +)+"[^"]*" *')


def find_splitter(names: str, rows: Sequence[str], doubtful: bool) -> Splitter | None:
    """How to split a line of `names` and its `rows`, or None if they are not a table.

    With `doubtful`, as for a file that is named as CSV, it takes more to show that they are.
    """
    if _QUOTED_NAMES.fullmatch(names) and len(words(rows[0])) > 1:
        return Words(len(words(rows[0])), missing="NA")
    has_gaps = [bool(GAP.search(row.strip())) for row in rows]
    if are_delimited(rows) and (are_delimited([names]) or 2 * sum(has_gaps) <= len(rows)):
        return None
    padded = bool(GAP.search(names.strip())) or all(has_gaps)
    grid = fit_grid(names, rows)
    is_whole = _divides(grid, names, rows)
    if is_whole and _is_spacious(grid, [names, *rows]):
        return grid
    # A cell that is too wide moves the rest of its row, as in ps, but leaves its words in order.
    has_all_names = is_whole and grid.width >= len(names.split())
    if not has_all_names and (by_words := _by_words(names, rows, doubtful)):
        return by_words
    for each in (grid, fit_grid(names, rows, tolerant=True)):
        cells = list(map(each.split, rows))
        if _divides(each, names, rows) and _is_table(each.split(names), cells, padded, doubtful):
            return each
    return None


def _divides(grid: FixedWidths, names: str, rows: Sequence[str]) -> bool:
    """Whether a grid leaves no name, and no column in most rows, that is plainly several."""
    if grid.width == 1:
        return False
    header = grid.split(names)
    is_names = not any(shape(word) == "number" for word in names.split())
    if is_names and any(len(name.split()) > _MAX_NAME_WORDS for name in header):
        return False
    columns = list(zip_longest(*map(grid.split, rows), fillvalue=""))
    if grid.width == 2 and not all(map(any, columns)):
        return False  # a title above a single column
    return not any(map(_INNER_GAP.search, header)) and all(
        2 * sum(bool(_INNER_GAP.search(cell)) for cell in cells) <= len(rows) for cells in columns
    )


def _is_spacious(grid: FixedWidths, lines: Sequence[str]) -> bool:
    """Whether two or more spaces stand at each cut in all the lines."""
    shown = (grid.measured(line).ljust(grid.cuts[-1] + 2) for line in lines)
    return all("  " in line[cut - 1 : cut + 2] for line in shown for cut in grid.cuts)


def _by_words(names: str, rows: Sequence[str], doubtful: bool) -> Words | None:
    """Split at every space, or at all but those in the last column, if that gives equal rows."""
    header, cells = words(names), list(map(words, rows))
    width, widths, padded = len(header), set(map(len, cells)), bool(GAP.search(names.strip()))
    if widths == {width}:
        has_numbers = padded and _count_numbers(cells) > 0
        return Words(width) if _is_table(header, cells, has_numbers, doubtful) else None
    # R starts each row with a label, for which the header has no name.
    is_labelled = widths == {width + 1} and len({row[0] for row in cells}) == len(rows) > 1
    if is_labelled and not padded and is_clear_header(["", *header], cells):
        return Words(width + 1) if _count_numbers(cells) > 1 else None
    if min(widths) < width:
        return None
    columns = zip(*(row[: width - 1] for row in cells), strict=True)
    numeric = sum(all(shape(cell) == "number" for cell in own) for own in columns)
    return Words(width, open_ended=True) if numeric > 1 and len(rows) > 1 else None


def _is_table(header: Row, rows: Sequence[Row], padded: bool, doubtful: bool) -> bool:
    """Whether the cells show a table, and not one column of names, addresses or dates."""
    numbers = _count_numbers(rows)
    if len(rows) == 1:
        return (padded or numbers > 1) and is_clear_header(header, rows)
    if padded:
        return numbers > 0 or len(header) > 2
    if len(header) <= _MAX_DATE_WORDS and shape(" ".join(rows[0])) == "date":
        return False
    varied = all(len(set(cells)) > 1 for cells in zip(*rows, strict=False))
    is_plain = not doubtful and varied and not any(" " in name for name in header)
    return numbers > 1 or (is_plain and is_clear_header(header, rows))


def _count_numbers(rows: Sequence[Row]) -> int:
    """The number of columns that hold numbers."""
    return list(value_columns(rows).values()).count("number")
