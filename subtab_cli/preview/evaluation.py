"""The exact score of a sub-table, over all rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.errors import UsageError
from subtab_cli.mining.items import Thresholds, likely_items, table_items
from subtab_cli.mining.lattice import Lattice
from subtab_cli.preview.score import Score, Scorer
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Evaluation:
    """`describable` is the number of cells that any rule describes."""

    rows: tuple[int, ...]
    columns: tuple[str, ...]
    score: Score
    describable: int
    total_rows: int


def exact_scorer(table: Table, bins: Bins, thresholds: Thresholds, alpha: float) -> Scorer:
    coded = code_sample(table.sample, bins)
    wanted = likely_items(coded, table.size, thresholds, idle_columns(table))
    items = table_items(table, bins, wanted)
    return Scorer(Lattice(items, thresholds), alpha, exact=True)


def evaluate_rows(
    table: Table, bins: Bins, scorer: Scorer, rows: Sequence[int], columns: Sequence[int]
) -> Evaluation:
    """Score the rows with these numbers in the columns at these positions."""
    score = scorer.score(_codes(table, bins, rows), columns)
    names = tuple(table.names[at] for at in columns)
    return Evaluation(tuple(rows), names, score, int(scorer.describable.sum()), table.size)


def _codes(table: Table, bins: Bins, rows: Sequence[int]) -> Ints:
    if len(set(rows)) < len(rows):
        raise UsageError(f"row {next(r for r in rows if rows.count(r) > 1)} is given twice")
    found = select_rows(table, rows, [each.sql for each in bins])
    for row in rows:
        if row not in found:
            if table.conditions and 0 < row <= table.source_rows:
                raise UsageError(f"row {row} of {table.name} does not meet --where")
            raise UsageError(f"no row {row} in {table.name}; rows are numbered from 1")
    return np.array([found[row] for row in rows], np.intp).reshape(-1, len(bins)).T
