"""A short digest of a table's data, which ties a saved state to the table it was made for.

It is made of arithmetic and MD5, so it is the same under every release of DuckDB.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError
from subtab_cli.notes import note
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, numbered
from subtab_cli.table.table import Table

#: The version of the files that hold this digest. Version 1 holds one made of DuckDB's `hash()`.
VERSION = 2

#: A prime below 2^31, so that the product of two remainders fits in a BIGINT.
_PRIME = 2_147_483_629
#: Whether `hash()` gives, for a value of each type, what it gave when version 1 was written.
_HASH_UNCHANGED = """
    SELECT hash(hash(
        1::BIGINT, -7, 1.5::DOUBLE, 1.5::FLOAT, true, 'a', 'more than twelve bytes', NULL,
        1.5::DECIMAL(18, 3), 1::HUGEINT, DATE '2020-01-02', TIMESTAMP '2020-01-02 03:04:05',
        TIME '03:04:05', INTERVAL 1 DAY, 'a'::BLOB, [1, 2], {'a': 1}
    )) = 2693412976072336613
"""


@dataclass(frozen=True)
class Fingerprint:
    table: Table

    @cached_property
    def digest(self) -> str:
        """A digest of the column names and of every cell with its row number, in one scan.

        It does not depend on the file's name, the seed, the threads or the split into parts.
        """
        columns = [Column(column.name, column.type) for column in self.table.columns]
        numbers = [number for column in columns if (number := _whole_number(column))]
        if texts := [f"coalesce({c.text}, chr(30))" for c in columns if not _whole_number(c)]:
            numbers.append(f"md5_number_lower(concat_ws(chr(31), {', '.join(texts)}))")
        # Each sum weighs a cell by its row, so that changes in two rows do not cancel.
        sums = (f'sum(coalesce(({n} % {_PRIME})::BIGINT, {_PRIME}) * "#weight")' for n in numbers)
        spread = f"({ROW}::BIGINT % {_PRIME} * 1103515245 % {_PRIME})"
        weight = f"1 + {spread} * {spread} % {_PRIME} * {spread} % {_PRIME}"
        weighed = f'(SELECT *, {weight} AS "#weight" FROM t)'
        return self._digest(f"SELECT {numbered(['count(*)', *sums])} FROM {weighed}")

    def check(self, name: str | Path, saved: Mapping[str, Any]) -> bool:
        """Raise if the named file was made for other data. False if that cannot be told."""
        if saved["version"] >= VERSION:
            actual = self.digest
        elif self.table.engine.run(_HASH_UNCHANGED)[0][0]:
            cells = ", ".join([ROW, *(column.sql for column in self.table.columns)])
            actual = self._digest(f"SELECT sum(hash(hash({cells}))) FROM t")
        else:
            note(f"{name} was saved under another DuckDB, so not every cell could be compared")
            return False
        if saved.get("fingerprint") != actual:
            raise other_data(name)
        return True

    def _digest(self, sums: str) -> str:
        parts = self.table.engine.gather(self.table, sums)
        (totals,) = self.table.engine.run(f"SELECT sum(COLUMNS(*)) FROM {parts}")
        content = (self.table.names, *(int(total or 0) for total in totals))
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]


def other_data(name: str | Path) -> InputError:
    return InputError(
        f"{name} was made for other data; use the same rows and columns, or another file"
    )


def _whole_number(column: Column) -> str | None:
    """SQL for an integer that stands for a cell, where that is quicker to get than its text."""
    if column.kind is Kind.INTEGER:
        return column.sql
    if column.kind is Kind.BOOLEAN:
        return f"{column.sql}::INTEGER"
    if column.floating:
        return f"({column.value})::DOUBLE::BIT::BIGINT"
    if column.kind.temporal and not column.type.endswith("_NS"):
        return f"({column.number})::BIT::BIGINT"
    return None
