"""A short digest of a table's data, which ties a saved state to the table it was made for."""

import hashlib
from pathlib import Path

from subtab_cli.errors import InputError
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table


def fingerprint(table: Table) -> str:
    """A digest of the column names and of every cell with its row number, in one scan.

    It does not depend on the file's name, the seed, the threads or the split into parts.
    """
    cells = ", ".join([ROW, *(column.sql for column in table.columns)])
    # The outer hash mixes the cells, so that changes in two rows cannot cancel in the sum.
    parts = table.engine.gather(table, f"SELECT sum(hash(hash({cells}))) AS part FROM t")
    ((total,),) = table.engine.run(f"SELECT coalesce(sum(part), 0) FROM {parts}")
    return hashlib.sha256(ascii((table.names, int(total))).encode()).hexdigest()[:32]


def refuse_other_data(path: Path, saved: object, actual: str) -> None:
    """Raise unless the fingerprint `saved` in the file at `path` is the table's `actual` one."""
    if saved != actual:
        raise InputError(
            f"{path} was made for other data; use the same rows and columns, or another file"
        )
