"""All rows, a batch at a time, as NumPy arrays."""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.table.table import Table

_DTYPES = {"UTINYINT": np.uint8, "USMALLINT": np.uint16, "BIGINT": np.int64, "DOUBLE": np.float64}


def batches(table: Table, expressions: Sequence[str], type_: str) -> Iterator[Array]:
    """The values of SQL expressions that are never NULL, as arrays of expressions by rows."""
    named = ", ".join(f'({sql})::{type_} AS "#{at}"' for at, sql in enumerate(expressions))
    dtype = np.dtype(_DTYPES[type_])
    for batch in table.engine.batches(table, f"SELECT {named} FROM t"):
        # Arrow's own conversion would import pandas.
        yield np.stack(
            [
                np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
                for array in batch.columns
            ]
        )
