"""A column: how it is stored, what it means, and the SQL that reads its cells."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache

from subtab_cli import words
from subtab_cli.table.schema.formats import Format
from subtab_cli.table.sql import identifier, literal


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
    """`type` is DuckDB's name for the stored type.

    A text column in which most cells spell numbers or dates has their `format`; its other cells
    are invalid. Only the columns of a sample, or of `Table.with_inferred_types()`, know
    their format.
    """

    name: str
    type: str
    format: Format | None = None

    @property
    def value_type(self) -> str:
        return self.format.type if self.format else self.type

    @property
    def kind(self) -> Kind:
        """What the column means."""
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
        """SQL for a cell as the text of the value that it means."""
        return f"({self.value})::VARCHAR" if self.format else self.text

    @property
    def text(self) -> str:
        """SQL for the stored cell as exact text."""
        return self.sql if self.type == "VARCHAR" else f"{self.sql}::VARCHAR"

    @property
    def value(self) -> str:
        """SQL for what a cell means: NULL where it is missing or invalid."""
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
        # The comparison spares most cells the slower pattern.
        blank = rf"{self.text} < '!' AND regexp_full_match({self.text}, '\s*')"
        return f"({self.sql} IS NULL OR {blank})"

    @property
    def invalid(self) -> str:
        """SQL for whether a cell holds something other than what the column means."""
        return f"({self.value} IS NULL AND NOT {self.missing})" if self.format else "false"

    @property
    def number(self) -> str:
        """SQL for an ordered column's value as a double. Dates and times count seconds."""
        if self.kind is Kind.TIME:
            return f"epoch({self.value})"
        if self.kind.temporal:
            # `epoch` gives NULL for an infinite date, so its text, "infinity", is cast instead.
            # `isinf` cannot pick those out, since it does not take TIMESTAMPTZ_NS.
            return f"coalesce(epoch({self.value}), try_cast(({self.value})::VARCHAR AS DOUBLE))"
        # Widened directly, the float 0.7 would fall below the 0.7 that people write.
        return f"({self.value})::{'VARCHAR::' if self.type == 'FLOAT' else ''}DOUBLE"

    def spell(self, number: float) -> str:
        """The value that `number` stands for in this ordered column, as people write it."""
        if self.kind.temporal and math.isinf(number):
            return "infinity" if number > 0 else "-infinity"
        if not self.kind.temporal or math.isnan(number):
            return words.exact(number)
        try:
            moment = datetime(1970, 1, 1) + timedelta(seconds=number)
        except OverflowError:
            return words.exact(number)
        if self.kind is Kind.TIME:
            return moment.time().isoformat("auto" if number % 60 else "minutes")
        if number % 86400 == 0:
            return moment.date().isoformat()
        return moment.isoformat(" ", "auto" if number % 60 else "minutes")

    def literal(self, value: float | str) -> str:
        """SQL for a value of this column, given as a `number` or as exact text."""
        if isinstance(value, str):
            return value if self.kind is Kind.BOOLEAN else literal(value)
        if not self.kind.temporal:
            return literal(float(value))
        spelled = self.spell(value)
        if spelled == words.exact(value):  # a year that Python cannot write
            return f"to_timestamp({literal(float(value))})"
        return literal(spelled)
