"""Which columns go with some rows, or with another column, by mutual information."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coarse import MOST_GROUPS
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.quality.causes import Related
from subtab_cli.quality.groupings import groupings
from subtab_cli.stats.information import entropy
from subtab_cli.table.scans.samples import flags_in, sample_where
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Sample, Table

#: How many related columns are reported.
SHOWN = 3
#: With fewer flagged rows than `ENOUGH` in the sample, up to `FETCHED` are read from the table.
ENOUGH = 30
FETCHED = 2000
#: One or two rows can show no pattern.
_LEAST_FLAGGED = 3
#: The most bins in a grouping: two more for rounded edges or `other`, then invalid and missing.
_SLOTS = MOST_GROUPS + 4
#: The least total variation distance between the bins of flagged rows and those of the others. In a
#: large table, a smaller shift is significant but explains nothing. Chosen by experiment.
_LEAST_SHIFT = 0.2
#: At this distance or more, a link is too weak to see in a chart, even if it is significant.
_MOST_DISTANCE = 0.99
#: The bound on the chance that any unrelated grouping passes the test of significance.
_FALSE_POSITIVE_RATE = 0.1
#: Distances are compared at this many decimals, so that rounding errors break no ties.
_DECIMALS = 9
#: Up to this many rows, one call that counts all groupings is quicker than a call for each.
_FEW_ROWS = 2000
#: A longer label is cut short in a sentence.
_LONGEST_LABEL = 40


class Relations:
    """All groupings of a sample's columns, which it ranks by how well they predict something.

    A grouping is one set of bins for a column. The distance between two is that of Profiler
    (Kandel et al., 2012): 1 - I(X, Y) / max(H(X), H(Y)).
    """

    def __init__(self, sample: Sample, types: Mapping[str, SemanticType | None] | None = None):
        self.sample = sample
        self.groupings: list[ColumnBins] = [
            grouping
            for cells in sample.cells
            for grouping in groupings(cells, (types or {}).get(cells.column.name))
        ]
        self.codes = self.coded(sample)
        self.totals = count_codes(self.codes)

    def coded(self, sample: Sample) -> Ints:
        """For any sample of the table, the codes of its rows, with one line for each grouping."""
        cells = {own.column.name: own for own in sample.cells}
        return np.stack([bins.code(cells[bins.column.name]) for bins in self.groupings])

    def counts(self, flags: Flags) -> Ints:
        """How many of the sample's flagged rows each bin of each grouping holds."""
        if flags.mean() > 0.5:
            return self.totals - self.counts(~flags)
        return count_codes(self.codes[:, np.flatnonzero(flags)])

    def to_rows(
        self, flagged: Ints, share: float, exclude: Collection[str] = (), most: int = SHOWN
    ) -> tuple[Related, ...]:
        """The columns that best tell flagged rows, a `share` of the table, from the others.

        `flagged` has the `count_codes` of any sample of the flagged rows. Columns whose link to
        them is not statistically significant are left out.
        """
        seen, rows = int(flagged[0].sum()), len(self.sample.rows)
        if seen < _LEAST_FLAGGED or share >= 1:
            return ()
        inside, overall = flagged / seen, self.totals / rows
        joint = np.stack([inside * share, np.maximum(overall - inside * share, 0)], axis=1)
        mutual, distances = _distances(joint)
        kept = _significant(mutual * min(seen / share, self.sample.total), joint, len(joint))
        kept &= np.abs(inside - overall).sum(axis=1) / 2 >= _LEAST_SHIFT * (1 - share)

        def describe(at: int) -> Related:
            grouping = self.groupings[at]
            lift = np.log((inside[at] + 1e-9) / (overall[at] + 1 / rows))
            # The bin that adds most to the Kullback-Leibler divergence from all rows.
            top = int(np.argmax(inside[at] * lift))
            shares = float(inside[at, top]), float(max(overall[at, top], inside[at, top] * share))
            distance = round(float(distances[at]), 6)
            label, words = grouping.labels[top], _words(grouping, top)
            return Related(grouping.column.name, grouping.name, distance, label, *shares, words)

        return tuple(map(describe, self._best(distances, kept, exclude, most)))

    def to_values(self, primary: int, most: int = SHOWN) -> tuple[Related, ...]:
        """The columns that best predict the bins of the grouping at position `primary`."""
        own = self.codes[primary]
        joint = np.stack([count_codes(self.codes[:, own == at]) for at in range(_SLOTS)], axis=1)
        mutual, distances = _distances(joint)
        kept = _significant(mutual * len(own), joint, len(joint)) & (distances < _MOST_DISTANCE)
        best = self._best(distances, kept, [self.groupings[primary].column.name], most)
        chosen = ((self.groupings[at], round(float(distances[at]), 6)) for at in best)
        return tuple(Related(each.column.name, each.name, distance) for each, distance in chosen)

    def primary(self, column: str, flagged: Array) -> int:
        """The position of the column's grouping that best sets the flagged rows apart."""
        own = [at for at, bins in enumerate(self.groupings) if bins.column.name == column]
        joint = np.stack([flagged[own], np.maximum(self.totals[own] - flagged[own], 0)], axis=1)
        return own[int(np.argmin(_distances(joint)[1].round(_DECIMALS)))]

    def position(self, related: Related) -> int:
        """The position of the grouping that a related column was found under."""
        names = [(grouping.column.name, grouping.name) for grouping in self.groupings]
        return names.index((related.column, related.grouping))

    def _best(
        self, distances: Floats, kept: Flags, exclude: Collection[str], most: int
    ) -> list[int]:
        """The positions of the closest `kept` groupings, at most one for each column."""
        best: dict[str, int] = {}
        for at in np.argsort(distances.round(_DECIMALS), kind="stable").tolist():
            name = self.groupings[at].column.name
            if kept[at] and name not in exclude and len(best) < most:
                best.setdefault(name, at)
        return list(best.values())


