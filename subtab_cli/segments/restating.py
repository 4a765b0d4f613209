"""Columns that give a target away, such as the hours worked when the target is having a job."""

from collections.abc import Sequence

from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.segments.dimensions import dimensions_of
from subtab_cli.segments.explained import RESTATES, SampledTarget, explained, may_restate
from subtab_cli.segments.targets import TargetMeasure, measures_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A column that explains this share of a mean restates it. The share is lower than for a rate, as
#: the ranges of such a column would fill a screen.
_RESTATES_MEAN = 0.88


def restating(table: Table, measures: Sequence[TargetMeasure], names: Sequence[str]) -> list[str]:
    """Those of the named columns that explain nearly all of the measures, in the sample."""
    sample, first = table.sample, measures[0]
    targets = [SampledTarget(each, each.numbers(sample)) for each in measures]
    whole = sum(each.deviance for each in targets if len(each.known))
    if not whole > 0:
        return []
    least = whole * (RESTATES if first.event else _RESTATES_MEAN)
    columns = (sample.cells_of(name) for name in names)
    dimensions = dimensions_of(each for each in columns if may_restate(each, first))
    found = (each for each in dimensions if explained(each, targets, len(dimensions)).sum() > least)
    return list(dict.fromkeys(each.name for each in found))


def restating_column(table: Table, at: int, names: Sequence[str]) -> list[str]:
    """The same for all the values of the column at a position."""
    try:
        measures = measures_of(table, at, None, quiet=True)
    except UsageError:  # such as a column of dates, which has no rate and no mean
        return []
    return restating(table, measures, names)


def note_set_aside(names: Sequence[str]) -> None:
    if names:
        note(f"set aside for restating the target: {listing(names)}")
