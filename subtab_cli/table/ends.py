"""A table's first and last rows, which its sample seldom holds."""

from subtab_cli.table.sample import Sample
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table


def with_ends(table: Table, count: int) -> Table:
    """The same table, with its first and last `count` rows added to its sample."""
    engine, sample = table.engine, table.sample
    if sample.whole:
        return table
    queries = [f"FROM ({sample.table.sql})"]
    for top in (f"ORDER BY {ROW} LIMIT {count}", f"ORDER BY {ROW} DESC LIMIT {count}"):
        queries.append(f"(FROM {engine.gather(table, f'FROM t {top}')} {top})")
    united = " UNION ALL ".join(queries)
    kept = engine.keep(f"SELECT DISTINCT ON ({ROW}) * FROM ({united}) ORDER BY {ROW}")
    return table.with_sample(Sample.of(sample.table, kept, table.size))
