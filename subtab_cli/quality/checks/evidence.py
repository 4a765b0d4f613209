"""What stands behind failures: some offending rows, the columns that go with them, what to mask."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from subtab_cli.quality.causes import Related
from subtab_cli.quality.checks.personal import looks_personal
from subtab_cli.quality.pii.values import holds_personal
from subtab_cli.quality.related import Relations, count_codes
from subtab_cli.table.scans.violations import STRETCHES, Rows, sample_each, sample_stretches
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample, Table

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
        self._guesses: dict[tuple[Rows, str], bool] = {}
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

    def masked(self, names: Iterable[str], rows: Rows | None = None) -> list[str]:
        """Which of some columns to mask. Offenders may hold personal values where no others do."""
        if self._personal is None:
            return []
        sets = (_ALL, rows) if rows in self._samples and rows else (_ALL,)
        return [
            name
            for name in names
            if name in self._samples[_ALL].table.names
            and self._personal.get(name.lower(), any(self._guess(each, name) for each in sets))
        ]

    def _guess(self, rows: Rows, name: str) -> bool:
        if (rows, name) not in self._guesses:
            sample = self._samples[rows]
            whole = rows == _ALL and looks_personal(sample.cells[sample.table.position(name)])
            self._guesses[rows, name] = whole or holds_personal(_texts(sample, name))
        return self._guesses[rows, name]

    def hides(self, name: str, shown: Iterable[str | None]) -> bool:
        """Whether to mask a column because one of the cells to be shown is personal by itself."""
        if self._personal is None or name.lower() in self._personal:
            return False
        texts = self._samples[_ALL].table.column(name).type == "VARCHAR"
        return texts and any(holds_personal([cell]) for cell in shown if cell)

    def related(self, rows: Rows, exclude: Sequence[str]) -> list[Related]:
        flagged = count_codes(self._relations.coded(self._samples[rows]))
        share = self._counts[rows] / self._total
        found = self._relations.to_rows(flagged, share, {*exclude, *self._placed})
        masked = self.masked((each.column for each in found), rows)
        # That a personal value is missing gives nothing away; any other group of them might.
        told = [each for each in found if each.column not in masked or each.group == "missing"]
        return sorted(told, key=lambda each: round(each.share - each.flagged_share, 1))

    def offenders(self, rows: Rows, names: Sequence[str]) -> Table:
        """The sampled rows of a set, in some columns."""
        sample = self._samples[rows]
        table = sample.table.select(sample.table.positions(names))
        return table.with_sample(replace(sample, table=table, superset=None))


def _texts(sample: Sample, name: str) -> list[str]:
    """A column's distinct texts, but for those that spell numbers or dates."""
    column = sample.table.column(name)
    if column.kind is not Kind.TEXT and not column.format:
        return []
    judged = f"NOT {column.missing}" if column.kind is Kind.TEXT else column.invalid
    query = f"SELECT DISTINCT {column.text} FROM ({sample.table.source}) WHERE {judged} ORDER BY 1"
    return [text for (text,) in sample.table.engine.run(query)]
