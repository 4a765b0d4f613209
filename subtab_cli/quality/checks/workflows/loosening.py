"""Finding the smallest change to a failed check that lets a batch pass it.

This works for any kind of check: it learns from the batch, and takes as few fields as it can from
the learned check of the same kind. Each proposal is run on the batch before it is chosen.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import combinations
from typing import Any

from subtab_cli.quality.checks.aggregate_checks import RowCount
from subtab_cli.quality.checks.check import Batch, Check
from subtab_cli.quality.checks.enforce import Verdict, enforce, prepare
from subtab_cli.quality.checks.row_checks import Category, HasType, InRange, InSet, type_name
from subtab_cli.quality.checks.suite import file_fields
from subtab_cli.quality.pii.detection import holds_personal
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.scans.totals import extremes

#: The fields that say what a check means to its owner, and not what the data is like.
_OWNERS = ("name", "severity")
#: The fields that hold no value of any cell, and so may change for a personal column.
_VALUE_FREE = {"tolerate", "of", "warn", "as_text", "optional"}
#: A list that would gain more values than this is no longer a closed set.
_MOST_NEW_VALUES = 50
#: A raised tolerance is this many times the share that was seen, as the next batch may have more.
_HEADROOM = 1.5
#: A check that would have to tolerate this share catches nothing.
_USELESS = 0.9


def differences(old: Check, new: Check) -> dict[str, Any]:
    """The keys in which a check differs from another of its kind, with their new values."""
    names = (each.name for each in file_fields(type(old)))
    return {name: getattr(new, name) for name in names if getattr(new, name) != getattr(old, name)}


def is_reported(verdict: Verdict) -> bool:
    """Whether a check failed, or passed with a warning of drift."""
    return not verdict.passed or verdict.check.warns(verdict.measure)


def loosen(
    verdict: Verdict, batch: Batch, learned: Sequence[Check], *, personal: bool | None
) -> Check | None:
    """The failed check, changed so that the batch passes it, or None if no such check is of use.

    If `personal`, only keys that hold no value may change. If it is None, new texts must not look
    personal. It is False only if the file says so.
    """
    old = verdict.check
    if not all(map(batch.find, old.reads)):
        return None
    proposals = [
        new
        for new in dict.fromkeys(_proposals(verdict, batch, learned))
        if not personal or differences(old, new).keys() <= _VALUE_FREE
        if personal is False or not _gains_personal(old, new)
    ]
    verdicts = enforce(prepare(batch.table, proposals), proposals)
    quiet = [each for each in verdicts if not is_reported(each)]
    passing = [each for each in verdicts if each.passed and not verdict.passed]
    return next((each.check for each in (*quiet, *passing)), None)


def _gains_personal(old: Check, new: Check) -> bool:
    """One new word may be a first name by chance, so it is tested only with the whole list."""
    gained = [text for text in new.literals if text not in old.literals]
    phrases = (text for text in gained if not text.isalpha())
    return bool(gained) and (
        holds_personal(new.literals) or any(holds_personal([text]) for text in phrases)
    )


def _proposals(verdict: Verdict, batch: Batch, learned: Sequence[Check]) -> Iterator[Check]:
    """Changed checks, the best first."""
    old, measure = verdict.check, verdict.measure
    if isinstance(old, InSet):
        # A learned list would lack the values that this batch happens not to have.
        if verdict.ran and (values := _other_values(old, batch, str(measure.rows))):
            yield replace(old, allowed=(*old.allowed, *values))
        if old.tolerate:  # otherwise the list is closed, and must stay so
            yield from _tolerant(verdict)
        return
    alike = [each for each in learned if _subject(each) == _subject(old)]
    for each in sorted(alike, key=lambda each: each.severity != old.severity):
        changes = {k: v for k, v in differences(old, each).items() if k not in _OWNERS}
        yield from _partly(old, {key: value for key, value in changes.items() if value is not None})
    if isinstance(old, HasType):
        column = old.column(batch)
        currency = old.currency and (column.currency or old.currency)
        yield replace(old, of=type_name(batch.stored_kind(column)), currency=currency)
    if isinstance(old, RowCount):
        size = batch.table.size
        yield from _partly(old, {"min": int(size / _HEADROOM), "max": math.ceil(size * _HEADROOM)})
    if isinstance(old, InRange) and verdict.ran:
        yield from _partly(old, _bounds(old, batch))
    yield from _tolerant(verdict)


def _tolerant(verdict: Verdict) -> Iterator[Check]:
    """The check with the tolerances that the batch exceeded raised, if it is then of any use."""
    old, share = verdict.check, verdict.measure.share
    if verdict.ran and (limit := _rounded(share * _HEADROOM, up=True)) < _USELESS:
        tolerate = limit if share > old.tolerate else old.tolerate
        yield replace(old, tolerate=tolerate, warn=limit if share > old.warn else old.warn)


def _subject(check: Check) -> tuple[type[Check], str]:
    return type(check), replace(check, name=None).title.lower()


def _partly(old: Check, changes: dict[str, Any]) -> Iterator[Check]:
    """The check with each subset of some changes, the smallest first."""
    for size in range(1, len(changes) + 1):
        for some in combinations(changes, size):
            try:
                yield replace(old, **{key: changes[key] for key in some})
            except ValueError:  # these fields make sense only together with others
                continue


def _other_values(check: InSet, batch: Batch, offending: str) -> list[Category]:
    """The values of the offending rows, in the type that the list has, unless they are many."""
    column, rows = check.column(batch), batch.table.filter(offending)
    by_value = not check.literals and not column.format
    key = column.text if not by_value else column.number if column.floating else column.value
    if count_distinct(rows, [key]) > _MOST_NEW_VALUES:
        return []
    values = [value for (value,) in count_groups(rows, [key])]
    return [each if isinstance(each, str | int | float) else str(each) for each in values]


def _bounds(check: InRange, batch: Batch) -> dict[str, Any]:
    """Round bounds that lie beyond the batch's values, for the keys that the check has."""
    low, high = extremes(batch.table, check.column(batch).number)
    if low is None or high is None:
        return {}
    given = [key for key in ("min", "above", "max", "below") if getattr(check, key) is not None]
    ends: tuple[date | float, date | float]
    if isinstance(getattr(check, given[0]), date):
        ends = _day(low, -1), _day(high, 1)
    else:
        ends = _rounded(low, up=False), _rounded(high, up=True)
        if check.above is not None and ends[0] == low:
            ends = _rounded(low - (abs(low) or 1) / 100, up=False), ends[1]
        if check.below is not None and ends[1] == high:
            ends = ends[0], _rounded(high + (abs(high) or 1) / 100, up=True)
    return {key: ends[key in ("max", "below")] for key in given}


def _day(seconds: float, shift: int) -> date:
    epoch = date(1970, 1, 1)
    days = seconds // SECONDS_PER_DAY + shift
    return epoch + timedelta(min(max(days, (date.min - epoch).days), (date.max - epoch).days))


def _rounded(value: float, *, up: bool) -> float:
    """A value in two significant digits.

    >>> _rounded(1234, up=True), _rounded(-0.0123, up=False), _rounded(0.3, up=True)
    (1300, -0.013, 0.3)
    """
    context = Context(2, ROUND_CEILING if up else ROUND_FLOOR)
    rounded = float(context.create_decimal(f"{value:.15g}"))
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded
