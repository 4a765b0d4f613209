"""Roughly what cells hold, which tells names from values before any column has a type."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from subtab_cli.table.schema.formats import MISSING_WORDS, MONTH
from subtab_cli.table.schema.money import currency_of

Row = Sequence[str]

# These limits were chosen by experiment.
#: The number of rows from which a column's shape is judged.
SHAPE_ROWS = 20
#: A column holds values if fewer than one in this many of its cells are text.
_TEXT_ONE_IN = 3
#: Only the start of a cell is matched against `_SHAPE`, so that long cells cost no more time.
_SHAPE_LENGTH = 100
_YEARS = range(1800, 2101)

#: What people type where a number is not known.
_PLACEHOLDER = re.compile(
    r"unknown|missing|pending|tb[acd]|err(or)?|invalid|absent|n[./]?[ad]\.?|no data|not \w+|#.*",
    re.IGNORECASE,
)
#: The types that programs such as DuckDB, polars and R print under the names of columns.
_TYPE = re.compile(
    r"(u?int|[uif]|float)\d+|int(eger)?|str(ing)?|bool(ean)?|varchar|double|float|number|numeric"
    r"|text|date|time|blob|uuid|json|cat|binary|interval|u?hugeint|.*\[\]"
    r"|(decimal|timestamp|datetime|duration|list|struct|map|enum).*"
    r"|<(int|dbl|num|chr|char|lgl|lgcl|fct|fctr|ord|[dD]ate|dttm|time|drtn|POSc|IDat|list|int64)>"
)
_SHAPE = re.compile(
    r"(?P<date>\d{1,4}([-/.])\d\d?\2\d{1,4}(?:[ T].*)?|\d\d?:\d\d.*|\d{4}-\d\d"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}(?: .*)?|[a-z]{3,9} \d\d?, \d{4}(?: .*)?"
    rf"|\[?(?:[a-z]{{3}},? )?(?:\d\d?[ /]{MONTH}[ /]\d{{4}}[ :]|{MONTH} +\d\d? )\d\d:\d\d.*)"
    r"|(?P<number>[-+−(]?[$€£]?\.?\d[\d.,'\s]*(?:e[-+]?\d+)?[-%)]?)"
    r"|(?P<boolean>true|false)",
    re.IGNORECASE,
)
#: Four digits beside a currency, as in "2023 USD" or "1000 €", are as likely to be a name.
_YEAR_OR_SCALE = re.compile(r"\D*\d{4}\D*")


def shape(cell: str) -> str | None:
    """Roughly what a cell holds: "date", "number", "boolean" or "text". None if it is missing."""
    if cell.lower() in MISSING_WORDS:
        return None
    start = cell[:_SHAPE_LENGTH]
    if found := _SHAPE.fullmatch(start):
        return str(found.lastgroup)
    return "number" if currency_of(start) and not _YEAR_OR_SCALE.fullmatch(start) else "text"


def value_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The shape of each column, by position, whose first rows are mostly not text."""
    shapes = {}
    for at, cells in enumerate(zip_longest(*rows[:SHAPE_ROWS], fillvalue="")):
        counts = Counter(filter(None, map(shape, cells)))
        if counts and _TEXT_ONE_IN * counts["text"] < counts.total():
            shapes[at] = counts.most_common(1)[0][0]
    return shapes


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def is_all_text(row: Row) -> bool:
    return set(map(shape, row)) == {"text"}


def is_clear_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether there are columns of numbers, dates or booleans, and the row has text above each."""
    columns = [at for at in value_columns(below) if at < len(row) and row[at]]
    return bool(columns) and all(shape(row[at]) == "text" for at in columns)


def are_labels(cells: Sequence[str]) -> bool:
    """Whether cells may be names of columns: distinct words, and none that stands for no value."""
    worded = all(re.search(r"[^\W\d]", cell) and not _PLACEHOLDER.fullmatch(cell) for cell in cells)
    return is_all_text(cells) and worded and len(set(cells)) == len(cells)


def are_types(row: Row) -> bool:
    """Whether most of a row's cells are the names of data types."""
    return 2 * sum(bool(_TYPE.fullmatch(cell.strip())) for cell in row) > len(row)


def is_year(cell: str) -> bool:
    return len(cell) == len("2024") and cell.isdecimal() and int(cell) in _YEARS
