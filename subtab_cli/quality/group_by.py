"""Conditioning: running the detectors within each group of a column, and joining what they find."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli import notes
from subtab_cli.binning.fit import finite_values, fit_column
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.quality.results import Finding
from subtab_cli.quality.survey import EXAMPLES
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import any_of, literal
from subtab_cli.table.table import Sample, Table, sample_size

MOST_SUBSETS = 200
_PARTS = {"year": "%Y", "month": "%b", "weekday": "%a", "day": "%Y-%m-%d", "hour": "%H"}


@dataclass(frozen=True)
class Subset:
    label: str
    where: str
    table: Table
    sample: Sample


def subsets(table: Table, by: str) -> Iterator[Subset]:
    """The groups of `COLUMN` or `COLUMN:PART`, each as a table."""
    name, _, part = (by, "", "") if by in table.names or ":" not in by else by.rpartition(":")
    at = table.position(name)
    key = _key(table, at, part)
    if (count := count_distinct(table, [key])) > MOST_SUBSETS:
        raise LimitError(f"--by {by} makes {count:,} groups, and the limit is {MOST_SUBSETS}")
    sizes = count_groups(table, [key])
    # The column stays, since a date may be the time of a series within its year.
    for (label,), size in notes.track(sizes.items(), f"Profiling by {name}", len(sizes)):
        where = f"{key} IS NOT DISTINCT FROM {literal(label)}"
        sample = sample_where(table, where, sample_size(table.width), size)
        rows = sample.table if sample.whole else table.filter(where)
        yield Subset("missing" if label is None else label, where, rows, sample)


def _key(table: Table, at: int, part: str) -> str:
    """SQL for the label of each row's group."""
    cells = table.sample.cells[at]
    column: Column = cells.column
    dated = column.kind in (Kind.DATE, Kind.TIMESTAMP)
    if part and (not dated or part not in _PARTS):
        raise UsageError(f"--by takes a column, or a column of dates and :{', :'.join(_PARTS)}")
    many = cells.ordered and len(cells.values) > MOST_SUBSETS // 4
    if part or (dated and many):
        span = np.ptp(finite_values(cells)[0]) if many else 0
        part = part or ("year" if span > 3e7 * 2 else "month" if span > 5e6 else "day")
        label = f"strftime({column.value}, {literal(_PARTS[part])})"
    elif many:
        bins = fit_column(cells)
        return bins.case([literal(None if b.kind == "missing" else b.label) for b in bins.bins])
    else:
        label = f"({column.value})::VARCHAR"
    return f"CASE WHEN {column.invalid} THEN 'invalid' ELSE {label} END" if column.format else label


def merged(found: Iterable[tuple[Subset, Sequence[Finding]]]) -> list[Finding]:
    """One finding for all the groups in which the same thing is wrong with the same columns."""
    alike = defaultdict(list)
    for subset, findings in found:
        for one in findings:
            alike[one.kind, one.columns, one.severity, one.suspects].append((subset, one))
    return [_joined(sorted(each, key=lambda pair: -pair[1].count)) for each in alike.values()]


def _joined(parts: list[tuple[Subset, Finding]]) -> Finding:
    largest = parts[0][1]
    wheres = [f"{subset.where} AND ({one.where})" for subset, one in parts]
    if largest.kind == "unit-text" and any(one.repairs != largest.repairs for _, one in parts):
        # The groups have different units, without which their numbers would look comparable.
        parts = [(subset, replace(one, repairs={}, graded=())) for subset, one in parts]
    cases = defaultdict(list)
    for where, (_, one) in zip(wheres, parts, strict=True):
        for name, sql in one.repairs.items():
            cases[name].append(f"WHEN {where} THEN {sql}")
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
        partial=any(one.partial for _, one in parts),
    )