def _words(bins: ColumnBins, code: int) -> str:
    """A bin with its column in words, with a long value cut short."""
    labels = bins.labels
    if not bins.ranged and len(labels[code]) > _LONGEST_LABEL:
        labels[code] = labels[code][: _LONGEST_LABEL - 1] + "…"
        bins = bins.relabelled(labels)
    return bins.describe(code)


def count_codes(codes: Ints) -> Ints:
    """For each grouping, which is a line of `codes`, the number of rows in each bin."""
    if codes.shape[1] > _FEW_ROWS:
        return np.stack([np.bincount(own, minlength=_SLOTS) for own in codes])
    slots = codes + np.arange(len(codes))[:, None] * _SLOTS
    return np.bincount(slots.ravel(), minlength=len(codes) * _SLOTS).reshape(-1, _SLOTS)


def _distances(joint: Array) -> tuple[Floats, Floats]:
    """The mutual information, in bits, and the distance of each of some contingency tables."""
    a, b = entropy(joint.sum(axis=2)), entropy(joint.sum(axis=1))
    mutual = np.maximum(a + b - entropy(joint.reshape(len(joint), -1)), 0)
    return mutual, 1 - mutual / np.maximum(np.maximum(a, b), 1e-12)


def _significant(bits: Floats, joint: Array, tries: int) -> Flags:
    """A G-test of each contingency table, whose mutual information times its rows is `bits`.

    The critical value is Laurent and Massart's bound on the tail of chi-square, with a Bonferroni
    correction for the number of `tries`.
    """
    free = ((joint.sum(axis=2) > 0).sum(axis=1) - 1) * ((joint.sum(axis=1) > 0).sum(axis=1) - 1)
    surprise = np.log(tries / _FALSE_POSITIVE_RATE)
    return 2 * np.log(2) * bits > free + 2 * np.sqrt(free * surprise) + 2 * surprise


def relate(
    table: Table,
    relations: Relations,
    conditions: Sequence[str],
    counts: Sequence[int],
    excludes: Sequence[Collection[str]],
    fetch: Sequence[bool] | None = None,
) -> list[tuple[Related, ...]]:
    """For each condition, the columns that go with its rows. The lists run in parallel.

    `counts` has each condition's rows in the table, and `excludes` the columns not to report. If
    the sample has too few of a condition's rows and `fetch` allows it, one scan reads more.
    """
    flagged = list(map(relations.counts, flags_in(relations.sample, conditions)))
    scarce = [
        at
        for at, count in enumerate(counts)
        if flagged[at][0].sum() < min(ENOUGH, count)
        and count >= _LEAST_FLAGGED
        and (not fetch or fetch[at])
    ]
    if scarce:
        wanted = [conditions[at] for at in scarce]
        extra = sample_where(table, any_of(wanted), FETCHED)
        codes = relations.coded(extra)
        for at, flags in zip(scarce, flags_in(extra, wanted), strict=True):
            flagged[at] = count_codes(codes[:, flags])
    return [
        relations.to_rows(own, count / table.size, exclude)
        for own, count, exclude in zip(flagged, counts, excludes, strict=True)
    ]
