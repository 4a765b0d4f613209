"""Which columns go with some rows, or with another column, by mutual information."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.columns.semantic_types import HigherType
from subtab_cli.quality.causes import Related
from subtab_cli.quality.groupings import MOST_GROUPS, Grouping, groupings
from subtab_cli.stats.information import entropy
from subtab_cli.table.scans.samples import flags_in, sample_where
from subtab_cli.table.table import Sample, Table

SHOWN = 3
#: With fewer flagged rows than this in the sample, it pays to fetch them from the table.
ENOUGH = 30
FETCHED = 2000
_SLOTS = MOST_GROUPS + 4


class Relations:
    """Every grouping of every column of a sample, ready to be ranked.

    The distance is the paper's: 1 - I(X, Y) / max(H(X), H(Y)).
    """

    def __init__(self, sample: Sample, types: Mapping[str, HigherType | None] | None = None):
        self.sample = sample
        self.groupings: list[Grouping] = [
            grouping
            for cells in sample.cells
            for grouping in groupings(cells, (types or {}).get(cells.column.name))
        ]
        self.codes = self.coded(sample)
        self.totals = count_codes(self.codes)

    def coded(self, sample: Sample) -> Ints:
        """The groups of any sample of the table, as groupings by rows."""
        cells = {own.column.name: own for own in sample.cells}
        return np.stack([grouping.codes(cells[grouping.column]) for grouping in self.groupings])

    def counts(self, flags: Flags) -> Ints:
        """How many of the sample's flagged rows each group of each grouping holds."""
        if flags.mean() > 0.5:
            return self.totals - self.counts(~flags)
        return count_codes(self.codes[:, np.flatnonzero(flags)])

    def to_rows(
        self, flagged: Ints, share: float, exclude: Collection[str] = (), most: int = SHOWN
    ) -> tuple[Related, ...]:
        """The columns that best tell flagged rows, a `share` of the table, from the others.

        `flagged` counts any sample of them by group. What chance would explain is left out.
        """
        seen, rows = int(flagged[0].sum()), len(self.sample.rows)
        if seen < 3 or share >= 1:
            return ()
        inside, overall = flagged / seen, self.totals / rows
        joint = np.stack([inside * share, np.maximum(overall - inside * share, 0)], axis=1)
        shared, distances = _distances(joint)
        real = _beyond_chance(shared * min(seen / share, self.sample.total), joint, len(joint))
        # A shift of a few points is real in a large table, and explains nothing.
        real &= np.abs(inside - overall).sum(axis=1) / 2 >= 0.2 * (1 - share)

        def describe(at: int) -> Related:
            grouping = self.groupings[at]
            lift = np.log((inside[at] + 1e-9) / (overall[at] + 1 / rows))
            top = int(np.argmax(inside[at] * lift))
            shares = float(inside[at, top]), float(max(overall[at, top], inside[at, top] * share))
            distance = round(float(distances[at]), 6)
            label, words = grouping.labels[top], grouping.words(top)
            return Related(grouping.column, grouping.name, distance, label, *shares, words)

        return tuple(map(describe, self._best(distances, real, exclude, most)))

    def to_values(self, primary: int, most: int = SHOWN) -> tuple[Related, ...]:
        """The columns that best predict the groups of the grouping at position `primary`."""
        own = self.codes[primary]
        joint = np.stack([count_codes(self.codes[:, own == at]) for at in range(_SLOTS)], axis=1)
        shared, distances = _distances(joint)
        # In a large sample, a link too faint to see in a chart is still beyond chance.
        real = _beyond_chance(shared * len(own), joint, len(joint)) & (distances < 0.99)
        best = self._best(distances, real, [self.groupings[primary].column], most)
        chosen = ((self.groupings[at], round(float(distances[at]), 6)) for at in best)
        return tuple(Related(each.column, each.name, distance) for each, distance in chosen)

    def primary(self, column: str, flagged: Array) -> int:
        """The position of the column's grouping that best sets the flagged rows apart."""
        own = [at for at, grouping in enumerate(self.groupings) if grouping.column == column]
        joint = np.stack([flagged[own], np.maximum(self.totals[own] - flagged[own], 0)], axis=1)
        return own[int(np.argmin(_distances(joint)[1].round(9)))]

    def position(self, related: Related) -> int:
        names = [(grouping.column, grouping.name) for grouping in self.groupings]
        return names.index((related.column, related.grouping))

    def _best(
        self, distances: Floats, real: Flags, exclude: Collection[str], most: int
    ) -> list[int]:
        best: dict[str, int] = {}
        for at in np.argsort(distances.round(9), kind="stable").tolist():
            if real[at] and self.groupings[at].column not in exclude and len(best) < most:
                best.setdefault(self.groupings[at].column, at)
        return list(best.values())


def count_codes(codes: Ints) -> Ints:
    """The counts of each group, for each row of `codes`."""
    if codes.shape[1] > 2000:
        return np.stack([np.bincount(own, minlength=_SLOTS) for own in codes])
    slots = codes + np.arange(len(codes))[:, None] * _SLOTS
    return np.bincount(slots.ravel(), minlength=len(codes) * _SLOTS).reshape(-1, _SLOTS)


def _distances(joint: Array) -> tuple[Floats, Floats]:
    a, b = entropy(joint.sum(axis=2)), entropy(joint.sum(axis=1))
    shared = np.maximum(a + b - entropy(joint.reshape(len(joint), -1)), 0)
    return shared, 1 - shared / np.maximum(np.maximum(a, b), 1e-12)


def _beyond_chance(bits: Floats, joint: Array, tries: int) -> Flags:
    """A G-test, with Laurent and Massart's bound on the tail of chi-square."""
    free = ((joint.sum(axis=2) > 0).sum(axis=1) - 1) * ((joint.sum(axis=1) > 0).sum(axis=1) - 1)
    surprise = np.log(10 * tries)
    return 2 * np.log(2) * bits > free + 2 * np.sqrt(free * surprise) + 2 * surprise


def relate(
    table: Table,
    relations: Relations,
    conditions: Sequence[str],
    counts: Sequence[int],
    excludes: Sequence[Collection[str]],
    fetch: Sequence[bool] | None = None,
) -> list[tuple[Related, ...]]:
    """For each condition, which so many rows meet, the related columns but for its excluded.

    One scan gets the rows that the sample lacks, where `fetch` allows.
    """
    flagged = list(map(relations.counts, flags_in(relations.sample, conditions)))
    scarce = [
        at
        for at, count in enumerate(counts)
        if flagged[at][0].sum() < min(ENOUGH, count) and count >= 3 and (not fetch or fetch[at])
    ]
    if scarce:
        wanted = [conditions[at] for at in scarce]
        extra = sample_where(table, " OR ".join(f"({each})" for each in wanted), FETCHED)
        codes = relations.coded(extra)
        for at, flags in zip(scarce, flags_in(extra, wanted), strict=True):
            flagged[at] = count_codes(codes[:, flags])
    return [
        relations.to_rows(own, count / table.size, exclude)
        for own, count, exclude in zip(flagged, counts, excludes, strict=True)
    ]
