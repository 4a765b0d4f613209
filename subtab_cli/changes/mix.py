"""Splitting the change in a mean into mix and rate, by Kitagawa's decomposition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import fit_column
from subtab_cli.changes.results import GroupShift, MixAndRate, TargetChange
from subtab_cli.changes.sides import Sides
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import UsageError
from subtab_cli.spelling import option
from subtab_cli.table.scans.sums import sum_where

#: The columns by which the change is split, unless the user names some.
_SPLITS = 3
#: A column whose groups explain this share of the target's variance only restates it.
_RESTATES = 0.9
#: Groups with rows on both sides must hold this share of the rows, or there is no rate to compare.
_LEAST_SHARED = 0.5
#: A difference of under this many standard errors arises by chance one time in twenty.
_CHANCE = 1.96


@dataclass(frozen=True)
class Averaged:
    """What is averaged: its SQL, and its `numbers` in the sample. `at` is its column's position."""

    name: str
    at: int
    is_rate: bool
    sql: str
    numbers: Floats


def target_change(sides: Sides, target: Averaged, by: Sequence[int]) -> TargetChange:
    """The exact means, split by the columns `by`, or else by those whose mix explains most."""
    chosen = by or _likely_columns(sides, target)
    bins = [fit_column(sides.cells[at]) for at in chosen]
    groups = ["true", *(each.holds(code) for each in bins for code in range(len(each)))]
    sums = [sum_where(t, [(each, target.sql) for each in groups]) for t in (sides.old, sides.new)]
    counts = np.array([[each.known for each in side] for side in sums], float)
    means = np.array([[each.mean for each in side] for side in sums])
    for table, known in zip((sides.old, sides.new), counts[:, 0], strict=True):
        if not known:
            raise UsageError(f'{option("target")}: "{target.name}" has no value in {table.name}')
    starts = np.cumsum([1, *map(len, bins)])
    splits = [
        _split(sides, at, own, counts[:, start : start + len(own)], means[:, start:][:, : len(own)])
        for at, own, start in zip(chosen, bins, starts, strict=False)
    ]
    old, new = means[:, 0].tolist()
    known = target.numbers[~np.isnan(target.numbers)]
    error = (known.std() if len(known) else 0) * np.sqrt((1 / counts[:, 0]).sum())
    ordered = splits if by else sorted(splits, key=lambda each: -abs(each.mix))
    within_chance = bool(abs(new - old) <= _CHANCE * error)
    return TargetChange(target.name, target.is_rate, old, new, within_chance, tuple(ordered))


def _parts(counts: Floats, means: Floats) -> tuple[Floats, Floats, Floats]:
    """Each group's shares, mix and rate. A group on one side alone counts as mix."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    filled = np.nan_to_num(np.where(counts > 0, means, means[::-1]))
    overall = (shares * filled).sum() / 2
    # Measured from the overall mean, a group that grows adds to the mix only if it is above it.
    mix = (shares[1] - shares[0]) * (filled.mean(axis=0) - overall)
    return shares, mix, shares.mean(axis=0) * (filled[1] - filled[0])


def _likely_columns(sides: Sides, target: Averaged) -> list[int]:
    known = ~np.isnan(target.numbers)
    numbers, second, mixes = target.numbers[known], sides.second[known], {}
    for at, cells in enumerate(sides.cells):
        if at == target.at or not known.any() or role_of(cells) is not Role.PLAIN:
            continue
        bins = fit_column(cells)
        codes, size = bins.code(cells)[known].astype(np.intp), len(bins)
        counts, sums = (
            np.bincount(codes + size * second, weights, 2 * size).reshape(2, size).astype(float)
            for weights in (None, numbers)
        )
        pooled = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        shared = counts[:, counts.all(axis=0)].sum() >= _LEAST_SHARED * len(codes)
        varied = 0 < pooled[codes].var() < _RESTATES * numbers.var()
        if shared and varied and not sides.hidden(at):
            mixes[at] = abs(_parts(counts, sums / np.maximum(counts, 1))[1].sum())
    return sorted(mixes, key=lambda at: -mixes[at])[:_SPLITS]


def _split(sides: Sides, at: int, bins: ColumnBins, counts: Floats, means: Floats) -> MixAndRate:
    shares, mix, rate = _parts(counts, means)
    groups = []
    for code in np.argsort(-np.abs(mix) - np.abs(rate), kind="stable").tolist():
        if counts[:, code].any():
            old, new = (None if np.isnan(mean) else mean for mean in means[:, code].tolist())
            label = sides.shown(at, bins.labels[code])
            sizes = float(shares[0, code]), float(shares[1, code])
            groups.append(GroupShift(label, sizes, (old, new), float(mix[code]), float(rate[code])))
    return MixAndRate(bins.column.name, float(mix.sum()), float(rate.sum()), tuple(groups))
