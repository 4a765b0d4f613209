"""Which rows are in the seeded sample: those whose numbers have the smallest hashes.

That depends on the seed and the row numbers alone, so it is the same for any file format, number
of threads and split into parts. Nothing here needs NumPy, which may load during the scan.
"""

import math

from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table


def keep_sample(table: Table, size: int) -> str:
    """The name of a relation with the sampled rows of a table, in order."""
    engine, key = table.engine, sample_key(table.seed)
    likely = engine.gather(table, f"FROM t WHERE {_likely(size, table.seed, table.size)}")
    kept = engine.keep(f"FROM {likely} ORDER BY {ROW}")
    if table.size > size:
        last = f"SELECT max({key}) FROM ({lowest(f'(SELECT {ROW} FROM {kept})', size, table.seed)})"
        engine.run(f"DELETE FROM {kept} WHERE {key} > ({last})")
    return kept


def lowest(relation: str, size: int, seed: int, total: int = 0) -> str:
    """A query for the `size` sampled rows of a relation, or of a part, of `total` rows."""
    where = _likely(size, seed, total)
    return f"FROM {relation} WHERE {where} ORDER BY {sample_key(seed)}, {ROW} LIMIT {size}"


def sample_key(seed: int) -> str:
    """SQL for a row's hash, which is uniform from 0 to 2^64."""
    # With one hash, the samples of different seeds would overlap.
    return f"hash(hash({ROW}, {seed}))"


def _likely(size: int, seed: int, total: int) -> str:
    """SQL for the rows that may be sampled: those up to ten deviations past the expected last."""
    share = (size + 10 * math.sqrt(size) + 100) / max(total, 1)
    return f"{sample_key(seed)} < {int(share * 2**64)}::UBIGINT" if share < 1 else "true"
