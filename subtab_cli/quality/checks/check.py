"""The base class of checks, with the batch that they run on and the measure that they give."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from subtab_cli.quality.results import Severity
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.schema.formats import MISSING_WORDS, Format, spells_nothing
from subtab_cli.table.table import Table
from subtab_cli.words import percent, plural

#: The format of a text column in which placeholders, such as NA and NULL, are missing values.
PLACEHOLDERS = Format(
    "text", "VARCHAR", "(?s:.*)", f"CASE WHEN NOT {spells_nothing('{}')} THEN {{}} END"
)
#: The format of a text column that a check calls boolean. PostgreSQL exports `t` and `f`.
TRUTH_VALUES = Format(
    "true or false", "BOOLEAN", "(?i:true|false|t|f)", "try_cast(trim({}, ' \t') AS BOOLEAN)"
)
#: A share that exceeds its tolerance only by floating-point error still passes.
_ROUNDING = 1e-12


class CannotRunError(Exception):
    """A check cannot run on this batch. The message holds no value of any cell."""


@dataclass(frozen=True, eq=False)
class Batch:
    """A table to check."""

    table: Table
    #: The sampled cells of the columns whose checks need a sample.
    cells: Mapping[str, EncodedColumn]
    #: The lower-case names of the columns that some check reads.
    listed: frozenset[str] = frozenset()
    #: The columns of numbers or dates that were kept as text only because a check tests their
    #: spelling. Other checks must see them with the type that the reader would have given them.
    typed: frozenset[str] = frozenset()

    @property
    def unlisted(self) -> list[str]:
        """The columns that no check reads."""
        return [name for name in self.table.names if name.lower() not in self.listed]

    #: The numbers of the sampled rows.
    sampled: Sequence[int] = ()

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name.lower(): column for column in self.table.columns}

    def find(self, name: str) -> Column | None:
        self.table.refuse_ambiguous([name])
        return self._columns.get(name.lower())

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise CannotRunError(f'there is no column "{name}"')

    def stored_kind(self, column: Column) -> Kind:
        return column.kind if column.name in self.typed else kind_of(column.type)

    def stored_sql(self, column: Column) -> str:
        return column.value if column.name in self.typed else column.sql


@dataclass(frozen=True)
class Measure:
    """What a check found in a batch."""

    #: The figure that is compared with the check's tolerance; usually the share of violating rows.
    share: float
    #: The finding in words. It must not contain a cell's value.
    found: str
    #: How many rows violate the check, and which.
    count: int | None = None
    rows: Rows | None = None
    #: Whether the check fails whatever its tolerance is.
    broken: bool = False
    #: Further words, which may contain values and are left out for a personal column.
    detail: str = ""
    #: Whether a check that passes has found a change that is worth a warning.
    drifted: bool = False


@dataclass(frozen=True, kw_only=True)
class Check(ABC):
    """A constraint on a table. A subclass's own fields are its keys in a checks file.

    A check runs in two steps, so that all checks can share their scans: `row_sets` says which rows
    to count, and `measure` interprets the counts.
    """

    #: The check's name in a file.
    key: ClassVar[str]
    #: The field that the short form `key = value` sets. Without one, the short form is `true`.
    shorthand: ClassVar[str | None] = None
    #: How many columns the check may be given.
    arity: ClassVar[range] = range(1, 2)
    #: What a report calls a violating row.
    violation: ClassVar[str] = "offending row"

    columns: tuple[str, ...] = ()
    #: A share above this, but within `tolerate`, is drift: it is reported as a warning.
    warn: float = 1.0
    tolerate: float = 0.0
    severity: Severity = Severity.ERROR
    name: str | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        """Every column that the check looks at."""
        return self.columns

    @property
    def title(self) -> str:
        return self.name or f"{', '.join(self.columns) or 'table'}: {self.key}"

    @property
    def required_kind(self) -> Kind | None:
        """The kind of values that the check needs, so that a text column is parsed as them."""
        return None

    @property
    def tests_spelling(self) -> bool:
        """Whether the check is about how its column's cells are written in the file."""
        return False

    @property
    def literals(self) -> tuple[str, ...]:
        """The texts in the check that may be values of its columns, and so may need masking."""
        return ()

    def needs_sample(self, column: Column) -> bool:
        """By default only a text column does: its sample shows if it spells numbers or dates."""
        return column.type == "VARCHAR"

    @abstractmethod
    def expected(self) -> str:
        """What the check asks for, in words."""

    def expected_masked(self) -> str:
        """The same words without any value, for a personal column."""
        return self.expected()

    @abstractmethod
    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        """The sets of rows to count. Unless `measure` is overridden, the first are violations."""

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        share = counts[0] / max(batch.table.size, 1)
        found = f"{plural(counts[0], self.violation)} ({fine_percent(share)})"
        return Measure(
            share, found if counts[0] else f"no {self.violation}", counts[0], row_sets[0]
        )

    def passes(self, measure: Measure) -> bool:
        return not measure.broken and measure.share <= self.tolerate + _ROUNDING

    def warns(self, measure: Measure) -> bool:
        return self.passes(measure) and (measure.drifted or measure.share > self.warn + _ROUNDING)

    def column(self, batch: Batch) -> Column:
        return batch.column(self.columns[0])


def only_placeholders(cells: EncodedColumn) -> bool:
    """Whether a sampled text column holds words such as NA and NULL, and no other value."""
    if cells.column.type != "VARCHAR" or cells.column.format or not len(cells.values):
        return False
    return all(text.strip().lower() in MISSING_WORDS for text in cells.values)


def fine_percent(share: float) -> str:
    """A percentage that keeps two significant digits near 0% and one decimal near 100%.

    >>> [fine_percent(share) for share in (0.024, 0.05, 0.256, 0.985, 0.00001)]
    ['2.4%', '5%', '26%', '98.5%', '0.001%']
    """
    if 0 < share < 0.1:
        return f"{float(f'{100 * share:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"
    return f"{round(100 * share, 1):g}%" if 0.9 < share <= 0.99 else percent(share)
