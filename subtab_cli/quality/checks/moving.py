"""Which columns move on from batch to batch: dates, their parts, counters and identifiers."""

import calendar
import math
import re
from collections.abc import Sequence

import numpy as np

from subtab_cli.columns.roles import Role, name_words, role_of
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

_INDEPENDENT = 30
_MONTH, _DAY, _WEEK, _YEAR = (0, 12), (0, 31), (0, 53), (1000, 2999)
#: The words for parts of a date, each with the spans that such a part may have.
_PARTS = {
    **dict.fromkeys(("year", "yr", "yy", "fy"), (_YEAR, (0, 99))),
    **dict.fromkeys(("yyyy", "season"), (_YEAR,)),
    **dict.fromkeys(("month", "mo", "mon", "mnth", "mm"), (_MONTH,)),
    **dict.fromkeys(("day", "dd", "dom", "doy"), (_DAY, (0, 366))),
    **dict.fromkeys(("week", "wk"), (_WEEK,)),
    **dict.fromkeys(("weekday", "dow"), ((0, 7),)),
    **dict.fromkeys(("quarter", "qtr"), ((0, 4),)),
}
_LABELS = {"batch", "build", "date", "file", "period", "release", "run", "snapshot", "version"}
_SERIALS = {"id", "no", "nr", "num", "number", "offset", "seq", "sequence", "serial"}
_NAMED_TIMES = {
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
}
_DATED = re.compile(r"(?<!\d)(19|20)\d\d(\d\d){0,2}(?!\d)|\d\d?[-/.]\d\d?[-/.]\d\d")


def calendar_span(cells: EncodedColumn) -> tuple[int, int] | None:
    """The values that a column may take if it is a part of a date, such as 0 to 12 for a month."""
    if not _whole_numbers(cells):
        return None
    # In `day_of_month` the first word counts, and `week_nights` is no week.
    words = [word for word in name_words(cells.column.name) if word not in _SERIALS]
    words = words[: words.index("of")] if "of" in words else words
    spans = [*(_PARTS.get(words[-1], ()) if words else ())]
    spans += [_YEAR] if {"year", "yr"} & set(words) else []
    return next((s for s in spans if s[0] <= cells.values[0] and cells.values[-1] <= s[1]), None)


def moves_on(cells: EncodedColumn, batches: Sequence[EncodedColumn]) -> bool:
    """Whether later batches will hold other values. `batches` are the column in each known one."""
    if not len(cells.values):
        return False
    if cells.column.kind.temporal or calendar_span(cells) or _parted(batches):
        return True
    last = (name_words(cells.column.name) or [""])[-1]
    if last in _LABELS or role_of(cells) in (Role.COUNTER, Role.IDENTIFIER):
        return True
    if not cells.ordered:
        texts = cells.values[:: len(cells.values) // 200 + 1].tolist()
        dated = sum(text.lower() in _NAMED_TIMES or bool(_DATED.search(text)) for text in texts)
        return last in _PARTS or dated >= 0.8 * len(texts)
    numbered = last in _SERIALS and len(cells.values) > 5 * FEW_VALUES
    return numbered or far_from_zero(cells) or all(map(_sorted, batches))


def wanders(cells: EncodedColumn) -> bool:
    """Whether each row is so like the one before that all together say little of the next batch.

    Temperatures and prices are. With an autocorrelation r, n rows are worth n (1 - r) / (1 + r).
    """
    ranks = cells.codes[cells.codes >= 0]
    if not cells.column.kind.numeric or not cells.ordered or len(cells.values) <= FEW_VALUES:
        return False
    centred = ranks - ranks.mean()
    alike = float((centred[1:] * centred[:-1]).sum() / (centred**2).sum())
    beyond_chance = alike > 3 / math.sqrt(len(ranks))
    return beyond_chance and len(ranks) * (1 - alike) / (1 + alike) < _INDEPENDENT


def far_from_zero(cells: EncodedColumn) -> bool:
    """Whether whole numbers lie as close together as years, epoch times and serial numbers do."""
    return _whole_numbers(cells) and 1900 <= cells.values[0] >= 0.97 * cells.values[-1]


def _whole_numbers(cells: EncodedColumn) -> bool:
    numeric = cells.column.kind.numeric and cells.ordered and len(cells.values) > 0
    return numeric and bool((cells.values == np.floor(cells.values)).all())


def _sorted(cells: EncodedColumn) -> bool:
    """Whether values rise or fall with the rows, as running totals and the days of a batch do."""
    codes = cells.codes[cells.codes >= 0]
    if len(cells.values) < (3 if cells.column.kind is Kind.INTEGER else FEW_VALUES):
        return False
    steps = np.diff(codes)
    if abs(steps.sum()) == np.abs(steps).sum():
        return True
    return len(codes) >= 100 and abs(np.corrcoef(codes, np.arange(len(codes)))[0, 1]) > 0.95


def _parted(batches: Sequence[EncodedColumn]) -> bool:
    """Whether the first batch and the last have hardly any values, or any span, in common."""
    first, last = batches[0], batches[-1]
    if first is last or min(first.counts.sum(), last.counts.sum()) < 30:
        return False
    if first.ordered and last.ordered:
        spans = [np.nanquantile(c.numbers, [0.1, 0.9], method="nearest") for c in (first, last)]
        return bool(spans[0][1] < spans[1][0] or spans[1][1] < spans[0][0])
    known = set(first.values.tolist())
    seen = [value in known for value in last.values.tolist()]
    return bool(last.counts[seen].sum() < 0.2 * last.counts.sum())
