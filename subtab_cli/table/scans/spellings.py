"""The values of a column that are spelled most like a word."""

from collections.abc import Sequence

from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of, literal
from subtab_cli.table.table import Table

#: The likeness of a value that contains all of a word's parts. Most typos are a little nearer.
_CONTAINING = 0.9
#: That of a value whose initials spell the word. Far more values merely contain those letters.
_INITIALS = 0.91


def similar_values(
    table: Table, column: Column, word: str, parts: Sequence[str], initials: str, limit: int
) -> list[str]:
    """The `limit` values nearest to a word by Jaro-Winkler, ignoring case and accents.

    A value that contains all the word's `parts` counts as very near, and the shorter the nearer.
    So does one with words that start with these `initials`.
    """
    plain = [f"lower(strip_accents(trim({text})))" for text in ("value", literal(word))]
    has_parts = all_of(f"contains({plain[0]}, {literal(part)})" for part in parts)
    has_initials = f"{plain[0]} LIKE {literal('% '.join(initials) + '%')}"
    cases = f"WHEN {has_initials} THEN {_INITIALS} " if initials.isalpha() else ""
    cases += f"WHEN {has_parts} THEN {_CONTAINING}"
    by_parts = f"CASE {cases} ELSE 0 END - length(value) / 1e6"
    likeness = f"greatest(jaro_winkler_similarity({', '.join(plain)}), {by_parts})"
    top = f"ORDER BY likeness DESC, n DESC, value LIMIT {limit}"
    shards = table.engine.counted(
        table,
        f"SELECT {column.category} AS value FROM t",
        f"SELECT value, n, {likeness} AS likeness FROM counts WHERE trim(value) <> '' {top}",
    )
    return [value for (value,) in table.engine.run(f"SELECT value FROM {shards} {top}")]
