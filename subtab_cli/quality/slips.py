"""Which of a column's spelling variants are slips beyond reasonable doubt."""

import re
from collections import Counter
from collections.abc import Mapping

from subtab_cli.quality.spelling import near, siblings

#: The right spelling is at least this many times as common as a slip.
_TIMES = 10
#: More rows than this seldom share one typo.
_RARE = 3
#: One near miss may be a word of its own, as ethane is beside methane. So many show typing errors.
_FEWEST_TYPOS = 5
#: Among more values than this, letter case may tell two names apart.
_CATEGORIES = 50
#: In shorter texts, letter case may tell two codes or units apart.
_SHORTEST_WORD = 4


def certain_slips(right: Mapping[str, str], counts: Mapping[str, int]) -> set[str]:
    """The texts that are surely slips for their `right` spelling, given the count of each text."""
    rare = {t: usual for t, usual in right.items() if _TIMES * counts[t] <= counts.get(usual, 0)}
    others = [text for text in counts if text not in right]
    recased = {t for t, usual in rare.items() if len(others) <= _CATEGORIES and _recased(t, usual)}
    typos = [
        text
        for text, usual in rare.items()
        if counts[text] <= _RARE
        and text.casefold() != usual.casefold()
        and re.findall(r"\d+", text) == re.findall(r"\d+", usual)
        and not _other_letter(text, usual)
        and not siblings(text, usual)
    ]
    # Where many rare values are like no common one, as among names, a near miss may be one more.
    if len(typos) < max(_FEWEST_TYPOS, sum(counts[text] <= _RARE for text in others) / 2):
        return recased
    pairs = [(text, other) for text, other, _ in near(typos, others, 1)]
    readings = Counter(text for text, _ in pairs)
    return recased | {t for t, other in pairs if readings[t] == 1 and other == right[t]}


def _other_letter(text: str, usual: str) -> bool:
    """Whether one letter stands for another, which is how most real words differ.

    >>> _other_letter("Ferry", "Perry"), _other_letter("Prery", "Perry")
    (True, False)
    """
    changed = [a + b for a, b in zip(text, usual, strict=False) if a != b]
    return len(text) == len(usual) and len(changed) == 1 and changed[0].isalpha()


def _recased(text: str, usual: str) -> bool:
    """
    >>> _recased("NEW  YORK", "New York"), _recased("MBps", "Mbps")
    (True, False)
    """
    both = {" ".join(text.split()), usual}
    cases = {usual.lower(), usual.upper(), usual.title(), usual.capitalize()}
    return len(usual) >= _SHORTEST_WORD and both <= cases
