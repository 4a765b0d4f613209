"""Telling when two texts are one value: by their tokens, their edits and their sound."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

_ALL_PAIRS = 300
_SEPARATORS = re.compile(r"[\s_,]+|(?<=[^\W\d])[-/](?=\w)|\.(?!\d)")
_BREAKS = re.compile(r"[ _|;,/-]")
_TAGS = re.compile(r" *[|;] *")
_MARKS = re.compile("['’\u0300-\u036f]")
_SOUNDS = str.maketrans("bfpvcgjkqsxzdtlmnraeiouy", "111122222222334556000000", "hw")
#: What tells the members of a series apart: numbers, Roman numerals and single letters.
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
    """What texts share if they differ only in case, punctuation and the order of their words.

    >>> fingerprint("Smith, John") == fingerprint("john smith")
    True
    """
    words = tokens(text)
    return "".join(sorted(words) if " " in text and "".join(words).isalpha() else words)


def sound(text: str) -> str:
    """Soundex, at full length.

    >>> sound("Philips") == sound("Phillipps") != sound("Philemon")
    True
    """
    letters = "".join(tokens(text))
    return letters[:1] + "".join(c for c, _ in groupby(letters[1:].translate(_SOUNDS)) if c != "0")


def runs(text: str) -> set[str]:
    """
    >>> sorted(runs("Oslo"))
    [' os', 'lo ', 'osl', 'slo']
    """
    padded = f" {text.lower()} "
    return {padded[at : at + 3] for at in range(len(padded) - 2)}


def differing(text: str, other: str) -> str:
    """The words of a text that another lacks, or all of it if there are none.

    >>> differing("Hugh Wilson", "Luke Wilson")
    'Hugh'
    """
    shared = _BREAKS.split(other)
    return " ".join(word for word in _BREAKS.split(text) if word not in shared) or text


def siblings(a: str, b: str) -> bool:
    """Whether two texts differ only as the members of a series do, as opposites, or by a tag.

    >>> siblings("Rocky II", "Rocky 3"), siblings("paid", "unpaid"), siblings("Rocky", "Rokcy")
    (True, True, False)
    >>> siblings("Action|Drama", "Action|Drama|War")
    True
    """
    a, b = sorted((a.lower(), b.lower()), key=len)
    if set(_TAGS.split(a)) < set(_TAGS.split(b)) - {""}:
        return True
    if b.removesuffix(a) in ("un", "in", "non", "non-", "ir", "im", "dis", "ab", "fe", "no "):
        return True
    return _SERIAL.sub("", a).split() == _SERIAL.sub("", b).split()


def near(texts: Sequence[str], choices: Sequence[str], most: int) -> Iterator[tuple[str, str, int]]:
    """Each text with each choice that is 1 to `most` edits away, and a third of it at most.

    A transposition is one edit.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    if texts and choices:
        edits = cdist(texts, choices, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        reach = np.minimum([(len(choice) + 4) // 3 for choice in choices], most).astype(np.uint8)
        for row, column in np.argwhere((edits <= reach) & (edits > 0)).tolist():
            yield texts[row], choices[column], int(edits[row, column])


def neighbours(texts: list[str]) -> dict[str, str]:
    """Long names a few edits apart: any two of a few, and of many those that sort side by side."""
    from rapidfuzz.distance import OSA

    long = [text for text in texts if len(text) >= 10]
    if len(long) <= _ALL_PAIRS:
        pairs = [(a, b) for a, b, edits in near(long, long, 3) if 4 * edits <= len(a)]
    else:
        orders = sorted(long), sorted(long, key=lambda text: text[::-1])
        beside = (pair for order in orders for pair in pairwise(order))
        pairs = [(a, b) for a, b in beside if OSA.distance(a, b, score_cutoff=2) <= 2]
    # Shared words show nothing: North Bend is not nearly South Bend.
    pairs = [
        (a, b)
        for a, b in pairs
        if 4 * OSA.distance(a, b) <= max(len(differing(a, b)), len(differing(b, a)))
    ]
    rank = {text: at for at, text in enumerate(long)}
    ranked = (sorted(pair, key=rank.__getitem__) for pair in pairs if not siblings(*pair))
    return {text: usual for usual, text in ranked}
