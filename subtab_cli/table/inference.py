"""Finding the format of each text column from its distinct values."""

from dataclasses import replace

from subtab_cli.table.formats import FORMATS, Format
from subtab_cli.table.table import Table

#: The share of a text column's cells that must spell numbers or dates for it to mean them.
MOST = 0.6


def best_formats(table: Table) -> dict[str, tuple[Format, float]]:
    """For each text column that has one, the format that fits the greatest share of its cells."""
    texts = [column for column in table.columns if column.type == "VARCHAR"]
    if not texts:
        return {}
    cells = ", ".join(column.sql for column in texts)
    keys = f"SELECT unnest(range({len(texts)})) AS position, unnest([{cells}]) AS cell FROM t"
    fits = ", ".join(
        f"sum(n) FILTER ({format_.value('cell')} IS NOT NULL) AS fit{at}"
        for at, format_ in enumerate(FORMATS)
    )
    present = f"NOT {FORMATS[0].missing('cell')}"
    shards = table.engine.counted(
        table, keys, f"SELECT position, sum(n), {fits} FROM counts WHERE {present} GROUP BY ALL"
    )
    merged = f"SELECT position, sum(COLUMNS(* EXCLUDE position)) FROM {shards} GROUP BY position"
    best = {}
    for at, total, *counts in table.engine.run(merged):
        if most := max(count or 0 for count in counts):
            best[texts[at].name] = (FORMATS[counts.index(most)], most / total)
    return best


def with_meanings(table: Table) -> Table:
    """A small table whose text columns know the format of most of their cells."""
    formats = {name: fit for name, (fit, share) in best_formats(table).items() if share >= MOST}
    columns = tuple(replace(column, format=formats.get(column.name)) for column in table.columns)
    return replace(table, columns=columns)
