"""Row numbers for the parts of a table that a database picks out itself."""

from dataclasses import replace

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.hashing import lowest
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table, sample_size

#: The name of the first column of such a part, which holds the rows' numbers.
NUMBER = '"#number"'


def sampled_numbers(engine: Engine, total: int, width: int, seed: int) -> list[int] | None:
    """The numbers of the rows in a table's seeded sample, or None if it is the whole table."""
    if total <= (size := sample_size(width)):
        return None
    numbers = f"range(1, {total + 1}) AS numbers({ROW})"
    found = engine.run(f"FROM ({lowest(numbers, size, seed, total)}) ORDER BY ALL")
    return [number for (number,) in found]


def numbered(part: Table, total: int, stride: float = 1) -> Table:
    """Take the first column as the rows' numbers among `total`, each times `stride`."""
    number, *columns = part.columns
    cells = ", ".join(column.sql for column in columns)
    row = number.sql if stride == 1 else f"{number.sql} * {stride}::DOUBLE"
    source = f"SELECT ({row})::BIGINT AS {ROW}, {cells} FROM ({part.source})"
    return replace(
        part,
        source=source,
        source_rows=round(total * stride),
        width=len(columns),
        columns=tuple(columns),
    )
