"""Rows as a query that is not run until something scans it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from subtab_cli.table.engine.local import Engine, KeptCounts
from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, all_of


@dataclass
class _Size:
    rows: int | None = None


@dataclass(frozen=True)
class Relation:
    """The rows of `source` that meet `conditions`, in `columns`. `Table` adds a sample.

    `source` is a query that gives `ROW` and `width` columns, in the order of `ROW`, for
    `source_rows` rows.
    """

    engine: Engine
    name: str
    source: str
    source_rows: int
    width: int
    columns: tuple[Column, ...]
    conditions: tuple[str, ...] = ()
    seed: int = 0
    #: Queries that give the rows of `source` one after another, and are best stored one at a time.
    pieces: tuple[str, ...] = ()
    #: On a cluster, the view that `source` reads and that each task defines as its own part.
    split_view: str | None = None
    # `replace` does not copy this field, so a changed relation is counted again.
    _size: _Size = field(default_factory=_Size, init=False, repr=False, compare=False)

    @classmethod
    def of_counts(cls, engine: Engine, name: str, counts: KeptCounts) -> Self:
        """Kept counts as rows to scan, with neither row numbers nor a known size."""
        source, columns = counts.source, counts.columns
        return cls(engine, name, source, 0, len(columns), columns, split_view=counts.split_view)

    @property
    def sql(self) -> str:
        return self.over(self.source)

    def over(self, source: str) -> str:
        """The query for this table's rows within `source`, which may be one part of its own."""
        cells = ", ".join([ROW, *(column.sql for column in self.columns)])
        where = f" WHERE {all_of(self.conditions)}" if self.conditions else ""
        return f"SELECT {cells} FROM ({source}) AS t{where}"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select(self, positions: Sequence[int]) -> Self:
        return replace(self, columns=tuple(self.columns[at] for at in positions))

    @property
    def size(self) -> int:
        """The number of rows. With conditions, the first call scans."""
        if not self.conditions:
            return self.source_rows
        if self._size.rows is None:
            counts = self.engine.gather(self, "SELECT count(*) AS n FROM t")
            self._size.rows = int(
                self.engine.run(f"SELECT coalesce(sum(n), 0) FROM {counts}")[0][0]
            )
        return self._size.rows

    def filter(self, condition: Condition) -> Self:
        """The rows that meet a predicate, or SQL that subtab built. `narrow` takes a user's SQL."""
        return replace(self, conditions=(*self.conditions, condition_sql(condition)))

    def with_columns(self, columns: Sequence[Column]) -> Self:
        """The same rows in these columns. A size that is known is not counted again."""
        changed = replace(self, columns=tuple(columns))
        changed._size.rows = self._size.rows
        return changed

    def with_source(self, source: str) -> Self:
        """The same columns, read from a query on rows that are stored on this machine."""
        return replace(self, source=source, pieces=(), split_view=None)

    def project(self, cells: str) -> Self:
        """The same rows, with a source whose columns are this select list on the present one."""
        source, *pieces = (
            f"SELECT {ROW}, {cells} FROM ({each})" for each in (self.source, *self.pieces)
        )
        return replace(self, source=source, pieces=tuple(pieces))
