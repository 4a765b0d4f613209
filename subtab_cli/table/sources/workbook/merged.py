"""Merged ranges of a sheet, whose value is stored only in their first cell."""

from collections.abc import Sequence
from typing import NamedTuple

from subtab_cli.table.sources.csv.header import shape, title_rows

_HEAD_ROWS = 120


class MergedRange(NamedTuple):
    """The first and last row and column, from 0."""

    top: int
    left: int
    bottom: int
    right: int


def fill_merged(rows: list[list[str]], ranges: Sequence[MergedRange], skip: int | None) -> int:
    """Give the table's merged cells their range's value. Returns how many such cells it has.

    Titles and group names keep one cell, and so does a heading that has a row to itself. A row
    with no cell of its own only makes the row above it taller, and stays empty.
    """
    ranges = [
        MergedRange(top, left, min(bottom, len(rows) - 1), min(right, len(rows[0]) - 1))
        for top, left, bottom, right in ranges
        if top < len(rows) and 0 <= left < len(rows[0]) and rows[top][left]
    ]
    header = _lower_names(rows, ranges, skip)
    filled = [sum(map(bool, row)) for row in rows]
    last = max((at for at, count in enumerate(filled) if count > 1), default=0)
    count = 0
    for top, left, bottom, right in sorted(ranges):
        wide, value = right > left, rows[top][left]
        if not value or top < header or (wide and top == header):
            continue
        if wide and top == bottom and sum(map(bool, rows[top])) == 1:
            count += (right - left) * (top < last)
            continue
        copied = "" if shape(value.strip()) == "number" else value
        for at in filter(filled.__getitem__, range(top, bottom + 1)):
            count += rows[at][left : right + 1].count("")
            rows[at][left : right + 1] = [cell or copied for cell in rows[at][left : right + 1]]
    return count


def _lower_names(rows: list[list[str]], ranges: Sequence[MergedRange], skip: int | None) -> int:
    """Move a name that is as tall as a header of several rows to its last row, and find that."""

    def header() -> int:
        head = [[cell.strip() for cell in row] for row in rows[:_HEAD_ROWS]]
        return title_rows(head, len(head[0])) if skip is None else skip

    first = header()
    grouped = {each.top for each in ranges if each.right > each.left}
    for top, left, bottom, right in ranges:
        tall = left == right and top < bottom and top <= first
        if tall and (top in grouped or bottom == first) and any(rows[bottom]):
            rows[top][left], rows[bottom][left] = "", rows[top][left]
    return header()
