"""Refusing a category that a column never holds."""

from collections.abc import Sequence

from subtab_cli.errors import UsageError
from subtab_cli.relaxation.constraints import Request
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listing


def refuse_unknown(
    library: Library, column: Column, values: Sequence[str], known: Sequence[str] = ()
) -> None:
    """Raise for the first such value, with the nearest spelling or else some that are held."""
    held = library.seen(column) if values else set()
    values = [value for value in values if value not in held]
    tests = [Request.of_values(column, [value]).test for value in values]
    for value, count in zip(values, count_where(library.table, tests), strict=True):
        if not count:
            spellings = list(known or sorted(held))
            hint = (
                library.context_hint(column, value)
                or _nearest_spelling(value, spellings + library.names(column))
                or (
                    f"; it holds {listing([each[:30] for each in spellings], 8)}"
                    if spellings
                    else ""
                )
            )
            raise UsageError(f'"{column.name}" never holds "{value}"{hint}')


def _nearest_spelling(word: str, spellings: Sequence[str]) -> str:
    """The end of a message. Among short codes many are one edit away, so a shared start decides.

    >>> _nearest_spelling("sfx", ["SMF", "SAX", "SFO"])
    '; did you mean "SFO"?'
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA, Prefix

    close = process.extract(
        word, spellings, scorer=OSA.normalized_similarity, processor=str.casefold, limit=50
    )
    rated = [(score, Prefix.similarity(word.casefold(), s.casefold()), s) for s, score, _ in close]
    score, _, best = max(rated, key=lambda each: each[:2], default=(0, 0, ""))
    return f'; did you mean "{best}"?' if score else ""
