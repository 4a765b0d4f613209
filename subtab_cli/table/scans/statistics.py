"""Exact summaries of columns: from complete value counts, or else by scans that keep little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.scans.histograms import bar_counts
from subtab_cli.table.scans.ranks import at_ranks
from subtab_cli.table.scans.value_counts import ValueCounts
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

BARS = 12
TOP = 10
#: A column of up to this many rows may be sorted in memory.
MOST_SORTED = 6_000_000
_SORTING_BYTES_A_ROW = 50
_QUARTERS = (0.25, 0.5, 0.75)
#: With fewer sampled values, the ranges around the quartiles would cover nearly all the column.
_NARROWING_SAMPLE = 200


@dataclass(frozen=True)
class Spread:
    """The finite values of an ordered column, as `Column.number` gives them.

    Quartiles interpolate between neighbours. `histogram` has bars of one width from `low` to
    `high`, or a bar for each whole number if there are few.
    """

    low: float
    quartiles: tuple[float, ...]
    high: float
    mean: float
    deviation: float
    histogram: tuple[int, ...]


@dataclass(frozen=True)
class ColumnSummary:
    """Counts of cells. `valid` includes `infinite`, and `distinct` leaves missing values out.

    `top` holds the commonest cells of a column that is not ordered. `ends` are the least and the
    greatest of whole numbers that are too large for the doubles of `spread`.
    """

    column: Column
    valid: int
    invalid: int
    missing: int
    infinite: int
    distinct: int
    spread: Spread | None
    top: tuple[tuple[str, int], ...]
    ends: tuple[int, ...] = ()


def summaries(table: Table, value_counts: Sequence[ValueCounts]) -> list[ColumnSummary]:
    found = (
        _from_counts(counted, table.size)
        if counted.complete
        else _by_sorting(table, counted) or _from_scans(table, counted)
        for counted in notes.track(value_counts, "Summarizing columns", len(value_counts))
    )
    return [_with_ends(table, summary) for summary in found]


def _with_ends(table: Table, summary: ColumnSummary) -> ColumnSummary:
    column, spread = summary.column, summary.spread
    if column.kind is not Kind.INTEGER or not spread or max(-spread.low, spread.high) < 2**53:
        return summary
    parts = table.engine.gather(
        table, f"SELECT min({column.value}) AS low, max({column.value}) AS high FROM t"
    )
    (ends,) = table.engine.run(f"SELECT min(low), max(high) FROM {parts}")
    return replace(summary, ends=tuple(map(int, ends)))


def quantiles(values: Floats, counts: Ints, shares: Sequence[float]) -> Floats:
    """Interpolated quantiles of ascending values with their counts.

    >>> quantiles(np.array([1.0, 2.0, 10.0]), np.array([2, 1, 1]), [0, 0.5, 1]).tolist()
    [1.0, 1.5, 10.0]
    """
    through = counts.cumsum()
    ranks = np.multiply(shares, through[-1] - 1)
    # With ranks of another type, NumPy would convert all of `through` to that.
    around = np.array([np.floor(ranks), np.ceil(ranks)], through.dtype)
    below, above = values[through.searchsorted(around, "right")]
    return _between(below, above, ranks % 1)


def _between(below: Array, above: Array, part: Array) -> Floats:
    # Halving first keeps the difference from overflowing.
    return below + (above / 2 - below / 2) * part * 2


def _bars(column: Column, low: float, high: float) -> int:
    return int(min(BARS, high - low + 1)) if column.kind is Kind.INTEGER or low == high else BARS


def _unit(low: float, high: float) -> float:
    """A power of two near the largest size, by which values divide exactly."""
    return math.ldexp(1, math.frexp(max(abs(low), abs(high)))[1] - 1)


def _from_counts(counted: ValueCounts, rows: int) -> ColumnSummary:
    column, counts = counted.column, counted.counts
    present, invalid = int(counts.sum()), int(counts[counted.invalid].sum())
    infinite = int(counts[np.isinf(counted.numbers)].sum())
    top = () if column.kind.ordered else zip(counted.texts, counts[:TOP].tolist(), strict=False)
    spread = _spread(column, *counted.ascending())
    return ColumnSummary(
        column, present - invalid, invalid, rows - present, infinite, len(counts), spread, (*top,)
    )


def _spread(column: Column, values: Floats, counts: Ints) -> Spread | None:
    if not len(values):
        return None
    low, high, total = float(values[0]), float(values[-1]), int(counts.sum())
    unit, bars = _unit(low, high), _bars(column, low, high)
    scaled = values / unit
    # One array holds the terms of both sums, since new memory costs more than the arithmetic.
    terms = scaled * counts
    mean = float(terms.sum() / total)
    np.square(np.subtract(scaled, mean, out=terms), out=terms)
    deviation = math.sqrt(np.multiply(terms, counts, out=terms).sum() / max(total - 1, 1))
    histogram = bar_counts(scaled, counts, scaled[0], scaled[-1], bars)
    quartiles = tuple(quantiles(values, counts, _QUARTERS).tolist())
    return Spread(low, quartiles, high, mean * unit, deviation * unit, (*map(int, histogram),))


def _by_sorting(table: Table, sampled: ValueCounts) -> ColumnSummary | None:
    """The summary of a column of floats or of unique texts, if it is short enough to sort here.

    NumPy sorts numbers several times quicker than DuckDB counts the distinct ones.
    """
    column, engine = sampled.column, table.engine
    fits = table.size <= MOST_SORTED and engine.can_collect(table.size * _SORTING_BYTES_A_ROW)
    if not fits or column.format:
        return None

    def present(sql: str, rest: str = "") -> str:
        return engine.gather(table, f"SELECT {sql} AS v FROM t WHERE NOT {column.missing} {rest}")

    if column.floating:  # adding zero turns -0.0 into 0.0
        (numbers,) = engine.arrays(f"FROM {present(f'{column.number} + 0')}")
        distinct, valid = _sort_and_count(numbers), len(numbers)
        finite = numbers[numbers.searchsorted(-np.inf, "right") : numbers.searchsorted(np.inf)]
        spread = _spread(column, finite, np.broadcast_to(1, len(finite)))
        infinite = valid - len(finite)
        return ColumnSummary(column, valid, 0, table.size - valid, infinite, distinct, spread, ())
    if column.type != "VARCHAR" or sampled.counts.max(initial=0) > 1:
        return None
    (hashes,) = engine.arrays(f"FROM {present(f'hash({column.sql})')}")
    if _sort_and_count(hashes) < len(hashes):  # only different hashes prove that texts differ
        return None
    first = f"ORDER BY v LIMIT {TOP}"
    top = tuple((text, 1) for (text,) in engine.run(f"FROM {present(column.sql, first)} {first}"))
    return ColumnSummary(
        column, len(hashes), 0, table.size - len(hashes), 0, len(hashes), None, top
    )


def _sort_and_count(values: Array) -> int:
    """Sort an array in place, and return the number of its distinct values."""
    values.sort()
    return len(values) - int(np.count_nonzero(values[1:] == values[:-1]))


def _from_scans(table: Table, sampled: ValueCounts) -> ColumnSummary:
    column = sampled.column
    number = column.number if column.kind.ordered else "NULL::DOUBLE"
    top = "NULL" if column.kind.ordered else f'min({{n: -"#n", s: {column.text}}}, {TOP})'
    shards = table.engine.counted(
        table,
        f'SELECT {column.sql} AS "#cell" FROM t',
        f"""SELECT count(*), sum("#n"), sum("#n") FILTER ({column.invalid}),
            sum("#n") FILTER (isinf({number})), min({number}) FILTER (isfinite({number})),
            max({number}) FILTER (isfinite({number})), {top}
            FROM (SELECT "#cell" AS {column.sql}, n AS "#n" FROM counts)
            WHERE NOT {column.missing}""",
    )
    *counts, lows, highs, tops = zip(*table.engine.run(f"FROM {shards}"), strict=True)
    distinct, present, invalid, infinite = (int(sum(filter(None, each))) for each in counts)
    ends = [end for end in (*lows, *highs) if end is not None]
    spread = _scan_spread(table, sampled, min(ends), max(ends)) if ends else None
    best = sorted((entry["n"], entry["s"]) for each in tops for entry in each or ())[:TOP]
    commonest = tuple((text, -count) for count, text in best)
    missing = table.size - present
    return ColumnSummary(
        column, present - invalid, invalid, missing, infinite, distinct, spread, commonest
    )


def _scan_spread(table: Table, sampled: ValueCounts, low: float, high: float) -> Spread:
    column = sampled.column
    unit, bars = _unit(low, high), _bars(column, low, high)
    span = high / unit - low / unit or 1.0
    place = f"(x / {literal(unit)} - {literal(low / unit)}) / {literal(span)}"
    finite = f"(FROM (SELECT {column.number} AS x FROM t) WHERE isfinite(x))"
    # Sums of whole numbers do not depend on the order in which threads add them.
    parts = table.engine.gather(
        table,
        f"""SELECT least(floor(p * {bars}), {bars - 1})::INTEGER AS bar, count(*) AS n,
            sum((p * {2**62})::BIGINT) AS one, sum((p * p * {2**62})::BIGINT) AS two
            FROM (SELECT {place} AS p FROM {finite}) GROUP BY bar""",
    )
    histogram, one, two = [0] * bars, 0, 0
    for bar, count, first, second in table.engine.run(f"FROM {parts}"):
        histogram[bar] += count
        one, two = one + first, two + second
    total = sum(histogram)
    mean = (low / unit + one / total / 2**62 * span) * unit
    variance = max(two * total * 2**62 - one**2, 0) / (total * max(total - 1, 1) * 2**124)
    quartiles = _scan_quartiles(table, finite, total, sampled, (low, high))
    return Spread(low, quartiles, high, mean, math.sqrt(variance) * span * unit, tuple(histogram))


def _scan_quartiles(
    table: Table, finite: str, total: int, sampled: ValueCounts, extent: tuple[float, float]
) -> tuple[float, ...]:
    values, counts = sampled.ascending()
    ranges, held = [extent], total
    if counts.sum() >= _NARROWING_SAMPLE:
        # By the sample's standard error, each quartile lies in its range in all but one case in a
        # million.
        slack = 2.5 / math.sqrt(counts.sum())
        ends = (quantiles(values, counts, [share - slack, share + slack]) for share in _QUARTERS)
        ranges, held = [(float(low), float(high)) for low, high in ends], int(6 * slack * total)
    ranks = np.multiply(_QUARTERS, total - 1)
    wanted = np.append(np.floor(ranks), np.ceil(ranks)).astype(np.int64)
    below, above = at_ranks(table, finite, wanted, ranges, held).reshape(2, -1)
    return tuple(_between(below, above, ranks % 1).tolist())


def extent(
    table: Table, numbers: Sequence[str], keep: Condition
) -> tuple[int, list[float], list[float]]:
    """How many rows meet `keep`, and the least and the greatest of each number among them."""
    lows, highs = (f"[{', '.join(f'{end}({x})' for x in numbers)}]" for end in ("min", "max"))
    work = (
        f"SELECT count(*), {lows}, {highs} FROM t WHERE {condition_sql(keep)} HAVING count(*) > 0"
    )
    parts = table.engine.run(f"FROM {table.engine.gather(table, work)}")
    # A part has None for a number that is missing in all its rows.
    least, greatest = (
        [
            end((value for value in each if value is not None), default=math.nan)
            for each in zip(*(part[at] for part in parts), strict=True)
        ]
        for at, end in ((1, min), (2, max))
    )
    return sum(part[0] for part in parts), least, greatest
