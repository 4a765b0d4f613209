"""Cutting one table's history into batches, and trying learned checks on them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from subtab_cli.errors import InputError, UsageError, one_of
from subtab_cli.notes import log, note, track
from subtab_cli.quality.checks.outcomes import judge
from subtab_cli.quality.checks.report import Backtest
from subtab_cli.quality.checks.suggest.learn import learn
from subtab_cli.quality.pii.detection import looks_personal
from subtab_cli.quality.results import Severity
from subtab_cli.spelling import option
from subtab_cli.table.scans.counts import count_distinct
from subtab_cli.table.scans.totals import spans
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, literal
from subtab_cli.table.storage.staging import stage_rows
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

#: Each period, with the length of the start of a timestamp's text that names one.
_PERIODS = {"hour": 16, "day": 10, "week": 10, "month": 7, "quarter": 7, "year": 4}
#: Each batch takes scans of its own. This many are used by default, which is a year of weeks.
_DEFAULT_LAST = 53
#: A column with more values than this identifies rows, not batches.
_MOST_VALUES = 10_000
#: A period at either end is incomplete if it has less than this share of the usual rows, or of the
#: usual time from first row to last. February has 90% of that time, and a week less one day 86%.
_FULL_ROWS, _FULL_SPAN = 0.25, 0.88
#: The backtest learns again this many times, since learning takes far longer than judging.
_FOLDS = 3


class _Period(NamedTuple):
    key: str
    rows: int
    span: float


def split(table: Table, batch_by: str, last: int | None) -> list[Table]:
    """The latest batches of a table, oldest first. They are named by their periods or values."""
    name, colon, period = batch_by.rpartition(":")
    if not colon or batch_by in table.names:
        name, period = batch_by, ""
    (cells,) = table.select([table.position(name)]).sample.cells
    column = cells.column
    key = _key(table, column, period)
    found = [_Period(*each) for each in spans(table, key, column.number if period else "0")]
    if not found:
        raise InputError(f'cannot learn from {table.name}: no row has a value in "{column.name}"')
    if unplaced := table.size - sum(each.rows for each in found):
        note(f"left out {plural(unplaced, 'row')} with no {column.name}")
    private = not period and not column.kind.temporal and looks_personal(cells)
    labels = {
        each.key: f"batch {at}" if private else each.key[: _PERIODS.get(period)]
        for at, each in enumerate(found, 1)
    }
    whole = _complete(found) if period else found
    if partial := [labels[each.key] for each in found if each not in whole]:
        note(f"left out the incomplete {period}{'s' * (len(partial) > 1)} of {listing(partial, 3)}")
    kept = whole[-(last or _DEFAULT_LAST) :]
    ends = " to ".join(dict.fromkeys(labels[each.key] for each in (kept[0], kept[-1])))
    more = f"; {option('last', len(whole))} takes all" if kept != whole and not last else ""
    note(f"learning from {plural(len(kept), 'batch', 'batches')}, {ends}{more}")
    return [
        _stored(table.filter(f"({key})::VARCHAR = {literal(each.key)}"), labels[each.key])
        for each in track(kept, "Splitting", len(kept))
    ]


def _key(table: Table, column: Column, period: str) -> str:
    """SQL for the batch that a row is in."""
    example = option("batch_by", f"{column.name}:week")
    if not period:
        if count_distinct(table, [column.value]) > min(_MOST_VALUES, max(1, table.size // 2)):
            hint = f"; give a period, as in {example}" if column.kind.temporal else ""
            raise UsageError(f'"{column.name}" has too many values to make a batch of each{hint}')
        return column.value
    one_of(period, _PERIODS, "period")
    if column.kind not in (Kind.DATE, Kind.TIMESTAMP):
        raise UsageError(
            f'"{column.name}" holds no dates, so it has no {period}s; '
            f"{option('batch_by', column.name)} makes a batch of each value"
        )
    return f"date_trunc('{period}', make_timestamp(try_cast({column.number} * 1e6 AS BIGINT)))"


def _complete(periods: list[_Period]) -> list[_Period]:
    """Without the periods at either end that the table covers only in part."""
    usual = periods[1:-1] or [max(periods, key=lambda each: each.rows)]
    rows, span = median(each.rows for each in usual), median(each.span for each in usual)
    full = [
        at
        for at, each in enumerate(periods)
        if each.rows >= _FULL_ROWS * rows and each.span >= _FULL_SPAN * span
    ]
    return periods[full[0] : full[-1] + 1] if full else periods


def _stored(rows: Table, name: str) -> Table:
    """Some rows as a table on the same engine, so that its scans do not read all the others."""
    staged = stage_rows([rows], lambda part: f"SELECT * EXCLUDE ({ROW}) FROM ({part.sql})", name)
    return replace(staged, columns=rows.columns, seed=rows.seed, events=rows.events)


def backtest(batches: Sequence[Table]) -> Backtest | None:
    """Judge the later half of the batches, each by checks that were learned before it came.

    The learned file itself passes all of them by design, so it would say nothing of a next batch.
    """
    if len(batches) < 2:
        return None
    first = (len(batches) + 1) // 2
    cuts = sorted({first + (len(batches) - first) * at // _FOLDS for at in range(_FOLDS + 1)})
    failed = {}
    for start, end in track(list(pairwise(cuts)), "Trying the checks on history", len(cuts) - 1):
        with _without_notes():
            suite = learn(batches[:start]).suite
        for batch in batches[start:end]:
            outcomes = (each.outcome for each in judge(batch, suite, suite.personal)[1])
            failed[batch.name] = tuple(e.name for e in outcomes if e.blocks(Severity.ERROR))
    return Backtest(failed)


@contextmanager
def _without_notes() -> Iterator[None]:
    """Notes about a trial's checks would be taken for notes about the file."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
