"""Converting values between the form that people type and the form that a `Bin` holds.

A bin holds a number or a moment as a double (see `Column.number`), and anything else as text.
"""

import math
import re
from datetime import UTC, datetime

from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.schema.column import Column, Kind

#: Matches a number, or a time, with more digits than a double is sure to hold. It stays text.
_LONG = re.compile(r"-?(\d\.?){16,}|.*:\d\d\.\d{7,}")


def number_of(column: Column, value: float | str) -> float:
    """The `Column.number` of a value in an ordered column. Raises ValueError if it has none.

    >>> number_of(Column("day", "DATE"), "1970-01-02"), number_of(Column("at", "TIME"), "00:01")
    (86400.0, 60.0)
    """
    if isinstance(value, str) and column.kind.temporal and re.search(r"\d[-:]\d", value):
        day = "1970-01-01 " if column.kind is Kind.TIME else ""
        moment = datetime.fromisoformat(day + value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if math.isnan(number := float(value)):
        raise ValueError("NaN is no value")
    return number


def held(column: Column, value: float | str) -> float | str:
    """A typed value in the form that bins hold. Raises ValueError if no cell can have it."""
    if column.kind.ordered:
        number = number_of(column, value)
        if column.kind is Kind.DATE and math.isfinite(number) and number % SECONDS_PER_DAY:
            raise ValueError(f"{value} is no date")
        return value if isinstance(value, str) and _LONG.fullmatch(value) else number
    text = value if isinstance(value, str) else column.spell(value)
    if column.kind is Kind.BOOLEAN:
        # A boolean is written into SQL without quotes, so any other text must be refused.
        if text.lower() not in ("true", "false"):
            raise ValueError(f"{text} is neither true nor false")
        return text.lower()
    if not text.strip(" \t\n\r\f"):
        raise ValueError("a blank is missing, and no value")
    return text


def typed(column: Column, value: float | str) -> float | str:
    """A bin's value or edge as strict JSON holds it, and as a person would type it."""
    if isinstance(value, str):
        return value
    if column.kind.temporal or not math.isfinite(value):
        return column.spell(value)
    return int(value) if value % 1 == 0 and abs(value) < 2**53 else value
