"""Unwanted characters: padding, invisible characters, and text in a wrong encoding."""

import re
from collections.abc import Iterator
from dataclasses import replace

from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.sql import literal

TURN = 40

_INVISIBLE = "[\x01-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u2060\ufeff]"
_GARBLED = "\ufffd|[ÃÂ][\x80-\xbf]|â€"
_PADDED = "^[ \t\xa0]|[ \t\xa0\r\n]$"
_INDENT = re.compile("\t|[ \xa0]{2}")
#: For each kind of fault: the pattern to find, the message, and the pattern that a repair removes.
_FAULTS = (
    (_GARBLED, "text that was decoded with the wrong encoding", None),
    (_INVISIBLE, "invisible or control characters", _INVISIBLE),
    (_PADDED, "spaces before or after the value", "^[ \t\xa0]+|[ \t\xa0\r\n]+$"),
)


def detect(survey: Survey) -> Iterator[Finding]:
    for field in _with_odd_texts(survey):
        cell, odd = field.column.text, list(filter(_is_odd, field.open_texts()))
        for pattern, message, removed in _FAULTS:
            found = [t for t in filter(re.compile(pattern).search, odd) if t not in field.claimed]
            # If most cells are padded, that is the column's format and no error.
            usual = pattern == _PADDED and field.rows_of(found) > field.tallied / 2
            if found or not field.tally.complete:
                repair = (
                    f"regexp_replace({cell}, {_escaped(removed)}, '', 'g')" if removed else None
                )
                # A control character may separate two words, so removing it is certain only
                # if the column also holds the text without it.
                known = {t for t in found if removed and re.sub(removed, "", t) in field.texts}
                finding = field.flag_texts(
                    "characters",
                    Severity.INFO if usual else Severity.WARNING,
                    message,
                    found,
                    rule=f"regexp_matches({cell}, {_escaped(pattern)})",
                    repair=repair,
                    certain=known if pattern == _INVISIBLE else (),
                )
                if repair and pattern == _PADDED and not _indented(field, found):
                    trim = Repair(field.name, finding.where, repair, certain=True)
                    finding = replace(finding, graded=(trim,))
                yield finding


def _is_odd(text: str) -> bool:
    return not (text.isascii() and text.isprintable() and text == text.strip())


def _with_odd_texts(survey: Survey) -> list[Field]:
    """The columns of text, without those in which one quick scan finds only plain ASCII.

    A column with too many values to count would otherwise cost a slow scan for each pattern.
    """
    fields = list(survey.text_fields)
    unsure = [own for own in fields if not own.tally.complete and not any(map(_is_odd, own.texts))]
    # JSON makes a text longer, in bytes, at each control character and each one beyond ASCII.
    tests = [
        f"strlen(to_json({cell})) > length({cell}) + 2 OR contains({cell}, chr(127)) "
        f"OR starts_with({cell}, ' ') OR ends_with({cell}, ' ')"
        for cell in (own.column.text for own in unsure)
    ]
    plain = {own for own, n in zip(unsure, count_where(survey.table, tests), strict=True) if not n}
    return [own for own in fields if own not in plain]


def _indented(field: Field, padded: list[str]) -> bool:
    """Whether leading spaces may show the levels of an outline, as in a list of accounts."""
    return any(_INDENT.match(text) and text.strip() not in field.texts for text in padded)


def _escaped(pattern: str) -> str:
    """A pattern as an SQL literal with only printable ASCII characters."""
    return literal(re.sub(r"[^ -~]", lambda char: f"\\x{{{ord(char[0]):x}}}", pattern))
