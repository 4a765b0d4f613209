"""Tables with a vertical bar between cells: psql, mysql, sqlite3, DuckDB, Spark and Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from subtab_cli.table.sources.drawn.frame import DELIMITED_RULE, Ruling, is_border
from subtab_cli.table.sources.drawn.lines import Drawing, Lines, on_screen
from subtab_cli.table.sources.drawn.rules import (
    count_columns,
    is_below_table,
    is_faint_rule,
    is_rule,
)
from subtab_cli.table.sources.drawn.wrapping import MARKS, joined_by_marks, joined_by_rules
from subtab_cli.table.sources.text.shapes import are_types

#: Names may wrap, and have types below them. More lines than this between two rules are rows.
_MAX_HEADER_LINES = 5
#: Fewer lines than this may have their bars in the same places by chance.
_MIN_UNRULED_LINES = 3
#: polars puts this between a name and its type.
_TYPE_MARK = "---"


def find_bordered(head: Sequence[str], at: int) -> Drawing | None:
    """The table that the rule on line `at` of the `head` belongs to, if it has bars."""
    rule = head[at].strip()
    if not (is_faint_rule(rule) or DELIMITED_RULE.fullmatch(rule)):
        return None
    if f"| {_TYPE_MARK}" in rule and any(map(is_border, head[at + 2 : at + 3])):
        return None
    return _around_rule(head, at) or _below_rule(head, at)


def find_unruled(head: Sequence[str]) -> Drawing | None:
    """A table with padded bars in the same places on every line, as `psql -t` and helm print it."""
    block = list(takewhile(str.strip, head))
    if len(block) < _MIN_UNRULED_LINES or not re.match(r"[ |│].* [|│] |[^|│]* \t", block[0]):
        return None
    frame = Ruling.of(block[0])
    return _headless(0, frame) if all(frame.is_lined_up(on_screen(own)) for own in block) else None


def _around_rule(head: Sequence[str], at: int) -> Drawing | None:
    """The table whose names are above the rule on line `at`."""
    rule, names = head[at].strip(), head[at - 1] if at else ""
    if not names.strip() or not _underlines(rule, names):
        return None
    frame = Ruling.of(names, rule)
    count = len(list(takewhile(frame.holds, reversed(head[:at]))))
    # A row of dashes may also stand among the rows of a file that is delimited by bars.
    is_delimited = count > 1 and frame.markdown and not frame.left
    if not count or is_delimited or frame.width != count_columns(rule):
        return None
    after = _next_text(head[at + 1 :])
    if frame.width == 1 and not (frame.holds(after) or is_below_table(after)):
        return None  # a title in a box
    return _drawing(head, at - count, at, frame)


def _next_text(lines: Sequence[str]) -> str:
    return next((line for line in lines if line.strip() and not is_border(line)), "")


def _underlines(rule: str, names: str) -> bool:
    """Whether a rule is no row of dashes in a delimited file, under the line of `names`."""
    if delimited := DELIMITED_RULE.fullmatch(rule):
        return f" {delimited[1]}" in names and rule.index(delimited[1]) == names.find(delimited[1])
    return is_rule(rule) or rule.startswith("|")


def _below_rule(head: Sequence[str], at: int) -> Drawing | None:
    """The table in a box whose top is on line `at`."""
    below = head[at + 1 :]
    if not is_rule(head[at]) or not "".join(below[:1]).strip():
        return None
    frame = replace(Ruling.of(below[0]), boxed=True)
    if not (frame.left and frame.right and frame.width):
        return None
    block = list(takewhile(lambda line: frame.holds(line) and not is_border(line), below))
    after = _next_text(below[len(block) :])
    has_rows, is_typed = frame.holds(after), len(block) > 1 and are_types(frame.split(block[-1]))
    if not block or (frame.width == 1 and not (has_rows or is_typed or is_below_table(after))):
        return None  # a title in a box
    is_closed = any(map(is_border, below[len(block) :][:1]))
    if is_closed and len(block) <= _MAX_HEADER_LINES and (has_rows or is_typed or len(block) == 1):
        return _drawing(head, at, at + 1 + len(block), frame)
    return _headless(at, frame)


def _headless(top: int, frame: Ruling) -> Drawing:
    return Drawing(top, lambda lines: _stripped(frame.body(lines)), has_header=False)


def _drawing(head: Sequence[str], top: int, rule_at: int, frame: Ruling) -> Drawing:
    """The table from line `top`, whose names end above line `rule_at`."""
    header = [frame.split(line) for line in head[top:rule_at] if not is_border(line)]
    # psql marks a cell that goes on in the padding at its right. Spark has no padding.
    starts = {cell[:1] for cell in header[0]}
    ends = {cell[-1:] for cell in header[0][: None if frame.right else -1]}
    has_marks = starts == {" "} and ends <= {" ", *MARKS} and not frame.markdown
    last_width = None if frame.right else len(head[rule_at]) - frame.places[-1] - 1
    body = list(takewhile(lambda line: frame.holds(line) or is_rule(line), head[rule_at + 1 :]))
    is_ruled = any(map(is_border, body[:-1])) and not frame.markdown

    frame = replace(frame, boxed=frame.boxed and bool(body))

    def rows(lines: Lines) -> Iterator[list[str]]:
        lines.skip(rule_at + 1 - top)
        yield _names(joined_by_marks(header, last_width) if has_marks else header)
        cells = joined_by_marks(frame.body(lines), last_width) if has_marks else frame.body(lines)
        yield from _stripped(joined_by_rules(cells) if is_ruled else cells)

    return Drawing(top, rows)


def _names(header: Iterable[list[str]]) -> list[str]:
    rows = list(_stripped(header))
    if len(rows) > 1 and are_types(rows[-1]):
        rows.pop()
    columns = ([cell for cell in cells if cell != _TYPE_MARK] for cells in zip(*rows, strict=False))
    return [" ".join(" ".join(cells).split()) for cells in columns]


def _stripped(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    return ([cell.strip(" ") for cell in row] for row in rows if row)
