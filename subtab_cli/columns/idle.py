"""Idle columns, which add no information: empty, constant, or a recoding of an earlier column.

A recoding corresponds one to one with the other column, as a country's code does with its name.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtab_cli.table.sampling.encoded import FEW_VALUES, INVALID, MISSING, EncodedColumn
from subtab_cli.table.scans.counts import count_where, one_to_one
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Table

#: A column of decimal numbers counts as unique if this share of its values is distinct.
_NEARLY_UNIQUE = 0.9


@dataclass(frozen=True)
class Idle:
    """`detail` is the constant's value, or the name of the column that this one recodes.

    Unless it is `confirmed`, the claim is known to hold in the sample only.
    """

    column: str
    reason: Literal["empty", "constant", "recoding"]
    detail: str | None
    confirmed: bool


def idle_columns(table: Table) -> dict[int, Idle]:
    """The idle columns by position: found on the sample, then confirmed on all rows."""
    sample = table.sample
    if not len(sample.rows):
        return {}
    confirmed = sample.whole or not table.sample_only
    found: dict[int, Idle] = {}
    exceptions: dict[int, str] = {}
    recodings: dict[Column, dict[int, Column]] = defaultdict(dict)
    first_with: dict[bytes, Column] = {}
    for at, cells in enumerate(sample.cells):
        column, code = cells.column, cells.codes[0]
        if code != INVALID and (cells.codes == code).all():
            found[at], exceptions[at] = _uniform(cells, confirmed)
        elif partition := _partition(cells):
            original = first_with.setdefault(partition, column)
            if original is not column:
                found[at] = Idle(column.name, "recoding", original.name, confirmed)
                recodings[original][at] = column
    if confirmed and not sample.whole:
        for original, own in recodings.items():
            holds = one_to_one(table, original.value, [each.value for each in own.values()])
            for at in (at for at, held in zip(own, holds, strict=True) if not held):
                del found[at]
        # As a filter, the conditions let DuckDB skip row groups by their statistics.
        refuting = table.filter(any_of(exceptions.values()))
        counts = count_where(refuting, list(exceptions.values()))
        for at in (at for at, count in zip(exceptions, counts, strict=True) if count):
            del found[at]
    return found


def _uniform(cells: EncodedColumn, confirmed: bool) -> tuple[Idle, str]:
    """For a column that is empty or constant in the sample: that, and SQL for rows that differ."""
    column = cells.column
    if cells.codes[0] == MISSING:
        return Idle(column.name, "empty", None, confirmed), f"NOT {column.missing}"
    value = cells.values[0]
    spelled = column.spell(value) if cells.ordered else value
    differs = f"{column.value} IS DISTINCT FROM {column.literal(value)}"
    return Idle(column.name, "constant", spelled, confirmed), differs


def _partition(cells: EncodedColumn) -> bytes | None:
    """A key that is equal for two columns if they partition the sample's rows in the same way.

    Unique columns get None, since any two partition the rows alike. So do nearly unique
    measurements, whose few ties often come from repeated rows or zeros that they all share.
    """
    distinct, most = len(cells.values), _NEARLY_UNIQUE if cells.column.kind is Kind.NUMBER else 1
    # A few values among many missing cells are categories, though each occurs once.
    enough = distinct > FEW_VALUES or distinct + 1 >= len(cells.codes)
    if enough and distinct >= most * cells.counts.sum():
        return None
    codes = cells.codes - INVALID
    first = np.empty(len(cells.values) - INVALID, dtype=np.int32)
    first[codes[::-1]] = np.arange(len(codes), dtype=np.int32)[::-1]
    return first[codes].tobytes()
