"""A column: its stored type, its inferred type, and the SQL that reads its cells."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache, cached_property

from subtab_cli import words
from subtab_cli.table.schema.formats import Format
from subtab_cli.table.sql import identifier, literal

_SECONDS_PER_MINUTE = 60
_SECONDS_PER_DAY = 86_400


class Kind(StrEnum):
    BOOLEAN = "boolean"
    INTEGER = "integer"
    NUMBER = "number"
    DATE = "date"
    TIMESTAMP = "timestamp"
    TIME = "time"
    TEXT = "text"
    BINARY = "binary"
    NESTED = "nested"

    @property
    def numeric(self) -> bool:
        return self in (Kind.INTEGER, Kind.NUMBER)

    @property
    def temporal(self) -> bool:
        return self in (Kind.DATE, Kind.TIMESTAMP, Kind.TIME)

    @property
    def ordered(self) -> bool:
        return self.numeric or self.temporal


_KIND_BY_PREFIX = (
    (("STRUCT", "MAP", "UNION", "VARIANT"), Kind.NESTED),
    (("BOOLEAN",), Kind.BOOLEAN),
    (("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"), Kind.INTEGER),
    (("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"), Kind.INTEGER),
    (("FLOAT", "DOUBLE", "DECIMAL"), Kind.NUMBER),
    (("DATE",), Kind.DATE),
    (("TIMESTAMP",), Kind.TIMESTAMP),
    (("TIME",), Kind.TIME),
    (("BLOB",), Kind.BINARY),
)


@cache
def kind_of(type_: str) -> Kind:
    if type_.endswith("]"):
        return Kind.NESTED
    return next((kind for starts, kind in _KIND_BY_PREFIX if type_.startswith(starts)), Kind.TEXT)


@dataclass(frozen=True)
class Column:
    """A column of a table. `type` is DuckDB's name for the stored type.

    A text column in which most cells are numbers or dates has the `format` that parses them, and
    its other cells are invalid. `format` is set only on the columns of a sample and of
    `Table.with_inferred_types()`.
    """

    name: str
    type: str
    format: Format | None = None
    #: The special format in which the source wrote a column that is stored as numbers or times.
    read_as: Format | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def currency(self) -> str | None:
        format_ = self.format or self.read_as
        return format_.currency if format_ else None

    @property
    def value_type(self) -> str:
        return self.format.type if self.format else self.type

    @cached_property
    def kind(self) -> Kind:
        """The kind of the values: for text with a `format`, that of the parsed values."""
        return kind_of(self.value_type)

    @property
    def floating(self) -> bool:
        return self.value_type in ("FLOAT", "DOUBLE")

    @property
    def sql(self) -> str:
        """SQL for the stored cell."""
        return identifier(self.name)

    @property
    def category(self) -> str:
        """SQL for the parsed value as text, so that 1,000 and 1000 are one category."""
        return f"({self.value})::VARCHAR" if self.format else self.text

    @property
    def text(self) -> str:
        """SQL for the stored cell as exact text."""
        return self.sql if self.type == "VARCHAR" else f"{self.sql}::VARCHAR"

    @property
    def value(self) -> str:
        """SQL for a cell's parsed value, which is NULL if the cell is missing or invalid."""
        if self.format:
            return self.format.value(self.sql)
        if self.floating:
            return f"CASE WHEN NOT isnan({self.sql}) THEN {self.sql} END"
        if self.kind.ordered or self.kind is Kind.BOOLEAN:
            return self.sql
        return f"CASE WHEN NOT {self.missing} THEN {self.text} END"

    @property
    def missing(self) -> str:
        """SQL for whether a cell is NULL, NaN, blank or, among numbers and dates, NA."""
        if self.format:
            return self.format.missing(self.sql)
        if self.floating:
            return f"({self.sql} IS NULL OR isnan({self.sql}))"
        if self.kind.ordered or self.kind is Kind.BOOLEAN:
            return f"({self.value} IS NULL)"
        # Only a cell that sorts before '!' can be blank, so most cells skip the slower regex.
        blank = rf"{self.text} < '!' AND regexp_full_match({self.text}, '\s*')"
        return f"({self.sql} IS NULL OR {blank})"

    @property
    def invalid(self) -> str:
        """SQL for whether a cell is present but does not match the column's format."""
        return f"({self.value} IS NULL AND NOT {self.missing})" if self.format else "false"

    @property
    def number(self) -> str:
        """SQL for the value as a double: seconds since 1970 for dates, since midnight for times."""
        if self.kind is Kind.TIME:
            return f"epoch({self.value})"
        if self.kind.temporal:
            # `epoch` gives NULL for an infinite date, so its text, "infinity", is cast instead.
            # `isinf` cannot pick those out, since it does not take TIMESTAMPTZ_NS.
            return f"coalesce(epoch({self.value}), try_cast(({self.value})::VARCHAR AS DOUBLE))"
        # A FLOAT is cast through text, since a direct cast turns 0.7 into 0.699999988.
        return f"({self.value})::{'VARCHAR::' if self.type == 'FLOAT' else ''}DOUBLE"

    def spell(self, number: float) -> str:
        """The text of a value that is given on the scale of the `number` property."""
        if self.kind.temporal and math.isinf(number):
            return "infinity" if number > 0 else "-infinity"
        if not self.kind.temporal or math.isnan(number):
            return words.exact(number)
        try:
            moment = datetime(1970, 1, 1) + timedelta(seconds=number)
        except OverflowError:
            return words.exact(number)
        if self.kind is Kind.TIME:
            return moment.time().isoformat("auto" if number % _SECONDS_PER_MINUTE else "minutes")
        if number % _SECONDS_PER_DAY == 0:
            return moment.date().isoformat()
        return moment.isoformat(" ", "auto" if number % _SECONDS_PER_MINUTE else "minutes")

    def literal(self, value: float | str) -> str:
        """A SQL literal for a value, given on the scale of `number` or as exact text."""
        if isinstance(value, str):
            return value if self.kind is Kind.BOOLEAN else literal(value)
        if not self.kind.temporal:
            return literal(float(value))
        spelled = self.spell(value)
        if spelled == words.exact(value):  # the year is outside the range of Python's datetime
            return f"to_timestamp({literal(float(value))})"
        return literal(spelled)
