"""What the other columns say about a column's categories, from a sample of each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import fit_column
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.hierarchy.domains import Attribute, Categories
from subtab_cli.notes import note
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.samples import sample_strata
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

#: So many categories, the commonest, are clustered.
MOST_CLUSTERED = 5_000
#: A category with fewer rows in the sample gets a sample of its own, of about half as many again.
_ENOUGH_ROWS = 8
#: An attribute's commonest values count as evidence, as far as all rules fit in `_MOST_RULES`.
_MOST_CONSEQUENCES = 500
_MOST_RULES = 4_000_000
#: In a very wide table, only so many pairs of a column of categories and an attribute are read.
_MOST_PAIRS = 10_000
_FEWEST_ATTRIBUTES = 20


@dataclass(frozen=True, eq=False)
class _Binned:
    """A column of the sample, in the bins that rules conclude."""

    cells: EncodedColumn
    bins: ColumnBins

    @property
    def name(self) -> str:
        return self.cells.column.name

    @cached_property
    def codes(self) -> Ints:
        return self.bins.code(self.cells)

    @cached_property
    def width(self) -> int:
        """How many bins are evidence. Sharing a missing, invalid or `other` cell is none."""
        return sum(each.kind in ("range", "values") for each in self.bins.bins)


@dataclass(frozen=True)
class Evidence:
    """`weights` are the attributes' by name. `popularity` is the least rows, or share of rows,
    of a value that has rules. Numbers are evidence in `bin_count` ranges.
    """

    table: Table
    weights: Mapping[str, float]
    popularity: float
    bin_count: int

    def categories(self, own: EncodedColumn, values: tuple[str, ...], counts: Ints) -> Categories:
        """The domain of a column of the sample, given its values and their exact counts."""
        column = own.column
        least = self.popularity * (self.table.size if self.popularity < 1 else 1)
        commonest = np.argsort(-counts, kind="stable")[:MOST_CLUSTERED]
        known = np.sort(commonest[counts[commonest] >= least - 1e-9])
        evidence = self._attributes(column, len(known))
        names = [values[at] for at in known.tolist()]
        seen, together = _count_rules(own, names, evidence)
        scarce = np.flatnonzero(seen < np.minimum(counts[known], _ENOUGH_ROWS))
        if len(scarce):
            wanted = {names[at]: int(counts[known[at]]) for at in scarce.tolist()}
            read = {column.name, *(each.name for each in evidence)}
            table = self.table.select([at for at, n in enumerate(self.table.names) if n in read])
            extra = sample_strata(table, column, wanted, 3 * _ENOUGH_ROWS // 2)
            cells = {each.column.name: each for each in extra.cells}
            more = [_Binned(cells[each.name], each.bins) for each in evidence]
            seen[scarce], together[scarce] = _count_rules(cells[column.name], list(wanted), more)
        examined = np.zeros(len(values), dtype=np.int64)
        examined[known] = seen
        attributes = tuple(
            Attribute(each.name, self.weights.get(each.name, 1.0), each.width) for each in evidence
        )
        return Categories(column, values, counts, attributes, examined, together[seen > 0])

    def _attributes(self, column: Column, premises: int) -> list[_Binned]:
        """The other columns that describe rows."""
        others = [cells for cells in self._describing if cells.column.name != column.name]
        others = others[: self._most_attributes]
        texts = sum(not cells.ordered for cells in others)
        most = min(_MOST_CONSEQUENCES, max(10, _MOST_RULES // max(premises * texts, 1)))
        return [self._binned(c, 0 if c.ordered else min(most, len(c.values))) for c in others]

    @cached_property
    def _binned(self) -> Callable[[EncodedColumn, int], _Binned]:
        """Numbers in ranges, or so many commonest values. Many trees share each."""

        def binned(cells: EncodedColumn, most: int) -> _Binned:
            bins = _commonest(cells, most) if most else fit_column(cells, self.bin_count)
            return _Binned(cells, bins)

        return cache(binned)

    @cached_property
    def _most_attributes(self) -> int:
        premises = sum(not cells.ordered for cells in self.table.sample.cells)
        most = max(_FEWEST_ATTRIBUTES, len(self.weights) + 1, _MOST_PAIRS // max(premises, 1))
        if len(self._describing) > most + 1:
            note(f"categories are compared on {most} columns; --weight chooses which")
        return most

    @cached_property
    def _describing(self) -> list[EncodedColumn]:
        """Those that were given a weight come first."""
        describing = [
            cells
            for cells in self.table.sample.cells
            if len(cells.values)
            and self.weights.get(cells.column.name, role_of(cells) is Role.PLAIN)
        ]
        return sorted(describing, key=lambda cells: cells.column.name not in self.weights)


def _commonest(cells: EncodedColumn, most: int) -> ColumnBins:
    kept = np.argsort(-cells.counts, kind="stable")[:most]
    return ColumnBins.of_values(cells.column, cells.values[kept].tolist())


def _count_rules(
    own: EncodedColumn, premises: Sequence[str], evidence: Sequence[_Binned]
) -> tuple[Ints, Ints]:
    """For each premise, its rows in a sample, and how many of them are in each bin."""
    size = len(premises)
    line = {value: at for at, value in enumerate(premises)}
    lines = np.array([*(line.get(value, size) for value in own.values.tolist()), size, size])
    lines = lines[own.codes]
    blocks = [np.zeros((size, 0), dtype=np.int32)]
    for each in evidence:
        bins = len(each.bins)
        counts = np.bincount(lines * bins + each.codes, minlength=(size + 1) * bins)
        blocks.append(counts.reshape(-1, bins)[:size, : each.width].astype(np.int32))
    return np.bincount(lines, minlength=size + 1)[:size], np.hstack(blocks)
