"""Describing how a column's distribution changed, in words and in figures."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.changes.distributions import ValueDistribution, classes_of, distance, side_by_side
from subtab_cli.changes.results import ColumnState
from subtab_cli.changes.sides import Sides
from subtab_cli.table.predicates import Predicate
from subtab_cli.table.sampling.encoded import FEW_VALUES
from subtab_cli.table.scans.histograms import bar_counts
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.words import percent, rounded

_DECILES = [at / 10 for at in range(1, 10)]
#: A factor or an offset describes a change if it leaves under this share of the deciles' movement.
_UNEXPLAINED = 0.25
#: From this factor, "times larger" reads better than a percentage.
_TIMES = 1.95
#: A factor this near a power of ten is stated as that, since two samples give it no more exactly.
_NEAR_POWER = 0.05
#: If under this share of the values has crossed any threshold, only the ends have moved.
_BULK = 0.02
_BARS = 10
#: A histogram leaves out this share at each end, so that a few extremes do not flatten it.
_TAIL = 0.01
_SHOWN_VALUES = 3
#: Of many categories, one is shown only if its share moved by this much.
_LEAST_GAP = 0.002


def describe(sides: Sides, at: int, before: ValueDistribution, after: ValueDistribution) -> str:
    """The largest part of a column's change, as words that follow its name."""
    bins = classes_of(before, after)
    old, new = before.binned(bins), after.binned(bins)
    gaps = np.abs(old / before.rows - new / after.rows)
    both = min(before.valid / before.rows, after.valid / after.rows)
    if max(gaps[-2:]) >= both * distance(old[:-2], new[:-2]):
        code = -1 if gaps[-1] >= gaps[-2] else -2
        return f"is {bins.labels[code]} {_shares(old[code] / before.rows, new[code] / after.rows)}"
    if sides.hidden(at):
        return "has other values"
    values, counts = side_by_side(before, after)
    if after.ordered and (words := _moved(before, after, few=len(values) <= FEW_VALUES)):
        return words
    shares = counts / [[before.rows], [after.rows]]
    gains = shares[1] - shares[0]
    # Where one value loses much and many gain a little, the loss says more.
    most = int(gains.argmax() if 2 * gains.max() >= -gains.min() else gains.argmin())
    spell = after.column.literal if isinstance(values[most], str) else str
    value = sides.shown(at, _spell(after.column, values[most]), spell)
    return f"is {value} {_shares(*shares[:, most])}"


def segment_words(clauses: Sequence[Predicate]) -> str:
    """Conditions for a reader: as SQL where that is plain, and otherwise in words."""
    plain = (each.words if each.where.startswith(("(", "NOT")) else each.where for each in clauses)
    return " AND ".join(plain)


def factor_words(factor: float, digits: int) -> str:
    """
    >>> [factor_words(factor, 2) for factor in (101.3, 0.1, 1.08, 0.75, -1)]
    ['100 times larger', '10 times smaller', '8% larger', '25% smaller', 'multiplied by -1']
    """
    if factor <= 0:
        return f"multiplied by {significant(factor, digits)}"
    size, way = (factor, "larger") if factor > 1 else (1 / factor, "smaller")
    if size >= _TIMES:
        return f"{significant(size, digits)} times {way}"
    return f"{significant(abs(factor - 1) * 100, digits)}% {way}"


def offset_words(column: Column, offset: float, digits: int) -> str:
    """
    >>> offset_words(Column("x", "DOUBLE"), -2.5, 2), offset_words(Column("t", "DATE"), 86400, 2)
    ('lower by 2.5', '1 day later')
    """
    if not column.kind.temporal:
        return f"{'higher' if offset > 0 else 'lower'} by {significant(abs(offset), digits)}"
    units = {"day": 86400, "hour": 3600, "minute": 60}
    unit = next((unit for unit, seconds in units.items() if abs(offset) >= seconds), "second")
    count = significant(abs(offset) / units.get(unit, 1), digits)
    return f"{count} {unit}{'s' * (count != '1')} {'later' if offset > 0 else 'earlier'}"


def significant(value: float, digits: int) -> str:
    return rounded(float(f"{value:.{digits}g}"))


def _shares(old: float, new: float) -> str:
    was, now = percent(old), percent(new)
    if was == now:
        was, now = f"{old:.2%}", f"{new:.2%}"
    return f"in {now} of rows (was {was})"


