"""The classes of a preview's targets, counted on all rows so that none is missed."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import code_sample, count_bins
from subtab_cli.table.scans.samples import with_rows
from subtab_cli.table.table import Table

#: The rows fetched of a class that the sample lacks, among which the method can choose.
_ROWS_PER_CLASS = 8


@dataclass(frozen=True)
class TargetCounts:
    """The exact rows in each bin of a target. `wanted` is the code of a bin that the user named."""

    bins: ColumnBins
    counts: tuple[int, ...]
    wanted: int | None = None


def count_targets(
    table: Table, bins: Sequence[ColumnBins], wanted: Sequence[int | None]
) -> tuple[Table, tuple[TargetCounts, ...]]:
    """The targets' counts, and the table with a sample that holds rows of every class."""
    if not bins or not table.size:
        return table, ()
    totals = count_bins(table, tuple(bins))
    sampled = code_sample(table.sample, tuple(bins)).counts
    absent = [
        own.holds(code)
        for own, total, seen in zip(bins, totals, sampled, strict=True)
        for code in range(len(own))
        if total[code] and not seen[code]
    ]
    counts = map(TargetCounts, bins, (tuple(total.tolist()) for total in totals), wanted)
    return with_rows(table, absent, _ROWS_PER_CLASS), tuple(counts)
