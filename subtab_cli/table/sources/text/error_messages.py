"""Recognising the error message that a failed export leaves in its output."""

import re
from collections.abc import Sequence

_ERROR = (
    r"errors?|exception|fatal|panic|fehler|erreur|errore|erro|fout|błąd|ошибка|错误|エラー|오류"
)
#: The forms in which databases and their clients print a failure.
_ERROR_MESSAGE = re.compile(
    rf"(?:{_ERROR})(?: \d+)?(?: \(\w+\))?(?: at line \d+)?(?: ?:|：|\])"
    r"|\bORA-\d{5}|^Msg \d+(?:, Level|$)|Traceback \(|^curl: \(\d+\)|(?:closed the|lost) connection"
    r"|connection (?:\w+ ){0,3}(?:closed|lost|reset|refused|timed out)",
    re.IGNORECASE,
)
_ERROR_WORD = re.compile(
    rf"(?:{_ERROR})\b|\b(?:fail(?:ed|ure)|aborted|killed|terminated|denied|timed? ?out)\b",
    re.IGNORECASE,
)
#: Uses of "error" that report no failure.
_HARMLESS = re.compile(
    r"\b(?:standard|std\.?|sampling|rounding|margins? of|no|0|without) errors?|\bterror"
    r"|error (?:bars?|rates?|margins?)|errors?: 0\b",
    re.IGNORECASE,
)


def is_error_message(row: Sequence[str]) -> bool:
    """Whether a line has the form of a program's error message.

    >>> lines = "ERROR 2013 (HY000): Lost", "Margin of error: 3%", "Failed payments"
    >>> [is_error_message([line]) for line in lines]
    [True, False, False]
    """
    return bool(_ERROR_MESSAGE.search(_HARMLESS.sub("", ", ".join(row))))


def mentions_error(row: Sequence[str]) -> bool:
    """Whether a line has a word for a failure anywhere in it."""
    return is_error_message(row) or bool(_ERROR_WORD.search(_HARMLESS.sub("", ", ".join(row))))
