"""All added, removed and changed rows, as a table to write."""

from subtab_cli.table.scans.pairing import Differences
from subtab_cli.table.sql import ROW, literal, numbered, unique_names
from subtab_cli.table.storage.staging import collect
from subtab_cli.table.table import Table


def listed_rows(found: Differences, edited: list[int]) -> Table:
    """Each differing row's kind of change, numbers and cells, and the old cells that changed.

    `edited` are the positions of the columns with a changed cell. Removed rows come last.
    """
    columns = found.columns
    flags = "".join(
        f", if({found.changed(at)}, {literal(columns[at].name)}, NULL)" for at in edited
    )
    own = {
        "#removed": found.removed,
        "#number": ROW,
        "change": f"CASE WHEN {found.added} THEN 'added' WHEN {found.removed} THEN 'removed' "
        "ELSE 'changed' END",
        "old_row": found.old_row.sql,
        "new_row": found.new_row.sql,
        "changed_columns": f"nullif(concat_ws(', ', NULL{flags}), '')",
    }
    olds = {f"old_{columns[at].name}": found.old(at).sql for at in edited}
    # The table's own columns keep their names, so they are made unique first.
    names = unique_names([*(column.name for column in columns), *own, *olds])
    first, last = len(columns), len(columns) + len(own)
    names = [*names[first:last], *names[:first], *names[last:]]
    cells = numbered([*own.values(), *(column.sql for column in columns), *olds.values()])
    rows = collect(found.table, f"SELECT {cells} FROM t", names, order=2)
    return rows.select(range(2, len(names)))
