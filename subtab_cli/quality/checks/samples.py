"""Samples of violating rows, for finding related columns and deciding which columns to mask."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from subtab_cli.quality.causes import CLOSE_DISTANCE, Related
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.related import Relations, count_codes
from subtab_cli.table.sampling.encoded import INVALID
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.scans.violations import STRETCHES, Rows, sample_each, sample_stretches
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Sample, Table

#: Rows per sample, which puts a share within about two percentage points.
_SAMPLED = 2000
#: The condition for the set of all rows.
_ALL = "true"


class ViolationSamples:
    """A sample of a table, and one of each set of violating rows. `counts` has the sets' sizes.

    `personal` overrides the detection for a column, by its lower-case name. If it is None, nothing
    is masked.
    """

    def __init__(
        self, table: Table, counts: Mapping[Rows, int], personal: Mapping[str, bool] | None
    ) -> None:
        self._total, self._counts, self._personal = table.size, counts, personal
        self._detected: dict[tuple[Rows, str], bool] = {}
        self._invalid: dict[Rows, dict[str, list[str]]] = {}
        wanted = {**counts, _ALL: table.size}
        self._stretches = sample_stretches(table, wanted, _SAMPLED)
        self._samples = self._stretches or _sample_sets(table, wanted)

    @cached_property
    def _positional(self) -> set[str]:
        """The columns that depend on a row's position, if only runs of adjacent rows were sampled.

        Such a sample is biased in these columns, so they are not reported as related.
        """
        if not self._stretches:
            return set()
        places = self._samples[_ALL].rows * STRETCHES // (self._total + 1)
        parts = (self._relations.counts(places == at) for at in range(STRETCHES))
        every = len(self._relations.groupings)
        found = (self._relations.to_rows(part, 1 / STRETCHES, most=every) for part in parts)
        return {one.column for each in found for one in each if one.distance < CLOSE_DISTANCE}

    @cached_property
    def _relations(self) -> Relations:
        return Relations(replace(self._samples[_ALL], total=self._total))

    def masked(self, names: Iterable[str], rows: Rows | None = None) -> list[str]:
        """Which of some columns to mask. The violating `rows` alone may hold personal values."""
        if self._personal is None:
            return []
        sets = (_ALL, rows) if rows in self._samples and rows else (_ALL,)
        return [
            name
            for name in names
            if name in self._samples[_ALL].table.names
            and self._personal.get(name.lower(), any(self._detect(each, name) for each in sets))
        ]

    def _detect(self, rows: Rows, name: str) -> bool:
        if (rows, name) not in self._detected:
            sample = self._samples[rows]
            cells = sample.cells[sample.table.position(name)]
            if cells.column.kind is Kind.TEXT:
                texts = cells.values.tolist()
            else:
                if rows not in self._invalid:
                    self._invalid[rows] = _invalid_texts(sample)
                texts = self._invalid[rows].get(name, [])
            found = (rows == _ALL and looks_personal(cells)) or holds_personal(texts)
            self._detected[rows, name] = found
        return self._detected[rows, name]

    def exposes(self, name: str, shown: Iterable[str | None]) -> bool:
        """Whether one of a column's cells that are about to be shown is personal by itself."""
        if self._personal is None or name.lower() in self._personal:
            return False
        texts = self._samples[_ALL].table.column(name).type == "VARCHAR"
        return texts and any(holds_personal([cell]) for cell in shown if cell)

    def related(self, rows: Rows, exclude: Sequence[str]) -> list[Related]:
        """The columns that go with some rows. Those whose share differs most come first."""
        flagged = count_codes(self._relations.coded(self._samples[rows]))
        share = self._counts[rows] / self._total
        found = self._relations.to_rows(flagged, share, {*exclude, *self._positional})
        shown = without_masked(found, self.masked((each.column for each in found), rows))
        return sorted(shown, key=lambda each: round(each.share - each.flagged_share, 1))

    def row_numbers(self, rows: Rows) -> list[int]:
        """The ascending numbers of the sampled rows of a set."""
        return self._samples[rows].rows.tolist()

    def table(self, rows: Rows, names: Sequence[str]) -> Table:
        """The sampled rows of a set, in some columns."""
        sample = self._samples[rows]
        table = sample.table.select(sample.table.positions(names))
        return table.with_sample(replace(sample, table=table, superset=None))


def without_masked(related: Iterable[Related], masked: Sequence[str]) -> tuple[Related, ...]:
    """Drop the masked columns, since a bin's label holds values. The bin `missing` holds none."""
    return tuple(each for each in related if each.column not in masked or each.group == "missing")


def _sample_sets(table: Table, counts: Mapping[Rows, int]) -> dict[Rows, Sample]:
    """Parsing cells is the main cost in a wide table, so reuse those of its sample if possible."""
    if not table.has_sample:
        return sample_each(table, counts, _SAMPLED)
    own = table.sample
    violations = {rows: count for rows, count in counts.items() if rows != _ALL}
    samples = sample_each(table, violations, _SAMPLED) if violations else {}
    if own.whole:
        samples = {rows: replace(sample, superset=own) for rows, sample in samples.items()}
    return {**samples, _ALL: replace(sample_where(own.table, _ALL, _SAMPLED), superset=own)}


def _invalid_texts(sample: Sample) -> dict[str, list[str]]:
    """The distinct texts that do not parse, for each column of numbers or dates that has some."""
    columns = [cells.column for cells in sample.cells if (cells.codes == INVALID).any()]
    if not columns:
        return {}
    lists = numbered(f"list_distinct(list(if({c.invalid}, {c.text}, NULL)))" for c in columns)
    (found,) = sample.table.engine.run(f"SELECT {lists} FROM ({sample.table.source})")
    pairs = zip(columns, found, strict=True)
    return {column.name: sorted(texts) for column, texts in pairs}
