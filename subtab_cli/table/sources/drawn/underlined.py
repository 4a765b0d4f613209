"""Tables with dashes under the names and no bars: sqlcmd, sqlite3 -column, pip and PowerShell."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from subtab_cli.table.sources.drawn.aligned import spaced_rows
from subtab_cli.table.sources.drawn.columns import GAP, WORD, FixedWidths, fit_grid
from subtab_cli.table.sources.drawn.lines import Drawing, Lines, are_delimited
from subtab_cli.table.sources.drawn.rules import (
    down_to_footer,
    is_below_table,
    is_faint_rule,
    is_rule,
)
from subtab_cli.table.sources.drawn.wrapping import joined_by_marks, joined_by_rules

#: sqlite3 puts a blank line after each row if any has a cell of several lines. That shows in so
#: many blank lines among so many lines, which a footer and a page break do not reach.
_PARTING_BLANKS, _PARTING_LINES = 3, 10


def find_underlined(head: Sequence[str], at: int) -> Drawing | None:
    """The table whose names are underlined by the dashes on line `at` of the `head`."""
    rule, names = head[at], head[at - 1] if at else ""
    if not is_faint_rule(rule) or re.search("[|+:]", rule) or not names.strip():
        return None
    body = down_to_footer(head[at + 1 :])
    spans = [run.span() for run in WORD.finditer(rule)]
    top = at - 1 - (at > 1 and head[at - 2] == rule)
    if len(spans) == 1:
        return _single_column(head, at)
    # PowerShell underlines only the names, so the cells show where between them to cut.
    grid = FixedWidths(tuple(end for _, end in spans[:-1]))
    if not all(map(grid.fits, body)):
        fitted = fit_grid(rule, body, tolerant=True)
        grid = (
            fitted
            if fitted.width == grid.width
            else FixedWidths(tuple(s - 1 for s, _ in spans[1:]))
        )
    is_title = are_delimited(body) and not all(grid.fits(own) and " " in own for own in body)
    if is_title or not grid.fits(names) or ("--" not in rule and not is_rule(rule)):
        return None
    rows = partial(spaced_rows, splitter=grid)
    is_parted = _is_parted(head[at + 1 :], grid)
    return Drawing(top, (lambda lines: joined_by_rules(rows(lines))) if is_parted else rows)


def _is_parted(body: Sequence[str], grid: FixedWidths) -> bool:
    """Whether a blank line parts each row from the next, since some have several lines."""
    if body[:_PARTING_LINES].count("") >= _PARTING_BLANKS:
        return True
    groups = [list(lines) for is_filled, lines in groupby(body, bool) if is_filled]
    further = [line for lines in groups for line in lines[1:]]
    has_rows = len(groups) > 1 and all(all(grid.split(lines[0])[:2]) for lines in groups)
    is_footer = bool(groups) and is_below_table(groups[-1][0])
    return has_rows and not is_footer and not any(grid.split(line)[0] for line in further)


def _single_column(head: Sequence[str], at: int) -> Drawing | None:
    """A table of one column, whose rule is as wide as its widest cell. A title's is not."""
    rule, names, body = head[at], head[at - 1], down_to_footer(head[at + 1 :])
    if not is_rule(rule) or GAP.search(names.strip()) or (at > 1 and is_rule(head[at - 2])):
        return None
    padded = all(line[0] in " .…" for line in (names, *body))
    if any(len(line.rstrip()) > len(rule) for line in body) or (not body and not padded):
        return None
    if not padded and (are_delimited(body) or all(GAP.search(line.strip()) for line in body)):
        return None

    def rows(lines: Lines) -> Iterator[list[str]]:
        yield [next(lines).strip()]
        next(lines)
        cells = joined_by_marks(column(lines), len(rule)) if padded else column(lines)
        yield from ([cell.strip(" ")] for (cell,) in cells)

    def column(lines: Lines) -> Iterator[list[str]]:
        for line in lines:
            if not line.startswith(" ") and is_below_table(line):
                return lines.put_back(line)
            yield [line]
        return None

    return Drawing(at - 1, rows)
