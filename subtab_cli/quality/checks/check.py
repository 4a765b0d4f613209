"""What every kind of check has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from subtab_cli.quality.results import Severity
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.table import Table
from subtab_cli.words import percent, plural


class Unfit(Exception):
    """A check cannot run on this batch. The message holds no value of any cell."""


@dataclass(frozen=True, eq=False)
class Batch:
    """A table under test. `cells` are the sampled cells of the columns whose checks need them.

    The `typed` columns are text only because some check judges them as written. Other checks see
    them as the reader would have stored them.
    """

    table: Table
    cells: Mapping[str, EncodedColumn]
    listed: frozenset[str] = frozenset()
    typed: frozenset[str] = frozenset()

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name.lower(): column for column in self.table.columns}

    def find(self, name: str) -> Column | None:
        self.table.refuse_ambiguous([name])
        return self._columns.get(name.lower())

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise Unfit(f'there is no column "{name}"')

    def stored_kind(self, column: Column) -> Kind:
        return column.kind if column.name in self.typed else kind_of(column.type)

    def stored_sql(self, column: Column) -> str:
        return column.value if column.name in self.typed else column.sql


@dataclass(frozen=True)
class Measure:
    """What a check found: `count` offending `rows`, or a `share` by which the batch is off.

    A `broken` check fails whatever it tolerates. `found` may name a value only if the check's
    columns are not personal, so a check that has more to say puts it in `detail`.
    """

    share: float
    found: str
    count: int | None = None
    rows: Rows | None = None
    broken: bool = False
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Check(ABC):
    """A subclass's own fields are the keys that it takes in a checks file."""

    #: Its name in a file, and the field that `key = value` sets, if that is not just `true`.
    key: ClassVar[str]
    shorthand: ClassVar[str | None] = None
    #: How many columns it may be given.
    arity: ClassVar[range] = range(1, 2)

    columns: tuple[str, ...] = ()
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
    def wants(self) -> Kind | None:
        """What the column must mean for the check to make sense."""
        return None

    @property
    def judges_text(self) -> bool:
        """Whether the check is about how its column's cells are written in the file."""
        return False

    @property
    def quoted(self) -> tuple[str, ...]:
        """The texts in the check that may be values of its columns."""
        return ()

    def samples(self, column: Column) -> bool:
        """Whether the check needs a sample of this column. Text may spell numbers or dates."""
        return column.type == "VARCHAR"

    @abstractmethod
    def expected(self) -> str:
        """What the check asks for, in words."""

    def discreetly(self) -> str:
        """The same with no value in it, for a personal column."""
        return self.expected()

    @abstractmethod
    def questions(self, batch: Batch) -> Sequence[Rows]:
        """The sets of rows to count. Unless `measure` says otherwise, the first are offenders."""

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        return offenders(batch, questions[0], answers[0])

    def passes(self, measure: Measure) -> bool:
        return not measure.broken and measure.share <= self.tolerate + 1e-12

    def column(self, batch: Batch) -> Column:
        return batch.column(self.columns[0])


def offenders(batch: Batch, rows: Rows, count: int) -> Measure:
    share = count / max(batch.table.size, 1)
    found = f"{plural(count, 'offending row')} ({fine_percent(share)})"
    return Measure(share, found if count else "no offending row", count, rows)


def fine_percent(share: float) -> str:
    """
    >>> [fine_percent(share) for share in (0.024, 0.05, 0.256, 0.985, 0.00001)]
    ['2.4%', '5%', '26%', '98.5%', '0.001%']
    """
    if 0 < share < 0.1:
        return f"{float(f'{100 * share:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"
    return f"{share:.1%}".replace(".0%", "%") if 0.9 < share <= 0.99 else percent(share)
