"""Running NumPy code over all rows, a batch at a time.

A batch is a 2-D array with one line for each SQL expression and one entry for each row. No
expression may be NULL. The code may run on a cluster's workers, so it must be picklable: a function
of a module, or a `partial` of one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.table.engine.chunks import Chunk, ChunkedArray, added
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    import pyarrow

_DTYPES = {"UTINYINT": np.uint8, "USMALLINT": np.uint16, "BIGINT": np.int64, "DOUBLE": np.float64}

#: Turns batches, in their order, into chunks. It gets at least one batch, which may be empty.
Packer = Callable[[Iterable[Array]], Iterable[Chunk]]


def chunks(table: Table, expressions: Sequence[str], type_: str, pack: Packer) -> ChunkedArray:
    """Keep what `pack` makes of the batches."""
    named = numbered(f"({sql})::{type_}" for sql in expressions)
    convert = partial(_packed, pack, np.dtype(_DTYPES[type_]), len(expressions))
    return table.engine.chunks(table, f"SELECT {named} FROM t", convert)


def summed(
    table: Table, expressions: Sequence[str], type_: str, count: Callable[[Array], Array]
) -> Array:
    """The sum of what `count` gives for each batch."""
    return chunks(table, expressions, type_, partial(_one_sum, count)).total(np.copy)


def _one_sum(count: Callable[[Array], Array], batches: Iterable[Array]) -> list[Chunk]:
    return [(added(map(count, batches)), 0)]


def _packed(
    pack: Packer, dtype: np.dtype[np.generic], width: int, batches: Iterable["pyarrow.RecordBatch"]
) -> Iterable[Chunk]:
    def arrays() -> Iterator[Array]:
        batch = None
        for batch in batches:
            # Arrow's own conversion would import pandas.
            yield np.stack(
                [
                    np.frombuffer(each.buffers()[1], dtype, len(each), each.offset * dtype.itemsize)
                    for each in batch.columns
                ]
            )
        if batch is None:
            yield np.empty((width, 0), dtype)

    return pack(arrays())
