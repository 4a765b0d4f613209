"""The kinds of lines that stand around a table, and the events that report skipping them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from subtab_cli.spelling import option
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.text.error_messages import is_error_message, mentions_error
from subtab_cli.table.sources.text.shapes import Row, shape
from subtab_cli.table.sources.text.totals import has_total_label, may_be_total
from subtab_cli.words import plural, shortened

#: Opens and closes a Markdown code block, in which chat assistants return tables.
CODE_FENCE = "```"
#: The number of characters of a line that a note quotes, which leaves room for the rest.
_QUOTED_LENGTH = 40

#: How database clients count the rows of a result.
ROW_COUNT = re.compile(
    r"[(\[]?(\d[\d,.]*) (?:rows?|records?|row\(s\)|Zeilen?|lignes?|filas?)"
    r"(?: (?:affected|selected|in set.*|x \d+ columns))?\.?[)\]]?(?: \(.* seconds\))?",
    re.I,
)
#: What differs between the titles of a report's pages.
PAGE_NUMBER = re.compile(r"\b(?:Page|PAGE|Seite):? +\d+(?: ?(?:of|von|/) ?\d+)?")
#: A line that starts like this is about the data, whatever words follow.
ANNOTATION = re.compile(r"©|(sources?|notes?|copyright)\b", re.I)
_REMARK = re.compile(rf"{ANNOTATION.pattern}|[#*`]|(end of|generated|exported)\b", re.I)


def kind_of_title(row: Row) -> EventKind:
    """A title such as "Failed payments" is no error, so only a program's own wording is one."""
    return EventKind.ERROR_MESSAGES if is_error_message(row) else EventKind.TITLE_LINES


def kind_of_footer(row: Row) -> EventKind:
    """The form of a footer line. Learned checks accept only the forms that good batches had."""
    text = ", ".join(filter(None, row))
    if is_error_message(row) or (mentions_error(row) and not ANNOTATION.match(text)):
        return EventKind.ERROR_MESSAGES
    if has_total_label(row) or (may_be_total(row) and "number" in map(shape, row)):
        return EventKind.TOTAL_ROWS
    if ROW_COUNT.fullmatch(text):
        return EventKind.ROW_COUNT_LINES
    return EventKind.FOOTER_LINES if _REMARK.match(text) else EventKind.UNKNOWN_LINES


def report_skipped(
    lines: Iterable[tuple[EventKind, int, Row]], side: str, describe: Callable[[int], str]
) -> None:
    """Report one event for each kind of line on one `side` of the table, and quote its first line.

    Each line comes with a position, which `describe` puts in words.
    """
    by_kind = defaultdict(list)
    for kind, position, row in lines:
        by_kind[kind].append((position, row))
    for kind, own in by_kind.items():
        is_title = side == "above" and kind is not EventKind.TOTAL_ROWS
        hint = f"; {option('skip')} overrides" if is_title else ""
        position, row = own[0]
        skipped = f"skipped {plural(len(own), 'line')} {side} the table"
        report_event(kind, len(own), f"{skipped}, from {describe(position)}: {quote(row)}{hint}")


def report_other_table(name: str, line: int) -> None:
    """Report that all from `line` on was skipped, because another table starts there."""
    message = f"read only the first table of {name}: a second table starts on line {line:,}"
    report_event(EventKind.OTHER_TABLES, 1, f"{message}; {option('skip', line - 1)} reads it")


def quote(row: Row) -> str:
    """The start of a line, for a message."""
    # Inner quotes are replaced, so that the code that masks quoted text finds its end.
    text = ", ".join(filter(None, row)).replace('"', "'")
    return f'"{shortened(text, _QUOTED_LENGTH)}"'
