"""The definitions of rules and of the score, written for clarity alone."""

import itertools

import numpy as np

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import Coded
from subtab_cli.table.scans.chunks import chunks
from subtab_cli.table.schema.column import Column


def random_codes(random, columns, rows, values=3):
    """Columns by rows, in which each column copies a hidden class more or less often."""
    hidden = random.integers(values, size=rows)
    noise = random.integers(random.integers(2, values + 1, (columns, 1)), size=(columns, rows))
    copies = random.random((columns, rows)) < random.random((columns, 1))
    return np.where(copies, hidden, noise).astype(np.uint8)


def coded_from(codes):
    values = [float(value) for value in range(codes.max() + 1)]
    columns = (Column(f"c{at}", "BIGINT") for at in range(len(codes)))
    return Coded(tuple(ColumnBins.of_values(column, values) for column in columns), codes)


def naive_rules(codes, thresholds):
    """The columns and the rows of every itemset of three or more that some split makes a rule."""

    def rows_of(items):
        return np.all([codes[column] == value for column, value in items], axis=0)

    rules = []
    for size in range(3, len(codes) + 1):
        for columns in itertools.combinations(range(len(codes)), size):
            for values in np.unique(codes[list(columns)], axis=1).T:
                items = list(zip(columns, values, strict=True))
                count = rows_of(items).sum()
                bases = [rows_of([item]).sum() for item in items if item[0] in thresholds.targets]
                bases = bases if thresholds.targets else [codes.shape[1]]
                if not any(count >= thresholds.support * base - 1e-9 for base in bases):
                    continue
                splits = (itertools.combinations(items, left) for left in range(1, size))
                if any(
                    count >= thresholds.confidence * rows_of(left).sum() - 1e-9
                    for left in itertools.chain(*splits)
                ):
                    rules.append((list(columns), rows_of(items)))
    return rules


def naive_score(codes, rules, rows, columns, alpha):
    describable, covered = np.zeros((2, *codes.shape), bool)
    for used, holds in rules:
        describable[used] |= holds
        if set(used) <= set(columns) and holds[list(rows)].any():
            covered[used] |= holds
    coverage = covered.sum() / describable.sum() if rules else 0
    pairs = itertools.combinations(codes[np.ix_(columns, rows)].T, 2)
    diversity = 1 - np.mean([np.mean(a == b) for a, b in pairs])
    return alpha * coverage + (1 - alpha) * diversity


def scanned_cells(table, expressions, type_):
    """The batches of a scan, side by side."""
    return chunks(table, expressions, type_, lambda batches: [(np.hstack(list(batches)), 0)])[0]
