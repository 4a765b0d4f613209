"""Reading time series from a table that has a row for each series and time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.columns.name_hints import names_time
from subtab_cli.columns.roles import is_opaque
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.reader import DomainReader, EmptyColumnError
from subtab_cli.hierarchy.rules import MOST_CLUSTERED
from subtab_cli.hierarchy.sequences import LEAST_OVERLAP, Sequences
from subtab_cli.options.tah import SeriesOptions
from subtab_cli.spelling import option
from subtab_cli.table.scans.series import stage_means
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A sequence has at most this many stages, enough for the seasons of twenty years.
_MOST_STAGES = 256
#: There are fewer stages if all sequences together would hold more numbers than this.
_MOST_MEANS = 2_000_000
#: There are no more stages than a long series has rows. It is the one at this quantile.
_LONG_SERIES = 0.75


@dataclass(frozen=True)
class SeriesReader:
    """Reads the series that the values of `key` name. `match` is as in `Sequences`."""

    reader: DomainReader
    key: Column
    time: Column
    match: str

    @classmethod
    def of(cls, reader: DomainReader, options: SeriesOptions) -> "SeriesReader":
        table = reader.table
        key = table.column(options["series"] or "")
        time = table.column(options["time"]) if options["time"] else _only_time(table, key)
        if not time.kind.ordered or time == key:
            raise UsageError(
                f"{option('time')} takes another column of dates or numbers, "
                f'which "{time.name}" is not; {option("sql")} can make one'
            )
        return cls(reader, key, time, options["match"])

    def measures(self, chosen: Sequence[Column]) -> list[Column]:
        """The chosen columns, checked, or else all numbers but identifiers and times."""
        if wrong := [column for column in chosen if not column.kind.numeric]:
            raise UsageError(f'{option("series")} compares numbers, which "{wrong[0].name}" is not')
        table = self.reader.table
        found = list(chosen) or [
            cells.column
            for cells in table.sample.cells
            if cells.column.kind.numeric and cells.column not in (self.key, self.time)
            if len(cells.values) > 1 and not is_opaque(cells) and not names_time(cells.column.name)
        ]
        if not found:
            raise UsageError(f"{table.name} has no column of numbers to follow over time")
        return found

    @cached_property
    def names(self) -> tuple[tuple[str, ...], Ints]:
        """The names of the series, and their numbers of rows."""
        return self.reader.category_counts(self.key)

    def sequences(self, measure: Column, *, for_tree: bool = False) -> Sequences:
        """The series of one measure. Those with a value in fewer than two stages are not known.

        `for_tree` also leaves out the rarest of very many, and those much shorter than the usual.
        """
        names, counts = self.names
        keys, stages, times, found = stage_means(
            self.reader.table, self.key.category, self._stage, self.time.number, measure.number
        )
        positions = {name: at for at, name in enumerate(names)}
        lines = np.array([positions.get(key, -1) for key in keys.tolist()], dtype=int)
        distinct, places = np.unique(stages, return_inverse=True)
        # The rows that name no series go to an extra line, which is dropped.
        means, starts = (
            np.full((len(names) + 1, len(distinct)), np.nan),
            np.full(len(distinct), np.inf),
        )
        means[lines, places] = found
        np.minimum.at(starts, places, times)
        lengths = np.isfinite(means[:-1]).sum(axis=1)
        if not (known := lengths > 1).any():
            raise EmptyColumnError(
                f'no "{self.key.name}" has a value in "{measure.name}" at two times'
            )
        if for_tree:
            known &= lengths >= LEAST_OVERLAP * np.median(lengths[known])
            known[np.argsort(-counts * known, kind="stable")[MOST_CLUSTERED:]] = False
        # Series are named by text, whatever the type of their column.
        column, seen = Column(self.key.name, "VARCHAR"), counts * known
        time = Column(self.time.name, self.time.value_type)
        return Sequences(
            column, names, counts, seen, measure.name, time, starts, means[:-1][known], self.match
        )

    @cached_property
    def _stage(self) -> str:
        """SQL for a row's stage: its time if there are few, or else one of equal spans."""
        _, counts = self.names
        times = self.reader.points([self.time]).values[:, 0]
        long = int(np.quantile(counts, _LONG_SERIES, method="higher"))
        most = max(min(_MOST_STAGES, _MOST_MEANS // len(counts), long), 2)
        if len(times) <= most:
            return self.time.number
        first, width = float(times[0]), float(times[-1] / most - times[0] / most)
        span = f"floor(({self.time.number} - {literal(first)}) / {literal(width)})"
        return f"least({span}, {most - 1})"


def check_series_options(given: SeriesOptions) -> None:
    """Refuse the options that describe series if the user named none."""
    for keyword in ("time", "match"):
        if given.get(keyword) and not given.get("series"):
            raise UsageError(f"{option(keyword)} describes {option('series')}; give both")


def _only_time(table: Table, key: Column) -> Column:
    """The table's only column of dates, or else its only numbers that are named like a time."""
    others = [column for column in table.columns if column != key]
    times = [column for column in others if column.kind.temporal] or [
        column for column in others if column.kind.numeric and names_time(column.name)
    ]
    if len(times) != 1:
        among = f", such as {listing([column.name for column in times])}" if times else ""
        raise UsageError(f"{option('series')} needs {option('time')}, a column of times{among}")
    return times[0]
