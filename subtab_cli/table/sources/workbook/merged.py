"""Merged ranges of a sheet, whose value is stored only in their first cell."""

from collections.abc import Sequence
from typing import NamedTuple

from subtab_cli.table.sources.text.header import title_rows
from subtab_cli.table.sources.text.shapes import shape

#: The rows that are searched for the header, as many as in a CSV file.
_HEAD_ROWS = 120


class MergedRange(NamedTuple):
    """The first and last row and column, from 0."""

    top: int
    left: int
    bottom: int
    right: int


def fill_merged(rows: list[list[str]], ranges: Sequence[MergedRange], skip: int | None) -> int:
    """Copy each merged range's value to its other cells, and return the number of those cells.

    Numbers are not copied, since they would count twice in a sum. Neither are titles, names of
    column groups, or a heading that is alone in its row. A row with no value of its own stays
    empty, since it only makes the row above it taller.
    """
    ranges = [
        MergedRange(top, left, min(bottom, len(rows) - 1), min(right, len(rows[0]) - 1))
        for top, left, bottom, right in ranges
        if top < len(rows) and 0 <= left < len(rows[0]) and rows[top][left]
    ]
    header = _flatten_header(rows, ranges, skip)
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


def _flatten_header(rows: list[list[str]], ranges: Sequence[MergedRange], skip: int | None) -> int:
    """The index of the header's last row. Names merged down to that row are moved into it."""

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
