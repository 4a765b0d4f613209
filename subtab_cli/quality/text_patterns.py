"""The shape of a text, such as AA-999 for AB-123, and a regular expression for a shape."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

_CLASSES = str.maketrans(
    string.digits + string.ascii_uppercase + string.ascii_lowercase, "9" * 10 + "A" * 26 + "a" * 26
)
_RUN = re.compile(r"([9Aa])\1+")
_DIGIT_RUN = re.compile(r"[0-9]+")
_RANGES = {"9": "[0-9]", "A": "[A-Z]", "a": "[a-z]"}


class ShapeDetail(Enum):
    """How much of a text its shape keeps."""

    #: Each digit is 9, each capital A and each small letter a.
    EXACT = "exact"
    #: Each number is 9, and words stay.
    WORDS = "words"
    #: As EXACT, with each run of one class written once.
    RUNS = "runs"


def shape(text: str, level: ShapeDetail = ShapeDetail.RUNS) -> str:
    """
    >>> [shape("AB-1234 kg", level) for level in ShapeDetail]
    ['AA-9999 aa', 'AB-9 kg', 'A-9 a']
    """
    if level is ShapeDetail.WORDS:
        return _DIGIT_RUN.sub("9", text)
    classes = text.translate(_CLASSES)
    return classes if level is ShapeDetail.EXACT else _runs(classes)


@lru_cache(1024)
def _runs(classes: str) -> str:
    return _RUN.sub(r"\1", classes)


def shapes(
    texts: Iterable[str], counts: Iterable[int], level: ShapeDetail = ShapeDetail.RUNS
) -> Counter[str]:
    """How many rows hold each shape."""
    found: Counter[str] = Counter()
    for text, count in zip(texts, counts, strict=True):
        found[shape(text, level)] += int(count)
    return found


def pattern(forms: Iterable[str], level: ShapeDetail = ShapeDetail.RUNS) -> str:
    """A regular expression, for Python and for SQL, that matches whole texts of these shapes.

    >>> pattern(["A9", "9.9"]), pattern(["AA-999"], ShapeDetail.EXACT)
    ('[A-Z]+[0-9]+|[0-9]+\\\\.[0-9]+', '[A-Z]{2}-[0-9]{3}')
    """

    def piece(found: re.Match[str]) -> str:
        run, char = found[0], found[1]
        if char not in ("9" if level is ShapeDetail.WORDS else _RANGES):
            return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", run)
        if level is not ShapeDetail.EXACT:
            return _RANGES[char] + "+"
        return _RANGES[char] + (f"{{{len(run)}}}" if len(run) > 1 else "")

    return "|".join(re.sub(r"(?s)(.)\1*", piece, form) for form in forms)
