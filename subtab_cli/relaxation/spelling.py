"""Finding the values that a mistyped category was meant to be."""

import re
from collections.abc import Sequence

from subtab_cli.table.scans.spellings import similar_values
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table
from subtab_cli.words import fold

#: How many of the closest spellings are compared by their edit distance. It only bounds the work.
_MOST_CANDIDATES = 200
#: A typo is at most one edit in this many characters, which allows one in a three-letter code,
_CHARACTERS_PER_EDIT = 3
#: and at most this many edits in all. Further apart, long values are other values.
_MOST_EDITS = 2
#: If more values than this are equally near, the word does not say which was meant.
_MOST_TIED = 5


def normalised(text: str) -> str:
    """Text without what is easily typed otherwise: case, accents, spaces and separators.

    >>> normalised(" São_Paulo"), normalised("U.S.A."), normalised("-1.5"), normalised("A+")
    ('saopaulo', 'usa', '-1.5', 'a+')
    """
    return re.sub(r"\s|(?<=[^\W\d])[-_.'](?!\d)", "", fold(text))


def close_values(table: Table, column: Column, word: str) -> list[str]:
    """The values of a column that are spelled most like a word. It takes a scan."""
    return similar_values(table, column, word, _MOST_CANDIDATES)


def nearest_spellings(word: str, spellings: Sequence[str]) -> list[str]:
    """The spellings with the least edit distance from a word, if they are near enough for a typo.

    Many short codes are one edit apart, so ties go to the longest common prefix.

    >>> nearest_spellings("sfx", ["SMF", "SAX", "SFO"]), nearest_spellings("xxx", ["SFO"])
    (['SFO'], [])
    """
    from rapidfuzz.distance import OSA, Prefix

    typed = normalised(word)
    ranks = {}
    for spelling in spellings:
        own = normalised(spelling)
        allowed = min(max(len(typed), len(own)) // _CHARACTERS_PER_EDIT, _MOST_EDITS)
        if (edits := OSA.distance(typed, own, score_cutoff=allowed)) <= allowed:
            # Two letters in the wrong order are a likelier slip than a wrong letter.
            ranks[spelling] = edits, sorted(typed) != sorted(own), -Prefix.similarity(typed, own)
    best = min(ranks.values(), default=None)
    nearest = [spelling for spelling, rank in ranks.items() if rank == best]
    return nearest if len(set(map(normalised, nearest))) <= _MOST_TIED else []
