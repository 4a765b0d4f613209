"""A table as a query that is not run until something scans it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.table.column import Column
from subtab_cli.table.engine import Engine
from subtab_cli.table.events import ReadEvent
from subtab_cli.table.sql import ROW, all_of, literal

if TYPE_CHECKING:
    from subtab_cli.table.sample import Sample

SAMPLE_ROWS = 30_000
SAMPLE_CELLS = 1_200_000
FEWEST_SAMPLE_ROWS = 4_000


def sample_size(width: int) -> int:
    """How many rows stand for a source of this many columns."""
    return max(FEWEST_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // max(width, 1)))


@dataclass(frozen=True)
class Table:
    """The rows of `source` that meet `conditions`, in `columns`.

    `source` is a query that gives `ROW` and `width` columns, in the order of `ROW`, for
    `source_rows` rows. With `sample_only`, the table stands in for a source that is costly to read
    again, and holds only the rows of that source's sample.
    """

    engine: Engine
    name: str
    source: str
    source_rows: int
    width: int
    columns: tuple[Column, ...]
    conditions: tuple[str, ...] = ()
    seed: int = 0
    sample_only: bool = False
    #: Queries whose `UNION ALL` is within `source`, and which are best written one at a time.
    pieces: tuple[str, ...] = ()
    #: The columns that the user left out.
    left_out: tuple[str, ...] = ()
    #: What the reader mended or skipped in the source.
    events: tuple[ReadEvent, ...] = ()

    @classmethod
    def unnumbered(cls, engine: Engine, name: str, relation: str) -> "Table":
        """A relation as a table to scan, with neither row numbers nor a known size."""
        columns = tuple(Column(*each) for each in engine.describe(f"FROM {relation}"))
        return cls(engine, name, f"SELECT 0 AS {ROW}, * FROM {relation}", 0, len(columns), columns)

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

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        if not self.conditions:
            return self.source_rows
        counts = self.engine.gather(self, "SELECT count(*) AS n FROM t")
        return int(self.engine.run(f"SELECT coalesce(sum(n), 0) FROM {counts}")[0][0])

    @cached_property
    def sampled(self) -> str:
        """The relation that holds the rows of `sample`. Asking for it runs the scan alone."""
        from subtab_cli.table.sampling import keep_sample

        return keep_sample(self, sample_size(self.width))

    @cached_property
    def sample(self) -> "Sample":
        """The seeded sample on which every command decides meanings and bins."""
        from subtab_cli.table.sample import draw

        return draw(self)

    def with_inferred_types(self) -> "Table":
        """This table with columns that know their meaning. It shares the sample."""
        return replace(self, columns=self.sample.table.columns).with_sample(self.sample)

    def with_sample(self, sample: "Sample") -> "Table":
        """This table, with a sample of it that is at hand."""
        table = replace(self)
        vars(table).update(sample=sample, size=sample.total)
        return table

    def position(self, name: str) -> int:
        """Where the named column is. As in SQL, letter case does not matter."""
        self.refuse_ambiguous([name])
        for spell in (str, str.lower):
            spelled = list(map(spell, self.names))
            if spell(name) in spelled:
                return spelled.index(spell(name))
        self._refuse_left_out(name)
        if (alone := name.partition("=")[0].strip()) != name and alone in self.names:
            raise UsageError(f'"{name}" names a value, but only a column goes here: {alone}')
        raise UsageError(f'no column "{name}" in {self.name}{did_you_mean(name, self.names)}')

    def refuse_ambiguous(self, names: Iterable[str]) -> None:
        """Raise if a name could mean either of two columns whose names differed only by case.

        SQL cannot tell `a` from `A`, so the reader calls the second `A_2`. The name `A` would
        then select `a`.
        """
        known = self._spellings
        for name in (name for name in names if name not in known):
            first = [own for own in known if own.lower() == name.lower()]
            renamed = [own for own in known if re.fullmatch(rf"{re.escape(name)}_\d+", own)]
            if first and renamed:
                raise UsageError(
                    f'"{name}" is ambiguous in {self.name}, since names ignore letter case; '
                    f'write "{renamed[0]}" or "{first[0]}"'
                )

    @cached_property
    def _spellings(self) -> dict[str, None]:
        return dict.fromkeys([*self.names, *self.left_out])

    def _refuse_left_out(self, name: str) -> None:
        if name.lower() in map(str.lower, self.left_out):
            raise UsageError(f'the column "{name}" is needed, but --columns or --exclude drops it')

    def positions(self, names: str | Iterable[str] | None) -> list[int]:
        """Where the named columns are, each once. Commas separate names that hold none."""
        given = [names] if isinstance(names, str) else names or ()
        split = (
            part
            for name in given
            for part in ([name] if name in self.names else map(str.strip, name.split(",")))
        )
        return list(dict.fromkeys(map(self.position, split)))

    def explain_unknown(self, message: str) -> None:
        """If DuckDB's message is about a column that is not here, raise subtab's own."""
        if unknown := re.search(r'Referenced column "(.*)" (?:was )?not found', message):
            self._refuse_left_out(name := unknown[1])
            hint = did_you_mean(name, self.names)
            if name.lower() not in map(str.lower, self.names):
                hint = hint or f"; text goes in single quotes: {literal(name)}"
                raise UsageError(f'no column "{name}" in {self.name}{hint}')

    def column(self, name: str) -> Column:
        return self.columns[self.position(name)]

    def select(self, positions: Sequence[int]) -> "Table":
        return replace(self, columns=tuple(self.columns[at] for at in positions))

    def filter(self, condition: str) -> "Table":
        """The rows that meet SQL which subtab built. `where.narrow` takes a user's."""
        return replace(self, conditions=(*self.conditions, condition))
