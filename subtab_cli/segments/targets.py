"""From a column, and perhaps a value, to the rates or the mean that are to be explained."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.values import held
from subtab_cli.columns.roles import Role, is_opaque, role_of
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.notes import MASK, note
from subtab_cli.spelling import option
from subtab_cli.table.predicates import In, IsInvalid, IsMissing, Predicate, value_label
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.value_counts import frequent_values
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Sample, Table
from subtab_cli.words import listing

#: A column of categories is explained in at most so many of its values, which fill a screen.
_MOST_CLASSES = 8
#: Of two values, people ask for the rate of these, however common they are.
_AFFIRMATIVE = ("1", "true", "t", "yes", "y")
#: So many of a column's values are compared with one that it lacks, for a suggestion.
_SUGGESTED = 1000


@dataclass(frozen=True)
class TargetMeasure:
    """The mean of a column or, with an `event`, the rate of that among the rows with a value."""

    column: Column
    event: Predicate | None = None
    value: str | None = None

    @property
    def words(self) -> str:
        return self.event.words if self.event else self.column.name

    @property
    def sql(self) -> str:
        """SQL for the number that is averaged, which is NULL where it is unknown."""
        column, event = self.column, self.event
        if event is None:
            return f"CASE WHEN isfinite({column.number}) THEN {column.number} END"
        known = f"NOT {column.missing}" if isinstance(event, In) else "true"
        return f"CASE WHEN {known} THEN coalesce({event.sql}, false)::INTEGER END"

    def numbers(self, sample: Sample) -> Floats:
        """That number in each row of a sample, or NaN."""
        query = f"SELECT coalesce(({self.sql})::DOUBLE, 'nan') FROM ({sample.table.source})"
        return sample.table.engine.arrays(f"{query} ORDER BY {ROW}")[0]


def measures_of(
    table: Table, at: int, text: str | None, *, masked: bool = False, quiet: bool = False
) -> list[TargetMeasure]:
    """What to explain in the column at a position. Raises if there is nothing to explain.

    If the column is `masked`, the error names none of its values. If `quiet`, there is no note.
    """
    cells = table.sample.cells[at]
    column = cells.column
    if text is not None:
        return [_named(table, cells, text, masked=masked)]
    values = _values(table, cells)
    if not values:
        refuse(column, "has no values")
    if len(values) == 1:
        label = MASK if masked else value_label(column, values[0])
        gaps = count_where(table, [IsMissing(column)])[0]
        hint = f"; for its gaps, give {option('target', f'{column.name}=missing')}" * bool(gaps)
        refuse(column, f"is always {label}{hint}")
    if len(values) == 2:
        yes = (each for each in values if value_label(column, each).lower() in _AFFIRMATIVE)
        return [_rate(column, next(yes, values[1]))]
    if column.kind.numeric and not is_opaque(cells):
        return [TargetMeasure(column)]
    if column.kind.temporal:
        refuse(column, "holds dates or times; name a number or a category")
    if role_of(cells) is not Role.PLAIN or cells.counts.max() == 1:
        refuse(column, "identifies rows; name a number or a category")
    if len(values) > _MOST_CLASSES and not quiet:
        named = option("target", f"{column.name}=VALUE")
        note(f"explaining the {_MOST_CLASSES} commonest values; for another, give {named}")
    return [_rate(column, value) for value in values[:_MOST_CLASSES]]


def refuse(column: Column, reason: str) -> NoReturn:
    raise UsageError(f'{option("target")}: "{column.name}" {reason}')


def _values(table: Table, cells: EncodedColumn) -> list[float | str]:
    """The column's values, the commonest first. If it has few, those that the sample missed too."""
    values = cells.values[np.argsort(-cells.counts, kind="stable")].tolist()
    if len(values) > FEW_VALUES or table.sample.whole:
        return values
    scanned = frequent_values(table, cells.sql, {"true": 1}, FEW_VALUES)
    return list(dict.fromkeys([*values, *scanned]))


def _rate(column: Column, value: float | str) -> TargetMeasure:
    return TargetMeasure(column, In(column, (value,)), value_label(column, value))


def _named(table: Table, cells: EncodedColumn, text: str, *, masked: bool) -> TargetMeasure:
    """The rate of a value as it was typed. `missing` and `invalid` stand for such cells."""
    column = cells.column
    try:
        measure = _rate(column, held(column, text))
    except ValueError:
        measure = None
    sampled = measure and isinstance(measure.event, In) and measure.event.values[0] in cells.values
    if measure and measure.event and (sampled or count_where(table, [measure.event], rare=True)[0]):
        return measure
    if text in ("missing", "invalid"):
        return TargetMeasure(column, (IsMissing if text == "missing" else IsInvalid)(column), text)
    labels = [value_label(column, value) for value in _values(table, cells)[:_SUGGESTED]]
    hint = did_you_mean(text, labels) or f"; its values are {listing(labels, 8)}" * bool(labels)
    refuse(column, f'never holds "{text}"{"" if masked else hint}')
