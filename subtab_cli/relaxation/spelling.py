"""Finding the values that a mistyped category was meant to be."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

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
#: The start of a value stands for it if it has this many letters, as `Feb` does.
_SHORTEST_START = 3

#: Spellings with their ranks. The least is the likeliest to be meant.
Ranks = dict[str, tuple[int, ...]]


def normalised(text: str) -> str:
    """Text without what is easily typed otherwise: case, accents, spaces and separators.

    >>> normalised(" São_Paulo"), normalised("U.S.A."), normalised("-1.5"), normalised("A+")
    ('saopaulo', 'usa', '-1.5', 'a+')
    """
    return re.sub(r"\s|(?<=[^\W\d])[-_.'](?!\d)", "", fold(text))


def close_values(table: Table, column: Column, word: str) -> list[str]:
    """The values of a column that are spelled most like a word. It takes a scan."""
    return similar_values(
        table, column, word, sorted(_words(word)), normalised(word), _MOST_CANDIDATES
    )


def nearest_spellings(text: str, spellings: Sequence[str]) -> list[str]:
    """The spellings that a text is a typo of, else those with all its words or that it shortens.

    >>> nearest_spellings("sfx", ["SMF", "SAX", "SFO"]), nearest_spellings("xxx", ["SFO"])
    (['SFO'], [])
    >>> nearest_spellings("oil on canvas", ["Oil paint on canvas", "Oil and wax on canvas"])
    ['Oil paint on canvas']
    >>> nearest_spellings("Mar", ["May", "March"]), nearest_spellings("UK", ["United Kingdom"])
    (['March'], ['United Kingdom'])
    """
    typos, typed = _typo_ranks(text, spellings), normalised(text)
    if abbreviated := {each: (0,) for each in spellings if _abbreviates(typed, each)}:
        # An abbreviation explains every letter typed, so it is likelier than a wrong letter.
        typos = {k: rank for k, rank in typos.items() if Counter(typed) <= Counter(normalised(k))}
    ranks: Mapping[str, tuple[int, ...]] = typos or _word_ranks(text, spellings) or abbreviated
    best = min(ranks.values(), default=None)
    nearest = [spelling for spelling, rank in ranks.items() if rank == best]
    return nearest if len(set(map(normalised, nearest))) <= _MOST_TIED else []


def _abbreviates(typed: str, spelling: str) -> bool:
    """Whether normalised letters are a spelling's start, or the initials of its (capital) words."""
    if not typed.isalpha() or len(typed) < 2:
        return False
    initials = [word[0] for word in re.findall(r"[^\W_]+", spelling)]
    starts = len(typed) >= _SHORTEST_START and normalised(spelling).startswith(typed)
    capitals = filter(str.isupper, initials)
    return starts or typed in (fold("".join(initials)), fold("".join(capitals)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(text)))


def _word_ranks(text: str, spellings: Sequence[str]) -> Ranks:
    """The spellings that have all the words of a text, in any order, by how many they add."""
    typed = _words(text)
    return {each: (len(own),) for each in spellings if typed and typed <= (own := _words(each))}


def _typo_ranks(word: str, spellings: Sequence[str]) -> Ranks:
    """The spellings that are near enough for a typo, by their edit distance from a word.

    Many short codes are one edit apart, so ties go to the longest common prefix.
    """
    from rapidfuzz.distance import OSA, Prefix

    typed = normalised(word)
    ranks: Ranks = {}
    for spelling in spellings:
        own = normalised(spelling)
        allowed = min(max(len(typed), len(own)) // _CHARACTERS_PER_EDIT, _MOST_EDITS)
        if (edits := OSA.distance(typed, own, score_cutoff=allowed)) <= allowed:
            # Two letters in the wrong order are a likelier slip than a wrong letter.
            ranks[spelling] = edits, sorted(typed) != sorted(own), -Prefix.similarity(typed, own)
    return ranks
