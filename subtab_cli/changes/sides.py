"""Two tables with the same columns, and one sample of both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.changes.distributions import ValueDistribution
from subtab_cli.notes import MASK
from subtab_cli.table.predicates import Predicate
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.stacking import stack_samples
from subtab_cli.table.scans.value_counts import count_values
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample, Table


@dataclass(frozen=True)
class Masking:
    """Decides whether a column, by its sampled cells, or a single text must not be shown."""

    hides_column: Callable[[EncodedColumn], bool] = lambda _: False
    hides_text: Callable[[str], bool] = lambda _: False


@dataclass(frozen=True, eq=False)
class Sides:
    """`sample` holds rows of `old` and then, where `second` is set, rows of `new`.

    Both tables have the new names. `old_names` gives the old name of each renamed column.
    """

    old: Table
    new: Table
    sample: Sample
    second: Flags
    masking: Masking
    old_names: Mapping[str, str]
    _hidden: dict[int, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls, old: Table, new: Table, size: int, masking: Masking, old_names: Mapping[str, str]
    ) -> "Sides":
        """With up to `size` rows of each side, on which the columns' meanings are decided."""
        sample, owners = stack_samples([(old, size), (new, size)], infer=True)
        # Yes and no are compared as typed, like any other category.
        columns = [
            replace(column, format=None) if column.kind is Kind.BOOLEAN else column
            for column in sample.table.columns
        ]
        sample = replace(sample, table=sample.table.with_columns(columns))
        return cls(
            old.with_columns(columns),
            new.with_columns(columns),
            sample,
            owners > 0,
            masking,
            old_names,
        )

    @property
    def cells(self) -> tuple[EncodedColumn, ...]:
        return self.sample.cells

    def hidden(self, at: int) -> bool:
        """Whether the values of the column at a position are masked."""
        if at not in self._hidden:
            cells, name = self.cells[at], self.new.names[at]
            old, new = (cells.take(np.flatnonzero(rows)) for rows in (~self.second, self.second))
            old = replace(old, column=replace(old.column, name=self.old_names.get(name, name)))
            self._hidden[at] = any(map(self.masking.hides_column, (old, new)))
        return self._hidden[at]

    def shown(self, at: int, text: str, spell: Callable[[str], str] = str) -> str:
        """A value of the column at a position as `spell` writes it, or the mask in its place."""
        is_text = self.new.columns[at].type == "VARCHAR"
        hidden = self.hidden(at) or (is_text and self.masking.hides_text(text))
        return MASK if hidden else spell(text)

    def sampled(
        self, at: int, rows: Flags | bool = True
    ) -> tuple[ValueDistribution, ValueDistribution]:
        """A column on each side, among some rows of the sample."""
        before, after = (
            ValueDistribution.of(self.cells[at], side & rows, sampled=int(side.sum()) < table.size)
            for table, side in ((self.old, ~self.second), (self.new, self.second))
        )
        return before, after

    def counted(
        self, positions: Sequence[int], within: Predicate | None = None, rows: Flags | bool = True
    ) -> list[tuple[ValueDistribution, ValueDistribution]]:
        """Columns on each side, counted on all rows unless they have too many distinct values.

        `within` is a segment to keep to, and `rows` are its rows in the sample.
        """
        found = [list(self.sampled(at, rows)) for at in positions]
        for side, (table, own) in enumerate([(self.old, ~self.second), (self.new, self.second)]):
            # A few numbers too long for doubles are text in the sample, but not in value counts.
            places = [
                place
                for place, pair in enumerate(found)
                if pair[side].sampled and pair[side].ordered == pair[side].column.kind.ordered
            ]
            if not places:
                continue
            wanted = [positions[place] for place in places]
            table = table if within is None else table.filter(within)
            size, numbers = table.size, self.sample.rows[own & rows]
            if len(numbers) < size:
                sample = Sample(self.sample.table.select(wanted), numbers, size, self.sample)
                counts = count_values(table.with_columns(sample.table.columns), sample)
                for place, each in zip(places, counts, strict=True):
                    if each.complete:
                        found[place][side] = ValueDistribution.of_counts(each, size)
        return [(before, after) for before, after in found]
