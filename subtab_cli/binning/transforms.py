"""Values computed from a column's cells, such as a date's month, by which cells can be binned."""

import calendar
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.schema.column import Column

SECONDS_PER_HOUR = 3600
#: Three million years. Moments are clipped to this, so that infinite ones convert to integers.
MOST_SECONDS = 1e14
#: 1970-01-01 was a Thursday, and Monday is 0.
_WEEKDAY_OF_EPOCH = 3


@dataclass(frozen=True)
class Transform:
    """A function of a column's valid cells, whose results have the DuckDB type `type`.

    Scans need its `sql`, and samples need `compute`, which takes an `EncodedColumn`'s values.
    A transform that is used in only one of these ways has only that one.
    """

    name: str
    type: str
    sql: Callable[[Column], str] | None = None
    compute: Callable[[Array], Array] | None = None
    #: For a cycle of the calendar, the labels of its results 0, 1, 2 and so on.
    cycle: tuple[str, ...] = ()

    def result(self, column: Column) -> Column:
        """The results as a column that predicates can test, named like `day (by month)`."""
        return _Transformed(f"{column.name} (by {self.name})", self.type, None, column, self)


@dataclass(frozen=True)
class _Transformed(Column):
    source: Column | None = None
    transform: Transform | None = None

    @property
    def sql(self) -> str:
        assert self.source and self.transform and self.transform.sql, "this has no SQL"
        return f"({self.transform.sql(self.source)})"


def whole_seconds(moments: Floats) -> Ints:
    return np.clip(moments, -MOST_SECONDS, MOST_SECONDS).astype(np.int64)


def years(moments: Floats) -> Ints:
    return _months_since_epoch(moments) // 12 + 1970


def _months_since_epoch(moments: Floats) -> Ints:
    return whole_seconds(moments).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)


def _year_sql(column: Column) -> str:
    """An infinite date has an infinite year, so that it falls in the first or the last range."""
    return f"coalesce(year({column.value}), {column.number})"


def _cycle(name: str, labels: list[str], sql: str, compute: Callable[[Floats], Ints]) -> Transform:
    """An infinite date has no month, weekday or hour: it gives NULL in SQL and -1 in a sample."""
    return Transform(
        name,
        "BIGINT",
        lambda column: sql.format(column.value),
        lambda moments: np.where(np.isinf(moments), -1, compute(moments)),
        tuple(labels),
    )


def hours(step: int) -> Transform:
    """The time of day, in periods of `step` hours."""
    starts = range(0, 24, step)
    labels = [f"{at:02}:00 to {at + step - 1:02}:59" if step > 1 else f"{at:02}h" for at in starts]
    period = step * SECONDS_PER_HOUR
    sql = f"hour({{}}) // {step}"
    return _cycle("hour", labels, sql, lambda x: whole_seconds(x) % SECONDS_PER_DAY // period)


YEAR = Transform("year", "BIGINT", _year_sql, years)
MONTH = _cycle(
    "month", calendar.month_abbr[1:], "month({}) - 1", lambda x: _months_since_epoch(x) % 12
)
WEEKDAY = _cycle(
    "weekday",
    calendar.day_abbr[:],
    "isodow({}) - 1",
    lambda x: (whole_seconds(x) // SECONDS_PER_DAY + _WEEKDAY_OF_EPOCH) % 7,
)
CYCLES = {each.name: each for each in (MONTH, WEEKDAY, hours(1))}
LENGTH = Transform("length", "BIGINT", lambda column: f"length({column.text})")
#: A cell as it is stored, whatever the column means.
STORED_TEXT = Transform("text", "VARCHAR", lambda column: column.text)
