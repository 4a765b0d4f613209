"""Profiling by group: splitting a table by a column's bins, and joining the groups' findings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli import notes
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import finite_values, fit_column
from subtab_cli.binning.transforms import CYCLES, Transform
from subtab_cli.binning.values import held
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.quality.fields import EXAMPLES
from subtab_cli.quality.results import Finding
from subtab_cli.spelling import option
from subtab_cli.table.predicates import value_label
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Sample, Table, sample_size

#: Each group costs a scan and a run of the detectors.
MOST_SUBSETS = 200
#: An ordered column with more values than this in the sample is grouped by range or by period.
_MANY_VALUES = MOST_SUBSETS // 4
#: Dates that span more seconds than these, about two years and two months, are grouped by year
#: and by month. Shorter spans are grouped by day.
_SPAN_FOR_YEARS, _SPAN_FOR_MONTHS = 6e7, 5e6
_PARTS = ("year", "month", "weekday", "day", "hour")
#: The groupings whose bins are not known until a scan has listed the transform's results.
_LISTED = {
    "": Transform("value", "VARCHAR", lambda column: f"({column.value})::VARCHAR"),
    "year": Transform("year", "VARCHAR", lambda column: f"strftime({column.value}, '%Y')"),
    "day": Transform("day", "VARCHAR", lambda column: f"strftime({column.value}, '%Y-%m-%d')"),
}


@dataclass(frozen=True)
class Subset:
    """The rows of one group, which the SQL `where` selects from the whole table."""

    label: str
    where: str
    table: Table
    sample: Sample


def groups_of(table: Table, by: str) -> tuple[ColumnBins, dict[int, int]]:
    """The bins of `COLUMN` or `COLUMN:PART`, and the size of each that holds rows, by its code.

    The codes are in the order of their labels.
    """
    name, _, part = (by, "", "") if by in table.names or ":" not in by else by.rpartition(":")
    cells = table.sample.cells_of(name)
    part = _part(cells, part)
    if part in CYCLES or (not part and _has_many_values(cells)):
        bins = ColumnBins.of_cycle(cells.column, CYCLES[part]) if part else fit_column(cells)
        sizes = {code: size for (code,), size in count_groups(table, [bins.sql]).items()}
    else:
        bins, sizes = _bin_each_result(table, cells.column, _LISTED[part], by)
    order = sorted(sizes, key=lambda code: (bins.bins[code].kind == "missing", bins.labels[code]))
    return bins, {code: sizes[code] for code in order}


def subsets(table: Table, by: str) -> Iterator[Subset]:
    """The rows of each group of `by`."""
    bins, sizes = groups_of(table, by)
    for code, size in notes.track(sizes.items(), f"Profiling by {by}", len(sizes)):
        where = bins.holds(code)
        sample = sample_where(table, where, sample_size(table.width), size)
        # A group keeps the column that it was split by: within a year, dates still order a series.
        rows = sample.table if sample.whole else table.filter(where)
        yield Subset(bins.labels[code], where, rows, sample)


def _has_many_values(cells: EncodedColumn) -> bool:
    return cells.ordered and len(cells.values) > _MANY_VALUES


def _part(cells: EncodedColumn, given: str) -> str:
    """The part of a date to group by: the given one, or one that suits many dates, or none."""
    dated = cells.column.kind in (Kind.DATE, Kind.TIMESTAMP)
    if given and (not dated or given not in _PARTS):
        parts = ", :".join(_PARTS)
        raise UsageError(f"{option('by')} takes a column, or a column of dates and :{parts}")
    if given or not (dated and _has_many_values(cells)):
        return given
    span = np.ptp(finite_values(cells)[0])
    return "year" if span > _SPAN_FOR_YEARS else "month" if span > _SPAN_FOR_MONTHS else "day"


def _bin_each_result(
    table: Table, column: Column, transform: Transform, by: str
) -> tuple[ColumnBins, dict[int, int]]:
    """A bin for each result of a transform on all rows, and the number of rows by code."""
    keys = [transform.result(column).sql, *([column.invalid] if column.format else [])]
    if (count := count_distinct(table, keys)) > MOST_SUBSETS:
        asked = option("by", by)
        raise LimitError(f"{asked} makes {count:,} groups, and the limit is {MOST_SUBSETS}")
    counts = count_groups(table, keys)
    # Keys without a text sort last, so a text's code is its position among the keys.
    texts = [text for text, *_ in counts if text is not None]
    bins = ColumnBins.of_values(column, texts, transform)
    if transform is _LISTED[""]:
        bins = bins.relabelled([_value_label(column, text) for text in texts])
    sizes = {
        at if text is not None else len(bins) - 1 - any(invalid): size
        for at, ((text, *invalid), size) in enumerate(counts.items())
    }
    return bins, sizes


def _value_label(column: Column, text: str) -> str:
    """The label that a value has in other bins, such as `2` for DuckDB's text `2.0`."""
    with suppress(ValueError):
        return value_label(column, held(column, text))
    return text


def merged(found: Iterable[tuple[Subset, Sequence[Finding]]]) -> list[Finding]:
    """One finding for all the groups in which the same thing is wrong with the same columns."""
    alike = defaultdict(list)
    for subset, findings in found:
        for one in findings:
            alike[one.kind, one.columns, one.severity, one.suspects].append((subset, one))
    return [_joined(sorted(each, key=lambda pair: -pair[1].count)) for each in alike.values()]


def _joined(parts: list[tuple[Subset, Finding]]) -> Finding:
    """One finding from those of several groups, given with the largest first."""
    largest = parts[0][1]
    wheres = [f"{subset.where} AND ({one.where})" for subset, one in parts]
    if largest.kind == "unit-text" and any(one.repairs != largest.repairs for _, one in parts):
        # The groups use different units. Removing them would make the numbers look comparable.
        parts = [(subset, replace(one, repairs={}, graded=())) for subset, one in parts]
    cases = defaultdict(list)
    for where, (_, one) in zip(wheres, parts, strict=True):
        for name, sql in one.repairs.items():
            cases[name].append(f"WHEN {where} THEN {sql}")
    confidences = (f"WHEN {subset.where} THEN {one.confidence}" for subset, one in parts)
    groups = len({subset.label for subset, _ in parts})
    examples = (f"{subset.label}: {(*one.examples, f'{one.count:,}')[0]}" for subset, one in parts)
    return replace(
        largest,
        count=sum(one.count for _, one in parts),
        message=largest.message
        + (f" (as in the largest of {groups} groups)" if groups > 1 else " (in one group)"),
        where=any_of(wheres),
        examples=tuple(examples)[:EXAMPLES],
        repairs={
            name: f"CASE {' '.join(own)} END"
            for name, own in cases.items()
            if len(own) == len(parts)
        },
        graded=tuple(
            replace(step, where=f"{subset.where} AND ({step.where})")
            for subset, one in parts
            for step in one.steps
        ),
        confidence=f"CASE {' '.join(confidences)} END",
        partial=any(one.partial for _, one in parts),
    )
