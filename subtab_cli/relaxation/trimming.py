"""Trimming widened conditions to what their answers need, without changing those answers.

A node of a hierarchy may reach far beyond the rows that also meet the other conditions.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.relaxation.constraints import Constraint, conjunction
from subtab_cli.relaxation.levels import MOST_LISTED_VALUES, Generalization, Relaxable
from subtab_cli.table.scans.value_counts import cell_sql, count_combinations
from subtab_cli.table.table import Table

#: The answers' distinct values are held in memory. With more, there is little left to trim.
_MOST_COMBINATIONS = 100_000


def trimmed(
    table: Table, relaxables: Sequence[Relaxable], chosen: Sequence[Generalization]
) -> list[Generalization]:
    """The `chosen` generalizations, each reaching only as far as the rows that meet them all.

    A node of a user's own tree stays whole. So does a constraint that takes any value, unless its
    answers have few categories.
    """
    result = list(chosen)
    loose = [
        at
        for at, (relaxable, each) in enumerate(zip(relaxables, chosen, strict=True))
        if each.level
        and not relaxable.hierarchy
        and (each.constraint.column or relaxable.constraint.values)
    ]
    if not loose:
        return result
    answers = table.filter(conjunction([each.constraint for each in chosen]))
    columns = [relaxables[at].column for at in loose]
    keys = list(map(cell_sql, columns))
    found = count_combinations(answers, columns, keys, "true", _MOST_COMBINATIONS)
    for at, cells in zip(loose, found or (), strict=False):
        narrower = _reaching(relaxables[at], chosen[at].constraint, cells)
        result[at] = replace(chosen[at], constraint=narrower)
    return result


def _reaching(relaxable: Relaxable, wider: Constraint, cells: Array) -> Constraint:
    """The part of a wider constraint that holds what was asked for, and some cells."""
    asked, column = relaxable.constraint, relaxable.column
    if asked.values:
        needed = dict.fromkeys([*asked.values, *sorted(cells.tolist())])
        if not wider.column:
            few = len(cells) > 0 and len(needed) <= MOST_LISTED_VALUES
            return Constraint.of_values(column, list(needed)) if few else wider
        return Constraint.of_values(column, [each for each in wider.values if each in needed])
    intervals = []
    for inner, outer in zip(asked.intervals, wider.intervals, strict=True):
        inside = np.sort(cells[(outer.low <= cells) & (cells <= outer.high)]).tolist()
        closed = inner.closed(column)
        intervals.append(closed.stretched(inside[0], inside[-1]) if inside else closed)
    return Constraint.of_intervals(column, intervals)
