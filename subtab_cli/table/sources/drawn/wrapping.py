"""Putting together the rows whose cells were drawn over several lines."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from subtab_cli.table.sources.drawn.lines import on_screen
from subtab_cli.table.sources.text.shapes import shape

#: What psql puts after a line of a cell that goes on, and the text that it stands for.
MARKS = {"+": "\n", "↵": "\n", ".": "", "…": ""}


def joined_by_marks(lines: Iterable[list[str]], last_width: int | None) -> Iterator[list[str]]:
    """Join the lines that psql marks as one row. Each cell has one character of padding a side.

    With no border at the right, the last cell is `last_width` wide only if it has a mark.
    """
    row: list[str] = []
    going_on: list[bool] = []
    for cells in lines:
        marks = [cell[-1:] in MARKS for cell in cells]
        if marks and marks[-1] and last_width is not None:
            marks[-1] = len(on_screen(cells[-1])) == last_width
        if row and len(cells) != len(row):
            yield row
            row = []
        if not row and not any(marks):
            yield cells
            continue
        parts = [_unmarked(cell, mark) for cell, mark in zip(cells, marks, strict=True)]
        if row:
            pairs = zip(row, parts, going_on, strict=True)
            parts = [start + part if more else start for start, part, more in pairs]
        row, going_on = parts, marks
        if not any(marks):
            yield row
            row = []
    if row:
        yield row


def _unmarked(cell: str, marked: bool) -> str:
    if not marked:
        return cell[1:].rstrip(" ")
    joint = MARKS[cell[-1]]
    return cell[1:-1].rstrip(" ") + joint if joint else cell[1:-1]


def joined_by_rules(lines: Iterable[list[str]]) -> Iterator[list[str]]:
    """Join the lines between two rules, which come as empty lists, if they are one row.

    They are if some cell has only a first line, and no number stands below that line. Otherwise
    the rules part groups of rows.
    """
    for is_row, group in groupby(lines, bool):
        rows = [[cell.strip(" ") for cell in cells] for cells in group] if is_row else []
        columns = list(zip(*rows, strict=False))
        has_short_cell = any(not any(cells[1:]) for cells in columns)
        has_numbers = any(shape(cell) == "number" for cells in rows[1:] for cell in cells)
        if len(set(map(len, rows))) == 1 and has_short_cell and not has_numbers:
            yield ["\n".join(cells).strip("\n") for cells in columns]
        else:
            yield from rows
