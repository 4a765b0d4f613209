"""The first step of PKI: inferring rules from a column's categories to the other columns' values.

The rules are counted on the sample. Categories that are rare there get a stratified sample.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import finite_values, fit_column
from subtab_cli.binning.strategies import disc_edges
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.hierarchy.profiles import Attribute, Profiles
from subtab_cli.notes import note
from subtab_cli.options.amounts import least_rows
from subtab_cli.options.tah import CorrelationOptions, is_informed
from subtab_cli.spelling import option
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.samples import sample_strata
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

#: Only this many of the most frequent categories are clustered, since that takes quadratic memory.
MOST_CLUSTERED = 5_000
#: A category with fewer rows than this in the table's sample is sampled again on its own.
_ENOUGH_ROWS = 8
#: The expected size of that second sample. It is random, so this leaves a margin.
_RESAMPLED_ROWS = 12
#: That takes a scan for each column, so it is skipped if there are more columns than this to read.
_MOST_RESAMPLED = 100
#: An attribute of categories has a bin for each of its most frequent values. Their number is chosen
#: within these bounds so that the contingency table has about `_MOST_RULES` cells at most.
_FEWEST_BINS, _MOST_BINS = 10, 500
_MOST_RULES = 4_000_000
#: The informed method knows the order of ranges, so narrow ones do it no harm. It cuts this many
#: times as many, which lets a node be named by a close range.
_FINER = 4
#: To bound the time on a very wide table, the attributes are limited so that there are at most this
#: many pairs of a column of categories and an attribute, but never to under `_FEWEST_ATTRIBUTES`.
_MOST_PAIRS = 10_000
_FEWEST_ATTRIBUTES = 20


@dataclass(frozen=True, eq=False)
class _BinnedColumn:
    """An attribute's sampled cells, with the bins that are the rules' consequences."""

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
        """The number of bins that rules use: all but `missing`, `invalid` and `other`."""
        return sum(each.kind in ("range", "values") for each in self.bins.bins)

    @cached_property
    def attribute(self) -> Attribute:
        values = tuple(value for each in self.bins.bins for value in each.values)
        type_ = self.cells.column.value_type
        return Attribute(self.name, 1.0, self.width, type_, values, tuple(self.bins.edges))


@dataclass(frozen=True)
class RuleCounter:
    """Counts the rules of a table's columns. It caches the attributes' bins, which they share."""

    table: Table
    options: CorrelationOptions
    #: How many domains will be read.
    expected: int

    @property
    def _informed(self) -> bool:
        return is_informed(self.options)

    @cached_property
    def _weights(self) -> Mapping[str, float]:
        return self.options["weights"] or {}

    def categories(self, own: EncodedColumn, values: tuple[str, ...], counts: Ints) -> Profiles:
        """The domain of a column, given its sampled cells, its values and their exact counts."""
        column, least = own.column, least_rows(self.options["popularity"], self.table.size)
        commonest = np.argsort(-counts, kind="stable")[:MOST_CLUSTERED]
        known = np.sort(commonest[counts[commonest] >= least])
        binned = self._attributes(column, len(known))
        names = [values[at] for at in known.tolist()]
        seen, together = _count_rules(own, names, binned)
        scarce = np.flatnonzero(seen < np.minimum(counts[known], _ENOUGH_ROWS))
        if len(scarce) and self._trees <= _MOST_RESAMPLED:
            wanted = {names[at]: int(counts[known[at]]) for at in scarce.tolist()}
            read = {column.name, *(each.name for each in binned)}
            table = self.table.select([at for at, n in enumerate(self.table.names) if n in read])
            extra = sample_strata(table, column, wanted, _RESAMPLED_ROWS)
            cells = {each.column.name: each for each in extra.cells}
            more = [_BinnedColumn(cells[each.name], each.bins) for each in binned]
            seen[scarce], together[scarce] = _count_rules(cells[column.name], list(wanted), more)
        examined = np.zeros(len(values), dtype=np.int64)
        examined[known] = seen
        attributes = tuple(each.attribute for each in binned)
        attributes = tuple(
            replace(each, weight=self._weights[each.name]) if each.name in self._weights else each
            for each in attributes
        )
        found = Profiles(column, values, counts, examined, attributes, together[seen > 0])
        return found.most_telling() if self._informed else found

    def _attributes(self, column: Column, premises: int) -> list[_BinnedColumn]:
        """The attributes of a column that has this many clustered values (`premises`)."""
        others = [cells for cells in self._candidates if cells.column.name != column.name]
        others = others[: self._most_attributes]
        texts = sum(not cells.ordered for cells in others)
        most = min(_MOST_BINS, max(_FEWEST_BINS, _MOST_RULES // max(premises * texts, 1)))
        return [self._binned(c, 0 if c.ordered else min(most, len(c.values))) for c in others]

    @cached_property
    def _binned(self) -> Callable[[EncodedColumn, int], _BinnedColumn]:
        """A cached function that gives a column `most` bins of values, or ranges if that is 0."""

        def binned(cells: EncodedColumn, most: int) -> _BinnedColumn:
            count = self.options["bin_count"]
            if most:
                return _BinnedColumn(cells, _commonest(cells, most))
            if self._informed:
                return _BinnedColumn(cells, _fine_ranges(cells, _FINER * count))
            return _BinnedColumn(cells, fit_column(cells, count))

        return cache(binned)

    @cached_property
    def _trees(self) -> int:
        """The most columns of categories that will be read."""
        return min(sum(not cells.ordered for cells in self.table.sample.cells), self.expected)

    @cached_property
    def _most_attributes(self) -> int:
        most = max(_FEWEST_ATTRIBUTES, len(self._weights) + 1, _MOST_PAIRS // max(self._trees, 1))
        if len(self._candidates) > most + 1:
            note(f"categories are compared on {most} columns; {option('weights')} chooses which")
        return most

    @cached_property
    def _candidates(self) -> list[EncodedColumn]:
        """The columns that can be attributes, those with a given weight first.

        Identifiers, names and free text are left out unless they have a weight.
        """
        candidates = [
            cells
            for cells in self.table.sample.cells
            if len(cells.values)
            and self._weights.get(cells.column.name, role_of(cells) is Role.PLAIN)
        ]
        return sorted(candidates, key=lambda cells: cells.column.name not in self._weights)


def _commonest(cells: EncodedColumn, most: int) -> ColumnBins:
    kept = np.argsort(-cells.counts, kind="stable")[:most]
    return ColumnBins.of_values(cells.column, cells.values[kept].tolist())


def _fine_ranges(cells: EncodedColumn, parts: int) -> ColumnBins:
    """A bin for each finite value if there are at most `parts`, or else so many ranges."""
    values, counts = finite_values(cells)
    if len(values) <= parts:
        return ColumnBins.of_values(cells.column, values.tolist())
    return ColumnBins.of_ranges(cells.column, disc_edges(values, counts, parts, cells.column.kind))


def _count_rules(
    own: EncodedColumn, premises: Sequence[str], binned: Sequence[_BinnedColumn]
) -> tuple[Ints, Ints]:
    """For each premise, its rows in a sample, and how many of them are in each bin."""
    size = len(premises)
    code_of = {value: at for at, value in enumerate(premises)}
    # Other values, invalid cells and missing cells get the extra code `size`, which is dropped.
    recoded = [*(code_of.get(value, size) for value in own.values.tolist()), size, size]
    premise_codes = np.array(recoded)[own.codes]
    blocks = [np.zeros((size, 0), dtype=np.int32)]
    for each in binned:
        bins = len(each.bins)
        counts = np.bincount(premise_codes * bins + each.codes, minlength=(size + 1) * bins)
        blocks.append(counts.reshape(-1, bins)[:size, : each.width].astype(np.int32))
    return np.bincount(premise_codes, minlength=size + 1)[:size], np.hstack(blocks)