def _moved(before: ValueDistribution, after: ValueDistribution, *, few: bool) -> str | None:
    """Words for numbers or dates that moved, or None if one value's share says more."""
    column, old, new = after.column, before.quantiles(_DECILES), after.quantiles(_DECILES)
    if old is None or new is None:
        return None
    values, counts = side_by_side(before, after)
    if few and counts.all(axis=0).sum() * 2 >= len(values):
        return None
    gains = counts[1] / after.valid - counts[0] / before.valid
    if gains.max() > max(2 * -gains.min(), np.abs(gains.cumsum()).max() / 2):
        return None
    if column.kind.temporal or np.abs(gains.cumsum()).max() < _BULK:
        was, now = (
            " to ".join(_spell(column, end) for end in each.values[[0, -1]])
            for each in (before, after)
        )
        if was != now:
            return (
                f"runs from {now} (was {was}){' in a sample' * (before.sampled or after.sampled)}"
            )
    elif words := _factor_or_offset(column, old, new):
        return words
    place = int(np.abs(new - old).argmax()) if old[4] == new[4] else 4
    if old[place] == new[place]:
        return None
    name = "median" if place == 4 else f"{(place + 1) * 10}th percentile"
    return f"has a {name} of {_spell(column, new[place])} (was {_spell(column, old[place])})"


def _factor_or_offset(column: Column, old: Floats, new: Floats) -> str | None:
    with np.errstate(all="ignore"):
        moved, offset = np.abs(new - old).sum(), float(np.median(new - old))
        factor = float(np.abs(new).sum() / np.abs(old).sum())
        scaled, shifted = np.abs(new - old * factor).sum(), np.abs(new - old - offset).sum()
    if scaled < _UNEXPLAINED * moved and scaled <= shifted and 0 < factor < math.inf:
        power = 10.0 ** round(math.log10(factor))
        factor = (
            power if power != 1 and math.isclose(factor, power, rel_tol=_NEAR_POWER) else factor
        )
        return f"is about {factor_words(factor, 2)}"
    if shifted < _UNEXPLAINED * moved:
        return f"is {offset_words(column, offset, 2).replace('by', 'by about')}"
    return None


def _spell(column: Column, value: float | str) -> str:
    if isinstance(value, str):
        return value
    return (
        column.spell(round(value))
        if column.kind.temporal and np.isfinite(value)
        else rounded(value, 6)
    )


def states(
    sides: Sides, at: int, before: ValueDistribution, after: ValueDistribution
) -> tuple[ColumnState, ColumnState]:
    """The figures that are shown of a column before and after."""
    old, new = (ColumnState(d.rows, d.missing, d.invalid, d.sampled) for d in (before, after))
    if sides.hidden(at):
        return old, new
    column, (values, counts) = after.column, side_by_side(before, after)
    ends = [q for d in (before, after) if (q := d.quantiles([_TAIL, 1 - _TAIL])) is not None]
    if ends and len(values) > FEW_VALUES:
        low, high = float(np.min(ends)), float(np.max(ends))
        return _with_shape(old, before, low, high), _with_shape(new, after, low, high)
    gaps = np.abs(counts[0] / max(before.rows, 1) - counts[1] / max(after.rows, 1))
    most = np.argsort(-gaps, kind="stable")[:_SHOWN_VALUES]
    if len(values) > FEW_VALUES:
        most = most[gaps[most] >= _LEAST_GAP]
    labels = [sides.shown(at, _spell(column, value)) for value in values[most].tolist()]
    was, now = (tuple(zip(labels, own, strict=True)) for own in counts[:, most].tolist())
    return replace(old, values=was), replace(new, values=now)


def _with_shape(state: ColumnState, own: ValueDistribution, low: float, high: float) -> ColumnState:
    if (middle := own.quantiles([0.5])) is None:
        return state
    # Bars that hold one whole number or two by turns would show a pattern that is not there.
    few = own.column.kind is Kind.INTEGER and high - low < 2 * _BARS
    count = int(high - low) + 1 if few else _BARS
    bars = bar_counts(own.values, own.counts, low, high, count)
    return replace(state, median=_spell(own.column, middle[0]), histogram=tuple(map(int, bars)))
