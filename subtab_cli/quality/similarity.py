"""String similarity: token fingerprints and edit distance."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

#: Up to so many names, all pairs are compared. Past that, the sorted-neighbourhood method is used.
_ALL_PAIRS = 300
#: Shorter names are too often alike by chance to be near duplicates.
_SHORTEST_NAME = 10
#: Near duplicates differ by at most so many edits, and by one in so many characters.
_MOST_EDITS, _CHARACTERS_PER_EDIT = 3, 4
#: Prefixes that turn a word into its opposite.
_NEGATIONS = ("un", "in", "non", "non-", "ir", "im", "dis", "ab", "no ")
_SEPARATORS = re.compile(r"[\s_,]+|(?<=[^\W\d])[-/](?=\w)|\.(?!\d)")
_BREAKS = re.compile(r"[ _|;,/-]")
_TAGS = re.compile(r" *[|;] *")
_MARKS = re.compile("['’\u0300-\u036f]")
#: The parts in which the members of a series differ: numbers, Roman numerals, letters and signs.
_SERIAL = re.compile(r"\d+|\b(?:[ivx]{1,4}|[a-z])\b|[-+<>=#]")


def tokens(text: str) -> list[str]:
    """The words of a text without case, accents and the punctuation that carries no meaning.

    >>> tokens("Café-au_Lait, Inc."), tokens("A-"), tokens("1.5")
    (['cafe', 'au', 'lait', 'inc'], ['a-'], ['1.5'])
    """
    if not text.isascii() or "'" in text:
        text = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return _SEPARATORS.sub(" ", text.casefold()).split()


def fingerprint(text: str) -> str:
    """A key that is equal for texts that differ only in case, punctuation and word order.

    >>> fingerprint("Smith, John") == fingerprint("john smith")
    True
    """
    words = tokens(text)
    return "".join(sorted(words) if " " in text and "".join(words).isalpha() else words)


def differing(text: str, other: str) -> str:
    """The words of a text that another lacks, or all of it if there are none.

    >>> differing("Hugh Wilson", "Luke Wilson")
    'Hugh'
    """
    shared = _BREAKS.split(other)
    return " ".join(word for word in _BREAKS.split(text) if word not in shared) or text


def siblings(a: str, b: str) -> bool:
    """Whether two similar texts are different values: of a series, opposites, or lists of tags.

    >>> siblings("Rocky II", "Rocky 3"), siblings("paid", "unpaid"), siblings("Rocky", "Rokcy")
    (True, True, False)
    >>> siblings("Action|Drama", "Action|Drama|War")
    True
    """
    a, b = sorted((a.lower(), b.lower()), key=len)
    if set(_TAGS.split(a)) < set(_TAGS.split(b)) - {""}:
        return True
    male_and_female = a.startswith("male") and b == f"fe{a}"
    if male_and_female or b.removesuffix(a) in _NEGATIONS:
        return True
    return _SERIAL.sub("", a).split() == _SERIAL.sub("", b).split()


def is_slip(text: str, usual: str) -> bool:
    """Whether two texts are few edits apart, for the length of the words in which they differ.

    >>> is_slip("Ornage County", "Orange County"), is_slip("Otsego County", "Orange County")
    (True, False)
    """
    from rapidfuzz.distance import OSA

    allowed = (len(differing(usual, text)) + 2) // _CHARACTERS_PER_EDIT
    return bool(OSA.distance(text.lower(), usual.lower()) <= max(allowed, 1))


def near(texts: Sequence[str], choices: Sequence[str], most: int) -> Iterator[tuple[str, str, int]]:
    """Each text, each choice that is 1 to `most` edits from it, and the number of edits.

    About a third of the choice may be edited at most. The distance is the optimal string alignment
    distance, in which a transposition is one edit.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    if texts and choices:
        edits = cdist(texts, choices, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        reach = np.minimum([(len(choice) + 4) // 3 for choice in choices], most).astype(np.uint8)
        for row, column in np.argwhere((edits <= reach) & (edits > 0)).tolist():
            yield texts[row], choices[column], int(edits[row, column])


def near_duplicates(texts: list[str]) -> dict[str, str]:
    """Map each long name to an earlier one in the list that is a few edits away."""
    from rapidfuzz.distance import OSA

    long = [text for text in texts if len(text) >= _SHORTEST_NAME]
    if len(long) <= _ALL_PAIRS:
        close = near(long, long, _MOST_EDITS)
        pairs = [(a, b) for a, b, edits in close if _CHARACTERS_PER_EDIT * edits <= len(a)]
    else:
        orders = sorted(long), sorted(long, key=lambda text: text[::-1])
        beside = (pair for order in orders for pair in pairwise(order))
        pairs = [(a, b) for a, b in beside if OSA.distance(a, b, score_cutoff=2) <= 2]
    # Only the words that differ count, so North Bend is no near duplicate of South Bend.
    pairs = [
        (a, b)
        for a, b in pairs
        if _CHARACTERS_PER_EDIT * OSA.distance(a, b)
        <= max(len(differing(a, b)), len(differing(b, a)))
    ]
    rank = {text: at for at, text in enumerate(long)}
    ranked = (sorted(pair, key=rank.__getitem__) for pair in pairs if not siblings(*pair))
    return {text: usual for usual, text in ranked}
