"""Bottom-k sampling: the sample is the rows whose numbers have the smallest seeded hashes.

That depends on the seed and the row numbers alone, so it is the same for any file format, number of
threads and split into parts. Nothing here needs NumPy, which may load during the scan.
"""

import math
from collections.abc import Sequence

from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.sql import ROW

#: The factors of a 64-bit xorshift-multiply hash, and those for the first value of a pair.
_HASH = (0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93, 1)
_FIRST = (*_HASH, _HASH[0])


def keep_sample(table: Relation, size: int, *, thinned: bool = False) -> str:
    """The name of a relation with the sampled rows of a table, in order.

    A `thinned` table holds only some of the rows that its size counts.
    """
    engine, key = table.engine, sample_key(table.seed)
    where = "true" if thinned else _likely(size, table.seed, table.size)
    likely = engine.gather(table, f"FROM t WHERE {where}")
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
    """SQL for a row's hash, which is uniform from 0 to 2^64.

    Saved states depend on the sample, so the hash is defined here. DuckDB 2.0's `hash()` computes
    the same much faster, and is used for as long as it does. The planner settles the test.
    """
    salt = _mix(seed % 2**32 if abs(seed) < 2**31 else seed % 2**64, _HASH)
    # With one hash, the samples of different seeds would overlap.
    own = _mix_sql(f"xor({_mix_sql(ROW, _FIRST)}, {salt}::UHUGEINT)", _HASH)
    agrees = f"hash(hash(1::BIGINT, {seed})) = {_mix(_mix(1, _FIRST) ^ salt, _HASH)}::UBIGINT"
    return f"(CASE WHEN {agrees} THEN hash(hash({ROW}, {seed})) ELSE {own}::UBIGINT END)"


def _mix(number: int, factors: Sequence[int]) -> int:
    for factor in factors:
        number = (number ^ number >> 32) * factor % 2**64
    return number


def _mix_sql(number: str, factors: Sequence[int]) -> str:
    step = f"lambda x, factor: (xor(x, x >> 32) * factor) & {2**64 - 1}::UHUGEINT"
    return f"list_reduce({list(factors)}::UHUGEINT[], {step}, {number}::UHUGEINT)"


def likely_share(size: int, total: int) -> float:
    """The share of all hashes within which the `size` smallest of `total` lie.

    The bound lies ten standard deviations above the expected hash of the last sampled row.
    """
    return (size + 10 * math.sqrt(size) + 100) / max(total, 1)


def _likely(size: int, seed: int, total: int) -> str:
    """SQL that cheaply discards the rows whose hash is too large to be among the smallest."""
    share = likely_share(size, total)
    return f"{sample_key(seed)} < {int(share * 2**64)}::UBIGINT" if share < 1 else "true"
