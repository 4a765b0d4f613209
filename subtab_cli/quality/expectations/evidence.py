"""What stands behind failures: some offending rows, the columns that go with them, what to mask."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from subtab_cli.quality.expectations.personal import holds_personal, is_known_name, looks_personal
from subtab_cli.quality.related import Relations, count_codes
from subtab_cli.quality.results import Related
from subtab_cli.table.breaches import Rows
from subtab_cli.table.column import Kind
from subtab_cli.table.offenders import STRETCHES, sample_each, sample_stretches
from subtab_cli.table.records import select_rows
from subtab_cli.table.sample import INVALID, Cells, Sample
from subtab_cli.table.table import Table

_SAMPLED = 2000
_ALL = "true"


class Evidence:
    """Samples of a table and of some sets of its rows, whose `counts` are known.

    `personal` overrides the guess for a column, by its name in lower case. If it is None, nothing
    is masked.
    """

    def __init__(
        self, table: Table, counts: Mapping[Rows, int], personal: Mapping[str, bool] | None
    ) -> None:
        self._total, self._counts, self._personal = table.size, counts, personal
        wanted = {**counts, _ALL: table.size}
        self._stretches = sample_stretches(table, wanted, _SAMPLED)
        self._samples = self._stretches or sample_each(table, wanted, _SAMPLED)

    @cached_property
    def _placed(self) -> set[str]:
        """The columns that follow a row's place in the table, which stretches misrepresent."""
        if not self._stretches:
            return set()
        places = self._samples[_ALL].rows * STRETCHES // (self._total + 1)
        parts = (self._relations.counts(places == at) for at in range(STRETCHES))
        every = len(self._relations.groupings)
        found = (self._relations.to_rows(part, 1 / STRETCHES, most=every) for part in parts)
        return {related.column for each in found for related in each if related.distance < 0.9}

    @cached_property
    def _relations(self) -> Relations:
        return Relations(replace(self._samples[_ALL], total=self._total))

    @cached_property
    def _guessed(self) -> set[str]:
        return {cells.column.name for cells in self._samples[_ALL].cells if looks_personal(cells)}

    def masked(self, rows: Rows | None = None) -> list[str]:
        """The columns to mask. Offending rows may hold personal values where no other row does."""
        if self._personal is None:
            return []
        sample = self._samples.get(rows or _ALL, self._samples[_ALL])
        strays = {cells.column.name for cells in sample.cells if _has_stray(sample, cells)}
        guessed = self._guessed | strays
        return [n for n in sample.table.names if self._personal.get(n.lower(), n in guessed)]

    def related(self, rows: Rows, exclude: Sequence[str], masked: Sequence[str]) -> list[Related]:
        flagged = count_codes(self._relations.coded(self._samples[rows]))
        share = self._counts[rows] / self._total
        found = self._relations.to_rows(flagged, share, {*exclude, *self._placed})
        # That a personal value is missing gives nothing away; any other group of them might.
        told = [each for each in found if each.column not in masked or each.group == "missing"]
        return sorted(told, key=lambda each: round(each.share - each.flagged_share, 1))

    def offenders(self, rows: Rows, names: Sequence[str]) -> Table:
        """The sampled rows of a set, in some columns."""
        sample = self._samples[rows]
        table = sample.table.select(sample.table.positions(names))
        vars(table)["sample"] = replace(sample, table=table)
        return table


def _has_stray(sample: Sample, cells: Cells) -> bool:
    texts = cells.values.tolist() if cells.column.kind is Kind.TEXT else _invalid(sample, cells)
    return holds_personal(texts) or any(map(is_known_name, texts))


def _invalid(sample: Sample, cells: Cells) -> list[str]:
    """The texts of a column's cells that spell no number or date."""
    rows = sample.rows[cells.codes == INVALID].tolist()
    found = select_rows(sample.table, rows, [cells.column.text]) if rows else {}
    return list({text for (text,) in found.values()})
