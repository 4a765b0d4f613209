"""Proposing checks for one column: its type, gaps, categories and distribution."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.checks.aggregate_checks import Distribution, Includes, TopShare
from subtab_cli.quality.checks.check import only_placeholders
from subtab_cli.quality.checks.key_checks import Holds, Unique
from subtab_cli.quality.checks.row_checks import (
    Category,
    Decimals,
    HasType,
    InSet,
    NotMissing,
    TypeName,
    type_name,
)
from subtab_cli.quality.checks.sample_checks import Distinct
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn, has_outages
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN, int_if_whole, propose_ranges
from subtab_cli.quality.checks.suggest.texts import propose_text
from subtab_cli.quality.checks.suggest.tolerance import rate_limit, round_up
from subtab_cli.quality.results import Severity
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

# These limits keep the file short enough to review.
_MOST_CATEGORIES, _LONGEST_CATEGORY = 60, 80
_MOST_SHARES = 6
#: Numbers with more decimal places than this are computed, not rounded.
_MOST_PLACES = 6

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A personal number from this size on is a code, whose count of digits is checked.
_LEAST_CODE = 10_000
#: Gaps that come in runs are outages, and the next may take this share of the rows.
_OUTAGE_SHARE = 0.25
#: A set is closed if it has at most so many values, each with this share and this many rows.
_CLOSED_VALUES, _CLOSED_SHARE, _CLOSED_ROWS = 8, 0.02, 30
#: An open set may grow by this factor, and by this many more values.
_DISTINCT_FACTOR, _NEW_VALUES = 1.5, 4
#: If more cells than this hold a value that occurs once, a list of values would say little.
_SINGLETON_SHARE = 0.05
#: A value must stay if it has this share and this many rows in every batch.
_INCLUDED_SHARE, _INCLUDED_ROWS = 0.03, 12
#: If every value has this many rows, the number of values is no matter of chance.
_ROSTER_ROWS = 5
#: With few batches, a value that must stay needs that many rows in each of this many runs of rows,
#: unless other values have exactly its count, as in a table with a row for each day and shop.
_RUNS, _ENOUGH_BATCHES = 4, 3
#: The odds of the commonest value may grow by the first factor, or by the second where they drift.
_TOP_ODDS, _DRIFTING_TOP_ODDS = 2.5, 12
#: Its share may always reach this, and a column with more than the second may turn constant.
_LEAST_TOP, _CONSTANT_SHARE = 0.08, 0.9
#: So may a column with this share, if its values come in long runs.
_LASTING_SHARE = 0.6
#: The share of values that may have more decimal places than the learned number.
_EXTRA_PLACES_SHARE = 0.005
#: The last place is in common use if this share of the values need it.
_USED_SHARE = 0.3
#: A distribution lists the categories with the first share, if together they have the second.
_LISTED_SHARE, _COVERED_SHARE = 0.03, 0.3
#: A nested field with a value in a smaller share of the rows than this is optional.
_OPTIONAL_SHARE = 0.05


def propose_type(
    subject: TrainingColumn, batches: Sequence[EncodedColumn], *, nested: bool
) -> CandidateCheck:
    """The type that fits every batch. With few values, a wider type is chosen.

    A `nested` field that few rows have may be absent from a batch.
    """
    seen = [cells.column for cells in batches if len(cells.values) and not only_placeholders(cells)]
    names = {type_name(column.kind) for column in seen}
    cells, of = subject.cells, names.pop() if len(names) == 1 else None
    few = cells.counts.sum() < FEWEST_TO_LEARN
    if cells.column.kind.numeric and (of is None or few or _seldom_fractional(cells)):
        of = "number"
    chosen: TypeName = "any" if of is None or (few and of == "text" and subject.filled < 1) else of
    as_text = chosen != "any" and any(column.format for column in seen)
    currencies = {column.currency for column in seen}
    currency = currencies.pop() if len(currencies) == 1 else None
    optional = nested and subject.filled < _OPTIONAL_SHARE
    check = HasType(
        columns=(subject.name,), of=chosen, as_text=as_text, currency=currency, optional=optional
    )
    return CandidateCheck(check, Firmness.LAW if as_text else Firmness.FIXED, subject.filled)


def _seldom_fractional(cells: EncodedColumn) -> bool:
    """Whether the next file might hold only whole numbers, and so be read as integers."""
    if cells.column.kind is not Kind.NUMBER or not cells.ordered:
        return False
    return bool(cells.counts[cells.values != np.floor(cells.values)].sum() < FEWEST_TO_LEARN)


def propose_column(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    """The candidates other than the type. Of two for the same thing, the stricter comes first."""
    cells, columns = subject.cells, (subject.name,)
    values = 0 if only_placeholders(cells) else int(cells.counts.sum())
    identifies = bool(values) and role_of(cells) in (Role.COUNTER, Role.IDENTIFIER)
    key = identifies and all(len(own.values) == len(own.codes) for own in subject.batches)
    if key:
        yield CandidateCheck(NotMissing(columns=columns), Firmness.FIXED)
        yield CandidateCheck(Unique(columns=columns), Firmness.FIXED)
    if values:
        outage = _OUTAGE_SHARE if has_outages(subject) else 0.0
        yield CandidateCheck(NotMissing(columns=columns, tolerate=outage), Firmness.LAW)
    if values < FEWEST_TO_LEARN or cells.column.kind in (Kind.NESTED, Kind.BINARY):
        return
    yield from _cell_checks(subject)
    if not key:
        yield from _top_share(subject)
        yield from _category_checks(subject)


def _cell_checks(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns = subject.cells, (subject.name,)
    if cells.ordered and not subject.personal:
        yield from propose_ranges(subject)
    if cells.column.kind is Kind.TEXT:
        yield from propose_text(subject)
    elif cells.column.kind is Kind.INTEGER and subject.personal and cells.ordered:
        if digits := _digit_count(cells):
            yield CandidateCheck(digits, Firmness.HABIT, subject.filled)
    elif cells.column.kind is Kind.NUMBER and cells.ordered:
        places = _places(cells)
        if places is not None:
            # If the last place is in common use, a batch without it has been rounded.
            used = places and all(
                _longer(own, places - 1) >= _USED_SHARE for own in subject.batches
            )
            decimals = Decimals(columns=columns, min=places if used else 0, max=places)
            yield CandidateCheck(decimals, Firmness.HABIT, subject.filled)


def _digit_count(cells: EncodedColumn) -> Holds | None:
    """A check that numeric codes keep their length, or gain one digit as their numbers grow."""
    low, high = (len(str(int(value))) for value in cells.values[[0, -1]])
    if cells.values[0] < _LEAST_CODE or high - low > 1:
        return None
    # A pattern would test the text, which may have thousands separators.
    name = cells.column.sql
    condition = f"{name} >= 1e{low - 1} AND {name} < 1e{high + 1}"
    return Holds(columns=(cells.column.name,), condition=condition)


def _top_share(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    """A limit that catches a stuck column, and a default that is written into many rows."""
    filled = [own.counts for own in subject.batches if len(own.values)]
    tops = [float(counts.max() / counts.sum()) for counts in filled]
    if max(tops) > _CONSTANT_SHARE:
        return
    few = min(map(len, filled)) <= FEW_VALUES
    # A state that lasts, such as whether a room is in use, may well last for a whole batch.
    lasting = subject.autocorrelated and len(tops) < _ENOUGH_BATCHES and max(tops) > _LASTING_SHARE
    if lasting or (few and subject.moving):
        return
    factor = _DRIFTING_TOP_ODDS if few or subject.autocorrelated or subject.moving else _TOP_ODDS
    odds = factor * max(tops) / (1 - max(tops))
    most = max(odds / (1 + odds), rate_limit(tops, min(map(sum, filled))), _LEAST_TOP)
    check = TopShare(columns=(subject.name,), max=round_up(min(most, 0.99)))
    yield CandidateCheck(check, Firmness.FIXED)


def _category_checks(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns = subject.cells, (subject.name,)
    if subject.personal or subject.moving:
        return
    if allowed := _categories(subject):
        if _is_closed(subject):
            yield CandidateCheck(InSet(columns=columns, allowed=allowed), Firmness.LAW)
        else:
            listed = InSet(columns=columns, allowed=allowed, warn=0)
            yield CandidateCheck(listed, Firmness.MIX, subject.filled)
            if cells.column.kind is Kind.TEXT:
                most = int(_DISTINCT_FACTOR * len(cells.values)) + _NEW_VALUES
                yield CandidateCheck(Distinct(columns=columns, max=most), Firmness.FIXED)
    if len(cells.values) > 1 and cells.column.kind is Kind.TEXT and (kept := _includes(subject)):
        yield CandidateCheck(kept, Firmness.FIXED)
    if cells.counts.max() <= _CONSTANT_SHARE * cells.counts.sum() and (
        mix := _distribution(subject)
    ):
        yield CandidateCheck(mix, Firmness.MIX, subject.filled)


def _is_closed(subject: TrainingColumn) -> bool:
    """Whether a column has a few values, all common in every batch, so that no other is likely."""
    cells = subject.cells
    if not 1 < len(cells.values) <= _CLOSED_VALUES or (cells.ordered and len(cells.values) > 2):
        return False
    common = cells.counts.min() >= max(_CLOSED_SHARE * cells.counts.sum(), _CLOSED_ROWS)
    return bool(common) and all(len(own.values) == len(cells.values) for own in subject.batches)


def _includes(subject: TrainingColumn) -> Includes | None:
    """The values that are common in every batch, and do not come in bursts."""
    counted = [dict(zip(own.values, own.counts.tolist(), strict=True)) for own in subject.batches]
    cells, totals = subject.cells, [sum(counts.values()) for counts in counted]
    kept = []
    for at in np.flatnonzero(cells.counts >= _INCLUDED_SHARE * cells.counts.sum()):
        value = cells.values[at]
        rows = [counts.get(value, 0) for counts in counted]
        common = all(
            n >= _INCLUDED_SHARE / 2 * total for n, total in zip(rows, totals, strict=True)
        )
        runs = np.array_split(cells.codes == at, _RUNS)
        steady = len(rows) >= _ENOUGH_BATCHES or min(map(np.sum, runs)) >= _ROSTER_ROWS
        regular = (cells.counts == cells.counts[at]).sum() > 2
        if common and sum(rows) / len(rows) >= _INCLUDED_ROWS and (steady or regular):
            kept.append(value)
    if not kept or not _are_short(kept):
        return None
    columns, distinct = (subject.name,), {len(counts) for counts in counted}
    if len(distinct) == 1 and all(min(counts.values()) >= _ROSTER_ROWS for counts in counted):
        return Includes(columns=columns, values=tuple(kept), among=distinct.pop())
    if _turns_over(counted):
        return None
    others = max(
        1 - sum(counts[value] for value in kept) / total
        for counts, total in zip(counted, totals, strict=True)
        if all(value in counts for value in kept) and total
    )
    return Includes(columns=columns, values=tuple(kept), others=math.ceil(100 * others) / 100)


def _turns_over(counted: Sequence[dict[str, int]]) -> bool:
    """Whether a value that was common in one batch is absent from a later one."""
    return any(
        n >= max(_INCLUDED_ROWS, _INCLUDED_SHARE * sum(before.values())) and value not in after
        for before, after in pairwise(counted)
        for value, n in before.items()
    )


def _category(cells: EncodedColumn, value: float | str) -> Category:
    if cells.column.kind is Kind.BOOLEAN:
        return value == "true"
    return value if isinstance(value, str) else int_if_whole(value)


def _categories(subject: TrainingColumn) -> tuple[Category, ...]:
    """The values seen more than once, if they are few and account for nearly every cell."""
    cells = subject.cells
    if cells.column.kind is Kind.BOOLEAN:
        return ()
    constant = str(_category(cells, cells.values[0])) if len(cells.values) == 1 else ""
    if re.search("[2-9]|[01]{2}", constant):
        return ()  # a constant with a number other than 0 or 1 in it may be the batch's label
    if cells.ordered and (len(cells.values) > FEW_VALUES or subject.autocorrelated):
        return ()
    repeated = cells.counts > 1
    if (
        repeated.sum() > _MOST_CATEGORIES
        or (~repeated).sum() > _SINGLETON_SHARE * cells.counts.sum()
    ):
        return ()
    allowed = tuple(_category(cells, value) for value in cells.values[repeated].tolist())
    return allowed if _are_short(allowed) else ()


def _are_short(values: Sequence[Category]) -> bool:
    return all(len(str(value)) <= _LONGEST_CATEGORY for value in values)


def _places(cells: EncodedColumn) -> int | None:
    """The fewest decimal places that suffice for nearly all values, or None if they are many."""
    enough = (n for n in range(_MOST_PLACES + 1) if _longer(cells, n) <= _EXTRA_PLACES_SHARE)
    return next(enough, None)


def _longer(cells: EncodedColumn, places: int) -> float:
    """The share of the values that have more decimal places than these."""
    if not cells.ordered or not len(cells.values):
        return 0.0
    finite = np.abs(cells.values) < 1e15  # a larger double has no digits left for a fraction
    scaled = cells.values[finite] * 10.0**places
    longer = np.abs(scaled - scaled.round()) > 1e-6  # more than floating-point error
    return float(cells.counts[finite][longer].sum() / cells.counts.sum())


def _distribution(subject: TrainingColumn) -> Distribution | None:
    cells, bins, columns = subject.cells, subject.bins, (subject.name,)
    counts = np.bincount(bins.code(cells), minlength=len(bins))[:-2]  # not invalid or missing
    shares = counts / counts.sum()
    if bins.ranged:
        edges = tuple(map(int_if_whole, bins.edges))
        rounded = tuple(shares.round(2).tolist())
        # Numbers drift with growth and the seasons, however far. `median` catches their damage.
        if not edges:
            return None
        return Distribution(columns=columns, edges=edges, shares=rounded, severity=Severity.WARNING)
    largest = np.argsort(-shares[:-1], kind="stable")[:_MOST_SHARES]
    common = [at for at in largest if shares[at] >= _LISTED_SHARE]
    values = tuple(_category(cells, bins.bins[at].values[0]) for at in common)
    if shares[common].sum() < _COVERED_SHARE or not _are_short(values):
        return None
    rest = round(float(1 - shares[common].sum()), 2)
    rounded = (*shares[common].round(2).tolist(), *([rest] if rest else []))
    steady = len(subject.batches) >= _ENOUGH_BATCHES or not subject.autocorrelated
    severity = Severity.ERROR if steady and not cells.ordered else Severity.WARNING
    return Distribution(columns=columns, values=values, shares=rounded, severity=severity)
