"""One table as two: by the two values of a column, or by a condition."""

from dataclasses import replace

from subtab_cli.changes.sides import Masking
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.spelling import option
from subtab_cli.table.predicates import In, Not, Raw
from subtab_cli.table.queries.conjuncts import mentioned
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.scans.fetch import least
from subtab_cli.table.scans.value_counts import cell_sql, frequent_values
from subtab_cli.table.table import Table
from subtab_cli.words import plural


def split_columns(table: Table, split: str) -> set[str]:
    """The lower-case names of the columns that a split reads."""
    known = {name.lower() for name in [*table.names, *table.left_out]}
    return {split.lower()} if split.lower() in known else mentioned(table, split)


def split_table(table: Table, split: str, masking: Masking) -> tuple[Table, Table]:
    """The old and the new rows, without the columns that tell them apart."""
    used = split_columns(table, split)
    if split.lower() in used and split.lower() in map(str.lower, table.names):
        old, new = _by_column(table, split, masking)
    else:
        meets = Raw(interpret(table, split, option("split")))
        old = replace(table.filter(Not(meets)), name=f"{table.name} where not ({split})")
        new = replace(table.filter(meets), name=f"{table.name} where {split}")
    kept = [at for at, name in enumerate(table.names) if name.lower() not in used]
    if not kept:
        raise UsageError(f"{option('split')} leaves no column to compare")
    return old.select(kept), new.select(kept)


def _by_column(table: Table, name: str, masking: Masking) -> tuple[Table, Table]:
    """The old value is the lesser number or date, or the text that comes first in the table."""
    column = table.column(name)
    values = frequent_values(table, cell_sql(column), {"true": 1}, 3)
    if len(values) != 2:
        raise UsageError(
            f'{option("split")}: "{column.name}" has {"more" if values[2:] else "fewer"} than two '
            f'values; give a condition that the new rows meet, such as "{column.sql} = VALUE"'
        )
    tests = [In(column, (value,)) for value in sorted(values)]
    if column.type == "VARCHAR":
        tests.sort(key=lambda test: least(table.filter(test), [], 1))
    masked = masking.hides_column(table.sample.cells_of(name))
    labels = [f"the {nth} {column.name}" for nth in ("first", "second")]
    old, new = (
        replace(table.filter(test), name=f"{table.name} where {test.where}")
        if not masked
        else replace(table.filter(test), name=f"{table.name} in {label}")
        for test, label in zip(tests, labels, strict=True)
    )
    if left := table.size - old.size - new.size:
        note(f'left out {plural(left, "row")} with no "{column.name}"')
    return old, new
