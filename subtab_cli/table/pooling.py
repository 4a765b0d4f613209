"""One small table that stands for several, each of which has its own engine."""

from collections.abc import Sequence

from subtab_cli.table.sampling import lowest
from subtab_cli.table.sql import ROW, identifier, literal
from subtab_cli.table.staging import stage
from subtab_cli.table.table import Table, sample_size


def pool(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """An equal part of each table's sample, in the named columns, one table after another."""
    if len(tables) == 1:
        return tables[0].sample.table
    engine, parts = tables[0].engine, []
    each = max(1, sample_size(len(names)) // len(tables))
    for table in tables:
        # A column with no value has no type to speak of, and must not make the others text.
        filled = {cells.column.name for cells in table.sample.cells if len(cells.values)}
        cells = ", ".join(identifier(name) for name in names if name in filled)
        rows = lowest(f"({table.sample.table.sql})", each, table.seed)
        path = literal(str(engine.scratch(".parquet")))
        table.engine.run(f"COPY (SELECT {ROW}, {cells} FROM ({rows}) ORDER BY {ROW}) TO {path}")
        parts.append(f"FROM read_parquet({path}, hive_partitioning = false)")
    blank = ", ".join(f"NULL AS {identifier(name)}" for name in names)
    union = " UNION ALL BY NAME ".join([f"SELECT {blank} WHERE false", *parts])
    return stage(engine, f"SELECT * EXCLUDE ({ROW}) FROM ({union})", "the batches")
