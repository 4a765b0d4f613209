"""The values of a column that are spelled most like a word."""

from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table


def similar_values(table: Table, column: Column, word: str, limit: int) -> list[str]:
    """The `limit` values nearest to a word by Jaro-Winkler, ignoring case and accents."""
    plain = [f"lower(strip_accents(trim({text})))" for text in ("value", literal(word))]
    top = f"ORDER BY likeness DESC, n DESC, value LIMIT {limit}"
    shards = table.engine.counted(
        table,
        f"SELECT {column.category} AS value FROM t",
        f"SELECT value, n, jaro_winkler_similarity({', '.join(plain)}) AS likeness FROM counts "
        f"WHERE trim(value) <> '' {top}",
    )
    return [value for (value,) in table.engine.run(f"SELECT value FROM {shards} {top}")]
