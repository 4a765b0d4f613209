"""Samples of violating rows, for finding related columns and deciding which columns to mask."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from subtab_cli.quality.causes import CLOSE_DISTANCE, Related
from subtab_cli.quality.checks.report import RELATED_ROWS
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.related import Relations, count_codes
from subtab_cli.table.sampling.encoded import INVALID
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.scans.violations import STRETCHES, Rows, sample_each, sample_stretches
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Sample, Table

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
        wanted = {**counts, _ALL: table.size}
        self._stretches = sample_stretches(table, wanted, RELATED_ROWS)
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

    @cached_property
    def _invalid(self) -> dict[str, list[str]]:
        return _invalid_texts(self._samples[_ALL])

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
            if rows == _ALL:
                sample = self._samples[_ALL]
                cells = sample.cells_of(name)
                found = looks_personal(cells) or holds_personal(self._invalid.get(name, []))
            else:
                found = holds_personal(_unparsed_texts(self._samples[rows], name))
            self._detected[rows, name] = found
        return self._detected[rows, name]

    def exposes(self, name: str, shown: Iterable[str | None]) -> bool:
        """Whether one of a column's cells that are about to be shown is personal by itself."""
        if self._personal is None or name.lower() in self._personal:
            return False
        texts = self._samples[_ALL].table.column(name).type == "VARCHAR"
        return texts and any(holds_personal([cell]) for cell in shown if cell)

    def related(self, rows: Rows, exclude: Sequence[str]) -> tuple[Related, ...]:
        """The columns that go with some rows, before masking."""
        flagged = count_codes(self._relations.coded(self._samples[rows]))
        share = self._counts[rows] / self._total
        return self._relations.to_rows(flagged, share, {*exclude, *self._positional})

    def presentable(self, related: Sequence[Related], rows: Rows) -> tuple[Related, ...]:
        """The related columns that may be shown. Those whose share differs most come first."""
        shown = without_masked(related, self.masked((each.column for each in related), rows))
        return tuple(sorted(shown, key=lambda each: round(each.share - each.flagged_share, 1)))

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
    """Parsing cells is the main cost in a wide table, so reuse its own sample's if it has one."""
    if not table.has_sample:
        return sample_each(table, counts, RELATED_ROWS)
    violations = {rows: count for rows, count in counts.items() if rows != _ALL}
    samples = sample_each(table, violations, RELATED_ROWS) if violations else {}
    every = sample_where(table.sample.table, _ALL, RELATED_ROWS)
    return {**samples, _ALL: replace(every, superset=table.sample)}


def _unparsed_texts(sample: Sample, name: str) -> list[str]:
    """One column's distinct texts, other than those that spell numbers or dates."""
    column = sample.table.column(name)
    if column.kind is not Kind.TEXT and not column.format:
        return []
    wanted = f"NOT {column.missing}" if column.kind is Kind.TEXT else column.invalid
    query = f"SELECT DISTINCT {column.text} FROM ({sample.table.source}) WHERE {wanted} ORDER BY 1"
    return [text for (text,) in sample.table.engine.run(query)]


def _invalid_texts(sample: Sample) -> dict[str, list[str]]:
    """The distinct texts that do not parse, for each column of numbers or dates that has some."""
    dirty = [cells for cells in sample.cells if (cells.codes == INVALID).any()]
    if not dirty:
        return {}
    # The codes already say which cells are invalid, so the text need not be parsed again.
    texts = numbered(f"coalesce({cells.column.text}, '')" for cells in dirty)
    found = sample.table.engine.arrays(f"SELECT {texts} FROM ({sample.table.source})")
    pairs = zip(dirty, found, strict=True)
    return {cells.column.name: sorted(set(own[cells.codes == INVALID])) for cells, own in pairs}
