"""Telling where a second table starts among the rows of a first."""

from collections.abc import Collection, Sequence
from itertools import dropwhile, takewhile

from subtab_cli.table.sources.text.shapes import Row, are_labels, count_filled, shape
from subtab_cli.table.sources.text.skipped import ANNOTATION, PAGE_NUMBER

#: A second table shows within this many lines after a blank one: titles, a header and some rows.
LOOKAHEAD_ROWS = 8


def starts_table(rows: Sequence[Row], names: Row, values: Collection[int]) -> bool:
    """Whether the `rows` after a blank line are a table with a header of its own.

    The table above has these `names`, and numbers or dates at the positions `values`.
    """
    untitled = dropwhile(_is_title, rows[:LOOKAHEAD_ROWS])
    header, *data = list(takewhile(any, untitled)) or [[]]
    filled = list(filter(None, header))
    if not data or filled == list(filter(None, names)) or ANNOTATION.match(filled[0]):
        return False
    if any(len(row) != len(header) for row in data[:2]):
        return False
    if values:
        above_values = [header[at] for at in values if at < len(header) and header[at]]
        return are_labels(above_values or filled) and are_labels(filled[:1])
    has_values = any(shape(cell) in ("number", "date") for cell in data[0])
    return are_labels(filled) and (len(header) != len(names) or has_values)


def _is_title(row: Row) -> bool:
    return count_filled(row) < 2 or any(map(PAGE_NUMBER.fullmatch, row))
