"""Recognising the horizontal lines of a drawing, which printers call rules."""

import re
from collections.abc import Sequence
from itertools import takewhile

from subtab_cli.table.sources.text.error_messages import is_error_message
from subtab_cli.table.sources.text.skipped import CODE_FENCE, ROW_COUNT

#: U+2500 to U+257F are the box-drawing characters. Markdown marks alignment with colons.
_RULE = re.compile(r"[-=+|: \u2500-\u257f]+")
_STROKE = re.compile(r"[-=─━═╌┄]")
#: A row of data may have a dash or two for each missing cell, but no more than that.
_SURE_RULE = re.compile(r"[-=]{3}|[─━═╌┄]|[-=]\+|:-|-:")
_BETWEEN_STROKES = re.compile(r"[^-=─━═╌┄:]+")
#: How Spark, DuckDB and R say that they left out rows or columns.
LEFT_OUT = re.compile(
    r"only showing top \d+ row|\(\d+ shown\)|# \S+ (with )?[\d,]+ more (row|variable)"
)


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) and _SURE_RULE.search(line))


def is_faint_rule(line: str) -> bool:
    """Whether a line may be a rule, if its place suggests so. One dash a column is enough."""
    return bool(_RULE.fullmatch(line) and _STROKE.search(line))


def count_columns(rule: str) -> int:
    return sum(map(bool, _BETWEEN_STROKES.split(rule)))


def is_below_table(line: str) -> bool:
    """Whether a line is one that programs print after the last row."""
    text = line.strip()
    if not text or text.startswith(CODE_FENCE) or ROW_COUNT.fullmatch(text) or LEFT_OUT.match(text):
        return True
    # A row may tell of an error too, but then in a cell that is not its first.
    return line[0] != " " and is_error_message([text.split()[0]])


def down_to_footer(lines: Sequence[str]) -> list[str]:
    """The lines above the first that is below the table, except for rules."""
    above = takewhile(lambda line: not is_below_table(line), lines)
    return [line for line in above if not is_rule(line)]
